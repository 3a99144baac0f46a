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
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import orjson

from tallyboard.formats import FORMAT, require_readable
from visits.hits import Batch, Hit

logger = logging.getLogger("tallyboard")

_FILE_SECONDS = 60
_FILE_BYTES = 4_000_000


class Spool:
    def __init__(self, data_dir: Path, megabytes: float) -> None:
        self.folder = data_dir / "spool"
        self.set_aside_folder = data_dir / "set-aside"
        self._capacity = megabytes * 1_000_000
        self._current: Path | None = None
        self._current_until = 0.0

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.jsonl"))

    def size(self) -> int:
        total = 0
        for path in self.files():
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def append(self, batch: Batch) -> None:
        """Raises OSError if the spool is full or cannot be written."""
        line = _encode(batch)
        if self.size() + len(line) > self._capacity:
            raise OSError("the spool is full")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        while True:
            if self._current is None or time.time() > self._current_until:
                self._current = self.folder / f"{time.time():.3f}-{secrets.token_hex(4)}.jsonl"
                self._current_until = time.time() + _FILE_SECONDS
            path, self._current = self._current, None  # After a failed write, the file's end is not trusted.
            with path.open("ab") as file:
                if _claim(file):
                    file.write(line)
                    file.flush()
                    self._current = path if file.tell() < _FILE_BYTES else None
                    return

    def replay_oldest(self, deliver: Callable[[Batch], None]) -> bool:
        """Deliver one file and delete it. Returns whether there was one. An error leaves it in place."""
        for path in self.files():
            with suppress(FileNotFoundError), path.open("rb") as file:
                if _claim(file):
                    for line in file:
                        if batch := self._read(line):
                            deliver(batch)
                    path.unlink()
                    return True
        return False

    def set_aside(self, batch: Batch) -> None:
        self._keep(_encode(batch))

    def _read(self, line: bytes) -> Batch | None:
        try:
            stored = orjson.loads(line)
            require_readable(stored["format"], "A spool file")
            tallies = Counter({tuple(tally): count for *tally, count in stored["tallies"]})
            hits = [Hit(*hit) for hit in stored["hits"]]
            return Batch(stored["site"], stored["writer"], stored["number"], hits, tallies)
        except (ValueError, TypeError, KeyError):
            self._keep(line)
            return None

    def _keep(self, line: bytes) -> None:
        self.set_aside_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.set_aside_folder / f"{time.time():.3f}-{secrets.token_hex(4)}.jsonl"
        path.write_bytes(line)
        logger.error("A batch could not be used, and was set aside as %s.", path)


def _claim(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return os.fstat(file.fileno()).st_nlink > 0


def _encode(batch: Batch) -> bytes:
    stored = {
        "format": FORMAT,
        "site": batch.site,
        "writer": batch.writer,
        "number": batch.number,
        "hits": batch.hits,
        "tallies": [(*tally, count) for tally, count in batch.tallies.items()],
    }
    return orjson.dumps(stored, default=tuple, option=orjson.OPT_APPEND_NEWLINE)
