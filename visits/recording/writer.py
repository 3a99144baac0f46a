"""The queue that requests append to, and the two threads behind it.

One empties the queue. The other does whatever may take long: replaying the spool, and housekeeping.
"""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.db import close_old_connections, connections

from tallyboard.conf import Config, get_config
from visits import housekeeping
from visits.hits import LEFT_OUT, Batch
from visits.recording.calls import Call
from visits.recording.intake import Intake, Queued
from visits.recording.outbox import DROPPED, OUTAGES, UNREADABLE, Outbox
from visits.recording.sender import BATCH_SIZE, Sender
from visits.recording.status import Reporter

logger = logging.getLogger("tallyboard")

_HOUSEKEEPING_SECONDS = 60


class Writer:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh. After a fork, the parent writes its own hits, and its threads are gone."""
        self.queue: deque[Queued] = deque()
        self.dropped = 0  # Those not yet noted in a batch.
        self.reporter = Reporter()
        self._capacity = 0  # No room until the threads run, so that `put` needs only one test.
        self._is_closing = False
        self.is_dropping = False
        self._counting = threading.Lock()
        self._draining = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._config: Config | None = None
        self._sender = Sender()
        self._tidy_at = time.monotonic() + _HOUSEKEEPING_SECONDS

    def put(self, item: Queued) -> None:
        """Never waits. If the queue is full, the item is dropped and the drop is counted."""
        if len(self.queue) < self._capacity:
            self.queue.append(item)
            if self._is_closing:
                self.write_through()
        elif self._capacity:
            with self._counting:
                self.dropped += 1
        else:
            self.start()
            self.put(item)

    def put_waiting(self, item: Queued) -> None:
        """For loops outside a request, which can outrun the thread and had rather wait than lose hits."""
        if len(self.queue) >= self._capacity > 0:
            self._drain()
        self.put(item)

    def start(self) -> None:
        with self._counting:
            if not self._threads:
                self._threads = [
                    threading.Thread(target=self._repeat, args=[job], name=f"tallyboard-{name}", daemon=True)
                    for name, job in (("writer", self._drain), ("upkeep", self._keep_up))
                ]
                for thread in self._threads:
                    thread.start()
            self._capacity = get_config().queue_size

    def flush(self) -> None:
        """Return when everything queued so far is in Redis or in the spool."""
        self._drain()
        self._outbox.replay()

    def write_through(self) -> None:
        """Write what is queued, and from now on each hit as it comes: the process may end without notice."""
        self._is_closing = True
        # In a thread, because Django refuses to look up a session from within an event loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self.finish)
            pool.submit(connections.close_all)

    def finish(self) -> None:
        """Leave nothing in memory, not even the count of what a full spool turned away."""
        if not self._threads:
            return
        self._drain()
        with self._draining, suppress(OSError):
            for batch in self._take(0):
                self._outbox.spool.append(batch, past_the_bound=True)

    def _repeat(self, job: Callable[[], None]) -> None:
        pause = get_config().flush_seconds
        while True:
            time.sleep(pause)
            if threading.current_thread() not in self._threads:
                return
            began = time.monotonic()
            try:
                job()
                close_old_connections()  # Looking up sessions may have opened one.
            except OUTAGES:
                pass  # The outbox reports it.
            except Exception:
                logger.exception("The writer met an error, and goes on.")
            pause = max(0.0, get_config().flush_seconds - (time.monotonic() - began))

    def _keep_up(self) -> None:
        with self._draining:
            self._follow_settings()
        self._outbox.replay()
        # Also while Redis is full, since retention is what makes room.
        if time.monotonic() > self._tidy_at:
            self._tidy_at = time.monotonic() + _HOUSEKEEPING_SECONDS
            housekeeping.run_if_due()
        self.reporter.publish_if_due(len(self.queue), self.dropped)

    def _drain(self) -> None:
        with self._draining:
            self._follow_settings()
            waiting = len(self.queue)
            self.reporter.sample(self.queue)
            for done in range(0, max(waiting, 1), BATCH_SIZE):
                for batch in self._take(min(waiting - done, BATCH_SIZE)):
                    self._store(batch)

    def _follow_settings(self) -> None:
        config = get_config()
        if config is not self._config:
            self._intake, self._outbox = Intake(config), Outbox(config, self._sender)
            self._config = config

    def _take(self, size: int) -> list[Batch]:
        with self._counting:
            dropped, self.dropped = self.dropped, 0
        if not size and not dropped:
            return []
        own = self._sender.new_batch(self._intake.config.site)
        batches = {own.site: own}
        if dropped:
            own.tally(time.time(), LEFT_OUT, DROPPED, "", dropped)
        items = [self.queue.popleft() for _ in range(size)]
        self._intake.read_ahead(items)
        for item in items:
            batch = own
            if type(item) is Call and item.site:
                batch = batches[item.site] = batches.get(item.site) or self._sender.new_batch(item.site)
            try:
                self._intake.add(batch, item)
            except Exception as error:
                # The message could hold an address or a user agent.
                logger.error("A hit could not be read (%s), and was left out.", type(error).__name__)
                batch.tally(time.time(), LEFT_OUT, UNREADABLE, "")
        return [batch for batch in batches.values() if batch.hits or batch.tallies]

    def _store(self, batch: Batch) -> None:
        try:
            self._outbox.store(batch)
            self.is_dropping = False
        except OSError as error:
            if not self.is_dropping:
                logger.error("Hits are being dropped: %s.", error)
            self.is_dropping = True
            earlier = sum(
                count for tally, count in batch.tallies.items() if tally[1:3] == (LEFT_OUT, DROPPED)
            )
            with self._counting:
                self.dropped += earlier + len(batch.hits)


writer = Writer()
os.register_at_fork(after_in_child=writer.reset)
