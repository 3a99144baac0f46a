"""The visitors of days and hours without a filter, which are unions of HyperLogLogs in Redis.

A HyperLogLog cannot forget. So a day's are made again from its rows, without suspected bots and without the
browser that someone had before they signed in. Until housekeeping has settled them, a report does so itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from more_itertools import chunked

from tallyboard.periods import HOURS
from visits.counters import unions
from visits.counters.marks import REGISTERS
from visits.counters.sites import Site
from visits.counters.unions import Span
from visits.history.errors import UnreadableDay
from visits.history.snapshot import History
from visits.history.sql import Sql
from visits.queries.people import members_during, registers_of
from visits.queries.selection import Selection

_SPANS_AT_ONCE = 1000


def count_visitors(history: History, asked: Sequence[Sequence[Span]]) -> list[int]:
    site = history.site
    lost = history.days.keys() - set(site.recorded_days(history.first, history.last))
    unsettled = lost | unions.unsettled_days(site).keys()
    remade = {day for day, one in history.days.items() if day in unsettled and one.has_every_mark}
    spans = [span for span in dict.fromkeys(span for union in asked for span in union) if span[0] in remade]
    return unions.count_visitors(site, asked, unsettled, _from_rows(history, spans))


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
            counted = _from_rows(history, spans)
            for day in days:
                unions.settle(site, day, unsettled[day], counted if day in remade else None)
        yield


def _from_rows(history: History, spans: Sequence[Span]) -> dict[Span, bytes]:
    if not spans:
        return {}
    from visits.counters import hyperloglogs  # It needs NumPy.

    selection = Selection(history)
    found: dict[Span, bytes] = {}

    def members_of(wanted: Sequence[Span]) -> Sql:
        return members_during(selection, [[span] for span in wanted])

    for some in chunked(spans, _SPANS_AT_ONCE):
        every = registers_of(selection, some, members_of, [day for day, _ in some])
        found |= {
            span: hyperloglogs.encode(one[:REGISTERS]) if one.any() else b""
            for span, one in zip(some, every, strict=True)
        }
    return found
