"""Reads the hits of a spooled batch of any format."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from visits.hits import Hit

_PROPERTIES = Hit._fields.index("properties")


def upgraded_hits(stored: dict[str, Any]) -> Iterator[list[Any]]:
    """Yield each hit's fields. Format 1 kept the later ones apart, under `more`."""
    if stored["format"] > 1:
        yield from stored["hits"]
        return
    for first, more in zip_longest(stored["hits"], stored.get("more", ()), fillvalue=()):
        fields = [*first, *more]
        if len(fields) > _PROPERTIES and fields[_PROPERTIES] is not None:
            fields[_PROPERTIES] = properties_of(fields[_PROPERTIES])
        yield fields


def properties_of(fields: Sequence[str]) -> dict[str, str]:
    """Earlier formats listed names and values in turn, with a dot before each name."""
    return {name[1:]: value for name, value in zip(fields[::2], fields[1::2], strict=True)}
