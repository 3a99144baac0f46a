"""The list in SQL of a site's parts and days, and the one transaction that changes it."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime
from typing import TypeVar

from django import db
from django.db import transaction
from django.db.models import Model, QuerySet
from more_itertools import chunked
from pyroaring import FrozenBitMap

from tallyboard.databases import database_of
from visits.history.errors import Superseded
from visits.history.parts import Part
from visits.history.summaries import DaySummary, Summaries
from visits.models import HistoryDay, HistoryHead, HistoryPart, HistoryPiece, InboxRow, SavedBatches

Row = TypeVar("Row", bound=Model)

MODELS: list[type[Model]] = [HistoryHead, SavedBatches, InboxRow, HistoryPart, HistoryPiece, HistoryDay]
VALUES_A_QUERY = 500  # Some databases take no more than 999 parameters.


@dataclass
class Change:
    """All of it happens, or none."""

    added: list[Part] = field(default_factory=list)
    retired: list[Part] = field(default_factory=list)
    replaced: list[Part] = field(default_factory=list)  # Each once more of its visits are taken over.
    days: Summaries = field(default_factory=dict)  # What is added to each.
    sealed: list[int] = field(default_factory=list)  # Rows of the inbox.


def database() -> str:
    return database_of(HistoryHead)


def rows_of(model: type[Row], site: str) -> QuerySet[Row]:
    """Ask the primary, since a replica may not yet have what Redis has already let go."""
    return model._default_manager.using(database()).filter(site=site)


def delete(rows: QuerySet) -> None:
    rows.only("pk").delete()  # Or a host's signal receiver would make Django load their data.


def read_head(site: str) -> HistoryHead:
    """Return an unsaved one if the site has no history here."""
    return rows_of(HistoryHead, site).first() or HistoryHead(site=site)


def read_parts(site: str, first: date, last: date) -> list[Part]:
    rows = rows_of(HistoryPart, site).filter(unused_since=None, first_day__lte=last, last_day__gte=first)
    found = rows.order_by("first_day", "pk").values(*(one.name for one in fields(Part)))
    return [Part(**{**row, "replaced": FrozenBitMap.deserialize(bytes(row["replaced"]))}) for row in found]


def read_days(site: str, first: date, last: date) -> Summaries:
    rows = rows_of(HistoryDay, site).filter(day__range=(first, last)).order_by("day")
    return {day: DaySummary.decode(*stored) for day, *stored in rows.values_list("day", "summary", "pruned")}


@contextmanager
def changing(head: HistoryHead, *, keeps_parts: bool = False) -> Iterator[None]:
    """Take the site's turn, in a transaction. Raise Superseded if its parts have changed since `head`.

    Work that `keeps_parts` neither depends on the parts in use nor changes them.
    """
    if head.pk is None:
        with suppress(db.IntegrityError), transaction.atomic(database()):
            HistoryHead(site=head.site, identity=_token()).save(using=database())
    own, versions = rows_of(HistoryHead, head.site), {"version": _token()}
    if not keeps_parts:
        own, versions = own.filter(parts_version=head.parts_version), {**versions, "parts_version": _token()}
    with transaction.atomic(database()):
        # It begins with a write, so that SQLite waits for its lock instead of failing later.
        if not own.update(**versions):
            raise Superseded
        yield


def apply(site: str, change: Change) -> None:
    """Call it within `changing`, once the files of the added parts have been stored."""
    parts = rows_of(HistoryPart, site)
    if parts.filter(name__in=_names(change.added)).update(unused_since=None) != len(change.added):
        raise Superseded  # An edit has swept them away.
    parts.filter(name__in=_names(change.retired)).update(unused_since=datetime.now(UTC))
    for part in change.replaced:
        parts.filter(name=part.name).update(replaced=part.replaced.serialize())
    for some in chunked(change.sealed, VALUES_A_QUERY):
        delete(rows_of(InboxRow, site).filter(pk__in=some))
    with editing_days(site, change.days.keys()) as days:
        for day, row in days.items():
            row.summary = DaySummary.decode(row.summary).plus(change.days[day]).encode()
            row.awaits_pruning |= bool(row.pruned and change.sealed)


@contextmanager
def editing_days(site: str, days: Collection[date]) -> Iterator[dict[date, HistoryDay]]:
    """Yield their rows, making those that are missing, and save them afterwards. Use it within `changing`."""
    rows = {day: HistoryDay(site=site, day=day, summary=DaySummary().encode()) for day in days}
    for some in chunked(days, VALUES_A_QUERY):
        stored = rows_of(HistoryDay, site).filter(day__in=some)
        rows |= {row.day: row for row in stored}
        delete(stored)
    yield rows
    for row in rows.values():
        row.pk = None
    HistoryDay.objects.using(database()).bulk_create(rows.values(), batch_size=100)


def with_replaced(parts: list[Part], links: Collection[int]) -> list[Part]:
    """Return those of the parts that hold any of these visits, as they are once those are taken over."""
    places = {
        part: [link - own.start for link in links if link in own] for part in parts if (own := part.links)
    }
    return [
        replace(part, replaced=part.replaced | FrozenBitMap(some)) for part, some in places.items() if some
    ]


def _names(parts: list[Part]) -> list[str]:
    return [part.name for part in parts]


def _token() -> str:
    return secrets.token_hex(16)
