"""What admin's list of recorded days shows of each, and its action that merges a day's hours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from more_itertools import consume

from tallyboard.periods import HOURS
from visits.counters import unions
from visits.counters.sites import Site
from visits.history.errors import UnreadableDay
from visits.history.snapshot import History
from visits.housekeeping.history_health import days_in_redis
from visits.queries.visitors import settle_visitors


@dataclass(frozen=True)
class DayFacts:
    day: date
    pageviews: int | None
    users: int | None
    hours: int | None  # Those that had visitors.
    sum_of_hours: int | None
    visitors: int
    is_merged: bool
    is_archived: bool
    pruned: Sequence[str]


def describe_days(site: Site, days: Sequence[date]) -> Iterator[DayFacts]:
    """It works for days that cannot be read too, since this is where they are deleted."""
    try:
        summaries = History(site, min(days), max(days)).days if days else {}
    except UnreadableDay:
        summaries = {}
    unsettled, in_redis = unions.unsettled_days(site), days_in_redis(site)
    for day, users in zip(days, unions.count_users(site, [[day] for day in days]), strict=True):
        summary = summaries.get(day)
        pruned = summary.pruned if summary else ()
        visitors, *hourly = unions.count_visitors(site, [[(day, hour)] for hour in (None, *HOURS)])
        yield DayFacts(
            day,
            summary.totals.pageviews if summary else None,
            None if "users" in pruned else users,
            None if "hours" in pruned else sum(map(bool, hourly)),
            None if "hours" in pruned else sum(hourly),
            visitors,
            day not in unsettled,
            bool(summary) and day not in in_redis,
            pruned,
        )


def merge_hours(site: Site, day: date) -> int:
    """Return the day's visitors. Merging again changes nothing."""
    unions.unsettle(site, [day])
    consume(settle_visitors(site, day, day))
    return unions.count_visitors(site, [[(day, None)]])[0]
