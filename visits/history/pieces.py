"""Keeps the bytes of files in SQL, and copies them to this machine when they are needed."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import partial

from visits.history import catalogue, folder
from visits.history.catalogue import database, delete, rows_of
from visits.history.errors import ChangedBySql, Damaged, Superseded, explaining_sql
from visits.history.parts import Part, digest_of
from visits.models import HistoryPart, HistoryPiece

PIECE_BYTES = 1_000_000  # Well below what any database takes in one statement.
_PIECES_A_READ = 8
_KEPT_FOR_READERS = timedelta(minutes=10)


def upload(part: Part) -> None:
    """Store its files. The part stays unused until the catalogue is switched to it."""
    stored = {**vars(part), "replaced": part.replaced.serialize(), "unused_since": datetime.now(UTC)}
    HistoryPart(**stored).save(using=database())
    for table in part.files:
        try:
            file = part.path(table).open("rb")
        except FileNotFoundError:
            raise Superseded from None
        with file:
            for position, data in enumerate(iter(partial(file.read, PIECE_BYTES), b"")):
                piece = HistoryPiece(
                    site=part.site, part=part.name, table=table, position=position, data=data
                )
                piece.save(using=database())
        try:
            _download(part, table)  # It is read back before it becomes the only copy.
        except Damaged:
            raise ChangedBySql(part.site) from None


def bring_here(parts: Iterable[Part], tables: Iterable[str]) -> None:
    """See that this machine has these files."""
    wanted = [(part, table) for table in tables for part in parts if table in part.files]
    if missing := [(part, table) for part, table in wanted if not part.is_here(table)]:
        folder.keep_within_bound()
    for part, table in missing:
        _download(part, table)


def sweep(site: str, *, at_once: bool = False) -> None:
    """Delete the unused parts, from SQL and from this machine. Unless `at_once`, their readers may finish."""
    parts = rows_of(HistoryPart, site)
    until = datetime.now(UTC) - _KEPT_FOR_READERS
    unused = parts.exclude(unused_since=None) if at_once else parts.filter(unused_since__lt=until)
    if unused.exists():
        # Django may select the rows and then delete them, and no part must come into use in between.
        with catalogue.changing(catalogue.read_head(site), keeps_parts=True):
            delete(unused)
    delete(rows_of(HistoryPiece, site).exclude(part__in=parts.values("name")))
    drop_old_copies(site, at_once=at_once)


def drop_old_copies(site: str, *, at_once: bool = False) -> None:
    current = set(rows_of(HistoryPart, site).filter(unused_since=None).values_list("name", flat=True))
    folder.drop_all_but(site, current, at_once=at_once)


def _download(part: Part, table: str) -> None:
    pieces = rows_of(HistoryPiece, part.site).filter(part=part.name, table=table).order_by("position")
    with explaining_sql(), folder.scratch_file(part.site) as scratch:
        with scratch.open("wb") as file:
            for first in range(0, -(-part.files[table]["size"] // PIECE_BYTES), _PIECES_A_READ):
                some = pieces.filter(position__range=(first, first + _PIECES_A_READ - 1))
                file.writelines(some.values_list("data", flat=True))
        if digest_of(scratch) == part.files[table]["digest"]:
            scratch.replace(part.path(table))
        elif rows_of(HistoryPart, part.site).filter(name=part.name).exists():
            raise Damaged(part.site, part.first_day, part.last_day)
        else:
            raise Superseded
