"""Distinct visitors and users."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

import orjson
from more_itertools import chunked

from tallyboard.connection import pipeline
from tallyboard.scripts import Script
from visits.bitmaps import Workspace
from visits.sites import Site

# A day, and one of its hours or None for all of it.
Span = tuple[date, int | None]

_UNIONS_A_CALL = 200

_count = Script(Path(__file__).with_name("uniques.lua"))


def count_visitors(site: Site, unions: Iterable[Iterable[Span]]) -> list[int]:
    groups = chunked(([site.keys.visitors(*span) for span in union] for union in unions), _UNIONS_A_CALL)
    return [count for some in groups for count in _count([site.keys.meta], [orjson.dumps(some)])]


def count_users(site: Site, unions: Sequence[Sequence[date]]) -> list[int]:
    days = list({day for union in unions for day in union})
    with Workspace(site.keys) as work:
        bitmaps = dict(zip(days, work.stored([site.keys.users(day) for day in days]), strict=True))
        reads = pipeline()
        for union in unions:
            reads.bitcount(work.union(bitmaps[day] for day in union).key)
        return reads.execute()
