"""A day of an earlier format, as columns of plain values. Its times count from the start of the day."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from more_itertools import chunked

from tallyboard.redis.connection import STEP
from visits.counters.journal import JournalHits
from visits.counters.marks import mark_of_erased
from visits.counters.sites import Site
from visits.counters.users import ids_by_number
from visits.hits import ERRORS, LEFT_OUT, SUSPECTED

Columns = dict[str, list[Any]]

# In format 2's columns of users, a user's code is their number plus FIRST_USER.
ANONYMOUS, UNKNOWN_USER, FIRST_USER = 0, 1, 2


class Who(NamedTuple):
    user_id: str | None
    signed_in: bool | None
    mark: int | None


class OldEvent(NamedTuple):
    visit: int
    time: int  # In Unix milliseconds.
    event_number: int
    event: str
    user_id: str
    properties: dict[str, str]


@dataclass
class OldRows:
    # Each has `visit`, `time`, `seconds`, `signs`, the fields of `Who`, and its dimensions.
    visits: list[Columns] = field(default_factory=list)
    # Each has `visit`, `time`, `signs`, `engaged_ms`, `report_delay`, and its dimensions.
    hits: list[Columns] = field(default_factory=list)
    events: list[OldEvent] = field(default_factory=list)
    tallies: JournalHits = field(default_factory=lambda: JournalHits(0))


def add_tally(hits: JournalHits, table: str, row: str, column: str, count: int) -> None:
    """Earlier formats kept errors by route and, apart from that, by time. All else has no time."""
    if table == "errors_by_time":
        hits.tally(int(row) * 1000 - hits.midnight, ERRORS, None, "", count)
    elif (table, row) != (LEFT_OUT, SUSPECTED):
        hits.tally(None, table, row, column, count)


def add_tallies(hits: JournalHits, table: str, rows: Mapping[str, Mapping[str, int]]) -> None:
    for row, columns in rows.items():
        for column, count in columns.items():
            add_tally(hits, table, row, column, count)


def ids_by_code(site: Site, codes: Iterable[int]) -> dict[int, str]:
    """Leave out the users whose erasure has begun."""
    found = {ANONYMOUS: ""}
    for some in chunked({code - FIRST_USER for code in codes if code >= FIRST_USER}, STEP):
        found |= {number + FIRST_USER: user for number, user in ids_by_number(site, some).items()}
    return found


def who_is(code: int, mark: int, ids: Mapping[int, str]) -> Who:
    if code == UNKNOWN_USER:
        return Who(None, True if mark else None, mark or None)
    if code not in ids:
        return Who("", False, mark_of_erased(code - FIRST_USER))
    return Who(ids[code], code != ANONYMOUS, mark or None)


def number_events(rows: OldRows, midnight: int) -> None:
    """Give each hit the number of its event in the log. The two times were rounded apart."""
    waiting = defaultdict(list)
    for event in sorted(rows.events, key=lambda one: -one.event_number):
        waiting[event.visit, event.event, event.time - midnight].append(event.event_number)

    def number_of(visit: int, name: str, time: int) -> int | None:
        near = (waiting.get((visit, name, time + shift)) for shift in (0, -1, 1)) if name else ()
        return next((numbers.pop() for numbers in near if numbers), None)

    for hits in rows.hits:
        hits["event_number"] = list(map(number_of, hits["visit"], hits["event"], hits["time"]))
