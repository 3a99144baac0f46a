"""What each process says of its queue and spool, so that one page can show those of every web host."""

import os
import socket
import time
from collections import deque
from typing import NamedTuple

from tallyboard.conf import get_config
from tallyboard.redis.clock import seconds_ahead
from visits.counters import processes
from visits.ingest.proxy_signs import Sample, proxy_signs, sample_of
from visits.ingest.queue_reader import Queued
from visits.ingest.snapshot import Headers, as_headers
from visits.ingest.spool import Spool, age_of, files_in, size_of

_EVERY_SECONDS = 5
_SAMPLES = 100
_SAMPLES_A_BATCH = 20


class Status(NamedTuple):
    time: float  # By Redis's clock, once it is published.
    host: str
    process: int
    site: str
    queued: int
    dropped: int  # Not yet in any report.
    spool_bytes: int
    spool_capacity: int
    set_aside: int
    sampled: int
    from_proxy: int
    unread_sessions: int
    keep_days: str
    clock_ahead: float | None = None  # Of Redis's, in seconds.
    spool_seconds: float = 0  # The age of its oldest file.
    proxies: int = 0  # How many seem to stand in front, if that is more than are trusted.

    @property
    def name(self) -> str:
        return f"{self.host}:{self.process}"


class Reporter:
    def __init__(self) -> None:
        self._samples: deque[Sample] = deque(maxlen=_SAMPLES)
        self._due_at = 0.0

    def sample(self, queue: deque[Queued]) -> None:
        """Only pages are looked at, since a load balancer's own checks do come from its address."""
        # Once there are enough, one a batch keeps them fresh at little cost.
        wanted = 1 if len(self._samples) == _SAMPLES else _SAMPLES_A_BATCH
        for position in range(min(len(queue), wanted)):
            match queue[position]:
                case (_, _, 200, str(content_type), (*_, values), _) if "html" in content_type:
                    self._samples.append(_sample(as_headers(values)))

    def status(self, queued: int, dropped: int, unread_sessions: int = 0) -> Status:
        config, samples = get_config(), list(self._samples)
        spool = Spool(config)
        on_disk = size_of(spool.folder), spool.capacity, len(files_in(spool.set_aside_folder))
        who = socket.gethostname(), os.getpid(), config.site
        signs = proxy_signs(config, samples)
        proxied, keep_days = (len(samples), signs.from_proxy), config.keep_days.model_dump_json()
        status = Status(time.time(), *who, queued, dropped, *on_disk, *proxied, unread_sessions, keep_days)
        return status._replace(proxies=signs.proxies, spool_seconds=age_of(spool.folder))

    def publish_if_due(self, queued: int, dropped: int, unread_sessions: int = 0) -> None:
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _EVERY_SECONDS
            status = by_redis_clock(self.status(queued, dropped, unread_sessions))
            processes.publish(status.name, status._asdict())


def by_redis_clock(status: Status) -> Status:
    ahead = seconds_ahead()
    return status._replace(time=status.time - (ahead or 0), clock_ahead=ahead)


def published() -> list[Status]:
    """Fields that a later release adds are passed over, and those that an earlier one lacks have defaults."""
    return [
        Status(**{field: record[field] for field in Status._fields if field in record})
        for record in processes.published()
    ]


def _sample(headers: Headers) -> Sample:
    peer, forwarded, agent = (str(value or "") for value in (headers.peer, headers.forwarded, headers.agent))
    return sample_of(get_config(), peer, forwarded, agent)
