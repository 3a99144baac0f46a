"""Some days of a site as they are at one moment, with every hit so far. Making one changes no history.

It reads the journal first, then the inbox and the catalogue, so a hit that moves meanwhile is met twice and
never missed. Hits that are not sealed become a part that only this machine has.
"""

import hashlib
import pickle
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from more_itertools import map_reduce, partition

from tallyboard.patience import is_in_request
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.counters import journal
from visits.counters.journal import Entry
from visits.counters.sites import Site
from visits.dimensions import LABELS
from visits.history import catalogue, folder, inbox, pieces
from visits.history.assembling import assemble, lines_in, lines_of
from visits.history.catalogue import Change
from visits.history.duckdb_engine import session
from visits.history.edits import edited, erasing
from visits.history.errors import NotInDatabase, Superseded, explaining_sql
from visits.history.parts import Part, tables_of
from visits.history.schema import TABLES, no_rows
from visits.history.sql import FALSE, Sql, is_among, joined, sql
from visits.history.summaries import Summaries, add_summaries
from visits.history.tables import Table, named_in, with_tables
from visits.limits import QUERY_SECONDS, QUERY_SECONDS_IN_A_REQUEST
from visits.models import HistoryHead

Result = TypeVar("Result")

_TRIES = 10
_FEWEST_ROWS_TO_CACHE = 50_000  # Smaller parts are quicker read together than looked up one by one.


def retrying(work: Callable[[], Result]) -> Result:
    """Begin the work again whenever what it read is superseded."""
    for _ in range(_TRIES - 1):
        with suppress(Superseded):
            return work()
    return work()


def query_seconds() -> int:
    return QUERY_SECONDS_IN_A_REQUEST if is_in_request() else QUERY_SECONDS


class Stored(NamedTuple):
    """Where the hits of some days are at one moment. Each is in just one of these places."""

    head: HistoryHead
    entries: list[Entry]
    rows: list[inbox.Waiting]
    parts: list[Part]
    days: Summaries  # Of the parts.


def read_stored(site: Site, first: date, last: date) -> Stored:
    name, span = site.name, (first, last)
    entries = [one for page in journal.pages(site) for one in page if any(lines_in([one], *span))]
    head = catalogue.read_head(name)
    entries, rows = inbox.unsaved(name, entries), inbox.waiting(name, *span)
    stored = Stored(head, entries, rows, catalogue.read_parts(name, *span), catalogue.read_days(name, *span))
    if catalogue.read_head(name).version != head.version:
        raise Superseded
    return stored


class History:
    # Upgrading is built on this package, so apps.py supplies it. It does nothing once it has run.
    upgrade: ClassVar[Callable[[Site, date, date], object]]

    def __init__(self, site: Site, first: date = EARLIEST_DAY, last: date = LATEST_DAY) -> None:
        self.site, self.first, self.last = site, first, last
        with explaining_sql():
            History.upgrade(site, first, last)
            self.days = retrying(self._read)

    def rows(self, query: Sql, since: int = 0) -> list[tuple]:
        """Answer a query. It may pass over the visits that ended before `since`, in Unix milliseconds."""
        return self.reading(
            lambda parts: self.reader([one for one in parts if one.last_time >= since]).rows(query)
        )

    def reading(self, work: Callable[[list[Part]], Result]) -> Result:
        """Do the work on the parts. If they are swept away meanwhile, it is begun again on the new ones."""

        def attempt() -> Result:
            try:
                return work(self._parts)
            except Superseded:
                with explaining_sql():
                    retrying(self._read)
                raise

        return retrying(attempt)

    def by_part(self, work: Callable[["Reader"], Result], days: Collection[date] = ()) -> list[Result]:
        """Do the work for each large part, whose sums are worth keeping, and once for all the others.

        With `days`, the parts that lie before or after them all are passed over.
        """

        span = min(days, default=self.first), max(days, default=self.last)

        def each(parts: list[Part]) -> list[Result]:
            small, large = map(list, partition(_is_large, (one for one in parts if one.overlaps(*span))))
            readers = [self.reader([part], keeps_sums=True) for part in large]
            return list(map(work, [*readers, self.reader(small)] if small else readers))

        return self.reading(each)

    @property
    def has_large_parts(self) -> bool:
        return any(map(_is_large, self._parts))

    def reader(self, parts: list[Part], keeps_sums: bool = False) -> "Reader":
        return Reader(self, parts, self._tombstones, keeps_sums)

    def without_dimension(self, name: str) -> list[date]:
        """Return the days with visits that did not record it."""
        return [day for day, one in self.days.items() if one.partly_lacks(name)]

    def never_had(self, dimension: str) -> bool:
        """Return whether there are visits, and none of them recorded it."""
        with_rows = [one for one in self.days.values() if one.has_visits]
        return bool(with_rows) and not any(one.records(dimension) for one in with_rows)

    def with_suspected(self) -> list[date]:
        return [day for day, one in self.days.items() if one.signs_that_count]

    def _read(self) -> Summaries:
        site, name, span = self.site, self.site.name, (self.first, self.last)
        recorded = site.recorded_days(*span)
        head, entries, rows, parts, days = stored = read_stored(site, *span)
        if recorded and inbox.is_saved_elsewhere(site, head):
            raise NotInDatabase(name, recorded)
        if entries or rows:
            change = self._unsealed(stored)
            newer = {part.name: part for part in change.replaced}
            parts = [*(newer.get(part.name, part) for part in parts), *change.added]
            days = add_summaries(days, change.days)
        # A day that is being deleted leaves Redis first.
        if (missing := set(recorded) - days.keys()) and missing <= set(site.recorded_days(*span)):
            raise NotInDatabase(name, missing)
        self._parts, self._tombstones = parts, head.tombstones
        return dict(sorted(days.items()))

    def _unsealed(self, stored: Stored) -> Change:
        """Assemble the hits that are not sealed, unless this machine has already done so with just these."""
        name, span = self.site.name, (self.first, self.last)
        head, entries, rows, parts, _ = stored
        days = [day for row in rows for day in (row.first_day, row.last_day)]
        days += map(journal.day_of, lines_in(entries, *span))
        covered = max(self.first, min(days)), min(self.last, max(days))
        path = _cache_path(name, "unsealed", (head.parts_version, rows, entries, covered, LABELS))
        change = _recall(path)
        if change and all(part.is_here(table) for part in change.added for table in part.files):
            return change
        with lines_of(name, lines_in(chain(inbox.entries_in(name, rows), entries), *span)) as lines:
            change = assemble(name, lines, parts, erasing(head.tombstones)) if lines.days else Change()
        folder.write_whole(name, path, pickle.dumps(change))
        pieces.drop_old_copies(name)
        return change


