"""The visits that a query selects, and their totals."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from tallyboard.conf import get_config
from tallyboard.periods import DAY, each_day
from visits.counters.unions import Span, count_users
from visits.history.snapshot import History
from visits.history.summaries import Hours, Totals
from visits.queries.conditions import BeganBefore
from visits.queries.lists import Counted, count_values
from visits.queries.people import People, people_during
from visits.queries.selection import Selection
from visits.queries.totals import pageviews_by_hour, totals_by_hour, totals_until
from visits.queries.visitors import count_visitors, count_visitors_until
from visits.reports.comparison import ComparedRange
from visits.reports.conditions import conditions_of
from visits.reports.filters import Filter
from visits.reports.goals import Goal
from visits.reports.imported import Imported
from visits.reports.pruned import pruned_days
from visits.reports.query import Query
from visits.reports.results import UNKNOWN_FIGURES, Figures

Union = tuple[Span, ...]


class Traffic:
    """Making one reads the summary of each day. The rest is asked for when it is first needed."""

    def __init__(self, query: Query) -> None:
        self.query, self.site = query, query.site
        self.history = History(self.site, query.first, query.last)
        self._summaries = self.history.days
        self.days = list(self._summaries)
        self.long_lists: set[str] = set()  # Those that have been ranked, and may have lost rare values.
        self._figures: dict[Union, Figures] = {}
        self._pageviews: dict[Span, int] = {}  # Under a filter, by their own hour.
        has_own = any(one.totals.visits for one in self._summaries.values())
        # A row's rate of conversion must be of visits that could be seen to convert.
        self.imported = Imported(self.history, is_listed=not (query.filters or (query.goal and has_own)))
        self.is_only_imported = bool(self.imported.days) and not has_own
        self.conditions = conditions_of(query)
        self.selection = Selection(self.history, self.conditions, query.with_suspected)

    @cached_property
    def goal(self) -> Goal | None:
        return Goal(self) if self.query.goal else None

    @cached_property
    def earlier(self) -> "Traffic":
        """Of the whole range that this one is compared with."""
        return Traffic(self.query.earlier())

    @cached_property
    def like_earlier(self) -> ComparedRange | None:
        return ComparedRange(self) if self.query.compare else None

    @cached_property
    def unanswered_days(self) -> dict[date, list[Filter]]:
        """The days whose visits do not say whether they pass, each with the filters in question."""
        found = {
            day: [
                one
                for one, asked in zip(self.query.filters, self.conditions, strict=True)
                if not asked.can_answer(day, stored)
            ]
            for day, stored in self._summaries.items()
            if self.conditions and stored.totals.visits and "breakdowns" not in stored.pruned
        }
        return {day: filters for day, filters in found.items() if filters}

    @property
    def is_unanswered(self) -> bool:
        return self._is_unanswered(self.days) or (self.is_only_imported and bool(self.query.filters))

    @cached_property
    def totals(self) -> Totals:
        return Totals.sum(self._day_totals.values())

    @property
    def visits(self) -> int:
        """Of those that were counted here."""
        return self.totals.visits

    @property
    def listed_visits(self) -> int:
        """The same, without the days whose lists retention has deleted."""
        return self.visits - sum(self._day_totals[day].visits for day in self.days_without("breakdowns"))

    @property
    def lacks_lists(self) -> bool:
        """Whether retention has deleted the lists of the whole range."""
        if self.imported.days:
            return False
        if self.days:
            return self.days_without("breakdowns") == self.days
        return bool(pruned_days(self.site, "days", self.query.last, self.query.last))

    def days_without(self, kind: str) -> list[date]:
        return [day for day, one in self._summaries.items() if kind in one.pruned]

    def counts(self, dimension: str) -> dict[str, int]:
        """Each value's visits in the range, which no filter applies to."""
        return count_values(Selection(self.history), dimension).visits

    def counted(self, dimension: str) -> Counted:
        """Return each value's visits and hits among the selected visits."""
        return count_values(self.selection, dimension)

    def figures(self, unions: Sequence[Iterable[Span]]) -> list[Figures]:
        """The figures of each set of days and hours."""
        if not (imported := self.imported.days):
            return self._counted_figures(unions)
        listed = [list(union) for union in unions]
        own = [[span for span in union if span[0] not in imported] for union in listed]
        return [
            self._with_imported(figures, its_own, [span for span in union if span[0] in imported])
            for figures, its_own, union in zip(self._counted_figures(own), own, listed, strict=True)
        ]

    def figures_until(self, first: date, end: float) -> Figures:
        """Return those from a day's start up to a moment or, if its day has no rows left, its hour's end."""
        day, hour = self.site.calendar.hour_of(end)
        days = each_day(first, day)
        by_hour: list[Span] = [*((one, None) for one in days[:-1]), *((day, at) for at in range(hour + 1))]
        if not (day in self._summaries and self._summaries[day].has_visits):
            return self.figures([by_hour])[0]
        own, imported = [one for one in days if one in self._summaries], self.imported.days.keys() & days
        is_pruned = not set(own).isdisjoint(self.days_without("breakdowns"))
        if day in imported or (self.query.filters and (imported or is_pruned or self._is_unanswered(own))):
            return UNKNOWN_FIGURES
        own = [one for one in own if one not in imported]
        totals = Totals.sum(
            [
                *map(self.imported.totals, imported),
                *(self._day_totals[one] for one in own[:-1]),
                totals_until(self.selection, day, end),
            ]
        )
        if (visitors := self._visitors_until(own, end)) is None:
            visitors = self.figures([by_hour])[0].visitors
        else:
            visitors += sum(self.imported.days[one].visitors for one in imported)
        return _figures(totals, People(visitors, None).held_within(totals.visits).visitors, None)

    def _visitors_until(self, days: list[date], end: float) -> int | None:
        whole = tuple((day, None) for day in days)
        if not self._summaries[days[-1]].has_every_mark:
            return None
        if self._is_wholly_selected(whole) and not self._suspected_in(whole):
            return count_visitors_until(self.history, days, end)
        if not set(days).isdisjoint(self.days_without("breakdowns")):
            return None
        so_far = replace(self.selection, conditions=[*self.conditions, BeganBefore(end)])
        return people_during(so_far, [whole])[0].visitors

    def visitors_are_like(self, other: "Traffic") -> bool:
        """A sum of days' visitors cannot be compared with a count of different people."""
        if self.query.first == self.query.last or (self.is_only_imported and other.is_only_imported):
            return True
        return not (self.imported.days or other.imported.days)

    def heat_map(self) -> list[list[int]] | None:
        is_pruned = self.query.filters and self.days_without("breakdowns")
        if self.is_unanswered or self.is_only_imported or is_pruned:
            return None
        calendar, cells = self.site.calendar, [[0] * 24 for _ in range(7)]
        for day, hours in self._hours.items():
            is_regular = calendar.start_of(day + DAY) - calendar.start_of(day) == 24 * 3600
            of_weekday = cells[day.weekday()]
            for hour, (visits, *_) in enumerate(hours):
                if visits:
                    of_weekday[hour if is_regular else calendar.hour_start(day, hour).hour] += visits
        return cells

    def _with_imported(self, counted: Figures, own: list[Span], imported: list[Span]) -> Figures:
        if not imported:
            return counted
        if self.query.filters or any(hour is not None for _, hour in imported):
            return UNKNOWN_FIGURES
        totals = [self.imported.totals(day) for day, _ in imported]
        totals += (self._totals_of(span) for span in own if span[0] in self._summaries)
        visitors = sum(self.imported.days[day].visitors for day, _ in imported)
        return _figures(
            Totals.sum(totals), None if counted.visitors is None else counted.visitors + visitors, None
        )

    @cached_property
    def _hours(self) -> dict[date, Hours]:
        return totals_by_hour(self.selection)

    @cached_property
    def _day_totals(self) -> dict[date, Totals]:
        return {day: Totals.sum(hours) for day, hours in self._hours.items()}

    def _counted_figures(self, unions: Sequence[Iterable[Span]]) -> list[Figures]:
        asked = [tuple(span for span in union if span[0] in self._summaries) for union in unions]
        new = [union for union in dict.fromkeys(asked) if union not in self._figures]
        whole = list(filter(self._is_wholly_selected, new))
        people = dict(zip(whole, self._people_in_redis(whole), strict=True))
        if others := [union for union in new if union not in people or self._suspected_in(union)]:
            for union, found in zip(others, people_during(self.selection, others), strict=True):
                # No suspected visit has a user.
                people[union] = found._replace(users=people.get(union, found).users)
        if self.conditions and (days := {day for union in new for day, hour in union if hour is not None}):
            self._pageviews.update(pageviews_by_hour(self.selection, days).items())
        for union in new:
            self._figures[union] = self._known_figures(union, people[union])
        return [self._figures[union] for union in asked]

    def _is_unanswered(self, days: Iterable[date]) -> bool:
        """If some of them can answer, the figures are theirs, and a notice names the others."""
        with_visits = {day for day in days if self._summaries[day].totals.visits}
        return bool(with_visits) and with_visits <= self.unanswered_days.keys()

    def _is_wholly_selected(self, union: Union) -> bool:
        """Then Redis's own counts are its people, which it has even for days without visitors' marks."""
        return not self.conditions or all(
            self._day_totals[day] == self._everyone[day] for day in {day for day, _ in union}
        )

    @cached_property
    def _everyone(self) -> dict[date, Totals]:
        with_suspected = self.query.with_suspected
        return {day: Totals.sum(one.hours(with_suspected)) for day, one in self._summaries.items()}

    def _suspected_in(self, union: Union) -> bool:
        return self.query.with_suspected and any(self._summaries[day].signs_that_count for day, _ in union)

    def _people_in_redis(self, unions: list[Union]) -> Iterable[People]:
        if not unions:
            return ()
        users = count_users(self.site, [[day for day, hour in union if hour is None] for union in unions])
        return map(People, count_visitors(self.history, unions), users)

    def _known_figures(self, union: Union, people: People) -> Figures:
        pruned = {kind for day, _ in union for kind in self._summaries[day].pruned}
        if self.query.filters and ("breakdowns" in pruned or self._is_unanswered(day for day, _ in union)):
            return UNKNOWN_FIGURES
        totals, hours = (
            Totals.sum(map(self._totals_of, union)),
            [day for day, hour in union if hour is not None],
        )
        users = None if hours or "users" in pruned else people.users
        if any("hours" in self._summaries[day].pruned for day in hours) or (
            "breakdowns" in pruned and self._suspected_in(union)
        ):
            return _figures(totals, None, users)
        if any(hour and (day, hour - 1) not in union for day, hour in union):
            # Someone may be there whose visit began earlier.
            return _figures(totals, people.visitors, None)
        # Users of an API are active without being visitors.
        users_who_came = None if get_config().count_api_users else users
        return _figures(
            totals, People(people.visitors, users_who_came).held_within(totals.visits).visitors, users
        )

    def _totals_of(self, span: Span) -> Totals:
        day, hour = span
        if hour is None:
            return self._day_totals[day]
        totals = Totals(*self._hours[day][hour])
        return totals._replace(pageviews=self._pageviews.get(span, 0)) if self.conditions else totals


def _figures(totals: Totals, visitors: int | None, users: int | None) -> Figures:
    return Figures(
        visitors=visitors,
        users=users,
        visits=totals.visits,
        pageviews=totals.pageviews,
        bounce_rate=totals.bounces / totals.visits if totals.visits else None,
        visit_seconds=totals.seconds / totals.visits if totals.visits else None,
    )
