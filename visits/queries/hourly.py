"""What a site's hours held."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from tallyboard.periods import DAY, HOUR_SECONDS
from visits.counters.imported_lines import imported_pageviews
from visits.counters.sites import Site
from visits.history.snapshot import History
from visits.history.summaries import Totals
from visits.queries.requests import errors_by_hour


class Hour(NamedTuple):
    start: float
    visits: int  # That began in it.
    pageviews: int
    errors: int | None  # None for a day that did not keep when its errors were.


class HourOfDay(NamedTuple):
    day: date
    number: int


def read_hours(site: Site, days: Collection[date]) -> dict[date, list[Hour]]:
    """Return them for those of the days that were recorded."""
    if not days:
        return {}
    history, found = History(site, min(days), max(days)), {}
    errors_by_day = errors_by_hour(history)
    for day, summary in history.days.items():
        if day in days:
            errors = None if "breakdowns" in summary.pruned else errors_by_day.get(day, Counter())
            start, hours = site.calendar.start_of(day), summary.hours()[: site.calendar.hours_in(day)]
            found[day] = [
                Hour(start + at * HOUR_SECONDS, visits, pageviews, None if errors is None else errors[at])
                for at, (visits, pageviews, *_) in enumerate(hours)
            ]
    return found


def with_earlier_weeks(days: Iterable[date], weeks: int) -> set[date]:
    return {day - DAY * 7 * back for day in days for back in range(weeks + 1)}


def live_hours(site: Site, hours: Collection[HourOfDay]) -> set[HourOfDay]:
    """Return those of the hours that have pageviews which came from no log.

    The days are read first, so that an import that runs meanwhile does not seem live.
    """
    if not hours or not site.recorded_days(min(hours).day, max(hours).day):
        return set()
    days = History(site, min(hours).day, max(hours).day).days
    counted = {
        HourOfDay(day, at): Totals(*totals).pageviews
        for day, summary in days.items()
        for at, totals in enumerate(summary.hours(with_suspected=True))
    }
    return {hour for hour in hours if counted.get(hour) and counted[hour] > imported_pageviews(site, *hour)}
