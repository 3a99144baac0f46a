"""The visits that pass some conditions, with their hits and events. Every question starts from these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain

from visits.dimensions import GATHERED
from visits.history.schema import SORTED_BY
from visits.history.snapshot import History, Reader
from visits.history.sql import TRUE, Sql, all_of, any_of, is_among, sql
from visits.queries.conditions import Condition, HasProperty


@dataclass(frozen=True, eq=False)
class Selection:
    history: History
    conditions: Sequence[Condition] = ()
    with_suspected: bool = False
    span: tuple[date, date] | None = None  # For a question that also looks beyond the days that it selects.

    @cached_property
    def visits(self) -> Sql:
        tests = [Sql("opened"), self._in_span, *(one.passes(self.history) for one in self.conditions)]
        if not self.with_suspected:
            tests.append(Sql("NOT suspected"))
        return sql("(SELECT * FROM visits WHERE {tests})", tests=all_of(tests))

    @cached_property
    def hits(self) -> Sql:
        """Return each hit with the columns of its visit. The hit's own signs are `hit_signs`."""
        return sql(
            """(SELECT * FROM (
                SELECT * EXCLUDE (day, {shared}) RENAME (signs AS hit_signs) FROM hits WHERE {tests}
            ) JOIN {visits} USING (link))""",
            shared=Sql(", ".join(SORTED_BY)),
            tests=all_of([self._in_span, *(one.hits_pass(self.history) for one in self.conditions)]),
            visits=self.visits,
        )

    @cached_property
    def event_passes(self) -> Sql:
        """Return the test for a row of `events`. Without conditions, an event needs no visit."""
        if not self.conditions:
            return self._in_span
        own = (one.event_passes for one in self.conditions if isinstance(one, HasProperty))
        return all_of([self._in_span, sql("link IN (SELECT link FROM {visits})", visits=self.visits), *own])

    @property
    def events(self) -> Sql:
        return sql("(SELECT * FROM events WHERE {test})", test=self.event_passes)

    def having(self, dimension: str) -> Sql:
        """Return the rows that have the dimension: the hits or the visits."""
        return self.hits if dimension in GATHERED else self.visits

    def rows(self, query: Sql) -> list[tuple]:
        return self.history.rows(query)

    @property
    def uses_sums(self) -> bool:
        """Return whether it pays to keep what each part adds up to. Filters are too many for that."""
        return not self.conditions and self.history.has_large_parts

    def partial_rows(self, query: Sql) -> Iterable[tuple]:
        """Answer a query whose rows the caller adds up, so that it may be asked of each part by itself."""

        def of_part(reader: Reader) -> list[tuple]:
            return reader.sums(query, lambda kept: reader.rows(query) if kept is None else None)

        return chain.from_iterable(self.history.by_part(of_part)) if self.uses_sums else self.rows(query)

    def can_answer(self, day: date) -> bool:
        """Return whether any of the day's visits says if it passes."""
        summary = self.history.days[day]
        return summary.has_visits and all(one.can_answer(day, summary) for one in self.conditions)

    @cached_property
    def blind_visits(self) -> Sql | None:
        """Return the visits that do not say if they pass, on the days on which others do. None is none."""
        tests = [test for one in self.conditions if (test := one.cannot_say(self.history))]
        return (
            sql(
                "(SELECT * FROM {visits} WHERE {on_days} AND {tests})",
                visits=Selection(self.history, span=self.span).visits,
                on_days=is_among("day", (day for day in self.history.days if self.can_answer(day))),
                tests=any_of(tests),
            )
            if tests
            else None
        )

    def count_blind_visits(self) -> int:
        blind = self.blind_visits
        return self.rows(sql("SELECT count(*) FROM {visits}", visits=blind))[0][0] if blind else 0

    @property
    def _in_span(self) -> Sql:
        if not self.span:
            return TRUE
        return sql("day BETWEEN {first} AND {last}", first=self.span[0], last=self.span[1])
