"""The queue that requests append to, and the threads behind it.

One empties the queue. Whatever may take long or hang has a thread of its own, so that it holds up nothing
else: reading sessions, replaying the spool, and housekeeping.
"""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from math import inf
from os import getpid

from django.db import close_old_connections

from tallyboard import data_loss
from tallyboard.conf import get_config
from visits.hits import DROPPED, LEFT_OUT, UNREADABLE, Batch
from visits.ingest.forks import ForkMark, between_forks
from visits.ingest.queue_reader import Queued, QueueReader
from visits.ingest.redis_or_spool import OUTAGES, RedisOrSpool
from visits.ingest.sender import BATCH_SIZE, Sender
from visits.ingest.side_thread import SideThread
from visits.ingest.status import Reporter, Status
from visits.pacing import giving_way, paced

logger = logging.getLogger("tallyboard")

LONG_JOURNAL_BYTES = 4_000_000

_HOUSEKEEPING_SECONDS = 60
_SQL_PATIENCE_SECONDS = 3
_RECENT_SECONDS = 60
# For how long each job gives way to requests. The first adds to what a worker loses if it is killed.
_PACED_WRITING_SECONDS, _PACED_HOUSEKEEPING_SECONDS = 0.25, 5


class Writer:
    """Its state is made at first use in each process, not at import or at a fork.

    Servers import the project, fork without telling Python (uWSGI), and only then patch `threading` (gevent).
    """

    # apps.py supplies it. It is told whether the journal has grown long, and should not wait for its turn.
    housekeeping: Callable[[bool], None]
    _sessions_thread: SideThread

    def __init__(self) -> None:
        self._process = 0
        self._fork_mark = ForkMark()
        self._first_use: dict[int, threading.Lock] = {}
        self._threads: list[threading.Thread] = []

    def reset(self) -> None:
        """Start afresh. After a fork, the parent writes its own hits, and its threads are gone."""
        if self._process == getpid() and self._threads:
            self._sessions_thread.stop()
        self.queue: deque[Queued] = deque()
        self.dropped = 0  # Those not yet noted in a batch.
        self.reporter = Reporter()
        self._capacity = 0  # No room until the threads run.
        self._in_hand = 0  # Taken from the queue, and not yet stored.
        self._dropped_at = -inf
        self._is_closing = False
        self._note_unwritten: Callable[[int], None] | None = None
        self._counting = threading.Lock()
        self._draining = threading.Lock()
        self._threads = []
        self._sender = Sender(is_live=True)
        self._parts: tuple[QueueReader, RedisOrSpool] | None = None
        self._housekeeping_at = time.monotonic() + _HOUSEKEEPING_SECONDS
        self._has_marked_redis = False
        self._process = getpid()
        self._fork_mark.set()

    def put(self, item: Queued) -> None:
        """Never waits. If the queue is full, the item is dropped and the drop is counted."""
        if (not self._fork_mark.page[0] and self._process != getpid()) or not self._capacity:
            self.start()
        if len(self.queue) < self._capacity:
            self.queue.append(item)
            if self._is_closing:
                self.finish()
        else:
            self._drop(1)

    def put_waiting(self, item: Queued) -> None:
        """For loops outside a request, which can outrun the thread and had rather wait than lose hits."""
        if self._process == getpid() and len(self.queue) >= self._capacity > 0 and not _is_in_event_loop():
            self._drain(self._read_sessions_here)
        self.put(item)

    def start(self) -> None:
        self._prepare()
        with self._counting:
            if not self._threads:
                self._sessions_thread = SideThread("tallyboard-sessions")
                jobs = {
                    "writer": (self._write, _PACED_WRITING_SECONDS),
                    "spool": (self._replay, _PACED_WRITING_SECONDS),
                    "housekeeping": (self._keep_house, _PACED_HOUSEKEEPING_SECONDS),
                }
                self._threads = [
                    threading.Thread(target=self._repeat, args=job, name=f"tallyboard-{name}", daemon=True)
                    for name, job in jobs.items()
                ]
                for thread in self._threads:
                    thread.start()
            self._capacity = get_config().queue_size

    def flush(self) -> None:
        """Return when everything queued so far is in Redis or in the spool."""
        self._prepare()
        self._drain(self._read_sessions_here)
        self._destination.replay()

    def write_through(self) -> None:
        """Write what is queued, and from now on each hit as it comes: the process may end without notice."""
        self._prepare()
        self._is_closing = True
        self.finish()

    def finish(self) -> None:
        """Leave nothing in memory. What cannot be written is counted and logged, even after a SIGKILL."""
        if not self.has_started:
            return
        if (unwritten := self._unwritten()) > BATCH_SIZE:
            logger.warning("Stopping, with %d hits still to write.", unwritten)
        with ExitStack() as note:
            if unwritten:
                with suppress(OSError):
                    self._note_unwritten = note.enter_context(
                        self._destination.spool.noting_unwritten(unwritten)
                    )
            try:
                self._write()
            except Exception:
                logger.exception("The last flush failed.")
                with self._draining:
                    for _ in range(len(self.queue)):
                        self.queue.popleft()
                        self._drop(1)
            with self._draining:
                self._note_unwritten = None
                self._spool_the_drops()

    def status(self) -> Status:
        self._prepare()
        return self.reporter.status(len(self.queue), self.dropped, self._reader.accounts.recently_unread)

    @property
    def has_started(self) -> bool:
        return self._process == getpid() and bool(self._threads)

    @property
    def is_dropping(self) -> bool:
        """Whether any process of this host has dropped a batch since Redis last took one."""
        self._prepare()
        return self._destination.spool.is_dropping

    @property
    def has_just_lost_hits(self) -> bool:
        self._prepare()
        return max(self._dropped_at, self._destination.failed_at) > time.monotonic() - _RECENT_SECONDS

    def _prepare(self) -> None:
        if self._process != getpid():
            with self._first_use.setdefault(getpid(), threading.Lock()):
                if self._process != getpid():
                    self.reset()

    def _repeat(self, job: Callable[[], None], paced_seconds: float) -> None:
        pause = get_config().flush_seconds
        while True:
            time.sleep(pause)
            if threading.current_thread() not in self._threads:
                return
            began = time.monotonic()
            try:
                with giving_way(paced_seconds):
                    job()
            except OUTAGES:
                pass  # The destination reports it.
            except Exception:
                logger.exception("The writer met an error, and goes on.")
            pause = max(0.0, get_config().flush_seconds - (time.monotonic() - began))

    def _write(self) -> None:
        self._drain(self._read_sessions_aside)

    def _replay(self) -> None:
        self._destination.replay()
        self.reporter.publish_if_due(len(self.queue), self.dropped, self._reader.accounts.recently_unread)

    def _keep_house(self) -> None:
        is_long = self._sender.bytes_sent >= LONG_JOURNAL_BYTES
        is_due = is_long or time.monotonic() > self._housekeeping_at
        if not is_due and (self._has_marked_redis or not self._destination.has_delivered):
            return
        with between_forks(), ExitStack() as afterwards:
            afterwards.callback(close_old_connections)
            # Also while Redis is full, since retention is what makes room.
            if is_due:
                self._housekeeping_at = time.monotonic() + _HOUSEKEEPING_SECONDS
                self._sender.bytes_sent = 0
                self.housekeeping(is_long)
            self._has_marked_redis = True
            data_loss.watch_quietly()

    def _drain(self, read_sessions: Callable[[set[str]], None]) -> None:
        with self._draining:
            waiting = len(self.queue)
            self.reporter.sample(self.queue)
            for done in range(0, max(waiting, 1), BATCH_SIZE):
                self._in_hand = min(waiting - done, BATCH_SIZE)
                try:
                    items = [self.queue.popleft() for _ in range(self._in_hand)]
                    for batch in self._batches_of(items, read_sessions):
                        self._store(batch)
                except Exception:
                    self._drop(self._in_hand)
                    raise
                finally:
                    self._in_hand = 0
                if self._note_unwritten:
                    self._note_unwritten(self._unwritten())

    def _follow_settings(self) -> tuple[QueueReader, RedisOrSpool]:
        config = get_config()
        if self._parts is None or self._parts[0].config is not config:
            destination = RedisOrSpool(config, self._sender, self._drop)
            self._parts = QueueReader(config, destination.calendar_of), destination
        return self._parts

    @property
    def _reader(self) -> QueueReader:
        return self._follow_settings()[0]

    @property
    def _destination(self) -> RedisOrSpool:
        return self._follow_settings()[1]

    def _batches_of(self, items: list[Queued], read_sessions: Callable[[set[str]], None]) -> list[Batch]:
        if not items and not self.dropped:
            return []
        reader = self._reader
        if sessions := reader.prepare_for(items):
            read_sessions(sessions)
        if self._destination.is_spooling:
            reader.site_by_host.fall_back()
        else:
            reader.site_by_host.refresh()
        own = self._sender.new_batch(reader.config.site)
        batches = {own.site: own}
        for item in paced(items, every=4):
            batch = own
            try:
                site = reader.site_of(item)
                batch = batches.get(site) or batches.setdefault(site, self._sender.new_batch(site))
                reader.add(batch, item)
            except Exception as error:
                # The message could hold an address or a user agent.
                logger.error("A hit could not be read (%s), and was left out.", type(error).__name__)
                batch.tally(time.time(), LEFT_OUT, UNREADABLE, "")
        self._tally_drops(own)
        return [batch for batch in batches.values() if batch.hits or batch.tallies]

    def _read_sessions_here(self, keys: set[str]) -> None:
        """A caller's own connection also sees the sessions of its open transaction, as in a test."""
        self._reader.accounts.read(keys)

    def _read_sessions_aside(self, keys: set[str]) -> None:
        """Waits for as long as SQL keeps answering and the queue has room."""
        accounts, began = self._reader.accounts, time.monotonic()

        @between_forks()
        @giving_way(_PACED_WRITING_SECONDS)
        def read() -> None:
            accounts.read(keys)
            with suppress(Exception):  # A connection that is broken may also fail to close.
                close_old_connections()

        def keep_waiting() -> bool:
            silence = time.monotonic() - max(began, accounts.answered_at)
            return silence < _SQL_PATIENCE_SECONDS and len(self.queue) < self._capacity / 2

        self._sessions_thread.run(read, keep_waiting)

    def _store(self, batch: Batch) -> None:
        try:
            self._destination.store(batch)
        except Exception as error:
            cause = error if isinstance(error, OSError) else type(error).__name__
            if not self._destination.spool.is_dropping:
                logger.error("Hits are being dropped: %s.", cause)
            self._destination.spool.mark_dropping()
            with self._counting:
                self.dropped += batch.count_left_out(DROPPED) + len(batch.hits)

    def _drop(self, count: int) -> None:
        with self._counting:
            self.dropped += count
        self._dropped_at = time.monotonic()

    def _tally_drops(self, batch: Batch) -> None:
        with self._counting:
            dropped, self.dropped = self.dropped, 0
        if dropped:
            batch.tally(time.time(), LEFT_OUT, DROPPED, "", dropped)

    def _unwritten(self) -> int:
        return len(self.queue) + self._in_hand + self.dropped

    def _spool_the_drops(self) -> None:
        """Only a count is left to store, so it may go past the spool's bound."""
        if lost := self.dropped:
            logger.error("Stopping, and %d hits could not be written.", lost)
            batch = self._sender.new_batch(self._reader.config.site)
            self._tally_drops(batch)
            with suppress(OSError):
                self._destination.spool.append(batch, past_the_bound=True)


def _is_in_event_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


writer = Writer()
