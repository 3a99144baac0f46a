"""Export or erase one user or player in every app."""

from typing import Any

from tallyboard.keepers import Person, keepers

__all__ = ["Person", "erase", "export"]


def export(person: Person) -> dict[str, dict[str, Any]]:
    """Plain JSON values for each site and board that knows the person."""
    return {place: data for keeper in keepers() for place, data in keeper.export(person).items()}


def erase(person: Person) -> None:
    """In steps that are short for Redis. If it is cut short, call it again."""
    for keeper in keepers():
        keeper.erase(person)
