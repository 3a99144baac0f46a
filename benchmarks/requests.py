"""What one pageview costs: inside the request, and in all."""

from collections.abc import Iterator
from itertools import islice
from statistics import mean
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.test import RequestFactory, override_settings
from django.urls import ResolverMatch
from django.utils.functional import SimpleLazyObject

from benchmarks.harness import Context, Result, Sample, Stopwatch, run_peer
from benchmarks.workload import Visit, pageviews
from tallyboard.redis.connection import get_redis
from tests.support.traffic import report
from visits.counters.sites import Site
from visits.history.duckdb_engine import in_child_process
from visits.housekeeping.history import keep_history
from visits.middleware import VisitMiddleware
from visits.pacing import giving_way
from visits.tracking import flush

ROUNDS = 7
COUNT = 20_000  # About as many as a worker sends before it seals them, so that each round pays for one.

_FACTORY = RequestFactory()


def run(context: Context) -> Iterator[Result]:
    count = 500 * context.scaled(COUNT // 500)
    changes = {"FLUSH_SECONDS": 3600, "TRUSTED_PROXIES": 1, "COUNTRY_HEADER": "CF-IPCountry"}
    with override_settings(TALLYBOARD=settings.TALLYBOARD | changes):
        response = HttpResponse("<p>Hello</p>")
        middleware = VisitMiddleware(lambda request: response)
        source = pageviews(count * (3 * ROUNDS + 1), users=100_000)

        def ours(batch_size: int, with_writer: bool = True) -> tuple[float, float]:
            """Seconds a pageview: on the clock, and of CPU."""
            stopwatch = Stopwatch(get_redis())
            for left in reversed(range(count // batch_size)):
                requests = [_request(visit, page) for visit, page in islice(source, batch_size)]
                with stopwatch.round(batch_size):
                    for request in requests:
                        middleware(request)
                    if with_writer:
                        with giving_way(1):  # As the writer's thread does. Its pauses cost CPU too.
                            flush()
                            if not left:
                                _keep_house()
                flush()
            _keep_house()
            return mean(stopwatch.elapsed), mean(stopwatch.cpu)

        ours(500)  # Warms the caches, as a minute of traffic would.
        # In turns, so that a slow minute of the machine hits both alike.
        turns = [
            (
                ours(50, with_writer=False)[0],
                *run_peer("analytics", "mark_event", context.port, count),
                ours(500)[1],
                ours(50)[1],
            )
            for _ in range(ROUNDS)
        ]
        if report().pageviews != count * (3 * ROUNDS + 1):
            raise RuntimeError("Not every pageview was counted.")

    alone, peer_elapsed, peer_cpu, busy, quiet = map(Sample, zip(*turns, strict=True))
    yield Result("Time inside a request", alone, "bitmapist", peer_elapsed, at_least=40)
    work = "All CPU for a pageview (request, writer, Redis, sealing) at {} a second in a worker"
    yield Result(work.format("1,000"), busy, "bitmapist", peer_cpu, at_least=4)
    yield Result(work.format("100"), quiet, "bitmapist", peer_cpu)


def _keep_house() -> None:
    with in_child_process():
        keep_history(Site.open())


def _request(visit: Visit, page: str) -> HttpRequest:
    """As it is after a view that has loaded the user."""
    headers = {
        "Host": "localhost",
        "User-Agent": visit.agent,
        "Referer": visit.referrer,
        "X-Forwarded-For": visit.address,
        "CF-IPCountry": visit.country,
        # What a browser sends when it opens a page.
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
        "Accept-Language": "en-US,en;q=0.9",
        "Sec-Fetch-Dest": "document",
        "Sec-Fetch-Mode": "navigate",
        "Sec-Fetch-Site": "same-origin" if visit.referrer else "none",
    }
    request: Any = _FACTORY.get(f"{page}?{visit.query}", headers=headers)
    request.resolver_match = ResolverMatch(
        _request, (), {"number": page[10:-1]}, route="articles/<int:number>/"
    )
    request.user = SimpleLazyObject(lambda: User(pk=visit.user) if visit.user else AnonymousUser())
    str(request.user)
    return request
