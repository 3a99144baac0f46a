"""Numbers batches and applies them: those of live traffic, the spool, log import and the demo."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django import db
from more_itertools import consume

from tallyboard.conf import get_config
from tallyboard.errors import TallyboardError
from tallyboard.periods import Calendar
from visits.counters.batches import OtherZone, apply_batch
from visits.counters.payload import EncodedBatch, encode
from visits.counters.sites import Site
from visits.history.sealing import MOST_BYTES_A_SEAL, seal_everything
from visits.hits import Batch
from visits.ingest.classify.visitor_key import key_fingerprint
from visits.queries.visitors import settle_visitors

# Small enough that Redis is busy for only some milliseconds at a time.
BATCH_SIZE = 2000
# Redis keeps a bit for each of a writer's batches. A new name now and then keeps that short.
_BATCHES_PER_NAME = 2**16


class Sender:
    def __init__(self, *, is_live: bool = False) -> None:
        self._is_live = is_live  # Live traffic leaves its sealing to housekeeping. An import does its own.
        self.bytes_sent = 0  # To the journal, since whoever seals it last set this back.
        self._name = ""
        self._made = 0
        self._calendars: dict[str, Calendar] = {}

    def new_batch(self, site: str) -> Batch:
        number = self._made % _BATCHES_PER_NAME
        if number == 0:
            self._name = secrets.token_hex(8)
        self._made += 1
        return Batch(site, self._name, number)

    def last_calendar(self, site: str) -> Calendar:
        """The site's as of the last batch. It needs no Redis."""
        return self._calendars.get(site) or Calendar(get_config().time_zone)

    def send(self, batch: Batch) -> None:
        """After an error, send it again: it counts once."""
        while True:
            try:
                return self.send_encoded(encode(batch, self.last_calendar(batch.site)))
            except OtherZone as other:
                self._calendars[batch.site] = other.calendar

    def send_encoded(self, batch: EncodedBatch, imported: Sequence[Any] = ()) -> None:
        visitor_key = f"{key_fingerprint()} {get_config().visitor_rotation}"
        apply_batch(batch, visitor_key, imported)
        self.bytes_sent += sum(map(len, batch.lines))
        if not self._is_live and self.bytes_sent >= 0.9 * MOST_BYTES_A_SEAL:
            self.bytes_sent = 0
            with _unless_it_must_wait():
                seal_everything(Site.open(batch.site))

    def settle(self, site: Site) -> None:
        """Seal what an import has sent, and settle its visitors."""
        with _unless_it_must_wait():
            seal_everything(site)
            consume(settle_visitors(site))


def _unless_it_must_wait() -> suppress:
    """Hits are safe in the journal, and housekeeping says why it cannot seal them."""
    return suppress(TallyboardError, db.Error)
