"""Stores edits, by writing each part that they touch again. What was cut short can be done again.

When one of these returns, what it removed is in neither SQL nor this machine's folder.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import date
from functools import partial

from pyroaring import FrozenBitMap

from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.counters.sites import Site
from visits.history import catalogue, inbox, pieces
from visits.history.catalogue import Change, delete, rows_of
from visits.history.duckdb_engine import session
from visits.history.edits import Edit, Edits, edited, erasing
from visits.history.errors import UnreadableDay
from visits.history.parts import Part, tables_of, write_part
from visits.history.schema import TABLES
from visits.history.sealing import seal_everything, store
from visits.history.snapshot import History, retrying
from visits.history.sql import sql
from visits.history.summaries import Summaries, add_summaries, summarize
from visits.models import HistoryDay, HistoryHead


def edit_history(site: Site, edits: Edits, first: date = EARLIEST_DAY, last: date = LATEST_DAY) -> Summaries:
    """Edit every hit so far, and return what that adds to each day. The edits must touch only these days."""
    inbox.require_saved_here(site)
    History.upgrade(site, first, last)
    seal_everything(site)
    return rewrite(site.name, edits, first, last)


def erase_users(site: Site, tombstones: dict[str, int]) -> bool:
    """Return whether any row named one of them. Reports obey the tombstones until the rows are gone."""
    inbox.require_saved_here(site)
    retrying(partial(_change_tombstones, site.name, lambda known: known | tombstones))
    try:
        History.upgrade(site, EARLIEST_DAY, LATEST_DAY)
    finally:  # A day that cannot be upgraded holds up no other.
        seal_everything(site)
        changed = rewrite(site.name, erasing(tombstones))
    retrying(partial(_change_tombstones, site.name, lambda known: _without(known, tombstones)))
    return bool(changed)


def delete_days(site: Site, first: date, last: date) -> None:
    """Delete their rows and totals. A part or a row of the inbox with no other days need not be readable."""
    in_range = Edit(sql("day BETWEEN {first} AND {last}", first=first, last=last))

    def is_within(stored: Part | inbox.Waiting) -> bool:
        return first <= stored.first_day and stored.last_day <= last

    def drop_unread() -> None:
        head = catalogue.read_head(site.name)
        parts = list(filter(is_within, catalogue.read_parts(site.name, first, last)))
        rows = [row.pk for row in inbox.waiting(site.name, first, last) if is_within(row)]
        if parts or rows:
            store(head, Change(retired=parts, sealed=rows))

    def drop_totals() -> None:
        delete(rows_of(HistoryDay, site.name).filter(day__range=(first, last)))

    retrying(drop_unread)
    seal_everything(site)
    rewrite(site.name, dict.fromkeys(TABLES, in_range), first, last, finish=drop_totals)


def rewrite(
    site: str,
    edits: Edits,
    first: date = EARLIEST_DAY,
    last: date = LATEST_DAY,
    *,
    keeps_totals: bool = False,
    finish: Callable[[], None] | None = None,
) -> Summaries:
    """Edit the sealed rows, and return what that adds to each day.

    `finish` runs in a transaction of the catalogue, at a moment at which no row is left to edit.
    """
    done: set[str] = set()
    changes: Summaries = {}
    failures: list[UnreadableDay] = []

    def rewrite_the_rest() -> None:
        nonlocal changes
        while True:
            head = catalogue.read_head(site)
            if not (
                parts := [one for one in catalogue.read_parts(site, first, last) if one.name not in done]
            ):
                break
            for part in parts:
                try:
                    change = _rewritten(part, edits, keeps_totals)
                except UnreadableDay as error:
                    failures.append(error)
                    change = None
                if change:
                    store(head, change)
                    changes = add_summaries(changes, change.days)
                    done.update(new.name for new in change.added)
                    break
                done.add(part.name)
        pieces.sweep(site, at_once=True)
        if finish and not failures:
            with catalogue.changing(head):
                finish()

    retrying(rewrite_the_rest)
    if failures:
        raise failures[0]
    return changes


def _rewritten(part: Part, edits: Edits, keeps_totals: bool) -> Change | None:
    """Return None if the edits touch nothing, not even a replaced row, which is still in the file."""
    pieces.bring_here([part], edits)
    stored = tables_of([replace(part, replaced=FrozenBitMap())], names=edits)
    with session() as work:
        touching = (
            sql("SELECT 1 FROM ({rows}) WHERE {where} LIMIT 1", rows=table.rows, where=edits[name].where)
            for name, table in stored.items()
        )
        if not any(map(work.rows, touching)):
            return None
    pieces.bring_here([part], TABLES)
    before = tables_of([part])
    with session() as work:
        new = write_part(work, part.site, edited(before, edits), part.joins)
        added = [new] if new else []
        days = add_summaries(summarize(work, tables_of(added)), summarize(work, before), -1)
    if keeps_totals:
        days = {day: replace(one, by_bot_signs={}) for day, one in days.items()}
    return Change(added=added, retired=[part], days=days)


def _change_tombstones(site: str, change: Callable[[dict[str, int]], dict[str, int]]) -> None:
    head = catalogue.read_head(site)
    with catalogue.changing(head):
        rows_of(HistoryHead, site).update(tombstones=change(head.tombstones))


def _without(tombstones: dict[str, int], done: Collection[str]) -> dict[str, int]:
    return {user: mark for user, mark in tombstones.items() if user not in done}
