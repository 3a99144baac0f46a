"""For each point of a series, the like span of the range that it is compared with."""

from datetime import date

from tallyboard.periods import DAY, Period, each_day
from visits.counters.unions import Span
from visits.reports.labels import span_label
from visits.reports.query import Query, months_before
from visits.reports.results import Point
from visits.reports.traffic import Traffic


def paired(
    query: Query, points: list[Point], earlier: Traffic, its_points: list[Point]
) -> list[Point | None]:
    """None where the earlier range has no such span, as February has no 30th."""
    if query.interval in ("hour", "day"):
        return [*its_points[: len(points)], *[None] * (len(points) - len(its_points))]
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
    back = query.first - earlier.first
    return (first - back, last - back) if last - back <= earlier.last else None


def _point(query: Query, earlier: Traffic, like: Point, first: date, last: date) -> Point:
    spans: list[Span] = [(day, None) for day in each_day(first, last - DAY * like.unfinished)]
    if like.unfinished:
        spans += [(last, hour) for hour in range(query.site.calendar.hour_of(query.now)[1] + 1)]
    [figures] = earlier.figures([spans])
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
