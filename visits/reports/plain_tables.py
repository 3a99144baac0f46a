"""The tables that are no breakdown of visits. They are cheap, so all their cells are worked out at once."""

from collections.abc import Collection
from typing import Any

from tallyboard.periods import WEEKDAYS as WEEKDAY_NAMES
from visits.dimensions import OTHER
from visits.reports.breakdowns import Cells
from visits.reports.comparison import ComparedRange
from visits.reports.overview import pairs_of, series
from visits.reports.results import Figures, Point
from visits.reports.server_tables import SERVER_TABLES, compared_rows, server_rows
from visits.reports.traffic import Traffic

WEEKDAYS = tuple(name[:3] for name in WEEKDAY_NAMES)
PLAIN_TABLES = (*SERVER_TABLES, "series", "heat_map")


class PlainTable:
    """It is read as a `Breakdown` is."""

    def __init__(self, traffic: Traffic, name: str) -> None:
        (self.key, *self.columns), rows = _columns_and_rows(traffic, name)
        self.is_known = rows is not None
        self._rows = [dict(zip(["value", *self.columns], row, strict=True)) for row in rows or ()]
        if name in SERVER_TABLES and self.is_known and traffic.like_earlier:
            self._compare(traffic.like_earlier, name)

    def rows(self, limit: int | None = None, with_vanished: bool = False) -> list[Cells]:
        return self._rows[:limit]

    def fill(self, rows: list[Cells], wanted: Collection[str]) -> None:
        pass

    def _compare(self, like: ComparedRange, name: str) -> None:
        figure, earlier = self.columns[0], compared_rows(like, name)
        before = {row[0]: row[1] for row in earlier or ()}
        when_absent = 0 if earlier is not None and name != "slowest" else None
        if when_absent == 0 and OTHER not in (listed := {row["value"] for row in self._rows}):
            self._rows += (
                dict(zip(["value", *self.columns], [value, 0, note], strict=True))
                for value, _, note in earlier or ()
                if value not in listed
            )
        self.columns += [f"previous_{figure}", "change"]
        for row in self._rows:
            row[f"previous_{figure}"] = previous = before.get(row["value"], when_absent)
            row["change"] = None if previous is None else row[figure] - previous


def _columns_and_rows(traffic: Traffic, name: str) -> tuple[list[str], list[list[Any]] | None]:
    if name in SERVER_TABLES:
        is_unknown = traffic.query.filters or (traffic.is_only_imported and not traffic.days)
        return SERVER_TABLES[name][1], None if is_unknown else server_rows(traffic, name)
    if name == "series":
        return _series(traffic)
    cells = traffic.heat_map()
    rows = None if cells is None else [[day, *hours] for day, hours in zip(WEEKDAYS, cells, strict=True)]
    return ["weekday", *(f"{hour:02d}:00" for hour in range(24))], rows


def _series(traffic: Traffic) -> tuple[list[str], list[list[Any]]]:
    """Under a comparison, each row goes on with the span that the chart draws beside it."""
    calendar, points, figures = traffic.site.calendar, series(traffic), list(Figures.model_fields)
    own = [*figures, "imported"] if traffic.imported.days else figures

    def cells(point: Point | None, fields: list[str]) -> list[Any]:
        if point is None:
            return [None] * (1 + len(fields))
        start = point.first if point.hour is None else calendar.hour_start(point.first, point.hour)
        return [start.isoformat(), *(getattr(point, field) for field in fields)]

    columns, rows = ["start", *own], [cells(point, own) for point in points]
    if traffic.query.compare:
        columns += (f"previous_{column}" for column in ("start", *figures))
        for row, pair in zip(rows, pairs_of(traffic, points), strict=True):
            row += cells(pair, figures)
    return columns, rows
