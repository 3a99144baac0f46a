"""The numbers of recording, for Prometheus. Processes report to Redis, so any host gives those of all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import chain

import orjson
from django.db.models import Count
from more_itertools import map_reduce

from tallyboard.app_data import Sample
from tallyboard.errors import REDIS_ERRORS
from visits.counters.sites import Site, site_names
from visits.history import inbox
from visits.history.assembling import lines_in
from visits.history.errors import explaining_sql
from visits.history.snapshot import read_stored, retrying
from visits.history.summaries import LOSSES, DaySummary
from visits.hits import LEFT_OUT
from visits.housekeeping.history_health import closed_days, days_in_redis
from visits.ingest.status import Status, published
from visits.ingest.writer import writer
from visits.models import Notification


def recording_metrics() -> Iterator[Sample]:
    """What needs the least comes first, because it is given even if the rest fails."""
    own, others = writer.status(), []
    with suppress(*REDIS_ERRORS):
        others = [status for status in published() if status.name != own.name]
    for statuses in map_reduce([own, *others], lambda status: (status.host, status.site)).values():
        yield from _of_host(statuses)
    for name in site_names():
        yield from _of_site(Site.open(name))
    counts = dict(Notification.objects.order_by().values_list("state").annotate(Count("pk")))
    for state in Notification.State.values:
        yield Sample(
            "notifications", "Reports and alerts that are on record.", counts.get(state, 0), {"state": state}
        )


def _of_host(statuses: list[Status]) -> Iterator[Sample]:
    latest = max(statuses, key=lambda status: status.time)  # They share a spool.
    for name, meaning, value in (
        ("processes", "Processes that record.", len(statuses)),
        ("queue_hits", "Requests and calls in their queues.", sum(one.queued for one in statuses)),
        (
            "unwritten_drops",
            "Dropped hits that are not yet in any count.",
            sum(one.dropped for one in statuses),
        ),
        ("spool_bytes", "The size of the spool.", latest.spool_bytes),
        ("spool_capacity_bytes", "The size past which hits are dropped.", latest.spool_capacity),
        ("spool_lag_seconds", "How long the oldest hit in the spool has waited.", latest.spool_seconds),
        ("set_aside_batches", "Batches that could not be used.", latest.set_aside),
    ):
        yield Sample(name, meaning, value, {"host": latest.host, "site": latest.site})


def _of_site(site: Site) -> Iterator[Sample]:
    labels, today = {"site": site.name}, site.calendar.today()
    if written := site.last_changes().write:
        yield Sample("last_write_timestamp_seconds", "When Redis last took a batch.", written, labels)
    yield Sample("unfolded_days", "Days with hits that are not yet in SQL.", len(days_in_redis(site)), labels)
    with explaining_sql():
        lost = retrying(partial(_lost_hits, site, today))
    for reason in LOSSES:
        meaning = f"Hits that were {reason.lower()}. It begins anew at midnight."
        yield Sample(f"{reason.lower()}_hits_total", meaning, lost[reason], labels)
    archived, waiting = closed_days(site)
    yield Sample("archived_days", "Closed days that are in SQL.", len(archived), labels)
    yield Sample(
        "unarchived_days", "Closed days that have hits which are only in Redis.", len(waiting), labels
    )


def _lost_hits(site: Site, day: date) -> Counter[str]:
    """Count them without DuckDB, which would make every process that is scraped grow."""
    stored = read_stored(site, day, day)
    sealed = stored.days.get(day, DaySummary()).counts
    lost = Counter({reason: sealed[f"lost {reason}"] for reason in LOSSES})
    for line in lines_in(chain(inbox.entries_in(site.name, stored.rows), stored.entries), day, day):
        if any(reason.encode() in line for reason in LOSSES):
            hits = orjson.loads(line)
            tallies = zip(hits["tally_kinds"], hits["tally_names"], hits["tally_counts"], strict=True)
            for kind, reason, count in tallies:
                lost[reason] += count if kind == LEFT_OUT else 0
    return lost