@dataclass(frozen=True)
class Reader:
    """Some parts of a `History`. Here `visits` also has the column `suspected`."""

    history: History
    parts: Sequence[Part]
    tombstones: dict[str, int]
    keeps_sums: bool

    def rows(self, query: Sql) -> list[tuple]:
        statement = self.statement(query)
        with session(query_seconds()) as work:
            return work.rows(statement)

    def arrays(self, query: Sql) -> list[Any]:
        statement = self.statement(query)
        with session(query_seconds()) as work:
            return work.arrays(statement)

    def statement(self, query: Sql) -> Sql:
        """Return the query with its tables defined, and bring their files to this machine."""
        pieces.bring_here(self.parts, named_in(query))
        return with_tables(self._tables, query)

    def sums(self, query: Sql, update: Callable[[Any], Result | None]) -> Result:
        """Return what was kept for the query, after `update` has had its say. It gets None if nothing was.

        It returns None to leave that as it is. Sums are named after their rows, so none is stale.
        """
        path = None
        if self.keeps_sums:
            path = _cache_path(self.history.site.name, self.parts[0].name, with_tables(self._tables, query))
        kept: Any = _recall(path) if path else None
        if (updated := update(kept)) is None:
            return kept
        if path:
            folder.write_whole(self.history.site.name, path, pickle.dumps(updated))
        return updated

    @cached_property
    def _tables(self) -> dict[str, Table]:
        history = self.history
        tables = edited(tables_of(self.parts, history.first, history.last), erasing(self.tombstones))
        visits = tables.get("visits") or Table(no_rows("visits"), tuple(TABLES["visits"]))
        judged = sql(
            "SELECT *, {test} AS suspected FROM ({rows})", test=self._is_suspected(), rows=visits.rows
        )
        return tables | {"visits": visits._replace(rows=judged)}

    def _is_suspected(self) -> Sql:
        days = self.history.days
        own = [day for day in days if any(part.overlaps(day, day) for part in self.parts)]
        by_signs = map_reduce(own, lambda day: days[day].signs_that_count)
        if not any(by_signs):
            return FALSE
        usual, *others = sorted(by_signs, key=lambda signs: -len(by_signs[signs]))
        cases = (
            sql("WHEN {on} THEN {signs}", on=is_among("day", by_signs[one]), signs=one) for one in others
        )
        counting = (
            sql("CASE {cases} ELSE {usual} END", cases=joined(" ", cases), usual=usual) if others else usual
        )
        return sql("(bot_signs <> 0 AND bot_signs & {counting} <> 0)", counting=counting)


def _is_large(part: Part) -> bool:
    return part.rows >= _FEWEST_ROWS_TO_CACHE


def _cache_path(site: str, prefix: str, key: object) -> Path:
    return folder.site_folder(site) / f"{prefix}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.cache"


def _recall(path: Path) -> Any:
    """Return None if the file is gone, was cut short by a crash, or is from another release."""
    with suppress(Exception):
        return pickle.loads(path.read_bytes()) if folder.touch(path) else None
    return None
