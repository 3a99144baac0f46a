"""Stops some work between two of its steps, to kill it there or to let other work overtake it."""

import os
import re
import shutil
import signal
import traceback
from contextlib import ExitStack, contextmanager
from itertools import count
from unittest.mock import patch

from django import db
from redis.connection import AbstractConnection

from tallyboard.conf import get_config
from tallyboard.redis.connection import get_redis
from tests.support.keyspace import all_keys
from visits.history import catalogue, duckdb_engine
from visits.history.duckdb_engine import Session
from visits.models import ArchivedPart

_REDIS_WRITE = re.compile(rb"\r\n(EVALSHA|EVAL|UNLINK|[HZ]?DEL|H?SET\w*|[SZ]ADD|[SZ]REM\w*)\r\n")


@contextmanager
def before_each_write(action):
    """Call it before each commit, each statement that writes by itself, and each command that may write."""

    def execute(run, statement, *rest):
        if not (db.connection.in_atomic_block or statement.startswith(("SELECT", "BEGIN"))):
            action()
        return run(statement, *rest)

    def send(connection, command, *rest, real=AbstractConnection.send_packed_command, **named):
        if _REDIS_WRITE.search(b"".join(command)):
            action()
        return real(connection, command, *rest, **named)

    def commit(real=db.connection.commit):
        action()
        real()

    with (
        db.connection.execute_wrapper(execute),
        patch.object(db.connection, "commit", commit),
        patch.object(AbstractConnection, "send_packed_command", send),
    ):
        yield


@contextmanager
def before_each_statement(action):
    """Call it before each statement of SQL outside a transaction, and before each of DuckDB's sessions."""

    def execute(run, statement, *rest):
        if not (db.connection.in_atomic_block or statement.startswith("BEGIN")):
            action()
        return run(statement, *rest)

    def rows(session, statement, real=Session.rows):
        if statement.text.startswith("SET threads"):
            with _outside_session():
                action()
        return real(session, statement)

    with db.connection.execute_wrapper(execute), patch.object(Session, "rows", rows):
        yield


@contextmanager
def _outside_session():
    """Give the work in between a DuckDB of its own, as another process would have."""
    engine = duckdb_engine._Engine()
    with ExitStack() as cleanup:
        cleanup.callback(engine.close)
        cleanup.enter_context(patch.object(duckdb_engine, "_engine_of", lambda process: engine))
        yield


def in_fork(work):
    """Do the work in a forked process, and return how that ended: 0, 1 for an error, or minus a signal."""
    db.connections.close_all()
    if not (child := os.fork()):
        try:
            signal.alarm(120)
            work()
            db.connections.close_all()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def killed_at_each_step(work, every=1):
    """Yield each time that SIGKILL has cut the work short, each time from the same start."""
    go_back = remember_everything()
    for step in count(0, every):

        def work_until_killed(step=step):
            steps = count()
            with before_each_write(lambda: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL)):
                work()

        go_back()
        if (ending := in_fork(work_until_killed)) == 0:
            assert step > 2
            return
        assert ending == -signal.SIGKILL
        yield


def overtaken_at_each_step(work, rival, before=before_each_statement, every=1):
    """Yield the work's result each time that the rival ran in its midst, each time from the same start."""
    go_back = remember_everything()
    for step in count(0, every):
        go_back()
        steps, ran = count(), []

        def overtake(step=step, steps=steps, ran=ran):
            if not (ran or db.connection.in_atomic_block) and next(steps) == step:
                ran.append(True)
                rival()

        with before(overtake):
            result = work()
        if not ran:
            assert step > 2
            return
        yield result


def remember_redis():
    """Return a function that takes Redis back to how it is now."""
    dumps = {key: get_redis().dump(key) for key in all_keys()}

    def go_back():
        for key in all_keys():
            get_redis().delete(key)
        for key, dump in dumps.items():
            get_redis().restore(key, 0, dump)

    return go_back


def remember_sql():
    """Return a function that takes history's tables back to how they are now, on a machine with no copies."""
    rows = {model: list(model.objects.all()) for model in (ArchivedPart, *catalogue.MODELS)}

    def go_back():
        with db.transaction.atomic():
            for model, kept in rows.items():
                model.objects.all().delete()
                model.objects.bulk_create(kept)
        shutil.rmtree(get_config().data_dir / "history", ignore_errors=True)

    return go_back


def remember_everything():
    redis_back, sql_back = remember_redis(), remember_sql()
    return lambda: (redis_back(), sql_back())
