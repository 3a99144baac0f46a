"""Runs statements on DuckDB without harming the process that hosts it.

DuckDB is imported at first use, since it takes 57 MB. It runs one session at a time. A child that is forked
from a process with an open connection crashes or hangs, so the connection is closed before a fork.
"""

import atexit
import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput, TallyboardError
from visits.history.errors import Superseded
from visits.history.folder import disk_error, spill_folder
from visits.history.sql import Sql

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from visits.history.duckdb_process import Shape

_FORK_PATIENCE_SECONDS = 1
_THREADS = 2  # More would take the host's cores, and each needs memory.
_FEWEST_MEGABYTES = 200  # With less, a large day cannot be sealed.
_OUR_FILE = re.compile(r"[0-9a-f]{16}(-\w+\.parquet|\.scratch)")
_IS_GONE = re.compile("No files found|No such file")


class StatementFailed(Exception):
    """DuckDB refused a statement."""


@dataclass(frozen=True)
class Session:
    """Its temporary tables last until it ends."""

    _execute: Callable[[str, tuple[str, ...], "Shape"], Any]
    seconds: float | None = None

    def rows(self, statement: Sql) -> list[tuple]:
        return self._run(statement, "rows")

    def arrays(self, query: Sql) -> list[Any]:
        """Return a NumPy array for each column."""
        return self._run(query, "arrays")

    def named_rows(self, query: Sql, most: int) -> tuple[list[str], list[tuple]]:
        """Return the columns' names, and the rows, of one query that only reads."""
        names, rows = self._run(query, most + 1)
        if len(rows) > most:
            raise InvalidInput(f"The answer has more than {most:,} rows. Add them up, or use export_hits.")
        return names, rows

    def store(self, table: str, query: Sql) -> int:
        """Make a temporary table, and return how many rows it has."""
        return self.rows(Sql(f"CREATE OR REPLACE TEMP TABLE {table} AS {query.text}", query.values))[0][0]

    def _run(self, statement: Sql, shape: "Shape") -> Any:
        result = self._execute(statement.text, statement.values, shape)
        if self.seconds and isinstance(result, tuple) and result[0] == "memory":
            self._execute("SET threads = 1", (), "rows")  # Each thread has tables of its own.
            result = self._execute(statement.text, statement.values, shape)
        if not isinstance(result, tuple):
            return result
        kind, message = result
        if kind == "late":
            raise InvalidInput(
                f"The question took over {self.seconds:g} seconds, and was stopped. Ask for fewer days."
            )
        if kind == "memory":
            raise TallyboardError(
                "This needs more memory than it may use. Ask for fewer days, or raise CACHE_MEGABYTES."
            ) from StatementFailed(message)
        if kind == "stopped" or (_IS_GONE.search(message) and _OUR_FILE.search(message)):
            raise Superseded
        raise disk_error(message) if kind == "file" and isinstance(shape, str) else StatementFailed(message)


@contextmanager
def session(seconds: float | None = None) -> Iterator[Session]:
    """Wait for any other session of this process to end. With `seconds`, it is stopped after so many.

    Work without a limit is that which writes. It gets one thread, with which a large sort needs less memory.
    """
    with (_child.get() or _engine_of(os.getpid())).session(seconds) as own:
        own.rows(Sql(f"SET threads = {_THREADS if seconds else 1}"))
        yield own


@contextmanager
def in_child_process() -> Iterator[None]:
    """Run this thread's sessions in a process of their own, so that this one does not grow."""
    with ExitStack() as cleanup:
        cleanup.callback(_child.reset, _child.set(_Child(cleanup)))
        yield


class _Engine:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._connection: DuckDBPyConnection | None = None
        self._cursor: DuckDBPyConnection | None = None
        self._settings: tuple[str, str] | None = None

    @contextmanager
    def session(self, seconds: float | None) -> Iterator[Session]:
        from visits.history import duckdb_process

        if not self._turn.acquire(timeout=seconds or -1):
            raise TallyboardError("Other reports are keeping this process busy. Try again in a moment.")
        with ExitStack() as cleanup:
            cleanup.callback(self._turn.release)
            if self._settings != (settings := _settings()) or not self._connection:
                self.close()
                self._connection, self._settings = _aside(duckdb_process.connect, *settings), settings
            self._cursor = cursor = cleanup.enter_context(self._connection.cursor())
            is_late = threading.Event()

            def stop() -> None:
                is_late.set()
                self._interrupt()

            if seconds:
                timer = threading.Timer(seconds, stop)
                timer.start()
                cleanup.callback(timer.cancel)

            def execute(*statement: Any) -> Any:
                result = () if is_late.is_set() else _aside(duckdb_process.execute, cursor, *statement)
                # A fork stops a statement too, which is then begun again.
                return ("late", "") if is_late.is_set() and isinstance(result, tuple) else result

            yield Session(execute, seconds)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._cursor = None

    def before_fork(self) -> None:
        """Close the connection, and let nobody open it until `after_fork`."""
        while not self._turn.acquire(timeout=_FORK_PATIENCE_SECONDS):
            self._interrupt()
        self.close()

    def after_fork(self) -> None:
        self._turn.release()

    def _interrupt(self) -> None:
        with suppress(Exception):  # The session may just have ended.
            if self._cursor:
                self._cursor.interrupt()


@cache
def _engine_of(process: int) -> _Engine:
    """Make it at first use, since a server may fork and patch `threading` after it has imported us."""
    engine = _Engine()

    def only_here(action: Callable[[], None]) -> Callable[[], None]:
        return lambda: action() if os.getpid() == process else None

    os.register_at_fork(before=only_here(engine.before_fork), after_in_parent=only_here(engine.after_fork))
    atexit.register(only_here(engine.close))
    return engine


def _settings(suffix: str = "") -> tuple[str, str]:
    megabytes = max(get_config().cache_megabytes, _FEWEST_MEGABYTES)
    return str(spill_folder(suffix)), f"{megabytes:.0f}MB"


def _aside(work: Callable[..., Any], *arguments: Any) -> Any:
    """Under gevent, work in a real thread. DuckDB would otherwise stall every request of the worker."""
    if (monkey := sys.modules.get("gevent.monkey")) and monkey.is_module_patched("socket"):
        return sys.modules["gevent"].get_hub().threadpool.apply(work, arguments)
    return work(*arguments)


class _Child:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup

    @cached_property
    def _process(self) -> "subprocess.Popen[bytes]":
        # Under uWSGI or mod_wsgi, `sys.executable` is the server.
        python = Path(sys.exec_prefix, "bin", "python{}.{}".format(*sys.version_info))
        command = [str(python), "-m", "visits.history.duckdb_process", *_settings("-child")]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
        self._cleanup.callback(process.communicate)  # Unlike closing its input, this works if it has died.
        return process

    @contextmanager
    def session(self, seconds: float | None) -> Iterator[Session]:
        """Nobody waits for this process, so it is not stopped."""
        self.send(None)
        yield Session(self.execute)

    def send(self, message: object) -> None:
        with self._explaining():
            assert self._process.stdin
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def execute(self, *statement: Any) -> Any:
        self.send(statement)
        with self._explaining():
            assert self._process.stdout
            return pickle.load(self._process.stdout)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError) as error:
            raise TallyboardError(
                f"DuckDB's process ended or did not start ({error}). If that goes on, run the command "
                "`housekeeping --forever` beside the site."
            ) from error


_child: ContextVar[_Child | None] = ContextVar("tallyboard_duckdb_child", default=None)
