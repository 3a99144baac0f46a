"""The whole report for a query."""

from collections.abc import Iterable
from datetime import date

from tallyboard.periods import DAY, Period, each_day
from visits.counters.unions import Span
from visits.dimensions import LABELS
from visits.reports.breakdowns import breakdowns
from visits.reports.notices import notices
from visits.reports.pairing import paired
from visits.reports.query import Interval
from visits.reports.results import Compared, Day, Figures, Point, Report
from visits.reports.traffic import Traffic

TOP_ROWS = 10


def build_report(
    traffic: Traffic, dimensions: Iterable[str] = LABELS, limit: int | None = TOP_ROWS
) -> Report:
    query = traffic.query
    days = each_day(query.first, query.last)
    total, *by_day = traffic.figures([_whole(days), *(_whole([day]) for day in days)])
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
        breakdowns=breakdowns(traffic, dimensions, limit),
        comparison=_compare(traffic, total, points) if query.compare else None,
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
        periods = Period.covering(query.first, last, query.interval)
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
            partial=_is_partial(query.interval, a, min(b, last)),
            imported=traffic.imported.has_any(a, b),
            **dict(one),
        )
        for (label, a, b, hour), one in zip(places, figures, strict=True)
    ]


def _is_partial(interval: Interval, first: date, last: date) -> bool:
    if interval == "hour":
        return False
    period = Period.containing(first, interval)
    return (first, last) != (period.first, period.last)


def _compare(traffic: Traffic, total: Figures, points: list[Point]) -> Compared:
    query = traffic.query
    earlier = traffic.earlier
    until = None
    if query.is_unfinished:
        today, hour = query.site.calendar.hour_of(query.now)
        days = (today - query.first).days
        if days and earlier.query.first + DAY * days in earlier.imported.days:
            hour = 0  # It has no hours, so whole days are compared.
        total, previous = (_so_far(one, days, hour) for one in (traffic, earlier))
        until = query.site.calendar.hour_label(today, hour)
    else:
        [previous] = earlier.figures([_whole(each_day(earlier.query.first, earlier.query.last))])
    its_points = series(earlier)
    return Compared(
        first=earlier.query.first,
        last=earlier.query.last,
        until=until,
        current=total,
        previous=previous,
        visitors_alike=traffic.visitors_are_like(earlier),
        series=its_points,
        paired=paired(query, points, earlier, its_points),
    )


def _so_far(traffic: Traffic, days: int, hours: int) -> Figures:
    """The figures of a range's first whole days and then hours. Users are known only by whole days."""
    query = traffic.query
    open_day = query.first + DAY * days
    whole = _whole(each_day(query.first, min(open_day - DAY, query.last)))
    figures, of_whole_days = traffic.figures([[*whole, *((open_day, hour) for hour in range(hours))], whole])
    return figures.model_copy(update={"users": of_whole_days.users if whole else None})


def _whole(days: Iterable[date]) -> list[Span]:
    return [(day, None) for day in days]
