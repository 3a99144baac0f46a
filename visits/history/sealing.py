"""Seals the inbox into parts, and joins small parts into larger ones.

Each step writes its files first, and then switches the catalogue in one transaction. So it may be killed,
repeated or raced at any point.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from more_itertools import constrained_batches, map_reduce

from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.counters.sites import Site
from visits.history import catalogue, inbox, pieces
from visits.history.assembling import assemble, lines_in, lines_of
from visits.history.catalogue import Change
from visits.history.duckdb_engine import session
from visits.history.edits import erasing
from visits.history.errors import UnreadableDay
from visits.history.parts import Part, tables_of, write_part
from visits.history.schema import TABLES
from visits.history.snapshot import History, retrying
from visits.models import HistoryHead

SEAL_AT_BYTES = 2_000_000  # Every report has to assemble what is not sealed.
MOST_BYTES_A_SEAL = 16_000_000

PARTS_A_JOIN = 8
MOST_JOINS = 3  # Of any one row, which bounds the database's vacuuming and replication.
FULL_ROWS = 4_000_000
_FEWEST_ROWS_THAT_COUNT = 3000  # Joining so few rewrites next to nothing, so they may be joined again.


def is_due(site: Site) -> bool:
    """Return whether the inbox is large, or has a day that has ended."""
    rows, today = inbox.waiting(site.name, EARLIEST_DAY, LATEST_DAY), site.calendar.today()
    return sum(row.size for row in rows) >= SEAL_AT_BYTES or any(row.first_day < today for row in rows)


def seal_everything(site: Site) -> None:
    """Save the journal, and seal all that is in the inbox by then."""
    inbox.save_journal(site)
    for _ in seal_inbox(site):
        pass


def seal_inbox(site: Site) -> Iterator[None]:
    """Seal what is in the inbox now, and yield after each part."""
    if rows := inbox.waiting(site.name, EARLIEST_DAY, LATEST_DAY):
        while retrying(partial(_seal_oldest, site, rows[-1].pk)):
            yield


def join_parts(site: Site) -> Iterator[None]:
    """Join for as long as there are parts to join, and yield after each time."""
    while retrying(partial(_join_some, site.name)):
        yield


def store(head: HistoryHead, change: Change) -> None:
    for part in change.added:
        pieces.upload(part)
    with catalogue.changing(head):
        catalogue.apply(head.site, change)


def _seal_oldest(site: Site, last_row: int) -> bool:
    rows = [row for row in inbox.waiting(site.name, EARLIEST_DAY, LATEST_DAY) if row.pk <= last_row]
    if not rows:
        return False
    rows = list(
        next(constrained_batches(rows, MOST_BYTES_A_SEAL, get_len=lambda row: row.size, strict=False))
    )
    with lines_of(site.name, lines_in(inbox.entries_in(site.name, rows))) as lines:
        span = min(lines.days), max(lines.days)
        with suppress(UnreadableDay):  # An old day that is lost must not hold up the new hits.
            History.upgrade(site, *span)
        head = catalogue.read_head(site.name)
        if not set(rows) <= set(inbox.waiting(site.name, *span)):
            return True  # Someone else has sealed them.
        change = assemble(site.name, lines, catalogue.read_parts(site.name, *span), erasing(head.tombstones))
    change.sealed = [row.pk for row in rows]
    store(head, change)
    return True


def _join_some(site: str) -> bool:
    head = catalogue.read_head(site)
    if not (parts := _to_join(catalogue.read_parts(site, EARLIEST_DAY, LATEST_DAY))):
        return False
    pieces.bring_here(parts, TABLES)
    with session() as work:
        whole = write_part(work, site, tables_of(parts), _joins_after(parts))
    store(head, Change(added=[whole] if whole else [], retired=parts))
    return True


def _joins_after(parts: list[Part]) -> int:
    is_tiny = sum(part.rows for part in parts) < _FEWEST_ROWS_THAT_COUNT
    return parts[0].joins if is_tiny else parts[0].joins + 1


def _to_join(parts: list[Part]) -> list[Part]:
    """Return the earliest parts that have been joined equally often, once they are enough."""
    small = (part for part in parts if part.joins < MOST_JOINS and part.rows < FULL_ROWS // 2)
    for _, alike in sorted(map_reduce(small, lambda part: part.joins).items()):
        first, *others = constrained_batches(alike, FULL_ROWS, PARTS_A_JOIN, lambda part: part.rows)
        if others or len(first) == PARTS_A_JOIN:
            return list(first)
    return []
