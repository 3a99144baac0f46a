"""Counts the different visitors and users of some days and hours, inside Redis."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from datetime import date

import orjson
from more_itertools import chunked

from tallyboard.errors import unless_writes_are_refused
from tallyboard.periods import HOURS
from tallyboard.redis.connection import get_redis
from tallyboard.redis.scripts import Script
from visits.counters.bitmaps import SetAlgebra
from visits.counters.sites import Site

# A day, and one of its hours or None for all of it.
Span = tuple[date, int | None]

_UNIONS_A_CALL = 200

_count = Script("visits/counters/lua/count_visitors.lua")
_count_with_given = Script("visits/counters/lua/count_with_given.lua")
_settle = Script("visits/counters/lua/settle_visitors.lua")


def count_visitors(
    site: Site,
    unions: Iterable[Sequence[Span]],
    unsettled: Container[date] = (),
    given: Mapping[Span, bytes] = {},
) -> list[int]:
    """Return each union's visitors. The HyperLogLogs that are `given` stand in for those in Redis."""
    return [
        count
        for some in chunked(unions, _UNIONS_A_CALL)
        for count in _count_some(site, some, unsettled, given)
    ]


def count_users(site: Site, unions: Sequence[Sequence[date]]) -> list[int]:
    days = list({day for union in unions for day in union})
    with SetAlgebra(site) as work:
        bitmaps = dict(zip(days, work.stored([site.keys.users(day) for day in days]), strict=True))
        return work.counts([work.union(bitmaps[day] for day in union) for union in unions])


def unsettled_days(site: Site) -> dict[date, bytes]:
    """Return the days whose HyperLogLogs may still hold a bot or a double, each with its last batch."""
    found = get_redis().hgetall(site.keys.unsettled_days)
    return {date.fromisoformat(day.decode()): batch for day, batch in sorted(found.items())}


def unsettle(site: Site, days: Iterable[date]) -> None:
    for day in days:
        get_redis().hsetnx(site.keys.unsettled_days, str(day), "unknown")


def settle(site: Site, day: date, last_batch: bytes, counted: Mapping[Span, bytes] | None) -> None:
    """Replace the day's HyperLogLogs by those that were `counted`. With None, only merge its hours."""
    spans: list[Span] = [(day, hour) for hour in (*HOURS, None)]
    replacements = [] if counted is None else [counted.get(span, b"") for span in spans]
    keys = [site.keys.unsettled_days, *(site.keys.visitors(*span) for span in spans)]
    _settle(keys, [str(day), last_batch, *replacements])


def merge_hours(site: Site, day: date) -> None:
    """Bring an unsettled day's own HyperLogLog up to date with its hours."""
    settle(site, day, b"", None)


def _count_some(
    site: Site, unions: list[Sequence[Span]], unsettled: Container[date], given: Mapping[Span, bytes]
) -> list[int]:
    def keys_of(span: Span, stand_ins: Mapping[Span, str]) -> Iterator[str]:
        day, hour = span
        yield stand_ins.get(span) or site.keys.visitors(day, hour)
        if hour is None and day in unsettled and span not in stand_ins:
            yield from (site.keys.visitors(day, one) for one in HOURS)

    def listed(stand_ins: Mapping[Span, str]) -> bytes:
        return orjson.dumps([[key for span in union for key in keys_of(span, stand_ins)] for union in unions])

    used = list({span for union in unions for span in union if span in given})
    if scratch := {span: site.keys.scratch(f"visitors:{at}") for at, span in enumerate(used)}:
        with unless_writes_are_refused():
            return _count_with_given(
                list(scratch.values()), [listed(scratch), *(given[span] for span in used)]
            )
    return _count([site.keys.meta], [listed({})])
