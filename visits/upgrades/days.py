"""Upgrades a site's days from formats 1 and 2, newest first.

Some days are converted, checked and committed together with a mark that says so. Only then does their old
form go. So an upgrade may be killed, repeated or raced at any point.
"""

import time
from collections.abc import Iterator
from datetime import date
from functools import partial

from tallyboard import formats
from tallyboard.databases import after_commit
from tallyboard.errors import TallyboardError, unless_writes_are_refused
from tallyboard.patience import is_in_request
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from tallyboard.redis.connection import get_redis
from visits.counters.journal import Entry
from visits.counters.sites import Site
from visits.counters.unions import unsettle
from visits.history import catalogue, inbox, pieces
from visits.history.catalogue import rows_of
from visits.history.errors import NotInDatabase, Superseded, UnreadableDay
from visits.history.snapshot import retrying
from visits.models import ArchivedPart, HistoryDay
from visits.upgrades.old_keys import delete_old_days, journal_key, old_days, record_key

_ROWS_A_PART = 200_000  # Unless one day has more.
_DAYS_A_PART = 100
_SECONDS_IN_A_REQUEST = 10


def upgrade_for_reading(site: Site, first: date, last: date) -> None:
    """Upgrade these days now. A request does only some, and then says how far that has got."""
    deadline = time.monotonic() + _SECONDS_IN_A_REQUEST
    for _ in upgrade_days(site, first, last):
        if is_in_request() and time.monotonic() > deadline and (left := _not_upgraded(site, first, last)):
            raise TallyboardError(
                f"The site's history is being upgraded, and {len(left):,} of these days are still to do. Try "
                "again in a moment. The command `housekeeping` does all of them at once."
            )


def upgrade_days(site: Site, first: date = EARLIEST_DAY, last: date = LATEST_DAY) -> Iterator[int]:
    """Yield how many days each step did. One that cannot be read holds up no other, and fails at the end."""
    if not (old := old_days(site, first, last)):
        return
    inbox.require_saved_here(site)
    require_own_archive(site)
    with unless_writes_are_refused():
        site.raise_format(formats.SITE.number)  # From here on, no older worker changes a day.
    failures: dict[date, UnreadableDay] = {}
    left = _not_upgraded(site, first, last)
    _let_go(site, sorted(set(old).difference(left)))
    while left:
        done = retrying(partial(_upgrade_newest, site, left, failures))
        _let_go(site, done)
        left = [day for day in _not_upgraded(site, first, last) if day not in failures]
        yield len(done)
    if missing := [day for day, error in failures.items() if isinstance(error, NotInDatabase)]:
        raise NotInDatabase(site.name, missing)
    for error in failures.values():
        raise error


def require_own_archive(site: Site) -> None:
    """Refuse a database other than the one that format 2 archived the site's days to."""
    if (
        site.noted("has_archive")
        and not site.noted(inbox.DATABASE)
        and not rows_of(ArchivedPart, site.name).exists()
    ):
        for day in reversed(old_days(site, EARLIEST_DAY, LATEST_DAY)):
            version, settled, parts = get_redis().hmget(record_key(site, day), "version", "settled", "parts")
            if version == settled and parts not in (None, b"{}"):
                raise NotInDatabase(site.name, [day])


def _not_upgraded(site: Site, first: date, last: date) -> list[date]:
    done = rows_of(HistoryDay, site.name).filter(day__range=(first, last), is_upgraded=True)
    return sorted(set(old_days(site, first, last)).difference(done.values_list("day", flat=True)))


def _upgrade_newest(site: Site, days: list[date], failures: dict[date, UnreadableDay]) -> list[date]:
    from visits.upgrades.converting import convert, read_day  # They need NumPy.

    head, read, size = catalogue.read_head(site.name), [], 0
    for day in reversed(_not_upgraded(site, days[0], days[-1])):
        try:
            if day not in failures and (old := read_day(site, day)):
                read.append(old)
                size += old.size
        except UnreadableDay as error:
            if catalogue.read_head(site.name).parts_version != head.parts_version:
                raise Superseded from None  # Someone else may have upgraded it while it was being read.
            failures[day] = error
        if size >= _ROWS_A_PART or len(read) >= _DAYS_A_PART:
            break
    if not read:
        return []
    change = convert(site, read)
    for part in change.added:
        pieces.upload(part)
    with catalogue.changing(head):
        catalogue.apply(site.name, change)
        inbox.append(site.name, [Entry("upgrade", 0, [line]) for old in read for line in old.journal])
        with catalogue.editing_days(site.name, change.days.keys()) as rows:
            for old in read:
                row = rows[old.day]
                row.is_upgraded, row.pruned, row.awaits_pruning = True, " ".join(old.pruned), bool(old.pruned)
    return list(change.days)


def _let_go(site: Site, days: list[date]) -> None:
    def delete() -> None:
        with unless_writes_are_refused():
            inbox.note_database(site)
            delete_old_days(site, days)

    with unless_writes_are_refused():
        unsettle(site, [day for day in days if get_redis().exists(journal_key(site, day))])
    if days:  # Rows that a transaction has yet to commit must not be the only copy.
        after_commit(delete, catalogue.database())
