"""The standalone site in real processes, on loopback."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from django import db

from tests.support.redis_servers import free_port, wait_until
from tests.support.traffic import FIREFOX, zone_at_noon

ROOT = Path(__file__).resolve().parents[2]
_STATIC_FILE = "/static/tallyboard/icon.svg"
# The cap counts addresses, used or not. DuckDB and NumPy reserve these for their threads and buffers.
_RESERVED_BY_REPORTS = 300 * 2**20


def shared_database_url():
    """Return the URL that lets a site save its history where the test's own reports read it."""
    return f"sqlite:///{db.connection.settings_dict['NAME']}?timeout=20&transaction_mode=IMMEDIATE"


def resident_bytes(pid="self"):
    """On Linux."""
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def _capping(memory):
    if memory and sys.platform == "linux":
        return partial(resource.setrlimit, resource.RLIMIT_DATA, (memory, memory))
    return None


class SiteProcess:
    """`environment` holds the site's variables. Without REDIS_URL it starts its private Redis.

    `memory` caps the bytes that each of its processes may allocate, on Linux. A server may reserve more.
    """

    def __init__(self, folder, memory=None, **environment):
        self._cap, self._server_cap = _capping(memory), _capping(memory and memory + _RESERVED_BY_REPORTS)
        self.folder, self.port = Path(folder), free_port()
        self.log = self.folder / "output.log"
        self.environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "analytics_site.settings",
            "TALLYBOARD_DATA_DIR": str(self.folder / "data"),
            "TALLYBOARD_TIME_ZONE": zone_at_noon(),  # So that midnight never splits a visit.
            **environment,
        }

    def manage(self, *arguments, check=True):
        command = [sys.executable, "manage.py", *arguments]
        done = subprocess.run(
            command,
            cwd=ROOT,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=120,
            preexec_fn=self._cap,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def shell(self, code):
        return self.manage("shell", "--no-imports", "-c", code).stdout.strip()

    def report(self, *arguments):
        return json.loads(self.manage("report", "--json", *arguments).stdout)

    @contextmanager
    def running(self, *command, probe=True):
        """Yields the process, by default that of `serve`, once it answers. Ends it with SIGTERM."""
        command = command or ("manage.py", "serve", "--bind", f"127.0.0.1:{self.port}")
        with self.log.open("w") as log:
            process = subprocess.Popen(
                [sys.executable, *command],
                cwd=ROOT,
                env=self.environment,
                stdout=log,
                stderr=log,
                process_group=0,
                preexec_fn=self._server_cap,
            )
        try:
            if probe:
                wait_until(lambda: process.poll() is not None or self.get(_STATIC_FILE), "the site")
            assert process.poll() is None, self.log.read_text()
            yield process
            process.terminate()
            process.wait(60)
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def gunicorn(self, *options, application="analytics_site.wsgi"):
        bind = f"127.0.0.1:{self.port}"
        return self.running("-m", "gunicorn", application, "--no-control-socket", "-b", bind, *options)

    def uvicorn(self, *options):
        application = "analytics_site.asgi:application"
        return self.running(
            "-m", "uvicorn", application, "--no-access-log", "--port", str(self.port), *options
        )

    def spooled(self):
        folder = Path(self.environment["TALLYBOARD_DATA_DIR"]) / "spool"
        return b"".join(path.read_bytes() for path in folder.glob("*"))

    def get(self, path="/", **headers):
        """The status of one request from a browser."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("GET", path, headers={"User-Agent": FIREFOX, "Connection": "close", **headers})
            response = connection.getresponse()
            response.read()
            return response.status
        finally:
            connection.close()

    def get_many(self, count, path="/"):
        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(self.get, [path] * count))

    @contextmanager
    def under_load(self, most=50_000):
        """Yields the statuses so far, of requests that go on until the block ends. None is no answer."""
        statuses, ended = [], threading.Event()

        def browse():
            while len(statuses) < most and not ended.wait(0.004):
                try:
                    statuses.append(self.get())
                except OSError:
                    statuses.append(None)

        with ThreadPoolExecutor(3) as pool:
            browsers = [pool.submit(browse) for _ in range(3)]
            try:
                yield statuses
            finally:
                ended.set()
            for browser in browsers:
                browser.result()
