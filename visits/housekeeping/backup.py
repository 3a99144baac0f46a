"""What a backup must know to copy a site while it is being written.

It copies Redis before history, as a report reads them, so a hit that moves meanwhile is not lost.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import chain

from django.db.models import Model
from more_itertools import chunked

from tallyboard.app_data import KeyGroup
from tallyboard.errors import TallyboardError
from tallyboard.periods import DAY, EARLIEST_DAY, LATEST_DAY
from tallyboard.redis.connection import STEP, get_redis, pipeline, scan
from tallyboard.redis.scripts import Script
from visits.counters import journal
from visits.counters.erasures import note_erasures_from_bitmaps, noted_erasures
from visits.counters.keys import PROCESSES, SITES, SiteKeys, split_key
from visits.counters.sites import Site, site_names
from visits.counters.unions import unsettle
from visits.counters.users import numbering_keys
from visits.history import catalogue, folder, inbox
from visits.history.assembling import lines_in
from visits.history.catalogue import rows_of
from visits.history.edits import digest_of_user
from visits.history.errors import Damaged, Superseded
from visits.history.snapshot import History, retrying
from visits.history.sql import is_among, sql
from visits.housekeeping.history_health import days_lacking_in_sql
from visits.models import (
    ArchivedPart,
    HistoryDay,
    HistoryHead,
    HistoryPart,
    HistoryPiece,
    InboxRow,
    SavedBatches,
)
from visits.upgrades.old_keys import IS_PASSING, list_old_days

# Open visits hold visitors' hashes, which must not outlive them. The list of days is rebuilt.
_LEFT_OUT = re.compile(r"visit:.*|housekeeping.*|days", re.DOTALL)
_PIECES_A_READ = 8
_USERS_BY_EVENT = """
SELECT day, event, list(DISTINCT user_id ORDER BY user_id) FROM (
    SELECT day, '' AS event, user_id FROM visits WHERE opened UNION ALL SELECT day, event, user_id FROM events
) WHERE user_id <> '' AND {on_days} GROUP BY ALL ORDER BY day, event
"""

_mark = Script("visits/housekeeping/lua/mark_users.lua")


def is_left_out(key: str) -> bool:
    parts = split_key(key)
    return key == PROCESSES or bool(IS_PASSING.fullmatch(key) or (parts and _LEFT_OUT.fullmatch(parts[1])))


def group_of(key: str) -> KeyGroup | None:
    if (parts := split_key(key)) is None:
        return None
    keys = parts[0]
    if key == keys.journal:
        return KeyGroup(1, f"the latest hits of the site {keys.site}", lambda: [keys.journal])
    # These come after the days, and in this order. So they have the users of any day that retention took
    # meanwhile, and a number for every user in a bitmap, unless that user was erased.
    last = [keys.earlier_users, keys.known_users, keys.user_ids, keys.user_numbers, keys.meta]
    return KeyGroup(2, f"the users of {keys.site}", lambda: last, is_repaired=True) if key in last else None


def history_rows(warn: Callable[[str], None]) -> Iterator[Model]:
    in_sql = HistoryHead.objects.using(catalogue.database()).values_list("site", flat=True)
    for name in sorted({*site_names(), *in_sql}):
        parts, others = retrying(partial(_catalogue_of, name))
        # The newest come first, since they are the next to be joined and swept away.
        yield from chain(others, parts, *map(_pieces_of, reversed(parts)))
        archived = rows_of(ArchivedPart, name)  # Of days that could not be upgraded.
        for day in archived.order_by("day").values_list("day", flat=True).distinct():
            yield from archived.filter(day=day)
        if days := days_lacking_in_sql(Site.open(name)):
            warn(
                f"{len(days):,} of the days of the site {name} were saved to another database, so this "
                "backup lacks them. Back that site up from the project that counts it."
            )


def repair() -> None:
    """After a restore, make the keys and rows agree that were copied at different moments."""
    redis = get_redis()
    for key in chain.from_iterable(scan(SiteKeys("*").meta)):
        if parts := split_key(key):
            redis.sadd(SITES, parts[0].site)
    list_old_days()
    # A month's users may be older than its days'. They are built again when they are next asked for.
    for months in filter(None, scan(SiteKeys("*")("users:month:*"))):
        redis.unlink(*months)
    for site in map(Site.open, site_names()):
        latest = _list_days(site)
        _repair_numbering(site.keys)
        note_erasures_from_bitmaps(site)
        folder.drop_all_but(site.name, (), at_once=True)
        if latest:  # Their HyperLogLogs and bitmaps may have been copied before their last hits came.
            unsettle(site, latest)
            with suppress(TallyboardError):  # It must not leave the restore unfinished.
                _mark_users(site, latest)


def _catalogue_of(site: str) -> tuple[list[HistoryPart], list[Model]]:
    version = catalogue.read_head(site).version
    parts = list(rows_of(HistoryPart, site).filter(unused_since=None).order_by("pk"))
    models: list[type[Model]] = [HistoryHead, SavedBatches, InboxRow, HistoryDay]
    others = [row for model in models for row in rows_of(model, site).order_by("pk")]
    if catalogue.read_head(site).version != version:
        raise Superseded
    return parts, others


def _pieces_of(part: HistoryPart) -> Iterator[HistoryPiece]:
    pieces = rows_of(HistoryPiece, part.site).filter(part=part.name).order_by("position", "pk")
    digests = {table: hashlib.sha256() for table in part.files}
    for some in chunked(list(pieces.values_list("pk", flat=True)), _PIECES_A_READ):
        for piece in pieces.filter(pk__in=some):
            digests[piece.table].update(piece.data)
            yield piece
    if any(digests[table].hexdigest() != file["digest"] for table, file in part.files.items()):
        if rows_of(HistoryPart, part.site).filter(name=part.name).exists():
            raise Damaged(part.site, part.first_day, part.last_day)
        raise TallyboardError(
            f"The history of the site {part.site} changed while it was being copied. Try again."
        )


def _list_days(site: Site) -> set[date]:
    """Return those that may have had hits while the backup was being made."""
    waiting = chain(
        inbox.entries_in(site.name, inbox.waiting(site.name, EARLIEST_DAY, LATEST_DAY)), *journal.pages(site)
    )
    recent: set[date] = set(map(journal.day_of, lines_in(waiting)))
    sealed = sorted(rows_of(HistoryDay, site.name).values_list("day", flat=True))
    for days in chunked(recent.union(sealed), STEP):
        get_redis().zadd(site.keys.days, {str(day): 0 for day in days})
    return recent.union(day for day in sealed if day >= sealed[-1] - DAY)


def _mark_users(site: Site, days: set[date]) -> None:
    keys, history = site.keys, History(site, min(days), max(days))
    erased = {note.digest for note in noted_erasures(site)}
    linked = (day for day, one in history.days.items() if day in days and "users" not in one.pruned)
    for day, event, users in history.rows(sql(_USERS_BY_EVENT, on_days=is_among("day", linked))):
        if event:
            get_redis().sadd(keys.event_names, event)
        for some in chunked((user for user in users if digest_of_user(user) not in erased), STEP):
            _mark([*numbering_keys(site), keys.event_users(day, event) if event else keys.users(day)], some)


def _repair_numbering(keys: SiteKeys) -> None:
    """Adds the users who were first seen between the copying of one key and the next."""
    redis = get_redis()
    if redis.hlen(keys.user_numbers) == redis.hlen(keys.user_ids) == redis.bitcount(keys.known_users):
        return
    for users in chunked(redis.hscan_iter(keys.user_numbers, count=1000), STEP):
        writes = pipeline().hset(keys.user_ids, mapping={number: user for user, number in users})
        for _, number in users:
            writes.setbit(keys.known_users, int(number), 1)
        writes.execute()
