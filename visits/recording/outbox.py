"""Gets each batch to Redis: at once if it can, and otherwise by way of the spool."""

import logging
import time
from collections import Counter
from collections.abc import Callable

from redis import ResponseError

from tallyboard.conf import Config
from tallyboard.errors import REDIS_ERRORS, NewerFormat
from tallyboard.periods import Calendar
from visits.hits import LEFT_OUT, Batch
from visits.recording.payload import script_arguments
from visits.recording.sender import Sender
from visits.recording.spool import Spool
from visits.sites import Site

logger = logging.getLogger("tallyboard")

DROPPED, UNREADABLE = "Dropped", "Unreadable"

# After these a batch is as good as before, and can wait.
OUTAGES = (NewerFormat, *REDIS_ERRORS)


class Outbox:
    def __init__(self, config: Config, sender: Sender) -> None:
        self.spool = Spool(config)
        # While this is set, only `replay` waits for Redis, so a frozen one cannot hold up the queue.
        self.is_spooling = False
        self._sender = sender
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
                Site.open()
            self.spool.replay(self._deliver_late)
            self.is_spooling = False
        except OUTAGES as error:
            self._start_spooling(error)

    def _start_spooling(self, error: Exception) -> None:
        if not self.is_spooling:
            cause = error if isinstance(error, NewerFormat) else type(error).__name__
            logger.warning("Redis cannot take hits (%s). They wait in the spool.", cause)
        self.is_spooling = True

    def _deliver_late(self, batch: Batch) -> None:
        self._deliver(batch)
        self.is_spooling = False

    def _deliver(self, batch: Batch) -> None:
        try:
            self._without_bad_hits(self._sender.send, batch)
        except Exception as error:
            # An error from inside the script, such as a key of the wrong type, would come back every time.
            is_from_script = type(error) is ResponseError and "user_script" in str(error)
            if isinstance(error, OUTAGES) and not is_from_script:
                raise
            self.spool.set_aside(batch, error)

    def _without_bad_hits(self, action: Callable[[Batch], None], batch: Batch) -> None:
        """Hits are looked at one by one only when a batch fails. It keeps its number, so it counts once."""
        try:
            action(batch)
        except (OSError, *OUTAGES):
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
            script_arguments(batch, self._calendar, time.time(), ())
        except Exception:
            return False
        return True
