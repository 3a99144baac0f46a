"""A funnel over some days: who got how far, and what those days cannot say."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from tallyboard.conf import get_config
from visits.dimensions import OTHER
from visits.funnels.groups import grouped
from visits.funnels.results import FunnelAnalysis, FunnelSplit, FunnelStep
from visits.funnels.steps import EventWith, Page, Step, event_of
from visits.funnels.verdict import judged
from visits.history.snapshot import History
from visits.history.sql import sql
from visits.queries.conditions import HasProperty, HasValue
from visits.queries.funnels import EventStep, FunnelQuery, Progress
from visits.queries.matching import ValueMatcher
from visits.queries.min_people import MIN_PEOPLE
from visits.reports.conditions import hides_rare_values
from visits.reports.filter_notices import filter_notices
from visits.reports.filters import PROPERTY
from visits.reports.imported import imported_notice
from visits.reports.notices import unordered_notice
from visits.reports.pruned import Kind, pruned_days, pruned_notice
from visits.reports.query import Query
from visits.reports.traffic import Traffic

if TYPE_CHECKING:
    from visits.funnels.funnel import Funnel

_LEFT_OUT = "The funnel leaves those days out."


class Run:
    def __init__(self, funnel: "Funnel", query: Query) -> None:
        self._funnel, self._query, site = funnel, query, query.site
        self._events = list(filter(None, map(event_of, funnel.steps)))
        self._traffic = Traffic(query)
        self._history = self._traffic.history
        if funnel.by != "visit":  # A visit ends with its day.
            end = site.span(query.first, query.last)[1] + funnel.window
            self._history = History(site, query.first, site.calendar.day_of(end.timestamp() - 0.001))
        self._tests = list(map(self._test, funnel.steps))
        self._asked = FunnelQuery(
            self._tests,
            funnel.by,
            funnel.window // timedelta(milliseconds=1),
            replace(self._traffic.selection, history=self._history, span=(query.first, query.last)),
            query.now,
            closed_days=self._without_log if self._events and funnel.has_pages else (),
        )

    def steps(self) -> list[FunnelStep]:
        if not self._is_known:
            return [FunnelStep(str(step), None, None, None) for step in self._funnel.steps]
        reached, going, medians, _ = self._progress
        following = [*reached[1:], reached[-1]]
        return [
            FunnelStep(
                str(step),
                reached[at],
                reached[at] - following[at] - going[at],
                reached[at] / reached[0] if reached[0] else None,
                medians[at],
                going[at],
            )
            for at, step in enumerate(self._funnel.steps)
        ]

    def analysis(self) -> FunnelAnalysis:
        steps = self.steps()
        split = self._split() if self._funnel.split and steps[0].reached else None
        notices = [self._query.site.zone_notice(), *self._gaps(), *filter_notices(self._traffic)]
        notices += [*self._of_steps(), *self._of_people()] if self._is_known else []
        if split and self._query.may_see != "users" and any(one.value == OTHER for one in split.groups):
            notices.append(f"Values that fewer than {MIN_PEOPLE} people share are counted under “{OTHER}”.")
        return FunnelAnalysis(self._funnel.by, steps, split, list(dict.fromkeys(filter(None, notices))))

    def users(self, step: int, dropped: bool) -> list[str]:
        return self._asked.users(step, dropped)

    @cached_property
    def _is_known(self) -> bool:
        """What is left of the days is worth counting, but no entry left does not mean that there was none."""
        return bool(self._progress.reached[0]) or not (any(self._gaps()) or self._traffic.unanswered_days)

    @cached_property
    def _progress(self) -> Progress:
        return self._asked.progress()

    def _test(self, step: Step) -> ValueMatcher | EventStep:
        if isinstance(step, Page):
            return ValueMatcher([step.pattern], "path", is_pattern=True)
        if isinstance(step, str):
            return EventStep(step)
        matcher, of_event = (
            ValueMatcher([str(step.value)], "property"),
            sql("event = {name}", name=step.event),
        )
        having = HasProperty(step.property, matcher, hides_rare_values(self._query), of_events=of_event)
        return EventStep(step.event, having)

    def _split(self) -> FunnelSplit:
        name = self._funnel.split
        if name.startswith(PROPERTY):
            hides_few = hides_rare_values(self._query)
            ended = self._asked.by_property(name.removeprefix(PROPERTY), self._without_log, hides_few)
        else:
            ended = self._asked.by_dimension(name, hides_few=self._query.may_see != "users")
        return judged(name, grouped(ended, len(self._tests)))

    @cached_property
    def _without_log(self) -> set[date]:
        return set(self._pruned("events"))

    def _pruned(self, kind: Kind) -> list[date]:
        return pruned_days(self._query.site, kind, self._query.first, self._query.last)

    def _gaps(self) -> Iterator[str]:
        """Why some days of the range have no entries."""
        traffic, has_pages = self._traffic, self._funnel.has_pages
        imported = traffic.imported.days
        yield imported_notice(imported, "Who did what is unknown there, so the funnel leaves that out.")
        if self._events:
            yield pruned_notice("events", self._without_log.difference(imported), _LEFT_OUT)
        else:
            yield pruned_notice("days", set(self._pruned("days")).difference(imported), _LEFT_OUT)
        if has_pages or self._query.filters:
            yield pruned_notice("breakdowns", traffic.days_without("breakdowns"), _LEFT_OUT)
        if has_pages:
            yield unordered_notice(traffic)

    def _of_steps(self) -> Iterator[str]:
        for event in self._funnel.unknown_events():
            yield (
                f"This site has no event “{event}”, so nobody can reach that step. It is misspelt, was "
                "deleted, or has not happened yet."
            )
        for step, test, reached in zip(self._funnel.steps, self._tests, self._progress.reached, strict=True):
            if reached:
                continue
            if isinstance(test, ValueMatcher) and not any(
                HasValue("page", test).spellings(self._history).values()
            ):
                is_exact = "*" not in str(step)
                hint = f" To include the pages that begin with it, write {step}*" * is_exact
                yield f"No page in this range matches “{step}”.{hint}"
            elif isinstance(step, EventWith) and isinstance(test, EventStep) and test.having:
                hint = (
                    f" A value that fewer than {MIN_PEOPLE} people share needs the permission to see users."
                )
                if not any(test.having.spellings(self._history).values()):
                    yield f"No event in this range matches “{step}”." + hint * (test.having.hides_rare)

    def _of_people(self) -> Iterator[str]:
        if count := self._progress.anonymous_entries:
            yield (
                f"This funnel counts users, so it leaves out first steps that were taken without one: "
                f"{count:,} in this range. Count people to include them."
            )
        if self._funnel.has_pages and self._funnel.by != "visit":
            outcome = "There a visit is tied to its user only by a step that is an event."
            yield pruned_notice("users", self._traffic.days_without("users"), outcome)
            if not get_config().link_visits_to_users:
                yield (
                    "LINK_VISITS_TO_USERS is off, so a visit is tied to its user only by a step that is an "
                    "event."
                )
