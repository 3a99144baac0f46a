"""Work that needs doing now and then. The first web process to find it due does it, so there is no cron job.

Every step is safe to repeat and to race, so claiming it only saves work.
"""

import logging
from collections import Counter
from contextlib import suppress
from math import inf

from django import db
from django.core import mail
from redis import OutOfMemoryError, ResponseError

from tallyboard import memory_use
from tallyboard.conf import get_config
from tallyboard.errors import TallyboardError
from tallyboard.redis.connection import get_redis
from tallyboard.redis.keys import RESTORING, STORAGE_CLAIM
from tallyboard.redis.windows import is_first_in_window
from visits.counters.sites import Site, claim_housekeeping, publish_policy, site_names
from visits.history import folder, pieces
from visits.history.duckdb_engine import in_child_process
from visits.history.imported_days import note_imports
from visits.housekeeping.erasure import finish_erasures
from visits.housekeeping.history import keep_history
from visits.housekeeping.pruning import apply_keep_days
from visits.notifications.schedule import notify
from visits.segments import Segment

logger = logging.getLogger("tallyboard")

_EVERY_SECONDS, _SEALING_SECONDS = 55, 4
_MEASURE_SECONDS = 3600
# For history, in each round. A web process has requests to serve meanwhile.
_SECONDS_IN_WEB_PROCESS, _SECONDS_IN_WORKER = 20, 50


def run_in_web_process(is_journal_long: bool = False) -> None:
    _publish_policy()  # Or another project that shares this Redis would apply its own to our site.
    # Under a host's tests, the database is thrown away afterwards, and the Redis may be the real one.
    if hasattr(mail, "outbox"):
        return
    tidy_this_machine()
    if get_config().housekeeping:
        with in_child_process():
            run_if_due(_SECONDS_IN_WEB_PROCESS)
            if is_journal_long:
                seal_long_journals(_SECONDS_IN_WEB_PROCESS)


def tidy_this_machine() -> None:
    """Drop the copies of files that are no longer current, so that what was erased goes from here too."""
    with suppress(db.Error):
        for name in folder.sites_here():  # Another machine may have deleted a whole site.
            pieces.drop_old_copies(name)
    folder.keep_within_bound()


def seal_long_journals(seconds: float = _SECONDS_IN_WORKER) -> None:
    for name in site_names():
        if claim_housekeeping(name, _SEALING_SECONDS, "sealing"):
            # `run_if_due` logs these, once a minute.
            with suppress(TallyboardError, ResponseError, db.Error):
                keep_history(Site.open(name), seconds)


def _publish_policy() -> None:
    with suppress(OutOfMemoryError):
        publish_policy()


def run_if_due(seconds: float = _SECONDS_IN_WORKER, *, notifies: bool = True) -> None:
    _publish_policy()
    for name in site_names():
        if claim_housekeeping(name, _EVERY_SECONDS):
            try:
                look_after(Site.open(name), seconds)
            except (TallyboardError, ResponseError, db.Error) as error:
                logger.warning("Housekeeping passed over the site %s: %s", name, error)
    if notifies:
        try:
            notify(seconds)
        except db.Error as error:
            logger.warning("Reports and alerts wait, because SQL cannot be used: %s", error)
    if is_first_in_window(STORAGE_CLAIM, _MEASURE_SECONDS):
        with suppress(db.Error):  # It is tried again in an hour.
            memory_use.measure_once_a_day()


def look_after(
    site: Site, seconds: float = inf, *, seals_all: bool = False
) -> tuple[Counter[str], Counter[str]]:
    """Return what retention deleted, and what was done to history. One failure holds up nothing else."""
    if get_redis().exists(RESTORING):
        return Counter(), Counter()
    for segment in Segment.all(site.name):
        segment.prune(site)
    try:
        done = keep_history(site, seconds, seals_all=seals_all)
    finally:
        note_imports(site)  # Redis may have been emptied.
        deleted = apply_keep_days(site)
        if site.is_looked_after_here():
            finish_erasures(site)  # Those cut short, or asked for in a project without this site's history.
    return deleted, done
