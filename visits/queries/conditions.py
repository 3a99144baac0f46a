"""What a filter asks of a visit, and which days and visits can answer it. One that cannot does not pass."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import chain

from visits.dimensions import GATHERED
from visits.history.schema import SORTED_BY
from visits.history.snapshot import History
from visits.history.sql import TRUE, Sql, all_of, is_among, name, sql, texts
from visits.history.summaries import DaySummary
from visits.queries.matching import MOST_SPELLINGS, ValueMatcher, key_of, property_label, property_value
from visits.queries.min_people import with_enough_people


class Condition(ABC):
    @abstractmethod
    def passes(self, history: History) -> Sql:
        """Return the test for a row of `visits`."""

    def hits_pass(self, history: History) -> Sql:
        """Return a test that every hit of a passing visit passes too, so that fewer have to be read."""
        return TRUE

    def can_answer(self, day: date, summary: DaySummary) -> bool:
        """Return False if none of the day's visits says."""
        return True

    def cannot_say(self, history: History) -> Sql | None:
        """Return the test for the visits that do not say, if there may be any."""
        return None


@dataclass(eq=False)
class HasValue(Condition):
    """A visit has one of the values, or else none of them."""

    dimension: str
    matcher: ValueMatcher
    negated: bool = False
    _spellings: dict[History, dict[str, list[str]]] = field(default_factory=dict)

    def passes(self, history: History) -> Sql:
        if self.dimension not in GATHERED:
            return self._has_value(history)
        test = self.matcher.matches(name(self.dimension))
        if self.negated and history.without_dimension(self.dimension):
            test = sql("{test} IS NOT false", test=test)
        return sql("link {no} IN (SELECT link FROM hits WHERE {test})", no=_no(self.negated), test=test)

    def hits_pass(self, history: History) -> Sql:
        return self._has_value(history) if self.dimension in SORTED_BY else TRUE

    def can_answer(self, day: date, summary: DaySummary) -> bool:
        return summary.records(self.dimension)

    def cannot_say(self, history: History) -> Sql | None:
        if not history.without_dimension(self.dimension):
            return None
        test = sql("{column} IS NULL", column=name(self.dimension))
        if self.dimension in GATHERED:
            return sql("link IN (SELECT link FROM hits WHERE {test})", test=test)
        return test

    def spellings(self, history: History) -> dict[str, list[str]]:
        """Return what each of its values finds, among the suspected visits too."""
        if history not in self._spellings:
            rows = "hits" if self.dimension in GATHERED else "(SELECT * FROM visits WHERE opened)"
            self._spellings[history] = self.matcher.spellings(history, Sql(rows), name(self.dimension))
        return self._spellings[history]

    def _has_value(self, history: History) -> Sql:
        column = name(self.dimension)
        if self.dimension in SORTED_BY and not self.negated:
            # Only a plain comparison lets DuckDB pass over most of a sorted file.
            found = sorted(set(chain.from_iterable(self.spellings(history).values())))
            if len(found) < MOST_SPELLINGS:
                return is_among(column.text, found)
        return sql("{no} {test}", no=_no(self.negated), test=self.matcher.matches(column))


@dataclass(eq=False)
class HasProperty(Condition):
    """A visit has an event whose property has one of the values, or else it has no such event."""

    name: str
    matcher: ValueMatcher
    hides_rare: bool  # A value that too few people share then matches nothing.
    negated: bool = False
    of_events: Sql = TRUE  # Which events it is asked of.
    days_without_log: Collection[date] = ()

    def passes(self, history: History) -> Sql:
        return sql(
            "NOT ({unlogged}) AND link {no} IN (SELECT link FROM events WHERE {of_events} AND {matches})",
            unlogged=is_among("day", self.days_without_log),
            no=_no(self.negated),
            of_events=self.of_events,
            matches=self.event_matches,
        )

    def can_answer(self, day: date, summary: DaySummary) -> bool:
        return day not in self.days_without_log

    @property
    def event_matches(self) -> Sql:
        """Return the test for a row of `events`, without the negation."""
        value = property_value(self.name)
        test, key = self.matcher.matches(value), key_of("property", value)
        if not self.hides_rare:
            return test
        matching = sql("events WHERE {of_events} AND {test}", of_events=self.of_events, test=test)
        return sql(
            "({test} AND {key} IN ({shared}))", test=test, key=key, shared=with_enough_people(key, matching)
        )

    @property
    def event_passes(self) -> Sql:
        """Return the test for an event of a passing visit, which fails if its property has another value."""
        return sql(
            "NOT ({of_events}) OR {value} = '' OR {no} {matches}",
            of_events=self.of_events,
            value=property_value(self.name),
            no=_no(self.negated),
            matches=self.event_matches,
        )

    def spellings(self, history: History) -> dict[str, list[str]]:
        rows = sql("(SELECT * FROM events WHERE {test})", test=all_of([self.of_events, self.event_matches]))
        return self.matcher.spellings(history, rows, self._label)

    @property
    def _label(self) -> Sql:
        return sql("coalesce({label}, '')", label=property_label(sql("properties[{name}]", name=self.name)))


@dataclass(eq=False)
class SignedIn(Condition):
    answers: frozenset[bool]

    def passes(self, history: History) -> Sql:
        return is_among("signed_in", sorted(self.answers))

    def can_answer(self, day: date, summary: DaySummary) -> bool:
        return summary.records("signed_in")

    def cannot_say(self, history: History) -> Sql | None:
        return Sql("signed_in IS NULL") if history.without_dimension("signed_in") else None


@dataclass(eq=False)
class AmongUsers(Condition):
    user_ids: Sequence[str]
    negated: bool = False

    def passes(self, history: History) -> Sql:
        return sql(
            "user_id IS NOT NULL AND user_id {no} IN (SELECT unnest({ids}))",
            no=_no(self.negated),
            ids=texts(self.user_ids),
        )

    def can_answer(self, day: date, summary: DaySummary) -> bool:
        return summary.records("signed_in")

    def cannot_say(self, history: History) -> Sql | None:
        return Sql("user_id IS NULL") if history.without_dimension("user_id") else None


@dataclass(eq=False)
class BeganAfter(Condition):
    time: float

    def passes(self, history: History) -> Sql:
        return sql("time >= {time}", time=round(self.time * 1000))


@dataclass(eq=False)
class BeganBefore(Condition):
    time: float

    def passes(self, history: History) -> Sql:
        return sql("time < {time}", time=round(self.time * 1000))


def _no(negated: bool) -> Sql:
    return Sql("NOT" if negated else "")
