import operator
import random
import signal
import subprocess
import sys
import tracemalloc
from datetime import date, timedelta
from functools import reduce
from itertools import count
from operator import and_, or_, xor
from uuid import uuid4

import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st

from tallyboard.errors import InvalidInput, TallyboardError
from tallyboard.people import Person, erase
from tests.support.commands import housekeeping
from tests.support.internals import bitmap_module, delete_days, open_site, site_keys
from tests.support.people import come, day, do, ids, noon, stored_keys
from visits.audiences import Audience
from visits.audiences.audience import MAX_DEPTH, MAX_PARTS
from visits.audiences.engagement import engagement
from visits.events import EventLog
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

bitmaps = bitmap_module()


def test_users_of_a_day_are_counted_and_listed():
    come(1, 55, 10, 2, 1)
    users = Audience.active(day(1))
    assert (len(users), list(users)) == (4, ["1", "2", "10", "55"])
    assert (10 in users, "10" in users, 3 in users, None in users) == (True, True, False, False)


def test_days_combine():
    come(1, 10, 15)
    come(2, 10, 11)
    first, second = Audience.active(day(1)), Audience.active(day(2))
    assert ids(Audience.active(day(1), day(2))) == ids(first | second) == [10, 11, 15]
    assert ids(Audience.active_every_day(day(1), day(2))) == ids(first & second) == [10]
    assert (ids(first - second), ids(first ^ second)) == ([15], [11, 15])
    assert ids(Audience.first_seen(day(2))) == [11]
    assert len(Audience.active(date.min, date.max)) == 3


def test_not_is_taken_against_all_known_users():
    come(2, *range(5))
    come(1, *range(100))
    assert ids(~Audience.active(day(2))) == list(range(5, 100))
    assert len(~Audience.active(day(9))) == 100


def test_a_long_bitmap_minus_a_short_or_missing_one_keeps_its_tail():
    come(2, 0)
    come(1, *range(100))
    assert ids(Audience.active(day(1)) - Audience.active(day(2))) == list(range(1, 100))
    assert len(Audience.active(day(1)) - Audience.active(day(3))) == 100


def test_long_bitmaps_of_very_different_lengths_combine(redis):
    for number in range(1, 21):
        for user in (0, number * 400_000):
            redis.setbit(site_keys().users(day(number)), user, 1)
    assert len(Audience.active(day(1), day(20))) == 21
    assert len(Audience.active_every_day(day(1), day(20))) == 1


def test_any_kind_of_id_is_a_member(owner):
    user_ids = [10204510554222024, uuid4(), "ana@example.com", "{x}:y", owner]
    come(1, *user_ids)
    assert all(user_id in Audience.active(day(1)) for user_id in user_ids)
    assert str(owner.pk) in list(Audience.active(day(1)))


def test_an_audience_reads_nothing_until_asked_and_then_reads_afresh(redis_down, configure, redis_server):
    redis_down()
    users = ~(Audience.first_seen(day(1)) | Audience.segment("trial")) & Audience.did("signup", day(2))
    configure(REDIS_URL=redis_server.url)
    assert len(users) == 0
    do("signup", 2, 7)
    assert list(users) == ["7"]


@pytest.mark.parametrize(("keys", "least", "most"), [(40, 0, 200_000), (90, 10**6, 10**6), (130, 1, 900)])
def test_bitmaps_of_any_number_and_length_combine_as_numbers_do(redis, keys, least, most):
    rng, site = random.Random(keys), open_site()
    names, numbers = [site_keys().users(day(number + 1)) for number in range(keys)], []
    for name in names:
        size = rng.randint(least, most)
        numbers.append(sum(1 << bit for bit in {0, size * 8 - 1, *rng.sample(range(size * 8), 5)}))
        redis.set(name, numbers[-1].to_bytes(size, "little"))
    with bitmaps.SetAlgebra(site) as work:
        assert work.count_union([*names, site_keys().users(day(999))]) == reduce(or_, numbers).bit_count()
        ways = {or_: work.union, and_: work.intersection, xor: work.symmetric_difference}
        for plainly, combine in ways.items():
            found = work.read(combine(work.stored(names)))
            assert int.from_bytes(found, "little") == reduce(plainly, numbers)
    assert stored_keys("*scratch*") == []


