"""The queue that requests append to, and the thread that empties it."""

import atexit
import logging
import os
import threading
import time
from collections import deque

from django.db import close_old_connections

from tallyboard.conf import Config, get_config
from tallyboard.errors import REDIS_ERRORS, NewerFormat
from visits import housekeeping
from visits.hits import LEFT_OUT, Batch
from visits.recording.calls import Call
from visits.recording.intake import Intake, Queued
from visits.recording.sender import BATCH_SIZE, Sender
from visits.recording.spool import Spool

logger = logging.getLogger("tallyboard")

_RETRY_SECONDS = 2
_HOUSEKEEPING_SECONDS = 60


class Writer:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh. After a fork, the parent's hits are the parent's to write, and its thread is gone."""
        self.queue: deque[Queued] = deque()
        self._capacity = 0  # No room until the thread runs, so that `put` needs only one test.
        self._dropped = 0
        self._retry_at = 0.0
        self._starting = threading.Lock()
        self._draining = threading.Lock()
        self._thread: threading.Thread | None = None
        self._config: Config | None = None
        self._sender = Sender()

    def put(self, item: Queued) -> None:
        """Never waits. If the queue is full, the item is dropped and the drop is counted."""
        if len(self.queue) < self._capacity or self._start():
            self.queue.append(item)
        else:
            with self._starting:
                self._dropped += 1

    def put_waiting(self, item: Queued) -> None:
        """For loops outside a request, which can outrun the thread and had rather wait than lose hits."""
        if len(self.queue) >= self._capacity > 0:
            self.flush()
        self.put(item)

    def flush(self) -> None:
        """Return when everything queued so far is in Redis or in the spool."""
        self._retry_at = 0.0
        self._drain()
        while self._replay():
            pass

    def _start(self) -> bool:
        """Start the thread if this process has none yet, and say whether there is room."""
        with self._starting:
            if self._thread is None:
                thread = threading.Thread(target=self._run, name="tallyboard-writer", daemon=True)
                self._thread = thread
                thread.start()
                self._capacity = get_config().queue_size
        return len(self.queue) < self._capacity

    def _run(self) -> None:
        tidy_at = time.monotonic() + _HOUSEKEEPING_SECONDS
        pause = get_config().flush_seconds
        while True:
            time.sleep(pause)
            if self._thread is not threading.current_thread():
                return
            began = time.monotonic()
            try:
                self._drain()
                while self._replay():
                    self._drain()
                if began > tidy_at and began > self._retry_at:
                    tidy_at = began + _HOUSEKEEPING_SECONDS
                    housekeeping.run_if_due()
                close_old_connections()  # Looking up sessions may have opened one.
            except REDIS_ERRORS as error:
                self._back_off(error)
            except Exception:
                logger.exception("The writer met an error, and goes on.")
            pause = max(0.0, get_config().flush_seconds - (time.monotonic() - began))

    def _drain(self) -> None:
        with self._draining:
            self._follow_settings()
            waiting = len(self.queue)
            while waiting or self._dropped:
                size = min(waiting, BATCH_SIZE)
                waiting -= size
                stored = [self._store(batch) for batch in self._take(size)]
                if not waiting and not all(stored):
                    return

    def _follow_settings(self) -> None:
        config = get_config()
        if config is not self._config:
            self._config = config
            self._intake = Intake(config)
            self._spool = Spool(config.data_dir, config.spool_megabytes)

    def _take(self, size: int) -> list[Batch]:
        own = self._sender.new_batch(self._intake.config.site)
        batches = {own.site: own}
        with self._starting:
            dropped, self._dropped = self._dropped, 0
        if dropped:
            own.tally(time.time(), LEFT_OUT, "Dropped", "", dropped)
        for _ in range(size):
            item, batch = self.queue.popleft(), own
            if type(item) is Call and item.site:
                batch = batches[item.site] = batches.get(item.site) or self._sender.new_batch(item.site)
            try:
                self._intake.add(batch, item)
            except Exception as error:
                # The message could hold an address or a user agent.
                logger.error("A hit could not be read (%s), and was left out.", type(error).__name__)
                batch.tally(time.time(), LEFT_OUT, "Unreadable", "")
        return [batch for batch in batches.values() if batch.hits or batch.tallies]

    def _store(self, batch: Batch) -> bool:
        if time.monotonic() >= self._retry_at:
            try:
                self._deliver(batch)
                return True
            except (NewerFormat, *REDIS_ERRORS) as error:
                self._back_off(error)
        try:
            self._spool.append(batch)
            return True
        except OSError as error:
            earlier = sum(count for tally, count in batch.tallies.items() if tally[2] == "Dropped")
            if batch.hits:
                logger.error("%d hits were dropped: %s.", len(batch.hits), error)
            with self._starting:
                self._dropped += earlier + len(batch.hits)
            return False

    def _deliver(self, batch: Batch) -> None:
        try:
            self._sender.send(batch)
        except (NewerFormat, *REDIS_ERRORS):
            raise
        except Exception:
            self._spool.set_aside(batch)

    def _replay(self) -> bool:
        if time.monotonic() < self._retry_at:
            return False
        try:
            return self._spool.replay_oldest(self._deliver)
        except (NewerFormat, *REDIS_ERRORS) as error:
            self._back_off(error)
            return False

    def _back_off(self, error: Exception) -> None:
        if time.monotonic() > self._retry_at + 60:
            logger.warning("Redis cannot take hits (%s). They wait in the spool.", type(error).__name__)
        self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _flush_at_exit(self) -> None:
        if self._thread:
            self._drain()


writer = Writer()
os.register_at_fork(after_in_child=writer.reset)
atexit.register(writer._flush_at_exit)
