"""How many users are active, how often, and how they come and go."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import get_args

from tallyboard.errors import InvalidInput
from tallyboard.periods import DAY, Period, Unit, each_day
from visits.audiences.audience import valid_range
from visits.counters.active_users import bitmap_keys, daily_keys, keys_before
from visits.counters.bitmaps import Bitmap, SetAlgebra
from visits.counters.sites import Site
from visits.reports.imported import imported_days
from visits.reports.pruned import pruned_days

MAX_PERIODS = 400
WEEK_DAYS, MONTH_DAYS = 7, 30


@dataclass(frozen=True)
class Activity:
    """Users of one day, and of the 7 and 30 days that end with it."""

    day: date
    daily: int
    weekly: int
    monthly: int
    stickiness: float | None  # The mean of daily users over those 30 days, as a share of monthly users.


@dataclass(frozen=True)
class Lifecycle:
    """A period's active users are its new, returning and resurrected ones."""

    first: date
    last: date
    unfinished: bool
    active: int
    new: int  # Never active before.
    returning: int  # Also active in the period before.
    resurrected: int  # Active earlier, but not in the period before.
    lapsed: int  # Active in the period before, and not in this one.


@dataclass(frozen=True)
class Engagement:
    activity: list[Activity]  # At the end of each period.
    lifecycle: list[Lifecycle]
    # Days whose users retention has deleted. A count that rests on one is too low.
    pruned: list[date] = field(default_factory=list)
    imported: list[date] = field(default_factory=list)  # Days whose users were never known. Likewise.


def engagement(first: date, last: date, unit: Unit = "day", *, site: str | None = None) -> Engagement:
    """For each whole day, week or month that the range touches, up to today."""
    if unit not in get_args(Unit):
        raise InvalidInput(f"The unit is 'day', 'week' or 'month', not {unit!r}.")
    opened, (first, last) = Site.open(site), valid_range(first, last)
    today = opened.calendar.today()
    periods = list(opened.calendar.periods(first, min(last, today), unit)) if first <= today else []
    if len(periods) > MAX_PERIODS:
        raise InvalidInput(
            f"That is {len(periods):,} {unit}s. The limit is {MAX_PERIODS}: choose a longer step."
        )
    if not periods:
        return Engagement([], [])
    ends = [min(period.last, last, today) for period in periods]
    earliest = min(ends[0] - DAY * (MONTH_DAYS - 1), periods[0].shifted(-1).first)
    pruned = pruned_days(opened, "users", earliest, periods[-1].last)
    imported = imported_days(opened, earliest, periods[-1].last)
    activity, lifecycle = list(_activity(opened, ends)), list(_lifecycle(opened, periods, today))
    return Engagement(activity, lifecycle, pruned, imported)


def _activity(site: Site, ends: list[date]) -> Iterator[Activity]:
    days = each_day(ends[0] - DAY * (MONTH_DAYS - 1), ends[-1])
    with SetAlgebra(site) as work:
        bitmaps = work.stored(daily_keys(site, days))
        daily = work.counts(bitmaps)
        for end in ends:
            stop = (end - days[0]).days + 1
            week = work.union(bitmaps[stop - WEEK_DAYS : stop])
            monthly = work.count(work.union([week, *bitmaps[stop - MONTH_DAYS : stop - WEEK_DAYS]]))
            stickiness = sum(daily[stop - MONTH_DAYS : stop]) / MONTH_DAYS / monthly if monthly else None
            yield Activity(end, daily[stop - 1], work.count(week), monthly, stickiness)
            work.keep_only()


def _lifecycle(site: Site, periods: list[Period], today: date) -> Iterator[Lifecycle]:
    with SetAlgebra(site) as work:

        def active_in(period: Period) -> Bitmap:
            return work.union(work.stored(bitmap_keys(site, period.first, period.last)))

        seen = work.union(work.stored(keys_before(site, periods[0].first)))
        previous = active_in(periods[0].shifted(-1))
        before = work.count(previous)
        for period in periods:
            current = active_in(period)
            returning, known = work.overlaps(current, [previous, seen])
            active = work.count(current)
            counts = active, active - known, returning, known - returning, before - returning
            yield Lifecycle(period.first, period.last, period.last >= today, *counts)
            seen, previous, before = work.union([seen, current]), current, active
            work.keep_only(seen, previous)
