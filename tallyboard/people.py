"""Export or erase one user or player in every app.

`leave_out` names places, such as "Site blog", where the same id is someone else's.
"""

from collections.abc import Container
from typing import Any

from tallyboard.keepers import Person, keepers

__all__ = ["Person", "erase", "export"]


def export(person: Person, leave_out: Container[str] = ()) -> dict[str, dict[str, Any]]:
    """Plain JSON values for each site and board that knows the person."""
    found = (keeper.export(person) for keeper in keepers())
    return {place: data for places in found for place, data in places.items() if place not in leave_out}


def erase(person: Person, leave_out: Container[str] = ()) -> None:
    """In steps that are short for Redis. If it is cut short, call it again."""
    for keeper in keepers():
        keeper.erase(person, leave_out)
