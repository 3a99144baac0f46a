"""Gets each batch to Redis: at once if it can, and otherwise by way of the spool."""

import logging
import re
import time
from collections import Counter
from collections.abc import Callable
from math import inf

from redis import ResponseError

from tallyboard.conf import Config
from tallyboard.errors import REDIS_ERRORS, NewerFormat, describe_outage, is_command_refused, is_write_refused
from tallyboard.periods import Calendar
from visits.counters.batches import CutShort
from visits.counters.payload import encode
from visits.counters.sites import Site
from visits.hits import DROPPED, LEFT_OUT, UNREADABLE, Batch
from visits.ingest.sender import Sender
from visits.ingest.spool import Spool

logger = logging.getLogger("tallyboard")

_SCRIPT_LINE = re.compile(r"user_script|\.lua:\d")

# After these a batch is as good as before, and can wait.
OUTAGES = (NewerFormat, *REDIS_ERRORS)


class RedisOrSpool:
    def __init__(
        self, config: Config, sender: Sender, on_loss: Callable[[int], None] = lambda count: None
    ) -> None:
        self.spool = Spool(config)
        # While this is set, only `replay` waits for Redis, so a frozen one cannot hold up the queue.
        self.is_spooling = False
        self.has_delivered = False
        self.failed_at = -inf  # When Redis last failed on a batch itself, by the monotonic clock.
        self._sender, self._on_loss = sender, on_loss
        self._calendar = Calendar(config.time_zone)

    def store(self, batch: Batch) -> None:
        """Raises OSError if neither Redis nor the spool can take it."""
        if not self.is_spooling:
            try:
                return self._deliver(batch)
            except OUTAGES as error:
                self._start_spooling(error)
        return self._without_bad_hits(self.spool.append, batch)

    def replay(self) -> None:
        """Empty the spool if Redis is back. New batches may overtake it: hits can arrive in any order."""
        try:
            if self.is_spooling:
                Site.open().require_writable()
            self.spool.replay(self._deliver_late)
            self.is_spooling = False
        except OUTAGES as error:
            self._start_spooling(error)

    def calendar_of(self, site: str) -> Calendar:
        """Never waits for a Redis that is known to be down."""
        if not self.is_spooling:
            try:
                return Site.open(site).calendar
            except OUTAGES as error:
                self._start_spooling(error)
        return self._sender.last_calendar(site)

    def _start_spooling(self, error: Exception) -> None:
        if not self.is_spooling:
            cause = error if isinstance(error, NewerFormat) else describe_outage(error)
            logger.warning("Redis cannot take hits, so they wait in the spool. %s", cause)
        self.is_spooling = True

    def _deliver_late(self, batch: Batch) -> None:
        self._deliver(batch)
        self.is_spooling = False

    def _deliver(self, batch: Batch) -> None:
        try:
            self._without_bad_hits(self._sender.send, batch)
            self.has_delivered = True
            self.spool.clear_dropping()
        except CutShort as error:
            logger.error("%s", error)
            self.failed_at = time.monotonic()
            if error.lost:
                loss = Sender().new_batch(batch.site)
                loss.tally(time.time(), LEFT_OUT, DROPPED, "Failed in Redis", error.lost)
                self.store(loss)
        except Exception as error:
            if isinstance(error, OUTAGES) and not _would_recur(error):
                raise
            self.failed_at = time.monotonic()
            if not self.spool.set_aside(batch, error):
                self._on_loss(len(batch.hits) + batch.count_left_out(DROPPED))

    def _without_bad_hits(self, action: Callable[[Batch], None], batch: Batch) -> None:
        """Hits are looked at one by one only when a batch fails. It keeps its number, so it counts once."""
        try:
            action(batch)
        except (OSError, CutShort, *OUTAGES):
            raise
        except Exception:
            size = len(batch.hits) + len(batch.tallies)
            batch.hits = [hit for hit in batch.hits if self._is_sound(Batch(batch.site, "", 0, [hit]))]
            for tally, count in list(batch.tallies.items()):
                if not self._is_sound(Batch(batch.site, "", 0, [], Counter({tally: count}))):
                    del batch.tallies[tally]
            if bad := size - len(batch.hits) - len(batch.tallies):
                logger.error("%d hits could not be stored, and were left out.", bad)
                batch.tally(time.time(), LEFT_OUT, UNREADABLE, "", bad)
            action(batch)

    def _is_sound(self, batch: Batch) -> bool:
        try:
            encode(batch, self._calendar)
        except Exception:
            return False
        return True


def _would_recur(error: Exception) -> bool:
    """An error from inside the script, such as a key of the wrong type, would block the spool for good."""
    is_from_script = type(error) is ResponseError and bool(_SCRIPT_LINE.search(str(error)))
    return is_from_script and not (is_command_refused(error) or is_write_refused(error))
