"""Every table of the dashboard in one shape, for its full page, its CSV file and the API."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from tallyboard.errors import InvalidInput, NotFound
from visits.dimensions import LABELS, OTHER
from visits.reports.breakdowns import PAGE_GROUP, Breakdown, Cells
from visits.reports.labels import value_label
from visits.reports.plain_tables import PLAIN_TABLES, PlainTable
from visits.reports.results import Table
from visits.reports.server_tables import SERVER_TABLES
from visits.reports.traffic import Traffic

LISTS = (*LABELS, PAGE_GROUP)
TABLE_NAMES = (*LISTS, *PLAIN_TABLES)
ORDERS = ("asc", "desc")

_TRIMMED = (
    f"This table has too many rows to list, so the rarest are counted under “{OTHER}”. "
    "A row that is not listed may be among them, and one that is may have had more."
)


class RankedTable:
    """Rows in their order. Their costly cells are worked out only for the part that is asked for.

    Without an `order`, names rise, numbers fall, and `change` goes by its size, whether up or down.
    """

    def __init__(
        self, traffic: Traffic, name: str, search: str = "", sort: str = "", order: str = ""
    ) -> None:
        if name not in TABLE_NAMES:
            raise NotFound(f"There is no table {name[:40]!r}. The tables are: {', '.join(TABLE_NAMES)}.")
        self._source = Breakdown(traffic, name) if name in LISTS else PlainTable(traffic, name)
        self.name, self._search = name, search.casefold()
        self.columns = [self._source.key, *self._source.columns]
        self.sort_by(sort, order)

    def sort_by(self, sort: str, order: str) -> None:
        """Before any row is read."""
        if sort and sort not in self.columns:
            raise InvalidInput(
                f"This table cannot be sorted by {sort[:40]!r}. It has: {', '.join(self.columns)}."
            )
        if order and not (order in ORDERS and sort):
            raise InvalidInput("The order is asc or desc, and needs a column to sort by.")
        self.sort, self.order = sort, order

    @property
    def is_known(self) -> bool:
        return self._source.is_known

    @cached_property
    def _before_search(self) -> list[Cells]:
        return self._source.rows(with_vanished=True)

    @cached_property
    def rows(self) -> list[Cells]:
        rows = self._before_search
        if self._search:
            rows = [row for row in rows if self._search in f"{row['value']}\n{self._label(row)}".casefold()]
        return self._sorted(rows) if self.sort else rows

    def leaders(self, limit: int | None) -> list[Cells]:
        """The first rows, which cost less than putting all in order."""
        return (
            self.rows[:limit] if self._search or self.sort else self._source.rows(limit, with_vanished=True)
        )

    def filled(self, rows: list[Cells], columns: Collection[str] | None = None) -> list[Cells]:
        self._source.fill(rows, self.columns if columns is None else columns)
        return rows

    def notices(self) -> list[str]:
        is_trimmed = self.name in SERVER_TABLES and any(row["value"] == OTHER for row in self._before_search)
        return [_TRIMMED] * is_trimmed

    def part(self, offset: int = 0, limit: int | None = None) -> Table:
        rows = self.filled(self.rows[offset:][:limit])
        listed = [[row["value"], *(row[column] for column in self.columns[1:])] for row in rows]
        return Table.model_construct(
            name=self.name,
            columns=self.columns,
            rows=listed if self.is_known else None,
            total_rows=len(self.rows),
            notices=self.notices(),
        )

    def _label(self, row: Cells) -> str:
        return value_label(self.name, row["value"])

    def _sorted(self, rows: list[Cells]) -> list[Cells]:
        """What is not known comes last, and equal rows keep their order."""
        if self.sort == self.columns[0]:
            return sorted(rows, key=lambda row: self._label(row).casefold(), reverse=self.order == "desc")

        def key(row: Cells) -> Any:
            return abs(row[self.sort]) if self.sort == "change" and not self.order else row[self.sort]

        known = [row for row in self.filled(rows, [self.sort]) if row[self.sort] is not None]
        return sorted(known, key=key, reverse=self.order != "asc") + [
            row for row in rows if row[self.sort] is None
        ]


def build_table(traffic: Traffic, name: str, search: str = "", limit: int | None = None) -> Table:
    return RankedTable(traffic, name, search).part(limit=limit)


def is_pruned(traffic: Traffic, name: str) -> bool:
    """Whether the table is empty because retention has deleted it for every recorded day."""
    return traffic.lacks_lists and (name in LISTS or name in SERVER_TABLES)
