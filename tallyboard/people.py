"""Export or erase one user or player in every app.

`leave_out` names places, such as "site:blog" or "board:arcade", where the same id is someone else's.
"""

from collections.abc import Collection
from typing import Any

from tallyboard.errors import InvalidInput
from tallyboard.keepers import Person, keepers, places

__all__ = ["Person", "erase", "export"]


def export(person: Person, leave_out: Collection[str] = ()) -> dict[str, dict[str, Any]]:
    """Plain JSON values for each site and board that knows the person."""
    _check(person, leave_out)
    found = (keeper.export(person) for keeper in keepers())
    return {place: data for some in found for place, data in some.items() if place not in leave_out}


def erase(person: Person, leave_out: Collection[str] = ()) -> list[str]:
    """Returns the places that knew the person. If it is cut short, call it again."""
    _check(person, leave_out)
    return [place for keeper in keepers() for place in keeper.erase(person, leave_out)]


def _check(person: Person, leave_out: Collection[str]) -> None:
    if person.kind not in ("user", "player"):
        raise InvalidInput(f"A person's kind is 'user' or 'player', not {person.kind!r}.")
    # A misspelt place would be erased.
    if unknown := set(leave_out).difference(known := places()):
        raise InvalidInput(f"There is no place {min(unknown)[:120]!r}. The places are: {', '.join(known)}.")
