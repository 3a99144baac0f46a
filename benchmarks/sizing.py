"""What a day of traffic takes in Redis and in SQL, and the hits a second that fill one core of Redis."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import count

from benchmarks.harness import Context, Result, Sample, measure
from benchmarks.stocked_days import FIRST, archive_with_copies, send, sql_bytes, visits_of
from tallyboard.redis.connection import get_redis
from visits.counters.day_keys import day_keys
from visits.counters.sites import Site
from visits.hits import Hit, Origin, Software
from visits.values import encode_properties

SIZES = (1000, 100_000, 1_000_000)


def run(context: Context) -> Iterator[Result]:
    for size in map(context.scaled, SIZES):
        site = Site.open(f"of-{size}")
        hits = _with_events(visits_of(site, 0, size))
        before = _redis_cpu()
        send(site, hits)
        cpu = _redis_cpu() - before
        archive_with_copies(site, 0)
        for work, figure in (
            ("Redis, once its visits have ended", Sample([_day_in_redis(site)], "B")),
            ("SQL", Sample([sql_bytes(site)], "B")),
            ("hits a second that fill one core of Redis", Sample([round(len(hits) / cpu, -3)], "")),
        ):
            yield Result(f"A day of {size:,} visits: {work}", figure)
    names = (f"joined-{number}" for number in count())
    yield Result(
        "Writing and sealing 5,000 hits, in which 3,333 visits become 1,667",
        measure(lambda: _join_visits(Site.open(next(names))), rounds=5),
    )


def _with_events(visits: list[list[Hit]]) -> list[Hit]:
    """One visit in ten ends with one of five events, which has two properties."""
    hits = [hit for visit in visits for hit in visit]
    for number, visit in enumerate(visits[::10]):
        properties = encode_properties({"plan": f"plan {number % 3}", "amount": number % 500})
        hits.append(visit[-1]._replace(page="", route="", event=f"event-{number % 5}", properties=properties))
    return sorted(hits, key=lambda hit: hit.time)


def _join_visits(site: Site) -> None:
    """Each visitor has two visits, and then a late hit between them."""
    start, origin = site.calendar.start_of(FIRST), Origin("Direct", "Direct")
    for minutes in ((0, 40), (20,)):
        times = [start + timedelta(minutes=minute).total_seconds() for minute in minutes]
        hits = [
            Hit(time, str(one), str(one), "", f"/{one}/{time}/", "", origin, Software(), "")
            for time in times
            for one in range(1667)
        ]
        send(site, hits)


def _day_in_redis(site: Site) -> int:
    kinds = day_keys(site.keys, FIRST, [f"event-{number}" for number in range(5)])
    return sum(get_redis().memory_usage(key, samples=0) or 0 for keys in kinds.values() for key in keys)


def _redis_cpu() -> float:
    used = get_redis().info("cpu")
    return used["used_cpu_user"] + used["used_cpu_sys"]
