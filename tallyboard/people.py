"""Export or erase one user or player in every app.

`leave_out` names places, such as "site:blog" or "board:arcade", where the same id is someone else's.
"""

from collections.abc import Collection
from typing import Any

from tallyboard import datetimes
from tallyboard.app_data import Person, places, registered_apps
from tallyboard.errors import InvalidInput
from tallyboard.models import Erasure

__all__ = ["Person", "erase", "export"]

_LONGEST_ID = 255


def export(person: Person, leave_out: Collection[str] = ()) -> dict[str, dict[str, Any]]:
    """Plain JSON values for each site and board that knows the person."""
    _check(person, leave_out)
    found = (app.export(person) for app in registered_apps())
    return {place: data for some in found for place, data in some.items() if place not in leave_out}


def erase(person: Person, leave_out: Collection[str] = (), *, asked_by: str = "") -> list[str]:
    """Returns the places that knew the person. If it is cut short, call it again.

    It is recorded, so that a restore of an earlier backup can repeat it.
    """
    _check(person, leave_out)
    if not 0 < len(str(person.id)) <= _LONGEST_ID or "\0" in str(person.id):
        raise InvalidInput(f"An id has 1 to {_LONGEST_ID} printable characters.")
    # Recorded first, so that one that is cut short is on record too.
    erasure = Erasure.objects.create(
        kind=person.kind,
        person=str(getattr(person.id, "pk", person.id)),
        left_out=sorted(leave_out),
        asked_by=asked_by,
    )
    return carry_out(erasure)


def carry_out(erasure: Erasure) -> list[str]:
    person = Person("user" if erasure.kind == "user" else "player", erasure.person)
    found = [place for app in registered_apps() for place in app.erase(person, erasure.left_out)]
    erasure.places = sorted({*erasure.places, *found})
    erasure.finished_at = erasure.finished_at or datetimes.now()
    erasure.save()
    return found


def _check(person: Person, leave_out: Collection[str]) -> None:
    if person.kind not in ("user", "player"):
        raise InvalidInput(f"A person's kind is 'user' or 'player', not {person.kind!r}.")
    # A misspelt place would be erased.
    if unknown := set(leave_out).difference(known := places()):
        raise InvalidInput(f"There is no place {min(unknown)[:120]!r}. The places are: {', '.join(known)}.")
