"""Saves the journal's batches to SQL as they are. Only then is the journal trimmed."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple

import zstandard
from more_itertools import chunked, constrained_batches, map_reduce
from pyroaring import BitMap

from tallyboard.conf import get_config
from tallyboard.databases import after_commit
from tallyboard.errors import TallyboardError
from visits.counters import journal
from visits.counters.journal import Entry
from visits.counters.payload import REMEMBER_BATCHES_SECONDS
from visits.counters.sites import Site
from visits.history import catalogue
from visits.history.catalogue import VALUES_A_QUERY, database, delete, rows_of
from visits.history.errors import ChangedBySql, Damaged, Superseded
from visits.models import HistoryHead, InboxRow, SavedBatches

DATABASE = "database"  # A field of the site's `meta`: the identity of the head that it is saved under.

_BYTES_A_ROW = 2_000_000
_SEPARATOR = b"\n\n"  # Between entries.


class Waiting(NamedTuple):
    """A row of the inbox, without its data."""

    pk: int
    first_day: date
    last_day: date
    size: int


def is_saved_elsewhere(site: Site, head: HistoryHead) -> bool:
    noted = site.noted(DATABASE)
    # The site's first saving may have come since the head was read.
    return noted not in ("", head.identity) and noted != catalogue.read_head(site.name).identity


def why_not_saved_here(site: Site, head: HistoryHead) -> str:
    """Return empty text if this project may save the site's hits to its database."""
    if not get_config().archive:
        return (
            "ARCHIVE is off, so hits stay in Redis, and history cannot be changed or upgraded. History now "
            "lives in SQL: take ARCHIVE out of the settings."
        )
    if not site.is_looked_after_here():
        return f"Another project counts the site {site.name!r}, and its history is changed there."
    if is_saved_elsewhere(site, head):
        return (
            f"The history of the site {site.name!r} is in another database, so its hits wait in Redis. If "
            "this database was replaced, restore a backup, or delete the days that it lacks."
        )
    return ""


def require_saved_here(site: Site) -> None:
    if reason := why_not_saved_here(site, catalogue.read_head(site.name)):
        raise TallyboardError(reason)


def note_database(site: Site) -> None:
    site.note(DATABASE, catalogue.read_head(site.name).identity)


def save_journal(site: Site) -> None:
    """It may be killed, repeated or raced at any point, since SQL remembers which batches it has."""
    head = catalogue.read_head(site.name)
    if why_not_saved_here(site, head):
        return
    for entries in journal.pages(site):
        with catalogue.changing(head, keeps_parts=True):
            saved = _saved_numbers(site.name, entries)
            new = [one for one in entries if one.number not in saved[one.writer]]
            append(site.name, new)
            _note_saved(site.name, new, saved)
        # Rows that a transaction has yet to commit must not be the only copy.
        after_commit(partial(note_database, site), database())
        after_commit(partial(journal.trim, site, entries), database())


def append(site: str, entries: Sequence[Entry]) -> None:
    """Call it within `catalogue.changing`."""
    for some in constrained_batches(entries, _BYTES_A_ROW, get_len=_size_of, strict=False):
        data = _SEPARATOR.join(entry.encode() for entry in some)
        days = [journal.day_of(line) for entry in some for line in entry.lines]
        packed = zstandard.ZstdCompressor(write_checksum=True).compress(data)
        row = InboxRow(site=site, first_day=min(days), last_day=max(days), size=len(data), data=packed)
        row.save(using=database())
        # It is read back before it becomes the only copy.
        if bytes(rows_of(InboxRow, site).values_list("data", flat=True).get(pk=row.pk)) != packed:
            raise ChangedBySql(site)


def unsaved(site: str, entries: Sequence[Entry]) -> list[Entry]:
    saved = _saved_numbers(site, entries)
    return [one for one in entries if one.number not in saved[one.writer]]


def waiting(site: str, first: date, last: date) -> list[Waiting]:
    rows = rows_of(InboxRow, site).filter(first_day__lte=last, last_day__gte=first).order_by("pk")
    return [Waiting(*row) for row in rows.values_list(*Waiting._fields)]


def entries_in(site: str, rows: Sequence[Waiting]) -> Iterator[Entry]:
    for some in constrained_batches(
        rows, 8 * _BYTES_A_ROW, VALUES_A_QUERY, lambda row: row.size, strict=False
    ):
        found = dict(
            rows_of(InboxRow, site).filter(pk__in=[row.pk for row in some]).values_list("pk", "data")
        )
        for row in some:
            if row.pk not in found:
                raise Superseded
            try:
                data = zstandard.decompress(bytes(found[row.pk]))
            except zstandard.ZstdError:
                raise Damaged(site, row.first_day, row.last_day) from None
            yield from map(Entry.decode, data.split(_SEPARATOR))


def forget_old_writers(site: str) -> None:
    """Redis has forgotten them too by now, and no spool keeps a batch for so long."""
    long_ago = datetime.now(UTC) - timedelta(seconds=REMEMBER_BATCHES_SECONDS)
    delete(rows_of(SavedBatches, site).filter(saved_at__lt=long_ago))


def _saved_numbers(site: str, entries: Iterable[Entry]) -> dict[str, BitMap]:
    saved = {entry.writer: BitMap() for entry in entries}
    for writers in chunked(list(saved), VALUES_A_QUERY):
        rows = rows_of(SavedBatches, site).filter(writer__in=writers).values_list("writer", "numbers")
        saved |= {writer: BitMap.deserialize(bytes(numbers)) for writer, numbers in rows}
    return saved


def _note_saved(site: str, new: list[Entry], saved: dict[str, BitMap]) -> None:
    by_writer, now = (
        map_reduce(new, lambda entry: entry.writer, lambda entry: entry.number),
        datetime.now(UTC),
    )
    for writers in chunked(by_writer, VALUES_A_QUERY):
        delete(rows_of(SavedBatches, site).filter(writer__in=writers))
    rows = []
    for writer, numbers in by_writer.items():
        every = saved[writer] | BitMap(numbers)
        every.run_optimize()
        rows.append(SavedBatches(site=site, writer=writer, numbers=every.serialize(), saved_at=now))
    SavedBatches.objects.using(database()).bulk_create(rows, batch_size=100)


def _size_of(entry: Entry) -> int:
    return sum(map(len, entry.lines))
