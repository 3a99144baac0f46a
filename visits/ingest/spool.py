"""Batches that Redis could not take, on disk until it can.

A file holds a batch a line. Any process may replay any file: batches are safe to repeat, so the lock on a
file only keeps it from being deleted while its writer appends.
"""

import fcntl
import logging
import os
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import orjson

from tallyboard import formats
from tallyboard.conf import Config
from tallyboard.errors import NewerFormat, TallyboardError
from visits.hits import DROPPED, LEFT_OUT, Batch, Hit, Origin, Software
from visits.upgrades.spool import upgraded_hits

logger = logging.getLogger("tallyboard")

# Well below a visit's idle time, so that files are replayed nearly in order.
_FILE_SECONDS = 600
_FILE_BYTES = 4_000_000

_UNWRITTEN = ".unwritten"  # In the name of a file that only counts what its process has yet to write.
_NOTE_BYTES = 512


class Spool:
    def __init__(self, config: Config) -> None:
        self.folder = config.data_dir / "spool"
        self.set_aside_folder = config.data_dir / "set-aside"
        self.capacity = int(config.spool_megabytes * 1_000_000)
        self._current: Path | None = None
        self._current_until = 0.0
        self._site = config.site
        # A file tells the host's other processes. If the disk is the trouble, only this one knows.
        self._dropping_file = config.data_dir / "dropping"
        self._has_dropped = False

    @property
    def is_dropping(self) -> bool:
        """Whether a batch has been dropped since Redis last took one."""
        return self._has_dropped or os.path.exists(self._dropping_file)  # noqa: PTH110

    def mark_dropping(self) -> None:
        self._has_dropped = True
        with suppress(OSError):
            self._dropping_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._dropping_file.touch()

    def clear_dropping(self) -> None:
        self._has_dropped = False
        with suppress(OSError):
            self._dropping_file.unlink()

    @contextmanager
    def noting_unwritten(self, count: int) -> Iterator[Callable[[int], None]]:
        """Yields a function that updates the count. After a kill, the last one is replayed as drops."""
        path, writer = _new_path(self.folder, _UNWRITTEN), secrets.token_hex(8)
        with _claim(path, "wb") as file:

            def note(count: int) -> None:
                batch = Batch(self._site, writer, 0)
                batch.tally(time.time(), LEFT_OUT, DROPPED, "At shutdown", count)
                if file:
                    with suppress(OSError):
                        # One write of a fixed length, so that a kill cannot leave half a line.
                        os.pwrite(file.fileno(), _encode(batch).rstrip().ljust(_NOTE_BYTES), 0)

            note(count)
            try:
                yield note
            finally:
                path.unlink(missing_ok=True)

    def append(self, batch: Batch, past_the_bound: bool = False) -> None:
        """Raises OSError if the spool is full or cannot be written."""
        line = _encode(batch)
        if not past_the_bound and size_of(self.folder) + len(line) > self.capacity:
            raise OSError("the spool is full")
        while True:
            if self._current is None or time.monotonic() > self._current_until:
                self._current, self._current_until = _new_path(self.folder), time.monotonic() + _FILE_SECONDS
            path, self._current = self._current, None  # After a failed write, the file's end is not trusted.
            with _claim(path, "ab") as file:
                if file:
                    file.write(line)
                    file.flush()
                    os.fsync(file)
                    self._current = path if file.tell() < _FILE_BYTES else None
                    return

    def replay(self, deliver: Callable[[Batch], None]) -> None:
        """Deliver and delete each file that no one else is using. An error leaves its file in place."""
        for path in (*self._readable_by_now(), *files_in(self.folder)):
            with suppress(FileNotFoundError, PermissionError), _claim(path, "rb") as file:
                if file:
                    for line in file:
                        if batch := self._read(line):
                            deliver(batch)
                            if _UNWRITTEN in path.name and (lost := batch.count_left_out(DROPPED)):
                                logger.error("A process was killed while it stopped, and lost %d hits.", lost)
                    path.unlink()

    def set_aside(self, batch: Batch, cause: Exception) -> bool:
        """False if there is no room for it."""
        return self._keep(_encode(batch), cause)

    def _readable_by_now(self) -> list[Path]:
        """Batches that an older worker set aside for their format."""
        marks = (f"*.format-{number}.jsonl" for number in range(2, formats.SPOOL.number + 1))
        return sorted(path for mark in marks for path in self.set_aside_folder.glob(mark))

    def _read(self, line: bytes) -> Batch | None:
        try:
            stored = orjson.loads(line)
            formats.SPOOL.require_readable(stored["format"], "It")
            tallies = Counter({tuple(tally): count for *tally, count in stored["tallies"]})
            hits = [_decode_hit(Hit(*fields)) for fields in upgraded_hits(stored)]
            return Batch(stored["site"], stored["writer"], stored["number"], hits, tallies)
        except NewerFormat as error:
            self._keep(line, error, f".format-{int(stored['format'])}")
        except (ValueError, TypeError, KeyError) as error:
            self._keep(line, error)
        return None

    def _keep(self, line: bytes, cause: Exception, mark: str = "") -> bool:
        why = str(cause) if isinstance(cause, TallyboardError) else f"The cause was {type(cause).__name__}."
        try:
            if size_of(self.set_aside_folder) + len(line) > self.capacity:
                raise OSError("the folder is full")
            path = _new_path(self.set_aside_folder, mark)
            path.write_bytes(line)
        except OSError as error:
            logger.error("A batch could not be used, nor set aside: %s. %s", error, why)
            return False
        logger.error("A batch could not be used, and was set aside as %s. %s", path, why)
        return True


def files_in(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("*.jsonl"))


def size_of(folder: Path) -> int:
    return _size(files_in(folder))


def size_of_hits(folder: Path) -> int:
    """Without the counts that other processes keep there while they stop."""
    return _size(path for path in files_in(folder) if _UNWRITTEN not in path.name)


def _size(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def age_of(folder: Path) -> float:
    """Of its oldest file, in seconds. A file is named by when it was begun."""
    for path in files_in(folder):
        with suppress(ValueError):
            return max(0, time.time() - float(path.name.partition("-")[0]))
    return 0


def _new_path(folder: Path, mark: str = "") -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"{time.time():.3f}-{secrets.token_hex(4)}{mark}.jsonl"


@contextmanager
def _claim(path: Path, mode: str) -> Iterator[IO[bytes] | None]:
    """The open file, or None if someone else has it or has just deleted it."""
    with path.open(mode) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield None
            return
        try:
            yield file if os.fstat(file.fileno()).st_nlink else None
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # Closing is not enough if the process has forked meanwhile.


def _decode_hit(hit: Hit) -> Hit:
    return hit._replace(origin=Origin(*hit.origin), software=Software(*hit.software))


def _encode(batch: Batch) -> bytes:
    stored = {
        "format": formats.SPOOL.number,
        "site": batch.site,
        "writer": batch.writer,
        "number": batch.number,
        "hits": batch.hits,
        "tallies": [(*tally, count) for tally, count in batch.tallies.items()],
    }
    return orjson.dumps(stored, default=tuple, option=orjson.OPT_APPEND_NEWLINE)
