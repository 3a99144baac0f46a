"""The like part of the range that a list is compared with."""

from collections import Counter
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from tallyboard.periods import DAY
from visits.history.snapshot import History
from visits.queries.conditions import BeganAfter
from visits.queries.groups import Groups
from visits.queries.lists import count_values, visit_sums
from visits.queries.matching import by_row_key, row_key
from visits.queries.selection import Selection

if TYPE_CHECKING:
    from visits.reports.traffic import Traffic


class ComparedRange:
    """If the query's range is unfinished, this one ends at the same time of the same day of its own."""

    def __init__(self, traffic: "Traffic") -> None:
        query, calendar = traffic.query, traffic.site.calendar
        earlier = query.earlier()
        open_day = earlier.first + (query.today - query.first)
        self.is_cut = query.is_unfinished and open_day <= earlier.last
        self.left_out: date | None = None  # An imported day cannot be cut.
        self._own, self._is_uncuttable = traffic, self.is_cut and open_day in traffic.earlier.imported.days
        if self._is_uncuttable and open_day > earlier.first:
            self.left_out, open_day, self._is_uncuttable = open_day, open_day - DAY, False
        is_shorter = self.is_cut and open_day < earlier.last
        self.traffic = type(traffic)(replace(earlier, last=open_day)) if is_shorter else traffic.earlier
        self.is_cut = self.is_cut and not self.left_out
        self._too_late: Selection | None = None
        if self.is_cut:
            end = min(
                calendar.start_of(open_day) + query.now - calendar.start_of(query.today),
                calendar.start_of(open_day + DAY),
            )
            conditions = [*self.traffic.conditions, BeganAfter(end)]
            self._too_late = Selection(
                History(traffic.site, open_day, open_day), conditions, query.with_suspected
            )

    def knows(self, name: str = "") -> bool:
        """`name` is a list's."""
        traffic, dimension = self.traffic, "page" if name == "page_group" else name
        if self._is_uncuttable or any(one.imported.without_list(name) for one in (traffic, self._own)):
            return False
        has_gap = (
            traffic.days_without("breakdowns")
            or traffic.unanswered_days
            or (dimension and traffic.history.without_dimension(dimension))
        )
        return bool((traffic.days or traffic.imported.days) and not has_gap)

    def counts(self, dimension: str) -> Counter[str]:
        too_late = by_row_key(
            dimension, count_values(self._too_late, dimension).visits if self._too_late else {}
        )
        counts = self.traffic.imported.added_to(self.traffic.counted(dimension).visits, dimension)
        return +Counter(
            {value: visits - too_late[row_key(dimension, value)] for value, visits in counts.items()}
        )

    def visits_of(self, groups: Groups) -> list[int]:
        visits = [one.visits for one in visit_sums(self.traffic.selection, groups)]
        for at, one in enumerate(visit_sums(self._too_late, groups) if self._too_late else ()):
            visits[at] -= one.visits
        return visits
