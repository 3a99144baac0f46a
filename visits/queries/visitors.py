"""The visitors of days and hours without a filter, which are unions of HyperLogLogs in Redis.

A HyperLogLog cannot forget. So a day's are made again from its rows, without suspected bots and without the
browser that someone had before they signed in. Until housekeeping has settled them, a report does so itself.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING

from more_itertools import chunked

from tallyboard.periods import HOURS
from visits.counters import hyperloglogs, unions
from visits.counters.marks import REGISTERS
from visits.counters.sites import Site
from visits.counters.unions import Span
from visits.history.errors import UnreadableDay
from visits.history.snapshot import History
from visits.history.sql import Sql
from visits.queries.conditions import BeganBefore
from visits.queries.people import members_during, registers_among, registers_of, registers_without_numpy
from visits.queries.selection import Selection

if TYPE_CHECKING:
    from numpy import ndarray

_SPANS_AT_ONCE = 1000


def count_visitors(
    history: History, asked: Sequence[Sequence[Span]], given: Mapping[Span, bytes] = {}
) -> list[int]:
    site = history.site
    lost = history.days.keys() - set(site.recorded_days(history.first, history.last))
    unsettled = lost | unions.unsettled_days(site).keys()
    remade = {day for day, one in history.days.items() if day in unsettled and one.has_every_mark}
    spans = [span for span in dict.fromkeys(span for union in asked for span in union) if span[0] in remade]
    return unions.count_visitors(site, asked, unsettled, {**_from_rows(history, spans), **given})


def count_visitors_until(history: History, days: Sequence[date], end: float) -> int:
    """Count them on these days, of which the last is cut at `end`. Its visits must all have marks."""
    cut = registers_among(Selection(history, [BeganBefore(end)], span=(days[-1], days[-1])))
    return count_visitors(history, [[(day, None) for day in days]], {(days[-1], None): _encoded(cut)})[0]


def settle_visitors(site: Site, first: date = date.min, last: date = date.max) -> Iterator[None]:
    """Make the HyperLogLogs of the unsettled days right, and yield after each few."""
    unsettled = {day: batch for day, batch in unions.unsettled_days(site).items() if first <= day <= last}
    for month in {day.replace(day=1) for day in unsettled}:
        days = [day for day in unsettled if day.replace(day=1) == month]
        with suppress(UnreadableDay):  # It waits, and holds up no other month.
            history = History(site, days[0], days[-1])
            remade = {day: one for day, one in history.days.items() if day in days and one.has_every_mark}
            spans = [
                (day, hour)
                for day, one in remade.items()
                for hour in (None, *(() if "hours" in one.pruned else HOURS))
            ]
            selection = Selection(history)
            members = members_during(selection, [[span] for span in spans])
            every = registers_without_numpy(selection, members, len(spans)) if spans else []
            counted = {span: hyperloglogs.encode(bytes(one)) for span, one in zip(spans, every, strict=True)}
            for day in days:
                unions.settle(site, day, unsettled[day], counted if day in remade else None)
        yield


def _from_rows(history: History, spans: Sequence[Span]) -> dict[Span, bytes]:
    if not spans:
        return {}
    selection = Selection(history)
    found: dict[Span, bytes] = {}

    def members_of(wanted: Sequence[Span]) -> Sql:
        return members_during(selection, [[span] for span in wanted])

    for some in chunked(spans, _SPANS_AT_ONCE):
        every = registers_of(selection, some, members_of, [day for day, _ in some])
        found |= zip(some, map(_encoded, every), strict=True)
    return found


def _encoded(registers: "ndarray") -> bytes:
    return hyperloglogs.encode(registers[:REGISTERS].tobytes())
