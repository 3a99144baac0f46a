"""Writes the table `hits` to files, visit by visit, and in order of time within each."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import IO

from more_itertools import constrained_batches

from visits.dimensions import LABELS
from visits.history import folder
from visits.history.duckdb_engine import session
from visits.history.parts import Part
from visits.history.snapshot import History
from visits.history.sql import Sql, joined, literal, name, sql
from visits.queries.public_tables import all_hits

HITS_AT_ONCE = 500_000  # Unless one day has more.

_AS_TEXT = {
    "time": "strftime(time, '%Y-%m-%dT%H:%M:%S.%gZ')",
    "bounced": "bounced::VARCHAR",
    "suspected": "suspected::VARCHAR",
}
_AS_TYPED = {"time": "time::TIMESTAMPTZ", "step": "step::INTEGER"}
_PARQUET = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768"


def as_json_lines(history: History, columns: Sequence[str]) -> Iterator[bytes]:
    """Yield an object for each hit, with its time and its booleans as text."""
    for days in _in_steps(history):
        with folder.scratch_file(history.site.name) as path:
            _copy(history, _rows(history, columns, days, _AS_TEXT), path, "FORMAT json")
            with path.open("rb") as file:
                yield from file


@contextmanager
def as_parquet(history: History, columns: Sequence[str]) -> Iterator[IO[bytes]]:
    with ExitStack() as files:
        steps = _in_steps(history) or [[history.first]]
        *pieces, whole = (files.enter_context(folder.scratch_file(history.site.name)) for _ in [*steps, None])
        for days, piece in zip(steps, pieces, strict=True):
            _copy(history, _rows(history, columns, days, _AS_TYPED), piece, _PARQUET)
        if len(pieces) > 1:
            paths = joined(", ", map(folder.pattern_of, pieces))
            _copy(
                history,
                sql("FROM read_parquet([{paths}], hive_partitioning = false)", paths=paths),
                whole,
                _PARQUET,
            )
        with (whole if len(pieces) > 1 else pieces[0]).open("rb") as file:
            yield file


def _in_steps(history: History) -> list[Sequence[date]]:
    hits = {day: count for day, one in history.days.items() if (count := one.counts["hits"])}
    return list(constrained_batches(hits, HITS_AT_ONCE, get_len=hits.__getitem__, strict=False))


def _rows(history: History, columns: Sequence[str], days: Sequence[date], spellings: dict[str, str]) -> Sql:
    """In a file, no value and a value that was not recorded are both empty."""
    spelt = {"date": "day", "properties": "properties::VARCHAR", **spellings}
    listed = (
        sql(
            "{value} AS {column}",
            value=Sql(f"nullif({name(column).text}, '')" if column in LABELS else spelt.get(column, column)),
            column=name(column),
        )
        for column in columns
    )
    return sql(
        """SELECT {listed} FROM ({hits}) AS listed
        WHERE day BETWEEN {first} AND {last} AND ({everyone} OR NOT suspected)
        ORDER BY day, listed.suspected, split_part(visit, '-', 2)::BIGINT, listed.step""",
        listed=joined(", ", listed),
        hits=all_hits(history),
        first=days[0],
        last=days[-1],
        everyone="suspected" in columns,
    )


def _copy(history: History, rows: Sql, path: Path, how: str) -> None:
    def write(parts: list[Part]) -> None:
        statement = history.reader(parts).statement(rows)
        with session() as work:
            work.rows(
                sql("COPY ({rows}) TO {path} ({how})", rows=statement, path=literal(path), how=Sql(how))
            )

    history.reading(write)
