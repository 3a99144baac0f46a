"""Numbers batches and applies them: those of live traffic, the spool, log import and the demo."""

import secrets
import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from tallyboard import timeline
from tallyboard.conf import get_config
from tallyboard.connection import get_redis
from tallyboard.errors import TallyboardError
from tallyboard.formats import require_readable
from tallyboard.periods import Calendar
from tallyboard.scripts import Script
from visits import users
from visits.hits import Batch
from visits.index.fold import fold_day
from visits.keys import SITES
from visits.recording.payload import script_arguments
from visits.sites import Site

# Small enough that Redis is busy for only some milliseconds at a time.
BATCH_SIZE = 2000
# Redis keeps a bit for each of a writer's batches. A new name now and then keeps that short.
_BATCHES_PER_NAME = 2**16

_apply = Script(Path(__file__).with_name("apply.lua"), timeline.LIBRARY, users.LIBRARY)


class Sender:
    def __init__(self) -> None:
        self._name = ""
        self._made = 0
        self._calendars: dict[str, Calendar] = {}

    def new_batch(self, site: str) -> Batch:
        number = self._made % _BATCHES_PER_NAME
        if number == 0:
            self._name = secrets.token_hex(8)
        self._made += 1
        return Batch(site, self._name, number)

    def send(self, batch: Batch, ledgers: Sequence[Any] = ()) -> None:
        """Apply the batch. After an error, send it again: it counts once."""
        get_redis().sadd(SITES, batch.site)
        while True:
            site = Site(batch.site, self._calendars.get(batch.site) or Calendar(get_config().time_zone))
            arguments = script_arguments(batch, site.calendar, time.time(), ledgers)
            status, *details = (part.decode() for part in _apply([site.keys.meta], arguments))
            if status != "zone":
                break
            self._calendars[batch.site] = Calendar(ZoneInfo(details[0]))
        if status == "format":
            require_readable(int(details[0]), f"The site {batch.site!r}")
        if status == "conflict":
            raise TallyboardError("Another import is writing the same hours. Run this one again after it.")
        for day in details:
            fold_day(site, date.fromisoformat(day))
