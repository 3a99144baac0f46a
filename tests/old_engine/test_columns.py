import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visits.store.columns import hyperloglogs
from visits.store.columns.marks import RANK_BITS, RANK_MASK, REGISTERS, mark_of
from visits.store.columns.packing import pack, unpack
from visits.store.columns.people import PeopleCounter


@pytest.mark.parametrize("count", [0, 1, 2, 100, 3000, 45_000])
def test_marks_count_exactly_what_redis_does(redis, count):
    visitors = [f"visitor {'é' * (number % 9)}{number}" for number in range(count)]
    redis.pfadd("plain", *visitors)
    counter = PeopleCounter(1, with_users=False)
    counter.add_marks(np.zeros(count, int), np.array([mark_of(one) for one in visitors], int))
    assert counter.results()[0].visitors == redis.pfcount("plain")


@given(st.lists(st.integers(-(2**63), 2**63 - 1)), st.lists(st.integers(0, 300)))
def test_numbers_come_back_as_they_were_packed(large, small):
    json, arrays = unpack(pack(["é"], large=np.array(large, np.int64), small=np.array(small, np.int64)))
    assert (json, arrays["large"].tolist(), arrays["small"].tolist()) == (["é"], large, small)


@pytest.mark.parametrize("count", [1, 40, 1200, 2500, 60_000])
def test_a_hyperloglog_made_from_marks_is_the_one_that_redis_makes(redis, count):
    visitors = [f"visitor {number}" for number in range(count)]
    marks, registers = np.array(list(map(mark_of, visitors))), np.zeros(REGISTERS, np.uint8)
    np.maximum.at(registers, marks >> RANK_BITS, (marks & RANK_MASK).astype(np.uint8))
    redis.set("{h}ours", hyperloglogs.encode(registers))
    redis.pfadd("{h}theirs", *visitors)
    assert redis.pfcount("{h}ours") == redis.pfcount("{h}theirs")
    assert redis.pfadd("{h}ours", *visitors) == 0
    assert redis.strlen("{h}ours") <= redis.strlen("{h}theirs") * 1.05
