"""Stores of synthetic traffic that are stocked once, and the processes that work on copies of them.

A store is a folder with one program's data: for Tallyboard, its SQLite database and a snapshot of its Redis.
"""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from redis import Redis

from benchmarks.harness import ROOT, Context, Sample, exported, peer_python
from tests.support.redis_servers import RedisServer

OURS, RELEASE_2, CLICKHOUSE = "Tallyboard", "release 2", "ClickHouse"
VISITS_A_DAY = 100_000

_RELEASE_2_COMMIT = "8f37263"
_TASKS = ROOT / "benchmarks" / "tasks"


@dataclass(frozen=True)
class Stock:
    """How to fill a store: a function in tasks/, which gets the days and the visits a day that are given."""

    name: str
    task: str
    days: int | None = None
    visits_a_day: int | None = None
    base: "Stock | None" = None  # It begins as a copy of this.
    program: str = OURS

    def of_release_2(self) -> "Stock":
        return replace(self, program=RELEASE_2, base=self.base and self.base.of_release_2())


EMPTY = Stock("empty", "stocking.migrate")
WRITTEN = Stock("written", "stocking.written_days", visits_a_day=VISITS_A_DAY, base=EMPTY)
MONTH = Stock("month", "stocking.copied_days", days=30, base=WRITTEN)
YEAR = Stock("year", "stocking.copied_days", days=365, base=WRITTEN)
ROWS = Stock("rows", "peer_rows.write_rows", visits_a_day=VISITS_A_DAY, base=EMPTY)
OPEN_DAY = Stock("open-day", "stocking.open_day", visits_a_day=50_000, base=EMPTY)
LARGE_OPEN_DAY = replace(OPEN_DAY, name="large-open-day", visits_a_day=1_000_000)
QUIET_YEAR = Stock("quiet-year", "stocking.day_after_day", days=365, visits_a_day=200, base=EMPTY)


class Process:
    """It runs the functions of one file in tasks/."""

    def __init__(self, child: "subprocess.Popen[str]") -> None:
        self._child = child
        self.call("wait_until_started")

    def call(self, function: str, *arguments: object) -> Any:
        assert self._child.stdin
        assert self._child.stdout
        print(json.dumps([function, *arguments]), file=self._child.stdin, flush=True)
        if not (answer := self._child.stdout.readline()):
            raise TaskFailed(f"The task {function} failed, and has said why above.")
        return json.loads(answer)

    def memory(self, kind: str) -> Sample:
        """Return its resident bytes: "VmRSS" for now, or "VmHWM" for the most so far."""
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return Sample([1024 * int(re.findall(rf"{kind}:\s*(\d+)", status)[0])], "B")


class TaskFailed(RuntimeError):
    """A process ended without an answer."""


@dataclass(frozen=True)
class Store:
    context: Context
    program: str
    folder: Path
    redis: RedisServer

    @contextmanager
    def process(self, file: str) -> Iterator[Process]:
        """Yield a fresh one, which has finished starting."""
        variables = os.environ | {
            "REDIS_URL": self.redis.url,
            "TALLYBOARD_DATA_DIR": str(self.folder),
            "TALLYBOARD_TIME_ZONE": "UTC",
            "SECRET_KEY": "synthetic traffic, whose visitors must have the same keys in every store",
        }
        python, root = Path(sys.executable), ROOT
        if self.program == RELEASE_2:
            root = exported(_RELEASE_2_COMMIT, self.context.folder)
        elif self.program == CLICKHOUSE:
            python = peer_python("clickhouse")
            del variables["DJANGO_SETTINGS_MODULE"]
        command, pipe = [python, _TASKS / "serve.py", _TASKS / f"{file}.py"], subprocess.PIPE
        with subprocess.Popen(command, cwd=root, env=variables, stdin=pipe, stdout=pipe, text=True) as child:
            yield Process(child)

    def run(self, task: str, *arguments: object) -> Any:
        """Run FILE.FUNCTION in a fresh process."""
        file, function = task.split(".")
        with self.process(file) as process:
            return process.call(function, *arguments)

    @property
    def disk_cache(self) -> Path:
        return self.folder / "history"

    def empty_disk_cache(self) -> None:
        shutil.rmtree(self.disk_cache, ignore_errors=True)


@contextmanager
def opened(context: Context, *stocks: Stock) -> Iterator[list[Store]]:
    """Yield a copy of each store, with a Redis of its own and an empty disk cache."""
    with ExitStack() as cleanup:
        stores = []
        for stock in stocks:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=context.folder)))
            shutil.copytree(stocked(context, stock), folder, symlinks=True, dirs_exist_ok=True)
            redis = cleanup.enter_context(RedisServer("--dir", folder))
            stores.append(Store(context, stock.program, folder, redis))
        os.sync()  # Or the copies would be written out during the timing.
        yield stores


def stocked(context: Context, stock: Stock) -> Path:
    """Return the store's folder. If it is missing, fill it, or wait for the run that is doing so."""
    name = f"{stock.program.lower().replace(' ', '-')}-{stock.name}-scale-{context.scale:g}"
    folder, draft = context.stock_folder / name, context.stock_folder / f"{name}.unfinished"
    with (context.stock_folder / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            _fill(context, stock, draft)
            draft.rename(folder)
    return folder


def _fill(context: Context, stock: Stock, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if stock.base:
        shutil.copytree(stocked(context, stock.base), folder, symlinks=True, dirs_exist_ok=True)
    sizes = stock.days, stock.visits_a_day and context.scaled(stock.visits_a_day)
    began = time.monotonic()
    with RedisServer("--dir", folder) as redis:
        store = Store(context, stock.program, folder, redis)
        store.run(stock.task, *(size for size in sizes if size is not None))
        store.empty_disk_cache()
        with Redis(port=redis.port, host="127.0.0.1", socket_timeout=None, protocol=2) as patient:
            patient.save()
    print(f"Stocked {folder.stem} in {time.monotonic() - began:.0f} s.", file=sys.stderr)