def test_users_of_pruned_days_are_not_new_again(redis):
    come(1, 1)
    come(2, 1, 2)
    keys = site_keys()
    redis.rename(keys.users(day(1)), keys.earlier_users)
    assert ids(Audience.first_seen(day(2))) == [2]


@pytest.mark.django_db
def test_a_months_bitmap_follows_late_hits_deletion_pruning_and_erasure(configure):
    for number in range(1, 33):
        come(number, number)
    january = Audience.active(day(1), day(31))
    assert len(january) == 31
    assert stored_keys("*:month:*") == [site_keys().month_users(day(1))]
    come(20, 99)
    assert ids(january) == [*range(1, 32), 99]
    delete_days(day(25), day(31))
    assert ids(january) == [*range(1, 25), 99]
    configure(KEEP_DAYS={"users": 30})
    with time_machine.travel(noon(40)):
        housekeeping()
    erase(Person("user", 99))
    assert (len(january), ids(january)) == (15, list(range(10, 25)))
    delete_days(day(1), day(31))
    assert stored_keys("*:month:*") == []


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Audience.active(day(2), day(1)), "before the first"),
        (lambda: Audience.active(noon(1)), "made of dates"),
        (lambda: Audience.active("2025-01-01"), "made of dates"),
        (lambda: Audience.did("", day(1)), "name"),
        (lambda: Audience.of([1, 2]), "not a list"),
        (lambda: engagement(day(1), day(2), "weekly"), "'day', 'week' or 'month'"),
        (lambda: EventLog().count("signup", day(1)), "datetimes with a time zone"),
        (lambda: Audience.any_of([]), "at least one"),
        (lambda: Audience.everyone(site="a") | Audience.everyone(site="b"), "different sites"),
        (lambda: Audience.any_of([Audience.everyone()] * (MAX_PARTS + 1)), "at most 1,000 parts"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(make, cause):
    with pytest.raises(InvalidInput, match=cause):
        make()


def test_the_largest_expressions_work_and_deeper_ones_are_refused():
    come(1, 1)
    assert len(Audience.any_of(Audience.active(day(n)) for n in range(MAX_PARTS))) == 1
    nested = Audience.active(day(1))
    for _ in range(MAX_DEPTH):
        nested = ~nested
    assert (len(nested), 1 in nested) == (1, True)
    with pytest.raises(InvalidInput, match="nested"):
        _ = ~nested


def test_a_snapshot_is_sliced_and_paged_across_its_pages():
    Segment("all").update(range(9000))
    Segment("odd").update(range(1, 9000, 2))
    users = Audience.segment("odd").snapshot()
    assert users[4094:4098] == ["8189", "8191", "8193", "8195"]
    listed, cursor = [], 0
    while cursor is not None:
        page, cursor = users.page(cursor, 999)
        listed += page
    assert listed == list(map(str, range(1, 9000, 2)))


def test_listing_does_not_hold_the_ids_in_memory():
    Segment("all").update(f"{n:0100}" for n in range(30_000))
    tracemalloc.start()
    listed = sum(1 for _ in Audience.everyone())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert listed == 30_000
    assert peak < 30_000 * 100 / 2


def test_no_scratch_key_outlives_a_query_even_if_it_fails_or_is_left_half_read():
    come(1, 1, 2, 3)
    come(2, 3, 4)
    users = ~(Audience.active(day(1)) & Audience.of(3))
    half_read = iter(users)
    assert (len(users), next(half_read), 4 in users) == (3, "1", True)
    with pytest.raises(ZeroDivisionError), bitmaps.SetAlgebra(open_site()) as work:  # noqa: PT012
        work.from_numbers([1])
        assert stored_keys("*scratch*")
        raise ZeroDivisionError
    assert stored_keys("*scratch*") == []


KILLED_MID_QUERY = """
import os, signal, sys, django
from datetime import date
from importlib import import_module
from django.conf import settings
settings.configure(TALLYBOARD={"REDIS_URL": sys.argv[1]})
django.setup()
from visits.audiences import Audience
import_module(sys.argv[2]).SetAlgebra.count = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
len(Audience.of(1) ^ ~Audience.active(date(2025, 1, 1), date(2025, 1, 2)))
"""


def test_the_scratch_keys_of_a_killed_process_expire(redis, redis_server):
    come(1, 1, 2)
    come(2, 3)
    ended = subprocess.run(
        [sys.executable, "-c", KILLED_MID_QUERY, redis_server.url, bitmaps.__name__], check=False
    )
    assert ended.returncode == -signal.SIGKILL
    left = stored_keys("*scratch*")
    assert len(left) > 1
    assert all(0 < redis.ttl(key) <= bitmaps.SCRATCH_SECONDS for key in left)


def test_a_query_that_outlasts_its_scratch_keys_fails_instead_of_miscounting(monkeypatch):
    come(1, 1)
    come(2, 2)
    monkeypatch.setattr(bitmaps.time, "monotonic", count(step=bitmaps.SCRATCH_SECONDS).__next__)
    with pytest.raises(TallyboardError, match="took over"):
        len(Audience.active(day(1)) | Audience.active(day(2)))


USERS, DAYS = st.integers(0, 40), st.integers(1, 36)
RANGES = st.tuples(DAYS, DAYS).map(sorted) | DAYS.map(lambda n: [n, n + 1])
LEAVES = st.tuples(st.sampled_from(["active", "active_every_day", "first_seen", "did", "segment"]), RANGES)
OPERATORS = st.sampled_from([operator.and_, operator.or_, operator.xor, operator.sub])
EXPRESSIONS = st.recursive(
    LEAVES, lambda inner: st.tuples(OPERATORS, inner, inner) | st.tuples(st.just("not"), inner), max_leaves=7
)
_sites = (f"site-{n}" for n in count())


@settings(max_examples=40)
@given(
    st.dictionaries(DAYS, st.sets(USERS, max_size=30), min_size=5, max_size=36),
    st.sets(st.tuples(DAYS, USERS), max_size=40),
    st.dictionaries(st.integers(0, 50), st.booleans()),
    st.lists(EXPRESSIONS, min_size=3, max_size=6),
)
def test_random_expressions_agree_with_plain_sets(visits, events, lasting, expressions):
    site = next(_sites)
    for number, users in visits.items():
        for user in users:
            record_visit(user_id=user, when=noon(number), site=site)
    for number, user in events:
        track("buy", user_id=user, when=noon(number), site=site)
    flush()
    with time_machine.travel(noon(1)):
        Segment("s", site=site).update_each(
            (user, None if ok else timedelta(1)) for user, ok in lasting.items()
        )
    seen = events | {(number, user) for number, users in visits.items() for user in users}
    known = {user for _, user in seen} | set(lasting)

    def within(pairs, first, last):
        return {user for number, user in pairs if first <= number <= last}

    def both(expression):
        kind, *operands = expression
        if kind == "not":
            audience, plain = both(operands[0])
            return ~audience, known - plain
        if callable(kind):
            return tuple(map(kind, *map(both, operands)))
        first, last = operands[0]
        if kind == "segment":
            return Audience.segment("s", site=site), {user for user, ok in lasting.items() if ok}
        if kind == "did":
            return Audience.did("buy", day(first), day(last), site=site), within(events, first, last)
        return getattr(Audience, kind)(day(first), day(last), site=site), {
            "active": within(seen, first, last),
            "active_every_day": set.intersection(*(within(seen, n, n) for n in range(first, last + 1))),
            "first_seen": within(seen, first, last) - within(seen, 0, first - 1),
        }[kind]

    for audience, plain in map(both, expressions):
        assert [user in audience for user in range(0, 50, 9)] == [user in plain for user in range(0, 50, 9)]
        assert (len(audience), ids(audience)) == (len(plain), sorted(plain))
    assert stored_keys("*scratch*") == []
