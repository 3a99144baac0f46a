"""What bitmaps and HyperLogLogs save, and how far the visitor estimate errs."""

from collections.abc import Iterable, Iterator
from datetime import date
from random import Random

from more_itertools import chunked

from benchmarks.harness import Context, Result, Sample
from tallyboard.conf import get_config
from tallyboard.redis.connection import get_redis
from visits.counters.sites import Site
from visits.counters.unions import count_visitors
from visits.ingest.classify.classifier import Classifier

DAY = date(2025, 1, 1)
TRIALS = {100: 101, 1000: 101, 10_000: 51, 100_000: 21, 1_000_000: 7, 10_000_000: 3}


def run(context: Context) -> Iterator[Result]:
    redis, site = get_redis(), Site.open()
    hour, plain = site.keys.visitors(DAY, 0), "plain"

    users = Random(0).sample(range(context.scaled(5_000_000)), context.scaled(2_000_000))
    bits = bytearray(max(users) // 8 + 1)
    for user in users:
        bits[user // 8] |= 0x80 >> user % 8
    redis.set(site.keys.users(DAY), bytes(bits))
    _add("SADD", plain, users)
    yield Result("2M of 5M users in a day", _size(site.keys.users(DAY)), "a plain set", _size(plain))

    redis.unlink(plain)
    for command, key in (("SADD", plain), ("PFADD", hour)):
        _add(command, key, _visitors(100_000, 0))
    yield Result("100,000 visitors in an hour", _size(hour), "a plain set", _size(plain))

    for size, trials in TRIALS.items():
        count, errors = context.scaled(size), []
        for trial in range(trials):
            redis.unlink(hour)
            _add("PFADD", hour, _visitors(count, trial))
            errors.append(round(100 * abs(count_visitors(site, [[(DAY, 0)]])[0] / count - 1), 2))
        yield Result(f"Error of the estimate at {count:,} visitors, {trials} trials", Sample(errors, "%"))


def _visitors(count: int, trial: int) -> Iterator[str]:
    classifier = Classifier(get_config())
    return (classifier.visitor_key(f"{count} {trial} {number}", 0) for number in range(count))


def _add(command: str, key: str, members: Iterable[object]) -> None:
    for some in chunked(members, 20_000):
        get_redis().execute_command(command, key, *some)


def _size(key: str) -> Sample:
    return Sample([get_redis().memory_usage(key, samples=0)], "B")
