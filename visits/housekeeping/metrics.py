"""The numbers of recording, for Prometheus. Processes report to Redis, so any host gives those of all."""

from collections.abc import Iterator
from contextlib import suppress

from django.db.models import Count
from more_itertools import map_reduce

from tallyboard.app_data import Sample
from tallyboard.errors import REDIS_ERRORS
from visits.counters.sites import Site, site_names
from visits.history.snapshot import History
from visits.hits import DROPPED, LEFT_OUT, UNREADABLE
from visits.housekeeping.history_health import closed_days, days_in_redis
from visits.ingest.status import Status, published
from visits.ingest.writer import writer
from visits.models import Notification
from visits.queries.requests import tallies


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
    left_out = tallies(History(site, today, today), LEFT_OUT)
    for name, reason in (("dropped", DROPPED), ("unreadable", UNREADABLE)):
        count = sum(left_out.get(reason, {}).values())
        yield Sample(
            f"{name}_hits_total", f"Hits that were {name}. It begins anew at midnight.", count, labels
        )
    archived, waiting = closed_days(site)
    yield Sample("archived_days", "Closed days that are in SQL.", len(archived), labels)
    yield Sample(
        "unarchived_days", "Closed days that have hits which are only in Redis.", len(waiting), labels
    )
