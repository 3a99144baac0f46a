"""What one pageview costs: inside the request, and in all."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.test import RequestFactory, override_settings
from django.urls import ResolverMatch
from django.utils.functional import SimpleLazyObject

from benchmarks.harness import Context, Result, Sample, Stopwatch, run_peer
from benchmarks.workload import Visit, pageviews
from tallyboard.connection import get_redis
from tests.support.traffic import report
from visits.middleware import VisitMiddleware
from visits.tracking import flush

ROUNDS = 7
COUNT = 20_000  # As many as the journal takes before a fold, so that each round pays for one.


def run(context: Context) -> Iterator[Result]:
    count = context.scaled(COUNT)
    peer = run_peer("analytics", "mark_event", context.port, ROUNDS, count // 4)
    changes = {"FLUSH_SECONDS": 3600, "TRUSTED_PROXIES": 1, "COUNTRY_HEADER": "CF-IPCountry"}
    with override_settings(TALLYBOARD=settings.TALLYBOARD | changes):
        response = HttpResponse("<p>Hello</p>")
        middleware = VisitMiddleware(lambda request: response)
        source = pageviews(count * (3 * ROUNDS + 1), users=100_000)

        def rounds(how_many: int, batch_size: int | None) -> Stopwatch:
            stopwatch = Stopwatch(get_redis())
            for _ in range(how_many):
                requests = [_request(visit, page) for visit, page in islice(source, count)]
                with stopwatch.round(count):
                    for number, request in enumerate(requests, 1):
                        middleware(request)
                        if batch_size and number % batch_size == 0:
                            flush()
                flush()
            return stopwatch

        rounds(1, 500)  # Warms the caches, as a minute of traffic would.
        alone, busy, quiet = rounds(ROUNDS, None), rounds(ROUNDS, 500), rounds(ROUNDS, 50)
        if report().pageviews != count * (3 * ROUNDS + 1):
            raise RuntimeError("Not every pageview was counted.")

    yield Result(
        "Time inside a request", Sample(alone.elapsed), "bitmapist", Sample(peer["elapsed"]), at_least=20
    )
    work = "All CPU for a pageview (request, writer, Redis) at {} a second in a worker"
    yield Result(work.format("1,000"), Sample(busy.cpu), "bitmapist", Sample(peer["cpu"]), at_least=3)
    yield Result(work.format("100"), Sample(quiet.cpu), "bitmapist", Sample(peer["cpu"]))


def _request(visit: Visit, page: str) -> HttpRequest:
    """As it is after a view that has loaded the user."""
    headers = {
        "Host": "localhost",
        "User-Agent": visit.agent,
        "Referer": visit.referrer,
        "X-Forwarded-For": visit.address,
        "CF-IPCountry": visit.country,
    }
    request: Any = RequestFactory().get(f"{page}?{visit.query}", headers=headers)
    request.resolver_match = ResolverMatch(
        _request, (), {"number": page[10:-1]}, route="articles/<int:number>/"
    )
    request.user = SimpleLazyObject(lambda: User(pk=visit.user) if visit.user else AnonymousUser())
    str(request.user)
    return request
