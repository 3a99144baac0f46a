"""A year of five million users beside bitmapist, on the same bitmaps. The two must give the same answers."""

import tracemalloc
from collections.abc import Iterator
from datetime import date
from functools import reduce
from operator import and_
from random import Random

from benchmarks.harness import Context, Result, Sample, longest_command, measure, run_peer
from tallyboard.periods import DAY, each_day
from tallyboard.redis.connection import get_redis
from visits.audiences import Audience
from visits.audiences.engagement import engagement
from visits.audiences.retention import retention
from visits.counters.active_users import month_keys
from visits.counters.sites import Site
from visits.segments import Segment

PEER = "bitmapist"
DAYS = 365
# The share of the users who had joined when the year began, and whether a quarter of those never came in it.
# Both matter to BITOP: it is slow past the end of its shortest key, and skips the rest once a byte is full.
SHAPES = {
    "every one of them comes": (1.0, False),
    "a quarter are dormant": (1.0, True),
    "half join during the year": (0.5, True),
}


def run(context: Context) -> Iterator[Result]:
    site, users = Site.open(), context.scaled(5_000_000)
    today = site.calendar.today()
    for name, shape in SHAPES.items():
        get_redis().flushdb()
        _fill(site, today, users, *shape)
        yield from _beside_the_peer(context, site, today, f"{users:,} users, {name}")
    yield Result("The same table for users by the week they were first seen", measure(retention))
    yield Result("Engagement, 30 days by day", measure(lambda: engagement(today - DAY * 29, today)))
    get_redis().flushdb()
    yield from _listing(users // 5)


def _fill(site: Site, today: date, users: int, share_at_start: float, has_dormant: bool) -> None:
    """One in 16 of those who are not dormant comes each day, and each newcomer on their first."""
    rng, redis, size = Random(0), get_redis(), users // 8
    pool = reduce(and_, (rng.getrandbits(16 * size) for _ in range(4))).to_bytes(2 * size)
    joined = round(size * share_at_start)
    dormant = rng.getrandbits(8 * joined) & rng.getrandbits(8 * joined) if has_dormant else 0
    for age, day in enumerate(each_day(today - DAY * (DAYS - 1), today), 1):
        start = rng.randrange(size)
        came = int.from_bytes(pool[start : start + joined], "little") & ~dormant
        newcomers = round(size * (share_at_start + (1 - share_at_start) * age / DAYS)) - joined
        redis.set(site.keys.users(day), came.to_bytes(joined, "little") + b"\xff" * newcomers)
        redis.zadd(site.keys.days, {str(day): 0})
        joined += newcomers


def _beside_the_peer(context: Context, site: Site, today: date, size: str) -> Iterator[Result]:
    peer = run_peer(
        "analytics", "audiences", context.port, site.keys.users(today).removesuffix(str(today)), today
    )
    times = {name: Sample(values) for name, values in peer["times"].items()}
    year = Audience.active(today - DAY * (DAYS - 1), today)

    def cohorts() -> list[list[int]]:
        return [cohort.returned for cohort in retention(first_time=False)]

    number = (today - DAY * 182).year
    calendar_year = Audience.active(date(number, 1, 1), date(number, 12, 31))
    if [len(year), len(calendar_year), cohorts()] != peer["answers"]:
        raise AssertionError("Tallyboard and bitmapist disagree.")

    def first_time() -> int:
        get_redis().unlink(*month_keys(site))
        return len(year)

    ours = measure(year.__len__, rounds=21)
    yield Result(
        f"Active in any of {DAYS} days: {size}", ours, f"{PEER} BitOpOr", times["any_day"], at_least=15
    )
    yield Result(
        "Active in a calendar year",
        measure(calendar_year.__len__, rounds=21),
        f"{PEER}'s monthly bitmaps",
        times["calendar_year"],
        at_least=1,
    )
    yield Result(
        "The first time, when it also builds its monthly bitmaps",
        measure(first_time),
        f"{PEER} BitOpOr",
        times["any_day"],
    )
    longest = longest_command(get_redis(), first_time, rounds=7)
    yield Result("Its longest Redis command, that first time", longest, at_most=0.05)
    yield Result(f"12 by 12 weekly retention: {size}", measure(cohorts), PEER, times["cohorts"], at_least=1)


def _listing(users: int) -> Iterator[Result]:
    peaks = []
    for size in (users // 10, users):
        Segment("listed").update(range(size))
        tracemalloc.start()
        if sum(1 for _ in Audience.segment("listed")) != size:
            raise AssertionError("Some users were not listed.")
        peaks.append(Sample([tracemalloc.get_traced_memory()[1]], "B"))
        tracemalloc.stop()
    yield Result(
        f"Memory to list {users:,} users",
        peaks[1],
        "a tenth of them",
        peaks[0],
        at_most=2,
        ours_over_peer=True,
    )
    yield Result("Time to list them", measure(lambda: sum(1 for _ in Audience.segment("listed")), rounds=3))
