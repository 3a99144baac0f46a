"""The latest report of each web process. A report has a `time`, by Redis's clock."""

from typing import Any

import orjson

from tallyboard.errors import unless_writes_are_refused
from tallyboard.redis.clock import agreed_now
from tallyboard.redis.connection import get_redis
from tallyboard.redis.scripts import Script
from visits.counters.keys import PROCESSES, SiteKeys

_STALE_SECONDS = 20
_WORKER_SECONDS = 300  # One round of housekeeping may be long.

_publish = Script("visits/counters/lua/publish_status.lua")
_set_expiring = Script("visits/counters/lua/set_expiring.lua")


def publish(name: str, report: dict[str, Any]) -> None:
    _publish([PROCESSES], [name, orjson.dumps(report), report["time"], _STALE_SECONDS])


def published() -> list[dict[str, Any]]:
    reports = map(orjson.loads, get_redis().hvals(PROCESSES))
    return [report for report in reports if report["time"] > agreed_now() - _STALE_SECONDS]


def note_housekeeping_worker(site: str, keep_days: str) -> None:
    with unless_writes_are_refused():
        _set_expiring([SiteKeys(site).housekeeping_worker], [keep_days, _WORKER_SECONDS])


def keep_days_of_worker(site: str) -> str | None:
    """None if no worker with this site's settings has finished a round lately."""
    stored = get_redis().get(SiteKeys(site).housekeeping_worker)
    return stored and stored.decode()
