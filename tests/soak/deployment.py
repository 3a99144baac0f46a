"""Two hosts, a Redis pair under Sentinel, and PostgreSQL, all on loopback. And the ways to break them."""

import csv
import json
import os
import re
import secrets
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from redis import Redis

from tests.soak.traffic import LATE_DAYS
from tests.support.forwarder import forwarder
from tests.support.postgres import postgres
from tests.support.redis_servers import wait_until, watched_pair
from tests.support.site_process import SiteProcess, resident_bytes

_SQL_PAUSE_SECONDS = 6  # Twice as long as the writer waits for sessions.


class Fault(NamedTuple):
    kind: str
    began: float
    ended: float
    worker: int = 0


@contextmanager
def deployment(folder):
    with ExitStack() as stack:
        yield Deployment(stack, Path(folder))


class Deployment:
    def __init__(self, stack, folder):
        self.faults, self.parts_sealed = [], 0
        redis_url, *self._pair = stack.enter_context(watched_pair(secrets.token_hex(8)))
        self._sentinel = stack.enter_context(Redis("127.0.0.1", urlsplit(redis_url).port))
        self._sql_flows = threading.Event()
        self._sql_flows.set()
        database = urlsplit(stack.enter_context(postgres()))
        gate = stack.enter_context(forwarder(database.port, lambda *_: self._sql_flows.wait()))
        environment = {
            "DJANGO_SETTINGS_MODULE": "tests.soak.settings",
            "REDIS_URL": redis_url,
            "DATABASE_URL": f"postgres://{database.username}@127.0.0.1:{gate.port}{database.path}",
            "SECRET_KEY": secrets.token_hex(32),
            "TALLYBOARD_TRUSTED_PROXIES": "1",
            "TALLYBOARD_API_REQUESTS_PER_MINUTE": "100000",
        }
        self.hosts = []
        for name in ("first", "second"):
            (folder / name).mkdir()
            self.hosts.append(SiteProcess(folder / name, **environment))
        self.access = self._ask("prepare")

    @contextmanager
    def serving(self):
        with ExitStack() as stack:
            options = ("--workers", "2", "--threads", "4")
            self._masters = [stack.enter_context(host.gunicorn(*options)).pid for host in self.hosts]
            wait_until(lambda: all(len(_children(pid)) == 2 for pid in self._masters), "the workers")
            # One worker of each host is never killed, so that a leak has the whole run to show.
            self._spared = [_children(pid)[0] for pid in self._masters]
            yield

    def memory(self):
        """The resident bytes of each spared worker."""
        return [resident_bytes(pid) for pid in self._spared]

    def fail_over(self):
        """Kills the primary. Once Sentinel has promoted the replica, it comes back as a replica."""
        old, new = self._pair
        wait_until(self._has_a_replica, "Sentinel to know the replica")
        began = time.monotonic()
        old.kill()
        wait_until(lambda: self._sentinel.sentinel_master("tally")["port"] == new.port, "the failover")
        old.options += ["--replicaof", "127.0.0.1", str(new.port)]
        old.start()
        self._pair.reverse()
        self.faults.append(Fault("failover", began, time.monotonic()))

    def kill_worker(self):
        master = self._masters[sum(fault.kind == "killed worker" for fault in self.faults) % 2]
        (worker,) = set(_children(master)) - set(self._spared)
        os.kill(worker, signal.SIGKILL)
        self.faults.append(Fault("killed worker", time.monotonic(), time.monotonic(), worker))

    def pause_sql(self):
        began = time.monotonic()
        self._sql_flows.clear()
        try:
            time.sleep(_SQL_PAUSE_SECONDS)
        finally:
            self._sql_flows.set()
        self.faults.append(Fault("pause of SQL", began, time.monotonic()))

    def keep_house(self, host):
        """It may meet a fault. Then it must end with a message, and the next round goes on."""
        said = host.manage("housekeeping", check=False).stderr
        assert "most recent call" not in said, said
        self.parts_sealed += sum(map(int, re.findall(r"parts sealed: (\d+)", said)))

    def counted(self):
        """By page or player, and the report of all days. The hosts must have stopped."""
        for host in self.hosts:
            host.manage("housekeeping")
            assert not host.spooled(), "The spool was not emptied."
        today = date.today()  # noqa: DTZ011
        first, last = today - timedelta(max(LATE_DAYS) + 2), today + timedelta(2)
        options = ("--from", str(first), "--to", str(last), "--include-suspected")
        rows = csv.DictReader(self.hosts[0].manage("export_hits", *options).stdout.splitlines())
        return (
            Counter(row["page"] for row in rows),
            Counter(self._ask("print_scores")),
            self.hosts[0].report(*options),
        )

    def _has_a_replica(self):
        replicas = self._sentinel.sentinel_slaves("tally")
        return any(one["master-link-status"] == "ok" and one["flags"] == "slave" for one in replicas)

    def _ask(self, function):
        return json.loads(self.hosts[0].shell(f"from tests.soak import site; site.{function}()"))


def _children(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
