"""The rows of a list, as groups of a dimension's values. A visit may be in several."""

from collections.abc import Sequence
from dataclasses import dataclass

from visits.dimensions import GATHERED
from visits.history.sql import Sql, joined, name, sql, texts
from visits.queries.matching import ValueMatcher, key_of, kind_of, row_key
from visits.queries.selection import Selection


@dataclass(frozen=True)
class ByValue:
    """A group for each of these values."""

    dimension: str
    values: Sequence[str]

    def __len__(self) -> int:
        return len(self.values)

    def of(self, rows: Sql) -> Sql:
        """Return the rows that are in a group, each with that group's `place` among these."""
        return sql(
            """(SELECT * FROM {rows} JOIN (SELECT unnest({keys}) AS key,
                unnest(range({size}))::INTEGER AS place)
            ON key = {key})""",
            rows=rows,
            keys=texts(row_key(self.dimension, value) for value in self.values),
            size=len(self),
            key=key_of(kind_of(self.dimension), name(self.dimension)),
        )


@dataclass(frozen=True)
class ByPatterns:
    """A group of pages for each matcher."""

    matchers: Sequence[ValueMatcher]
    dimension = "page"

    def __len__(self) -> int:
        return len(self.matchers)

    def of(self, rows: Sql) -> Sql:
        places = (
            sql("CASE WHEN {test} THEN {at} END", test=one.matches(Sql("page")), at=at)
            for at, one in enumerate(self.matchers)
        )
        return sql(
            """(SELECT * FROM {rows} JOIN (
                SELECT page, unnest([{places}]::INTEGER[]) AS place FROM (SELECT DISTINCT page FROM hits)
            ) USING (page) WHERE place IS NOT NULL)""",
            rows=rows,
            places=joined(", ", places),
        )


Groups = ByValue | ByPatterns


def visits_in(selection: Selection, groups: Groups, columns: str) -> Sql:
    """Return a row for each visit of each group, with the `place`, the `link` and these columns."""
    return sql(
        "(SELECT {distinct} place, link, {columns} FROM {rows})",
        distinct=Sql("DISTINCT" if groups.dimension in GATHERED else ""),
        columns=Sql(columns),
        rows=groups.of(selection.having(groups.dimension)),
    )
