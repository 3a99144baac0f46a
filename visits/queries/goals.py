"""The visits that reached a goal, what they paid, and which visit gets the credit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cached_property

from tallyboard.periods import EARLIEST_DAY
from visits.history.snapshot import History
from visits.history.sql import FALSE, TRUE, Sql, is_among, name, sql
from visits.limits import MAX_LISTED
from visits.money import with_usual_decimals
from visits.queries.conditions import Condition, HasValue
from visits.queries.first_visits import first_visits, listed_users
from visits.queries.groups import ByPatterns, visits_in
from visits.queries.matching import key_of, kind_of
from visits.queries.min_people import with_enough_people
from visits.queries.selection import Selection

# An event names its user even if its visit does not.
_CONVERSIONS = """
SELECT link, day, coalesce(nullif(converting.user_id, ''), named.user_id, converting.user_id) AS user_id
FROM {visits} AS converting LEFT JOIN (
    SELECT link, max(user_id) AS user_id FROM {events} WHERE user_id <> '' GROUP BY link
) AS named USING (link)
WHERE {reached}
"""
# The credit is NULL if the first visit is not known.
_CREDITED_TO_FIRST = """
SELECT own.*, CASE
    WHEN user_id IS NULL OR user_id IN ({unknown}) THEN NULL
    WHEN firsts.day <= own.day THEN firsts.link ELSE own.link
