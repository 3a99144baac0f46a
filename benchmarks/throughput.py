"""Requests a second of a trivial view under gunicorn, untracked and with each product."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ROOT, Context, Result, Sample, peer_python, require_program
from benchmarks.host.prepare import session_key
from benchmarks.workload import pageviews
from tests.support.redis_servers import free_port, wait_until
from tests.support.traffic import report

PEERS = ("bitmapist", "django-request", "django-tracking2")
ROUNDS, WARM_UP_SECONDS, SECONDS = 5, 4, 6


def run(context: Context) -> Iterator[Result]:
    require_program("wrk")
    folder = context.folder / "host"
    folder.mkdir()
    (folder / "requests").write_bytes("".join(_requests(100_000)).encode())
    hosts = [_Host(tracker, folder) for tracker in ("none", "tallyboard", *PEERS)]
    rates, slowest, served = defaultdict(list), defaultdict(list), 0
    # In turns, so that a slow minute of the machine hits every product alike.
    for _ in range(ROUNDS):
        for host in hosts:
            outcome, count = host.load(context.scaled(SECONDS))
            rates[host.tracker].append(outcome["rate"])
            slowest[host.tracker].append(outcome["p99"])
            served += count if host.tracker == "tallyboard" else 0

    work, ours = "Requests a second under gunicorn", Sample(rates["tallyboard"], "")
    yield Result(work, ours, "untracked", Sample(rates["none"], ""), at_least=0.75, ours_over_peer=True)
    for peer in PEERS:
        yield Result(work, ours, peer, Sample(rates[peer], ""), at_least=1, ours_over_peer=True)
    for peer in ("none", *PEERS):
        name = peer.replace("none", "untracked")
        yield Result("99th percentile of latency", Sample(slowest["tallyboard"]), name, Sample(slowest[peer]))
    miscount = abs(served - report().pageviews)
    yield Result(f"Pageviews lost or doubled, of {served:,}", Sample([miscount], ""), at_most=0)
    shutil.rmtree(folder)


class _Host:
    def __init__(self, tracker: str, folder: Path) -> None:
        self.tracker, self._folder = tracker, folder
        self._python = str(peer_python("analytics")) if tracker in PEERS else sys.executable
        self._environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "benchmarks.host.settings",
            "TRACKER": tracker,
            "HOST_FOLDER": str(folder),
        }
        subprocess.run(
            [self._python, "-m", "benchmarks.host.prepare"], env=self._environment, cwd=ROOT, check=True
        )

    def load(self, seconds: int) -> tuple[dict[str, float], int]:
        """What wrk measured, and how many requests the view served."""
        port = free_port()
        options = f"--workers 2 --bind 127.0.0.1:{port} --log-level error --no-control-socket"
        command = [
            self._python,
            "-m",
            "gunicorn",
            *options.split(),
            "django.core.wsgi:get_wsgi_application()",
        ]
        with subprocess.Popen(command, env=self._environment, cwd=ROOT) as server:
            try:
                wait_until(lambda: _is_listening(port), "gunicorn")
                self._wrk(port, WARM_UP_SECONDS)
                outcome = self._wrk(port, seconds)
            finally:
                server.terminate()
        if outcome["errors"]:
            raise RuntimeError(f"{outcome['errors']} requests failed with {self.tracker}.")
        served = 0
        for path in self._folder.glob("served-*"):
            served += int(path.read_text())
            path.unlink()
        return outcome, served

    def _wrk(self, port: int, seconds: int) -> dict[str, float]:
        script, requests = ROOT / "benchmarks/host/replay.lua", self._folder / "requests"
        command = f"wrk --threads 1 --connections 8 --timeout 10 --duration {seconds} http://127.0.0.1:{port}".split()
        printed = subprocess.run(
            [*command, "--script", script, "--", requests], check=True, stdout=subprocess.PIPE
        )
        return json.loads(printed.stdout.splitlines()[-1])


def _is_listening(port: int) -> bool:
    with socket.create_connection(("127.0.0.1", port)):
        return True


def _requests(count: int) -> Iterator[str]:
    for visit, page in pageviews(count):
        headers = {
            "Host": "localhost",
            "User-Agent": visit.agent,
            "Accept": "text/html",
            "X-Forwarded-For": visit.address,
            "CF-IPCountry": visit.country,
            "Referer": visit.referrer,
            "Cookie": f"sessionid={session_key(visit.user)}" if visit.user else "",
        }
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        yield f"GET {page}?{visit.query} HTTP/1.1\r\n{lines}\r\n"
