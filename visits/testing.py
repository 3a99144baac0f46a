"""For your project's own tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unittest import mock

import orjson
from django.conf import settings
from django.test import override_settings

from tallyboard.conf import get_config
from visits.hits import LEFT_OUT, NOT_SHOWN, Batch
from visits.ingest.queue_reader import Queued, QueueReader
from visits.ingest.writer import writer

__all__ = ["Captured", "Event", "Pageview", "capture"]


class Pageview(NamedTuple):
    page: str
    user_id: str | None


class Event(NamedTuple):
    name: str
    user_id: str | None
    properties: dict[str, Any]


@dataclass
class Captured:
    pageviews: list[Pageview] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # The reasons, such as "Bots".


@contextmanager
def capture() -> Iterator[Captured]:
    """Collect what would have been counted, with no Redis and no thread. It is filled when the block ends.

    It works even when ENABLED is False.
    """
    captured = Captured()
    queued: list[Queued] = []
    with (
        override_settings(TALLYBOARD={**getattr(settings, "TALLYBOARD", {}), "ENABLED": True}),
        mock.patch.multiple(writer, put=queued.append, put_waiting=queued.append),
    ):
        yield captured
        reader, batch = QueueReader(get_config()), Batch(get_config().site, "", 0)
        reader.accounts.read(reader.prepare_for(queued))
        for item in queued:
            reader.add(batch, item)

    captured.left_out += (reason for _, table, reason, _ in batch.tallies.elements() if table == LEFT_OUT)
    for hit in batch.hits:
        if hit.signs & NOT_SHOWN:
            continue
        if hit.event:
            properties = {name: orjson.loads(value) for name, value in (hit.properties or {}).items()}
            captured.events.append(Event(hit.event, hit.user or None, properties))
        else:
            captured.pageviews.append(Pageview(hit.page, hit.user or None))
