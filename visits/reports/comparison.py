"""The like part of the range that a query is compared with. Headline figures and rows are cut alike."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from tallyboard.periods import DAY, each_day
from visits.counters.unions import Span
from visits.history.imported_days import imported_span
from visits.history.snapshot import History
from visits.queries.conditions import BeganAfter
from visits.queries.groups import Groups
from visits.queries.lists import count_values, visit_sums
from visits.queries.matching import by_row_key, row_key
from visits.queries.selection import Selection
from visits.reports.query import Query
from visits.reports.results import UNKNOWN_FIGURES, Figures

if TYPE_CHECKING:
    from visits.reports.traffic import Traffic


def days_before_recording(query: Query) -> list[date]:
    """Return its days before the site's first hit, unless they were imported. Their visits are unknown."""
    first_hit = next(iter(query.site.recorded_days()), date.max)
    if first_hit <= query.first:
        return []
    start, end = imported_span(query.site) or (date.max, date.max)
    return [day for day in each_day(query.first, min(query.last, first_hit - DAY)) if not start <= day <= end]


class ComparedRange:
    """If the query's range is unfinished, this one ends at the same time of the same day of its own."""

    def __init__(self, traffic: "Traffic") -> None:
        query, earlier = traffic.query, traffic.query.earlier()
        self._own = traffic
        self._open_day = last = query.earlier_day(query.today) if query.is_unfinished else earlier.last
        self.is_cut = query.is_unfinished and query.like_day(query.today) is not None
        self.left_out: date | None = None  # An imported day cannot be cut, so it goes, and today with it.
        self._is_uncuttable = self.is_cut and last in traffic.earlier.imported.days
        if self._is_uncuttable and last > earlier.first:
            self.left_out, last, self._is_uncuttable, self.is_cut = last, last - DAY, False, False
        self.traffic = type(traffic)(replace(earlier, last=last)) if last < earlier.last else traffic.earlier
        self.end = query.same_time_on(last) if self.is_cut else None
        self.unrecorded = days_before_recording(self.traffic.query)

    @property
    def recorded_from(self) -> date | None:
        """Return the day after the last that came before recording, if this range has days of both kinds."""
        has_both = self.unrecorded and (self.traffic.days or self.traffic.imported.days)
        return self.unrecorded[-1] + DAY if has_both else None

    def headline(self, total: Figures) -> tuple[Figures, Figures, str | None]:
        """Return the figures of both ranges, and the time at which they are cut. `total` is the query's."""
        own, earlier, query = self._own, self.traffic, self._own.query
        calendar, first = query.site.calendar, earlier.query.first
        if not query.is_unfinished:
            return total, self._if_recorded(self._whole()), None
        until = f"{datetime.fromtimestamp(query.now, calendar.zone):%H:%M}"
        past = whole_days(each_day(query.first, query.today - DAY))
        its_past = whole_days(each_day(first, earlier.query.last - DAY * self.is_cut))
        if self.left_out:
            total, previous, until = own.figures([past])[0], self._whole(), "00:00"
        elif self.end is None:
            previous = self._whole()
        elif self._open_day in earlier.days_without("breakdowns"):
            # Only its hours are left, and no row has a change.
            hour = calendar.hour_of(query.now)[1]
            [total] = own.figures([[*past, *((query.today, at) for at in range(hour))]])
            [previous] = earlier.figures([[*its_past, *((self._open_day, at) for at in range(hour))]])
            until = calendar.hour_label(query.today, hour)
        else:
            previous = earlier.figures_until(first, self.end)
        return (
            _with_users(total, own, past),
            self._if_recorded(_with_users(previous, earlier, its_past)),
            until,
        )

    def knows(self, name: str = "") -> bool:
        """`name` is a list's."""
        traffic, dimension = self.traffic, "page" if name == "page_group" else name
        if self._is_uncuttable or self.unrecorded or not (traffic.days or traffic.imported.days):
            return False
        return not any(
            one.imported.without_list(name)
            or one.days_without("breakdowns")
            or one.unanswered_days
            or (dimension and one.history.without_dimension(dimension))
            for one in (traffic, self._own)
        )

    def counts(self, dimension: str) -> Counter[str]:
        too_late = by_row_key(
            dimension, count_values(self._too_late, dimension).visits if self._too_late else {}
        )
        counts = self.traffic.imported.added_to(self.traffic.counted(dimension).visits, dimension)
        return +Counter(
            {value: visits - too_late[row_key(dimension, value)] for value, visits in counts.items()}
        )

    def uncompared(self, dimension: str) -> Counter[str]:
        """Return, by the key of each row, those of the query's own visits that are left out."""
        if not self.left_out:
            return Counter()
        own, today = self._own, self._own.query.today
        return by_row_key(
            dimension, count_values(replace(own.selection, span=(today, own.query.last)), dimension).visits
        )

    def visits_of(self, groups: Groups) -> list[int]:
        visits = [one.visits for one in visit_sums(self.traffic.selection, groups)]
        for at, one in enumerate(visit_sums(self._too_late, groups) if self._too_late else ()):
            visits[at] -= one.visits
        return visits

    @cached_property
    def _too_late(self) -> Selection | None:
        if self.end is None:
            return None
        traffic, day = self.traffic, self._open_day
        conditions = [*traffic.conditions, BeganAfter(self.end)]
        return Selection(History(traffic.site, day, day), conditions, traffic.query.with_suspected)

    def _whole(self) -> Figures:
        query = self.traffic.query
        return self.traffic.figures([whole_days(each_day(query.first, query.last))])[0]

    def _if_recorded(self, previous: Figures) -> Figures:
        return UNKNOWN_FIGURES if self.recorded_from else previous


def whole_days(days: Iterable[date]) -> list[Span]:
    return [(day, None) for day in days]


def _with_users(figures: Figures, traffic: "Traffic", days: list[Span]) -> Figures:
    """Users are known only by whole days."""
    return figures.model_copy(update={"users": traffic.figures([days])[0].users if days else None})
