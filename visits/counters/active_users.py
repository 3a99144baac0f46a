"""Which bitmaps hold the users who were active, or did an event, on some days.

Each month has a bitmap too, so that a year is some forty to read and not 365. It is built from its days when
it is first asked for. From then on, whatever changes a day keeps it right.
"""

from calendar import monthrange
from collections.abc import Iterable
from datetime import date
from itertools import compress

from more_itertools import chunked, flatten

from tallyboard.errors import unless_writes_are_refused
from tallyboard.periods import DAY, each_day
from tallyboard.redis.scripts import Script
from visits.counters.bitmaps import bits_at
from visits.counters.sites import Site
from visits.counters.users import number_of

_MONTHS_A_CALL = 50
_MOST_DAYS_UNASKED = 400  # For a longer range it pays to ask which days were recorded.
_build = Script("visits/counters/lua/build_months.lua")


def activity_keys(site: Site, first: date, last: date) -> list[str]:
    """Few bitmaps that together hold just the users of these days."""
    if (last - first).days > _MOST_DAYS_UNASKED:
        if not (recorded := site.recorded_days(first, last)):
            return []
        first, last = max(first, recorded[0].replace(day=1)), min(last, _end_of_month(recorded[-1]))
    keys, months, odd_days = site.keys, {}, []
    start = first
    while start <= last:
        end = _end_of_month(start)
        if start.day == 1 and end <= last:
            months[keys.month_users(start)] = keys.users(start)
        else:
            odd_days += each_day(start, min(end, last))
        start = end + DAY
    with unless_writes_are_refused():
        for some in chunked(months.items(), _MONTHS_A_CALL):
            pairs = list(flatten(some))
            while pairs:
                pairs = pairs[_build(pairs) :]
        return [*months, *map(keys.users, odd_days)]
    return list(map(keys.users, site.recorded_days(first, last)))


def _end_of_month(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def month_keys(site: Site) -> list[str]:
    """Some may not exist."""
    return sorted(set(map(site.keys.month_users, site.recorded_days())))


_SHORTEST_MONTH = 28


def bitmap_keys(site: Site, first: date, last: date, event: str | None = None) -> list[str]:
    """Bitmaps that together hold who was active in the range, or did the event."""
    if (last - first).days + 1 < _SHORTEST_MONTH:
        days = each_day(first, last)
    elif event:
        days = site.recorded_days(first, last)
    else:
        return activity_keys(site, first, last)
    keys = site.keys
    return [keys.event_users(day, event) if event else keys.users(day) for day in days]


def keys_before(site: Site, day: date, event: str | None = None) -> list[str]:
    """The bitmaps of all who were active, or did the event, before the day."""
    pruned = [] if event else [site.keys.earlier_users]
    return pruned + bitmap_keys(site, date.min, day - DAY, event)


def daily_keys(site: Site, days: Iterable[date]) -> list[str]:
    return list(map(site.keys.users, days))


def active_days(site: Site, user_id: object, event: str | None = None) -> list[date]:
    """The days on which the user was active, or did the event."""
    number, days, keys = number_of(site, user_id), site.recorded_days(), site.keys
    bitmaps = (keys.event_users(day, event) if event else keys.users(day) for day in days)
    return [] if number is None else list(compress(days, bits_at(bitmaps, number)))
