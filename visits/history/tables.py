"""Says which rows the names `visits`, `hits`, `events` and `requests` stand for in a statement."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from visits.history.schema import HIT_COLUMNS, TABLES, VISIT_COLUMNS, no_rows
from visits.history.sql import Sql, joined, sql

_NAMED = re.compile(rf"\b(?:FROM|JOIN)\s+({'|'.join(TABLES)})\b")


class Table(NamedTuple):
    rows: Sql
    columns: tuple[str, ...]  # They may include some that this release or host has not declared.

    @property
    def dimensions(self) -> list[str]:
        """Return the columns of visits or hits that are only carried along, whether or not we know them."""
        fixed = VISIT_COLUMNS if "visit" in self.columns else HIT_COLUMNS
        return [name for name in self.columns if name not in fixed]


Tables = Mapping[str, Table]  # One that is left out has no rows.


def named_in(query: Sql) -> list[str]:
    return sorted(set(_NAMED.findall(query.text)))


def with_tables(tables: Tables, query: Sql) -> Sql:
    definitions = [
        sql(
            "{name} AS NOT MATERIALIZED ({rows})",
            name=Sql(name),
            rows=tables[name].rows if name in tables else no_rows(name),
        )
        for name in named_in(query)
    ]
    if not definitions:
        return query
    return sql("WITH {tables} SELECT * FROM ({query})", tables=joined(", ", definitions), query=query)
