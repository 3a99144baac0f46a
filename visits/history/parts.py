"""A part is some rows of history, as a Parquet file for each table. Its files never change."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TypedDict

from more_itertools import map_reduce
from pyroaring import FrozenBitMap

from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.history import folder
from visits.history.duckdb_engine import Session
from visits.history.schema import SORTED_BY, TABLES, no_rows
from visits.history.sql import Sql, all_of, joined, literal, numbers, sql
from visits.history.tables import Table, Tables, with_tables

_OPTIONS = "FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd, COMPRESSION_LEVEL 9, ROW_GROUP_SIZE 65536"

# How each file's rows are made from its table and from `new_links`, and how they are sorted.
_CONTENTS = {
    "visits": ("SELECT visits.* REPLACE (new AS link) FROM visits JOIN new_links ON old = link", "link"),
    "hits": ("SELECT hits.* REPLACE (new AS link) FROM hits JOIN new_links ON old = link", "link, step"),
    # An event outlives its visit, and then keeps a link that leads nowhere.
    "events": (
        "SELECT events.* REPLACE (coalesce(new, link) AS link) FROM events LEFT JOIN new_links ON old = link",
        "event, time, event_number",
    ),
    "requests": (
        "SELECT * EXCLUDE (count), sum(count)::BIGINT AS count FROM requests GROUP BY ALL",
        "kind, name, detail, day, time",
    ),
}


class File(TypedDict):
    columns: list[str]
    rows: int
    size: int
    digest: str


@dataclass(frozen=True)
class Part:
    site: str
    name: str  # The link of its first visit, in hexadecimal.
    first_day: date
    last_day: date
    last_time: int
    files: dict[str, File] = field(compare=False)  # A table without rows has none.
    joins: int = 0
    replaced: FrozenBitMap = field(default_factory=FrozenBitMap)  # The places of visits that were taken over.

    @property
    def rows(self) -> int:
        return sum(file["rows"] for file in self.files.values())

    @property
    def links(self) -> range:
        first = int(self.name, 16)
        return range(first, first + (self.files["visits"]["rows"] if "visits" in self.files else 0))

    def path(self, table: str) -> Path:
        return folder.site_folder(self.site) / f"{self.name}-{table}.parquet"

    def is_here(self, table: str) -> bool:
        """Return whether this machine has the whole file. A power cut may have left only some of it."""
        return folder.touch(self.path(table)) == self.files[table]["size"]

    def overlaps(self, first: date, last: date) -> bool:
        return self.first_day <= last and first <= self.last_day


def tables_of(
    parts: Sequence[Part], first: date = EARLIEST_DAY, last: date = LATEST_DAY, names: Iterable[str] = TABLES
) -> dict[str, Table]:
    """Return the current rows of these days. The files must be on this machine when they are read."""
    found = {}
    for table in names:
        if having := [part for part in parts if table in part.files]:
            found[table] = _table_of(table, having, first, last)
    return found


def write_part(session: Session, site: str, tables: Tables, joins: int = 0) -> Part | None:
    """Write these rows to this machine's folder. Return None if there are none."""
    first_link = 2**61 + secrets.randbits(61)
    order = ", ".join(["opened", "bot_signs", *SORTED_BY, "day", "visit"])
    numbering = (
        f"SELECT link AS old, {first_link - 1} + row_number() OVER (ORDER BY {order}) AS new FROM visits"
    )
    session.store("new_links", with_tables(tables, Sql(numbering)))
    name, files = f"{first_link:016x}", {}
    for table in tables:
        contents, order = _CONTENTS[table]
        # In one statement, the join and the sort can each take memory that the other needs.
        if not (rows := session.store("unsorted", with_tables(tables, Sql(contents)))):
            continue
        with folder.scratch_file(site) as scratch:
            copy = f"COPY (FROM unsorted ORDER BY {order}) TO {{path}} ({_OPTIONS})"
            session.rows(sql(copy, path=literal(scratch)))
            size, digest = scratch.stat().st_size, digest_of(scratch)
            files[table] = File(columns=list(tables[table].columns), rows=rows, size=size, digest=digest)
            scratch.replace(scratch.with_name(f"{name}-{table}.parquet"))
    if not files:
        return None
    ends = {table: "time + 1000 * (seconds + 1)" if table == "visits" else "0" for table in files}
    spans = " UNION ALL ".join(f"SELECT day, {end} AS time FROM {table}" for table, end in ends.items())
    reach = Sql(f"SELECT min(day), max(day), max(time) FROM ({spans})")
    [(first_day, last_day, last_time)] = session.rows(with_tables(tables, reach))
    return Part(site, name, first_day, last_day, last_time, files, joins)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _table_of(table: str, parts: list[Part], first: date, last: date) -> Table:
    """Files with other columns are read apart, or DuckDB would drop a column that the first one lacks."""
    alike = map_reduce(parts, lambda part: (tuple(part.files[table]["columns"]), bool(part.replaced)))
    reads = [_read(table, some, first, last) for some in alike.values()]
    columns = tuple(dict.fromkeys([*TABLES[table], *(name for names, _ in alike for name in names)]))
    if not all(TABLES[table].keys() <= set(names) for names, _ in alike):
        reads.append(no_rows(table))
    return Table(joined(" UNION ALL BY NAME ", reads), columns)


def _read(table: str, parts: list[Part], first: date, last: date) -> Sql:
    # Only the tests that can fail are made, so that the same rows are always asked for in the same words.
    tests = []
    if any(part.first_day < first for part in parts):
        tests.append(sql("day >= {first}", first=first))
    if any(part.last_day > last for part in parts):
        tests.append(sql("day <= {last}", last=last))
    if parts[0].replaced and "link" in TABLES[table]:
        links = numbers(part.links[place] for part in parts for place in part.replaced)
        tests.append(sql("link NOT IN (SELECT unnest({links}))", links=links))
    return sql(
        "SELECT * FROM read_parquet([{paths}], hive_partitioning = false) WHERE {tests}",
        paths=joined(", ", (folder.pattern_of(part.path(table)) for part in parts)),
        tests=all_of(tests),
    )
