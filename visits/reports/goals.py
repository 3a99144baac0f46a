"""What the selected visits earned towards a query's goal."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from visits.queries.conditions import HasValue
from visits.queries.goals import Conversions, Earnings
from visits.queries.min_people import MIN_PEOPLE
from visits.reports.conditions import goal_condition
from visits.reports.hints import goal_hint
from visits.reports.labels import days_label
from visits.reports.results import GoalTotals

if TYPE_CHECKING:
    from visits.reports.traffic import Traffic

MAX_CURRENCY_COLUMNS = 20


class Goal:
    def __init__(self, traffic: "Traffic") -> None:
        query = traffic.query
        self._traffic, self._condition = traffic, goal_condition(query.goal)
        self._is_shared = query.may_see == "shared"
        is_first = query.attribution == "first"
        # Where someone came from is asked of their first visit, and what they did of the converting one.
        self._of_first = [
            one
            for one in traffic.conditions
            if is_first and isinstance(one, HasValue) and one.dimension != "event"
        ]
        of_own = replace(
            traffic.selection, conditions=[one for one in traffic.conditions if one not in self._of_first]
        )
        hides_few = query.may_see != "users"
        self.conversions = Conversions(
            of_own, self._condition, self._of_first if is_first else None, hides_few
        )

    @cached_property
    def currencies(self) -> list[str]:
        """Those that a table has a column for, with the most payments first."""
        return [] if self._is_shared else self._every_currency[:MAX_CURRENCY_COLUMNS]

    def can_credit(self, dimension: str) -> bool:
        """False if the conversions would all be in no row. An event's rows do not need a first visit."""
        return dimension == "event" or not self.conversions.all_lack_credit

    def revenue_of(self, earned: Earnings) -> dict[str, Decimal] | None:
        return None if self._is_shared else earned.revenue

    def totals(self) -> GoalTotals:
        traffic, query = self._traffic, self._traffic.query
        total, unknown = self.conversions.total, self.conversions.without_credit
        is_known = not (traffic.lacks_lists or traffic.is_unanswered or traffic.is_only_imported)
        is_known = is_known and not (self._of_first and self.conversions.all_lack_credit)
        visits = traffic.listed_visits
        return GoalTotals(
            name=query.goal,
            attribution=query.attribution,
            conversions=total.conversions if is_known else None,
            conversion_rate=total.conversions / visits if is_known and visits else None,
            revenue=self.revenue_of(total) if is_known else None,
            uncredited_conversions=unknown.conversions,
            uncredited_revenue=self.revenue_of(unknown),
        )

    def notices(self) -> Iterator[str]:
        conversions, query = self.conversions, self._traffic.query
        if self._traffic.is_only_imported:
            return
        if not conversions.total.conversions and not self._traffic.lacks_lists:
            yield from self._if_unmatched()
        if count := conversions.without_credit.conversions:
            yield (
                f"The first visit is not known for {count:,} of the conversions, so they are in no row"
                f"{', nor in the total under this filter' * bool(self._of_first)}. "
                "Their users came before visits named their users, or on a day that has been pruned."
            )
        if self._is_shared:
            return
        if days := conversions.days_without_log:
            yield f"The event log lacks this goal for {days_label(days)}, so its revenue there is not known."
        if conversions.total.unreadable:
            yield f"Events whose revenue is no plain number are left out: {conversions.total.unreadable:,}."
        if len(self._every_currency) > MAX_CURRENCY_COLUMNS:
            yield f"A table shows the {MAX_CURRENCY_COLUMNS} currencies with the most payments."
        if query.may_see == "totals" and self.currencies:
            yield f"Revenue that may stand for fewer than {MIN_PEOPLE} people is not shown."

    def _if_unmatched(self) -> Iterator[str]:
        traffic, dimension = self._traffic, self._condition.dimension
        if not any(self._condition.spellings(traffic.history).values()):
            hint = goal_hint(traffic.query.goal, dimension, traffic.counts(dimension))
            yield f"No visit in this range reached the goal “{traffic.query.goal[:100]}”.{hint}"

    @property
    def _every_currency(self) -> list[str]:
        payments = self.conversions.total.payments
        return sorted(payments, key=lambda currency: (-payments[currency], currency))
