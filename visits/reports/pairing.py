"""For each point of a series, the like span of the range that it is compared with."""

from datetime import date

from tallyboard.periods import DAY, Period, each_day
from visits.reports.comparison import days_before_recording, whole_days
from visits.reports.labels import span_label
from visits.reports.query import Query, months_before
from visits.reports.results import Point
from visits.reports.traffic import Traffic


def paired(
    query: Query, points: list[Point], earlier: Traffic, its_points: list[Point]
) -> list[Point | None]:
    """None where the earlier range has no such span, as February has no 30th, or did not record it."""
    if query.interval in ("hour", "day"):
        known = {(one.first, _clock(query, one)): one for one in its_points}
        pairs = [
            known.get((day, _clock(query, one))) if (day := query.like_day(one.first)) else None
            for one in points
        ]
    else:
        pairs = _of_periods(query, points, earlier, its_points)
    unrecorded = set(days_before_recording(earlier.query) if earlier.days or earlier.imported.days else ())
    return [one if one and unrecorded.isdisjoint(each_day(one.first, one.last)) else None for one in pairs]


def _clock(query: Query, point: Point) -> tuple[int, int] | None:
    """Hours are paired by the clock, since a day may have 23 or 25 of them."""
    if point.hour is None:
        return None
    start = query.site.calendar.hour_start(point.first, point.hour)
    return start.hour, start.fold


def _of_periods(
    query: Query, points: list[Point], earlier: Traffic, its_points: list[Point]
) -> list[Point | None]:
    # The earlier range's own weeks and months are cut elsewhere, so that 7 days would meet 3.
    known = {(one.first, one.last): one for one in its_points if not one.partial}
    pairs: list[Point | None] = []
    for point in points:
        days = _like_days(query, earlier.query, point)
        if days in known and not point.unfinished:
            pairs.append(known[days])
        else:
            pairs.append(days and _point(query, earlier, point, *days))
    return pairs


def _like_days(query: Query, earlier: Query, point: Point) -> tuple[date, date] | None:
    first, last = point.first, query.today if point.unfinished else point.last
    if query.interval == "month" and (months := query.months_back):
        month = Period.containing(last, "month")
        end = month.shifted(-months).last if last == month.last else months_before(last, months)
        return months_before(first, months), end
    if query.compares_dates:
        start = query.like_day(first) or query.earlier_day(first) + DAY
        return (start, end) if start <= (end := query.earlier_day(last)) else None
    back = query.first - earlier.first
    return (first - back, last - back) if last - back <= earlier.last else None


def _point(query: Query, earlier: Traffic, like: Point, first: date, last: date) -> Point:
    if like.unfinished:
        figures = earlier.figures_until(first, query.same_time_on(last))
    else:
        [figures] = earlier.figures([whole_days(each_day(first, last))])
    return Point(
        label=span_label(first, last),
        first=first,
        last=last,
        hour=None,
        unfinished=False,
        partial=like.partial,
        imported=earlier.imported.has_any(first, last),
        **dict(figures),
    )
