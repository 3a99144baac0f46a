"""Reads the headers and query parameters that dimensions ask for."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl

from visits.dimensions import DIMENSIONS, FromRequest
from visits.ingest.classify.sources import LONGEST_NAME, LONGEST_URL
from visits.values import printable

_NOTED = [one.read for one in DIMENSIONS if isinstance(one.read, FromRequest)]
_PARAMETERS = re.compile("|".join(re.escape(one.parameter) for one in _NOTED if one.parameter), re.I)

HEADERS = tuple(dict.fromkeys(one.header for one in _NOTED if one.header))


def notes_of(query: str, headers: tuple[str | None, ...]) -> dict[str, str] | None:
    """`headers` are the values of `HEADERS`, or none at all. Hits share the result, so do not change it."""
    if not (query or headers):
        return None
    # Only what matters goes into the cache's key.
    tags = query[:LONGEST_URL] if query and _PARAMETERS.search(query) else ""
    is_short = sum(map(len, filter(None, headers))) <= LONGEST_URL
    return (_notes if is_short else _notes.__wrapped__)(tags, headers)


@lru_cache(maxsize=4096)
def _notes(query: str, headers: tuple[str | None, ...]) -> dict[str, str] | None:
    parameters = {name.lower(): value for name, value in parse_qsl(query)}
    by_header, notes = dict(zip(HEADERS, headers, strict=False)), {}
    for one in _NOTED:
        text = by_header.get(one.header) or parameters.get(one.parameter)
        if text and (value := printable(one.clean(text[:LONGEST_URL]), LONGEST_NAME)):
            notes[one.key] = value
    return notes or None