END AS credit
FROM ({conversions}) AS own LEFT JOIN {firsts} AS firsts USING (user_id)
"""
# `members` are conversions, each beside the `place` of a group that it counts for, and a `value` to name it.
_EARNED = """
WITH conversions AS ({conversions}), members AS ({members}), payments AS (
    SELECT place, members.user_id, members.day, link, time, revenue, currency
    FROM members JOIN {events} AS paid USING (link) WHERE currency IS NOT NULL
), money AS (
    SELECT place, currency, sum(revenue) AS amount, count(revenue) AS readable,
        count(*) - readable AS unreadable
    FROM payments GROUP BY ALL
), groups AS (
    SELECT place, max(value) AS value, count(*) AS size, bool_or({is_unlogged}) AS is_unlogged
    FROM members GROUP BY place ORDER BY size DESC, value LIMIT {most}
)
SELECT place, value, size, is_unlogged, currency, amount, readable, unreadable, {is_shown}
FROM groups LEFT JOIN money USING (place)
"""
_DAYS_WITHOUT_LOG = """
SELECT DISTINCT day FROM {hits} ANTI JOIN (SELECT day, event FROM events WHERE {is_goal}) USING (day, event)
WHERE {is_goal}
"""


@dataclass
class Earnings:
    value: str = ""
    conversions: int = 0
    amounts: dict[str, Decimal] = field(default_factory=dict)  # By currency.
    payments: Counter[str] = field(default_factory=Counter)
    unreadable: int = 0  # Events whose revenue is no amount.
    has_gap: bool = False  # Whether the log has lost the events of some of its conversions.
    is_hidden: bool = False

    @property
    def revenue(self) -> dict[str, Decimal] | None:
        """What is left of a pruned log is shown, but none left does not mean that nothing was paid."""
        return None if self.is_hidden or (self.has_gap and not self.amounts) else self.amounts


class Conversions:
    """A conversion is a visit that reached the goal.

    With `of_first`, a user's conversions are credited to their first visit, which must pass those conditions.
    With `hides_few`, a sum that may stand for too few people is hidden.
    """

    def __init__(
        self, selection: Selection, goal: HasValue, of_first: Sequence[Condition] | None, hides_few: bool
    ) -> None:
        self._own = self._credited = selection
        self._goal, self._of_first, self._hides_few = goal, of_first, hides_few
        self._is_event = goal.matcher.matches(Sql("event")) if goal.dimension == "event" else FALSE
        if of_first is not None:
            own = selection.history
            history = History(own.site, EARLIEST_DAY, own.last)
            self._own = replace(selection, history=history, span=(own.first, own.last))
            self._credited = Selection(history, of_first, selection.with_suspected)

    @property
    def total(self) -> Earnings:
        return self._totals.get("counted", Earnings())

    @property
    def without_credit(self) -> Earnings:
        """Return those whose first visit is not known."""
        return self._totals.get("unknown", Earnings())

    @property
    def all_lack_credit(self) -> bool:
        return "unknown" in self._totals and "known" not in self._totals

    @cached_property
    def days_without_log(self) -> list[date]:
        """Return the days that have conversions, but not their revenue."""
        if self._goal.dimension != "event":
            return []
        query = sql(_DAYS_WITHOUT_LOG, hits=replace(self._own, conditions=()).hits, is_goal=self._is_event)
        return sorted(day for (day,) in self._own.partial_rows(query))

    def by_value(self, dimension: str) -> dict[str, Earnings]:
        """Return them by the key of each value that gets any credit."""
        # An event says what a visit did, and not what brought anyone.
        is_own = dimension == "event"
        groups = sql(
            """(SELECT link, {key} AS place, max({column}) AS value FROM {rows}
            WHERE {column} <> '' AND link IN (SELECT {credit} FROM conversions) GROUP BY ALL)""",
            key=key_of(kind_of(dimension), name(dimension)),
            column=name(dimension),
            rows=(self._own if is_own else self._credited).having(dimension),
            credit=Sql("link" if is_own else "credit"),
        )
        return self._earned(self._members(groups, "link" if is_own else "credit"))

    def by_pages(self, groups: ByPatterns) -> list[Earnings]:
        found = self._earned(self._members(visits_in(self._credited, groups, "'' AS value"), "credit"))
        return [found.get(place, Earnings()) for place in range(len(groups))]

    @cached_property
    def _totals(self) -> dict[str, Earnings]:
        return self._earned(
            sql(
                """SELECT *, 'counted' AS place, '' AS value FROM conversions WHERE {counts} UNION ALL
                SELECT *, CASE WHEN credit IS NULL THEN 'unknown' ELSE 'known' END, ''
                FROM conversions WHERE {first}""",
                counts=self._counts,
                first=self._of_first is not None,
            )
        )

    @property
    def _counts(self) -> Sql:
        return (
            sql("credit IN (SELECT link FROM {visits})", visits=self._credited.visits)
            if self._of_first
            else TRUE
        )

    @property
    def _events(self) -> Sql:
        return sql(
            "(SELECT * FROM {events} WHERE {is_goal})", events=self._own.events, is_goal=self._is_event
        )

    @cached_property
    def _conversions(self) -> Sql:
        history = self._own.history
        own = sql(
            _CONVERSIONS, visits=self._own.visits, events=self._events, reached=self._goal.passes(history)
        )
        if self._of_first is None:
            return sql("SELECT *, link AS credit FROM ({own})", own=own)
        firsts, unknown = first_visits(history, sql("SELECT user_id FROM ({own})", own=own))
        return sql(_CREDITED_TO_FIRST, conversions=own, firsts=firsts, unknown=listed_users(unknown))

    def _members(self, groups: Sql, link: str) -> Sql:
        return sql(
            """SELECT conversions.*, place, value FROM conversions JOIN {groups} AS listed
            ON listed.link = conversions.{link} WHERE {counts}""",
            groups=groups,
            link=Sql(link),
            counts=self._counts if link == "link" else TRUE,
        )

    def _earned(self, members: Sql) -> dict:
        subject = Sql("struct_pack(place, currency)")
        shared = with_enough_people(subject, Sql("payments WHERE revenue IS NOT NULL"))
        query = sql(
            _EARNED,
            conversions=self._conversions,
            members=members,
            events=self._events,
            is_unlogged=is_among("day", self.days_without_log),
            most=MAX_LISTED,
            is_shown=sql("{subject} IN ({shared})", subject=subject, shared=shared)
            if self._hides_few
            else TRUE,
        )
        found: dict[object, Earnings] = {}
        for place, value, size, has_gap, currency, amount, payments, unreadable, is_shown in self._own.rows(
            query
        ):
            one = found.setdefault(place, Earnings(value, size, has_gap=has_gap))
            one.unreadable += unreadable or 0
            if payments:
                one.amounts[currency], one.payments[currency] = (
                    with_usual_decimals(amount, currency),
                    payments,
                )
                one.is_hidden |= not is_shown
        return found
