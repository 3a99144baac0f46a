"""The whole report for a query."""

from collections.abc import Iterable
from datetime import date

from tallyboard.periods import Period, each_day
from visits.dimensions import LABELS
from visits.reports.breakdowns import breakdowns
from visits.reports.comparison import ComparedRange, whole_days
from visits.reports.notices import notices
from visits.reports.pairing import paired
from visits.reports.query import Query
from visits.reports.results import Compared, Day, Figures, Point, Report
from visits.reports.traffic import Traffic

TOP_ROWS = 10


def build_report(
    traffic: Traffic, dimensions: Iterable[str] = LABELS, limit: int | None = TOP_ROWS
) -> Report:
    query = traffic.query
    days = each_day(query.first, query.last)
    total, *by_day = traffic.figures([whole_days(days), *(whole_days([day]) for day in days)])
    points, sums, imported = series(traffic), traffic.totals, traffic.imported.days
    return Report(
        **dict(total),
        site=query.site.name,
        time_zone=query.site.calendar.zone.key,
        first=query.first,
        last=query.last,
        unfinished=query.is_unfinished,
        imported_days=len(imported),
        script_share=sums.scripted / sums.visits if total.visits and sums.visits else None,
        engaged_seconds=sums.engaged / sums.scripted if total.visits and sums.engaged else None,
        days=[
            Day(date=day, imported=day in imported, **dict(figures))
            for day, figures in zip(days, by_day, strict=True)
        ],
        series=points,
        heat_map=traffic.heat_map(),
        breakdowns=breakdowns(traffic, dimensions, limit, with_vanished=True),
        comparison=_compare(traffic, like, total, points) if (like := traffic.like_earlier) else None,
        goal=traffic.goal.totals() if traffic.goal else None,
        notices=notices(traffic),
    )


def series(traffic: Traffic) -> list[Point]:
    query, calendar = traffic.query, traffic.site.calendar
    today, this_hour = calendar.hour_of(query.now)
    last = today if query.is_unfinished else query.last
    places: list[tuple[str, date, date, int | None]]
    if query.interval == "hour":
        places = [
            (f"{Period(day, 'day').label}, {calendar.hour_label(day, hour)}", day, day, hour)
            for day in each_day(query.first, last)
            for hour in range(this_hour + 1 if day == today else calendar.hours_in(day))
        ]
    else:
        periods = calendar.periods(query.first, last, query.interval)
        places = [
            (one.label, max(one.first, query.first), min(one.last, query.last), None) for one in periods
        ]
    figures = traffic.figures([[(day, hour) for day in each_day(a, b)] for _, a, b, hour in places])
    return [
        Point(
            label=label,
            first=a,
            last=b,
            hour=hour,
            unfinished=a <= today <= b and hour in (None, this_hour),
            partial=_is_partial(query, a, min(b, last)),
            imported=traffic.imported.has_any(a, b),
            **dict(one),
        )
        for (label, a, b, hour), one in zip(places, figures, strict=True)
    ]


def pairs_of(traffic: Traffic, points: list[Point]) -> list[Point | None]:
    """Return the like span of the compared range for each of the points."""
    return paired(traffic.query, points, traffic.earlier, series(traffic.earlier))


def _is_partial(query: Query, first: date, last: date) -> bool:
    if query.interval == "hour":
        return False
    period = query.site.calendar.period_of(first, query.interval)
    return (first, last) != (period.first, period.last)


def _compare(traffic: Traffic, like: ComparedRange, total: Figures, points: list[Point]) -> Compared:
    earlier = traffic.earlier
    current, previous, until = like.headline(total)
    its_points = series(earlier)
    return Compared(
        first=earlier.query.first,
        last=earlier.query.last,
        until=until,
        current=current,
        previous=previous,
        recorded_from=like.recorded_from,
        visitors_alike=traffic.visitors_are_like(earlier),
        series=its_points,
        paired=paired(traffic.query, points, earlier, its_points),
    )
