"""Notices that Redis has been emptied or replaced, as by `cache.clear()` on a shared database.

Redis holds a random mark, and SQL remembers each mark that it has seen there.
"""

import logging
import secrets
from contextlib import suppress

from django import db
from django.db.models import QuerySet

from tallyboard import datetimes
from tallyboard.databases import database_of
from tallyboard.errors import unless_writes_are_refused
from tallyboard.models import RedisMark
from tallyboard.redis.connection import get_redis
from tallyboard.redis.keys import MARK, RESTORING

logger = logging.getLogger("tallyboard")


def database() -> str:
    return database_of(RedisMark)


def watch() -> QuerySet[RedisMark]:
    """Returns the marks that have gone from Redis, until they are forgotten."""
    redis, marks = get_redis(), RedisMark.objects.using(database())
    if redis.exists(RESTORING):
        return marks.none()
    if not redis.exists(MARK):
        with unless_writes_are_refused():
            redis.set(MARK, secrets.token_hex(16), nx=True)
    current = (redis.get(MARK) or b"").decode()
    if current:
        marks.get_or_create(mark=current)
    gone = marks.exclude(mark=current)
    if (unnoticed := gone.filter(missed_at=None)).exists() and unnoticed.update(missed_at=datetimes.now()):
        logger.error("Redis has been emptied or replaced: what Tallyboard had stored there is gone.")
    return gone


def watch_quietly() -> None:
    """For background work, which goes on while SQL is down or not yet migrated."""
    with suppress(db.Error):
        watch()
