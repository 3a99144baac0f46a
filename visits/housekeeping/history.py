"""Moves a site's history along: from the journal to the inbox, into parts, and into larger parts."""

import time
from collections import Counter
from collections.abc import Iterator
from math import inf

from django import db

from tallyboard.errors import TallyboardError
from tallyboard.redis.connection import get_redis
from tallyboard.redis.keys import RESTORING
from visits.counters import unions
from visits.counters.sites import Site
from visits.history import catalogue, inbox, pieces, sealing
from visits.queries.visitors import settle_visitors
from visits.upgrades.days import require_own_archive, upgrade_days

LAST_FAILURE = "history_failure"  # A field of the site's `meta`, for the Health page.


def keep_history(site: Site, seconds: float = inf, *, seals_all: bool = False) -> Counter[str]:
    """Return what it did. It begins no step after `seconds`, and the next call goes on from there."""
    done, deadline = Counter[str](), time.monotonic() + seconds
    try:
        for step, count in _steps(site, seals_all):
            done[step] += count
            if time.monotonic() > deadline:
                break
    except (TallyboardError, db.Error) as error:
        site.note(LAST_FAILURE, str(error))
        raise
    site.note(LAST_FAILURE, "")
    return +done


def _steps(site: Site, seals_all: bool) -> Iterator[tuple[str, int]]:
    for day in unions.unsettled_days(site):
        unions.merge_hours(site, day)
    if get_redis().exists(RESTORING) or inbox.why_not_saved_here(site, catalogue.read_head(site.name)):
        return
    require_own_archive(site)
    inbox.save_journal(site)
    pieces.sweep(site.name)  # Before sealing, which leaves an unused part each time that it fails.
    is_due = seals_all or sealing.is_due(site)
    if is_due:
        yield from (("parts sealed", 1) for _ in sealing.seal_inbox(site))
    if is_due or any(day < site.calendar.today() for day in unions.unsettled_days(site)):
        yield from (("", 0) for _ in settle_visitors(site))
    inbox.forget_old_writers(site.name)
    yield from (("parts joined", 1) for _ in sealing.join_parts(site))
    yield from (("days upgraded", count) for count in upgrade_days(site))
    if seals_all:  # An upgrade puts what an old journal held in the inbox.
        yield from (("parts sealed", 1) for _ in sealing.seal_inbox(site))
        yield from (("", 0) for _ in settle_visitors(site))
