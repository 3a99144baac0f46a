"""The totals of the selected visits, by day and hour."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import date

from more_itertools import chunked

from visits.counters.sites import Site
from visits.history.schema import HIT_TIME, hour_of
from visits.history.snapshot import History
from visits.history.sql import Sql, is_among, sql
from visits.history.summaries import TOTALS, Hours, Totals, no_hours
from visits.queries.selection import Selection


def has_counted_a_hit(site: Site) -> bool:
    """Bots and errors make a day too, so having days is not enough."""
    return any(
        one.totals.visits or one.logged
        for newest in chunked(reversed(site.recorded_days()), 31)
        for one in History(site, newest[-1], newest[0]).days.values()
    )


def totals_by_hour(selection: Selection) -> dict[date, Hours]:
    """Return them for each day. Under a filter, all of a visit's pageviews lie in its first hour."""
    days = selection.history.days
    if not selection.conditions:
        return {day: one.hours(selection.with_suspected) for day, one in days.items()}
    hours: defaultdict[date, Hours] = defaultdict(no_hours)
    query = sql(
        "SELECT day, {hour}, {totals} FROM {visits} GROUP BY ALL",
        hour=hour_of(Sql("time")),
        totals=TOTALS,
        visits=selection.visits,
    )
    for day, hour, *totals in selection.rows(query):
        hours[day][hour] = totals
    return {day: hours[day] for day in days}


def totals_until(selection: Selection, day: date, end: float) -> Totals:
    """Return those of the day's visits that began before `end`, with the pageviews that they had by then."""
    of_day = replace(selection, span=(day, day))
    query = sql(
        """SELECT (SELECT count(*) FROM {hits} WHERE event = '' AND {hit_time} < {end}), {totals}
        FROM {visits} WHERE time < {end}""",
        hits=of_day.hits,
        hit_time=HIT_TIME,
        end=round(end * 1000),
        totals=TOTALS,
        visits=of_day.visits,
    )
    [(pageviews, *totals)] = selection.rows(query)
    return Totals(*(one or 0 for one in totals))._replace(pageviews=pageviews)


def pageviews_by_hour(selection: Selection, days: Collection[date]) -> dict[tuple[date, int], int]:
    """Return them by their own hour, which costs more to read."""
    query = sql(
        "SELECT day, {hour}, count(*) FROM {hits} WHERE event = '' AND {on_days} GROUP BY ALL",
        hour=hour_of(HIT_TIME),
        hits=selection.hits,
        on_days=is_among("day", days),
    )
    return {(day, hour): count for day, hour, count in selection.rows(query)}
