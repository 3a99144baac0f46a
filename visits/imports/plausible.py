"""Reads Plausible's export: a CSV file for each table, with a row for each day and value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import add
from typing import NamedTuple

from tallyboard.did_you_mean import some_of
from tallyboard.errors import InvalidInput
from visits.history.imported_days import Counts, DayTotals, NewDay, encode_list
from visits.imports.export_files import ExportFile
from visits.imports.plausible_values import SOURCE_COLUMNS, value_of, values_of_source
from visits.imports.table_file import Line, read_lines

SOURCE = "Plausible"


class _Table(NamedTuple):
    dimension: str
    columns: Sequence[str]
    visits: Sequence[str] = ("visits",)  # The columns that may hold them, best first.
    has_every_day: bool = True  # Whether a day with a pageview always has a row.


_TOTALS = "visitors"
_MEASURES = ("bounces", "visit_duration")
_TABLES = {
    "sources": _Table("source", SOURCE_COLUMNS),
    "pages": _Table("page", ["page"], ["visits", "visitors"]),  # The oldest files have no visits.
    "entry_pages": _Table("entry_page", ["entry_page"], ["entrances"]),
    "exit_pages": _Table("exit_page", ["exit_page"], ["exits"]),
    "locations": _Table("country", ["country"], has_every_day=False),
    "devices": _Table("device", ["device"]),
    "browsers": _Table("browser", ["browser"]),
    "operating_systems": _Table("os", ["operating_system"]),
    # Plausible does not say in how many visits.
    "custom_events": _Table("event", ["name"], ["visitors"], has_every_day=False),
}
_FILE_NAME = re.compile(
    rf"(?:.*?(imported_))?({'|'.join([_TOTALS, *_TABLES])})"
    rf"(?:_(\d{{8}})_(\d{{8}}))?(?![a-z]|_[a-z]{{5}}).*\.(\w+)"
)
_WHERE = "In Plausible, it is under Site settings › Imports & Exports."


@dataclass
class History:
    source: str = SOURCE
    days: dict[date, NewDay] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # What was not read.


def read_plausible(files: Sequence[ExportFile], encoding: str = "utf-8-sig") -> History:
    history, by_table = History(), defaultdict(list)
    for file in files:
        named = _FILE_NAME.fullmatch(file.name.lower())
        by_table[named[2] if named and named[5] in ("csv", "tsv", "txt") else ""].append((file, named))
    _require_readable(by_table, files)
    for table in (_TOTALS, *_TABLES):
        read_from: dict[date, str] = {}
        for file, named in by_table[table]:
            try:
                lines = _lines(file, table, _range_in(named), encoding)
                days = (
                    _add_totals(history, lines)
                    if table == _TOTALS
                    else _add_lists(history, table, lines, file, _range_in(named))
                )
                if twice := days & read_from.keys():
                    raise InvalidInput(
                        f"{min(twice)} is also in {read_from[min(twice)]}. Take one of them out."
                    )
            except InvalidInput as error:
                raise InvalidInput(f"{file.name[:120]}: {error}") from None
            read_from |= dict.fromkeys(days, file.name[:120])
        if not history.days:
            raise InvalidInput(f"{by_table[_TOTALS][0][0].name[:120]} has no days.")
        if table != _TOTALS and by_table[table]:
            _remark_on_gaps(history, table)
    if missing := [table for table in _TABLES if not by_table[table]]:
        history.remarks.append(
            f"There is no file of {', '.join(missing)}, so those lists leave these days out."
        )
    if others := [file.name for file, _ in by_table[""]]:
        history.remarks.append(f"Not read: {some_of(others)}.")
    return history


def _require_readable(by_table: dict[str, list], files: Sequence[ExportFile]) -> None:
    for file, named in by_table[""]:
        if named and not by_table[named[2]]:
            raise InvalidInput(f"{file.name[:120]} is not a CSV file. Save it as CSV UTF-8.")
    if not by_table[_TOTALS]:
        found = f"It has {some_of(one.name for one in files)}." if files else "It has no files."
        raise InvalidInput(
            f"This is not Plausible's export, which has imported_visitors_….csv. {found} {_WHERE}"
        )
    if any(file.name.lower() == "visitors.csv" for file, _ in by_table[_TOTALS]) and any(
        file.name.lower() == "countries.csv" for file in files
    ):
        raise InvalidInput(
            f"This is the download of Plausible's dashboard, whose lists have no days. "
            f"Use the full export. {_WHERE}"
        )


def _range_in(named: re.Match[str] | None) -> tuple[date, date] | None:
    try:
        return (date.fromisoformat(named[3]), date.fromisoformat(named[4])) if named and named[3] else None
    except ValueError:
        return None


def _lines(file: ExportFile, table: str, within: tuple[date, date] | None, encoding: str) -> Iterator[Line]:
    if table == _TOTALS:
        columns = ("visitors", "visits", "pageviews", "bounces", "visit_duration")
        return read_lines(file.read(), (), {name: [name] for name in columns}, within, encoding)
    counts = {"visits": _TABLES[table].visits, "visitors": ["visitors"]}
    if table == "pages":
        counts["pageviews"] = ["pageviews"]
    if not file.size:
        return iter(())
    return read_lines(file.read(), _TABLES[table].columns, counts, within, encoding, _MEASURES)


def _add_totals(history: History, lines: Iterator[Line]) -> set[date]:
    first_lines: dict[date, int] = {}
    for line in lines:
        if line.day in first_lines:
            raise InvalidInput(f"Line {line.number}: {line.day} is also on line {first_lines[line.day]}.")
        first_lines[line.day] = line.number
        history.days[line.day] = NewDay(DayTotals(*line.counts.values()), {})
    return set(first_lines)


def _add_lists(
    history: History, table: str, lines: Iterator[Line], file: ExportFile, within: tuple[date, date] | None
) -> set[date]:
    """Rows that differ only in what is not kept, such as a browser's version, are added up."""
    dimension, [column, *_], _, has_every_day = _TABLES[table]
    lists: defaultdict[str, defaultdict[date, dict[str, Counts]]] = defaultdict(lambda: defaultdict(dict))
    days, nothing = set(), Counts()
    for line in lines:
        days.add(line.day)
        values = (
            values_of_source(line.texts)
            if table == "sources"
            else {dimension: value_of(dimension, line.texts[column])}
        )
        counts = _counts(line.counts)
        for name, value in values.items():
            rows = lists[name][line.day]
            if value and any(counts):
                rows[value] = Counts(*map(add, rows.get(value, nothing), counts))
    if strays := days - history.days.keys():
        history.remarks.append(
            f"{file.name[:120]} has {len(strays):,} day(s) that the visitors' file lacks, "
            f"from {min(strays)}. They are left out."
        )
    first, last = within or (date.min, date.max)
    for name in lists or [dimension]:
        for day, imported in history.days.items():
            # An empty list is not the same as an unknown one, as after a spreadsheet's last row.
            may_be_empty = first <= day <= last and not (has_every_day and imported.totals.pageviews)
            if day in days or (may_be_empty and name not in imported.lists):
                imported.lists[name] = encode_list(lists[name].get(day, {}))
    return days


def _remark_on_gaps(history: History, table: str) -> None:
    dimension = _TABLES[table].dimension
    if gaps := [day for day, one in history.days.items() if one.totals.visits and dimension not in one.lists]:
        history.remarks.append(
            f"The file of {table} has no rows for {len(gaps):,} day(s) with traffic, from {min(gaps)}, "
            "so its list is unknown there. Is it cut short?"
        )


def _counts(found: dict[str, int]) -> Counts:
    measures = [found["visits"], *map(found.__getitem__, _MEASURES)] if found.keys() >= {*_MEASURES} else []
    return Counts(found["visits"], found["visitors"], found.get("pageviews", 0), *measures)
