"""Every count of visitors is the one that Redis's own HyperLogLog gives, but never more than the visits."""

import pytest
from more_itertools import chunked

from tests.support.commands import housekeeping
from tests.support.internals import site_keys
from tests.support.traffic import at, report
from visits.hits import Hit, HitFlag, Origin, Software
from visits.ingest.sender import BATCH_SIZE, Sender

pytestmark = pytest.mark.django_db

NOON = at("2025-03-01 12:00")


def send(visitors, page="/"):
    """Send hits whose visitors have just these names, which `record_visit` would hash."""
    sender, origin = Sender(), Origin("Direct", "Direct")
    for some in chunked(visitors, BATCH_SIZE):
        batch = sender.new_batch("default")
        batch.hits = [
            Hit(NOON.timestamp(), one, one, "", page, "", origin, Software(), "", signs=HitFlag.TRUSTED)
            for one in some
        ]
        sender.send(batch)


@pytest.mark.parametrize("count", [0, 1, 2, 100, 3000, 45_000])
def test_a_filter_and_a_row_count_what_redis_would(redis, count):
    visitors = [f"visitor {'é' * (number % 9)}{number}" for number in range(count)]
    redis.pfadd("plain", *visitors)
    send(visitors)
    send(["someone else"], "/other")  # So that the day's own HyperLogLog cannot answer.
    for _ in ("before housekeeping", "after it"):
        rows = {row.value: row.visitors for row in report().breakdowns["page"]}
        assert report("page=/").visitors == rows.get("/", 0) == min(redis.pfcount("plain"), count)
        housekeeping()


@pytest.mark.parametrize("count", [1, 40, 1200, 2500, 60_000])
def test_a_days_hyperloglog_is_the_one_that_redis_makes(redis, count):
    visitors = [f"visitor {number}" for number in range(count)]
    redis.pfadd("plain", *visitors)
    send(visitors)
    housekeeping()
    of_day = site_keys().visitors(NOON.date())
    assert redis.pfcount(of_day) == redis.pfcount("plain")
    assert report().visitors == min(redis.pfcount("plain"), count)
    assert redis.pfadd(of_day, *visitors) == 0
    assert redis.strlen(of_day) <= redis.strlen("plain") * 1.05
