"""A list of the selected visits: a row for each value of a dimension, or for each page group."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from visits.history.imported_days import Counts
from visits.limits import MAX_LISTED
from visits.models import SavedPageGroup
from visits.money import with_usual_decimals
from visits.queries.goals import Earnings
from visits.queries.groups import ByPatterns, ByValue, Groups
from visits.queries.lists import Counted, view_sums, visit_sums
from visits.queries.matching import ValueMatcher, row_key
from visits.queries.people import People, people_in
from visits.reports.comparison import whole_days
from visits.reports.results import Row
from visits.reports.traffic import Traffic

PAGE_GROUP = "page_group"

_NOTHING = Counts()
_MOST_VISITS_TO_HOLD = 200_000  # Users have no kept sums, so in a larger range they would slow the overview.

Cells = dict[str, Any]  # By column. "value" names the row.
Filler = Callable[[list[Cells], list[str]], Iterable[Mapping[str, Any]]]  # The wanted cells of some rows.


class Breakdown:
    """Its columns cost more or less to work out, so each is filled in only for the rows that need it."""

    def __init__(self, traffic: Traffic, name: str) -> None:
        self._traffic, self.name = traffic, name
        self.key, self._dimension = name, "page" if name == PAGE_GROUP else name
        if name == PAGE_GROUP:
            sums = visit_sums(traffic.selection, self._groups(list(self._patterns)))
            self._counted = Counted(
                {group: one.visits for group, one in zip(self._patterns, sums, strict=True)}, {}
            )
        else:
            self._counted = traffic.counted(name)
        self._imported = traffic.imported.rows(name)
        self._counts = traffic.imported.added_to(self._counted.visits, name)
        if len(self._counts) >= MAX_LISTED:
            self._traffic.long_lists.add(name)

    @property
    def is_known(self) -> bool:
        """False if the range has visits, and none of them says."""
        traffic = self._traffic
        has_no_values = not self._counts and traffic.history.never_had(self._dimension)
        if traffic.is_only_imported:
            has_no_values = traffic.imported.without_list(self.name) == traffic.imported.days.keys()
        return not (traffic.is_unanswered or has_no_values)

    @property
    def columns(self) -> list[str]:
        """In the order of a CSV file, to which a release only adds at the end."""
        return ["visits", "share", *(column for columns in self._fillers for column in columns)]

    def rows(self, limit: int | None = None, with_vanished: bool = False) -> list[Cells]:
        """Most visits first, and equal ones by value. With a goal, those that earned most lead.

        With `with_vanished`, the values that only the compared range has come last, the largest first.
        """
        goal, counts = self._traffic.goal, self._counts
        # A value may have no visits in the range, and still have earned in it.
        others = [one.value for one in self._earned.values()]
        spelt = {self._key(value): value for value in (*others, *counts)} if others else {}
        counts = dict.fromkeys(spelt.values(), 0) | counts
        earners = [spelt[key] for key in self._earned]
        leaders = heapq.nsmallest(limit or len(counts), ((-count, value) for value, count in counts.items()))
        # Hits that arrive between two reads can make a count exceed the total.
        visits = self._traffic.listed_visits + self._traffic.imported.listed_visits(self.name)
        total = max(visits, -leaders[0][0], 1) if leaders else 1
        values = dict.fromkeys(
            [*(value for _, value in leaders), *sorted(earners, key=lambda one: (-counts[one], one))]
        )
        rows = [{"value": value, "visits": counts[value], "share": counts[value] / total} for value in values]
        if with_vanished and (limit is None or len(rows) < limit):
            rows += ({"value": value, "visits": 0, "share": 0.0} for value in self._vanished(counts))
        if goal:
            self.fill(rows, ["conversions"])
            money = [revenue_column(currency) for currency in goal.currencies]
            # Currencies cannot be compared, and to rank by one would hide those who pay in another.
            order = [*money, "conversions"] if len(money) == 1 else ["conversions", *money]
            rows.sort(key=lambda row: [row[column] or 0 for column in order], reverse=True)
        return rows[:limit]

    def fill(self, rows: list[Cells], wanted: Collection[str]) -> None:
        for columns, work_out in self._fillers.items():
            missing = [column for column in columns if column in wanted and rows and column not in rows[0]]
            for row, cells in zip(rows, work_out(rows, missing), strict=True) if missing else ():
                row.update(cells)

    @cached_property
    def _fillers(self) -> dict[tuple[str, ...], Filler]:
        query, goal = self._traffic.query, self._traffic.goal
        money = map(revenue_column, goal.currencies if goal else ())
        fillers = {
            ("pageviews",): self.name == "page" and self._pageviews,
            ("visitors", "users"): self._people,
            ("bounce_rate", "visit_seconds"): self._of_visits,
            ("page_seconds",): self._dimension == "page" and self._time_on_page,
            ("exit_rate",): self.name == "exit_page" and self._exit_rates,
            ("previous_visits", "change"): query.compare and self._changes,
            ("conversions", "conversion_rate", *money): goal and self._earnings,
        }
        return {columns: work_out for columns, work_out in fillers.items() if callable(work_out)}

    def _vanished(self, counts: Collection[str]) -> list[str]:
        query = self._traffic.query
        if not self._earlier or len(counts) >= MAX_LISTED or query.first > query.today:
            return []
        earlier, listed = self._earlier, set(map(self._key, counts))
        gone = (value for value in earlier if self._key(value) not in listed)
        return sorted(gone, key=lambda value: (-earlier[value], value))

    def _pageviews(self, rows: list[Cells], _: list[str]) -> Iterator[Cells]:
        views = self._counted.hits
        for value in _values(rows):
            counted = views.get(value, None if len(views) >= MAX_LISTED else 0)
            yield {"pageviews": None if counted is None else counted + self._of_imports(value).pageviews}

    def _people(self, rows: list[Cells], wanted: list[str]) -> Iterator[Cells]:
        values, with_users = _values(rows), "users" in wanted
        selection = self._traffic.selection
        counted = people_in(selection, self._groups(values), with_users or self._is_held_by_users)
        imported = list(map(self._of_imports, values))
        found = [
            _with_imported(one.held_within(row["visits"] - more.visits), more)
            for one, row, more in zip(counted, rows, imported, strict=True)
        ]
        return (one._asdict() if with_users else {"visitors": one.visitors} for one in found)

    @property
    def _is_held_by_users(self) -> bool:
        """Return whether to count users that are not shown, so that no estimate falls below them."""
        traffic = self._traffic
        is_cheap = sum(one.totals.visits for one in traffic.history.days.values()) <= _MOST_VISITS_TO_HOLD
        return is_cheap and bool(traffic.figures([whole_days(traffic.days)])[0].users)

    def _of_visits(self, rows: list[Cells], _: list[str]) -> Iterator[Cells]:
        sums = visit_sums(self._traffic.selection, self._groups(values := _values(rows)))
        for own, more in zip(sums, map(self._of_imports, values), strict=True):
            visits = own.visits + more.visits if more.measured == more.visits else 0
            yield {
                "bounce_rate": _ratio(own.bounces + more.bounces, visits),
                "visit_seconds": _ratio(own.seconds + more.seconds, visits),
            }

    def _time_on_page(self, rows: list[Cells], _: list[str]) -> Iterator[Cells]:
        sums = view_sums(self._traffic.selection, self._groups(_values(rows)))
        for value, one in zip(_values(rows), sums, strict=True):
            yield {
                "page_seconds": None
                if self._key(value) in self._imported
                else _ratio(one.milliseconds, 1000 * one.timed)
            }

    def _exit_rates(self, rows: list[Cells], _: list[str]) -> Iterator[Cells]:
        sums = view_sums(self._traffic.selection, ByValue("page", _values(rows)))
        imported = self._traffic.imported
        pages, is_known = (
            imported.rows("page"),
            imported.without_list("page") == imported.without_list(self.name),
        )
        for row, one in zip(rows, sums, strict=True):
            views = one.views + pages.get(row["value"], _NOTHING).pageviews
            yield {"exit_rate": _ratio(row["visits"], views) if is_known else None}

    def _changes(self, rows: list[Cells], _: list[str]) -> Iterator[Cells]:
        earlier = {self._key(value): visits for value, visits in (self._earlier or {}).items()}
        like = self._traffic.like_earlier
        uncompared = like.uncompared(self._dimension) if like and self._earlier is not None else Counter()
        for row in rows:
            key = self._key(row["value"])
            is_known = self._earlier is not None and (key in earlier or len(earlier) < MAX_LISTED)
            previous = earlier.get(key, 0) if is_known else None
            yield {
                "previous_visits": previous,
                "change": None if previous is None else row["visits"] - uncompared[key] - previous,
            }

    def _earnings(self, rows: list[Cells], _: list[str]) -> Iterator[Cells]:
        goal = self._traffic.goal
        assert goal
        currencies = goal.currencies
        for row in rows:
            earned = self._earned.get(self._key(row["value"]), Earnings())
            conversions, revenue = earned.conversions, goal.revenue_of(earned)
            if self._key(row["value"]) in self._imported or not goal.can_credit(self._dimension):
                yield dict.fromkeys(
                    ["conversions", "conversion_rate", "revenue", *map(revenue_column, currencies)]
                )
                continue
            yield {
                "conversions": conversions,
                "conversion_rate": _ratio(conversions, row["visits"]),
                "revenue": revenue,
                **{revenue_column(one): _amount(revenue, one) for one in currencies},
            }

    def _key(self, value: str) -> str:
        return row_key(self._dimension, value)

    @cached_property
    def _earned(self) -> dict[str, Earnings]:
        """Return what each row earned towards the goal, by its key."""
        if not (goal := self._traffic.goal):
            return {}
        if self.name != PAGE_GROUP:
            return goal.conversions.by_value(self.name)
        earned = goal.conversions.by_pages(self._page_groups(names := list(self._patterns)))
        return {name: replace(one, value=name) for name, one in zip(names, earned, strict=True)}

    def _of_imports(self, value: str) -> Counts:
        return self._imported.get(self._key(value), _NOTHING)

    @cached_property
    def _earlier(self) -> Mapping[str, int] | None:
        earlier = self._traffic.like_earlier
        if earlier is None or not earlier.knows(self.name):
            return None
        if self.name == PAGE_GROUP:
            return dict(
                zip(self._patterns, earlier.visits_of(self._groups(list(self._patterns))), strict=True)
            )
        return earlier.counts(self.name)

    @cached_property
    def _patterns(self) -> dict[str, list[str]]:
        return {group.name: group.lines for group in SavedPageGroup.of_site(self._traffic.site.name)}

    def _groups(self, values: Sequence[str]) -> Groups:
        return self._page_groups(values) if self.name == PAGE_GROUP else ByValue(self.name, values)

    def _page_groups(self, names: Sequence[str]) -> ByPatterns:
        return ByPatterns([ValueMatcher(self._patterns[name], "path", is_pattern=True) for name in names])


def breakdowns(
    traffic: Traffic,
    dimensions: Iterable[str],
    limit: int | None = None,
    with_people: bool = True,
    with_vanished: bool = False,
) -> dict[str, list[Row]]:
    lists = {}
    for name in dimensions:
        breakdown = Breakdown(traffic, name)
        people = ["visitors", "users"] if with_people else []
        breakdown.fill(rows := breakdown.rows(limit, with_vanished), ["pageviews", "change", *people])
        lists[name] = [Row(**row) for row in rows]
    return lists


def revenue_column(currency: str) -> str:
    return f"revenue_{currency}"


def _with_imported(counted: People, more: Counts) -> People:
    if not any(more):
        return counted
    return People(None if counted.visitors is None else counted.visitors + more.visitors, None)


def _amount(revenue: dict[str, Decimal] | None, currency: str) -> Decimal | None:
    return None if revenue is None else revenue.get(currency, with_usual_decimals(Decimal(), currency))


def _values(rows: list[Cells]) -> list[str]:
    return [row["value"] for row in rows]


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
