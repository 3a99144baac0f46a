from datetime import datetime, timedelta

import pytest
import time_machine

from tallyboard.errors import InvalidInput
from tests.support.people import come, day, ids, noon, stored_keys
from visits.audiences import Audience
from visits.segments import Segment
from visits.sites import site_names

trial = Segment("trial")


def test_members_are_added_and_removed():
    assert (trial.add(1, 2), trial.add(2, 3), trial.remove(1, 99)) == (2, 1, 1)
    assert (ids(trial), len(trial), 2 in trial, 1 in trial) == ([2, 3], 2, True, False)
    assert Segment.all() == [trial]


def test_each_member_has_its_own_expiry_which_needs_no_clean_up():
    with time_machine.travel(noon(1), tick=False) as clock:
        trial.add("a", "b", "c", expires=timedelta(days=1))
        trial.add("kept")
        clock.shift(timedelta(days=1))
        assert trial.add("c", "d", "e", expires=noon(3)) == 3
        assert ("a" in trial, "a" in Audience.segment("trial"), "c" in trial) == (False, False, True)
        assert trial.expiries(["a", "c", "kept", "stranger"]) == {"c": noon(3)}
        assert sorted(Audience.segment("trial")) == ["c", "d", "e", "kept"]


def test_adding_again_without_expiry_keeps_the_member_for_good():
    with time_machine.travel(noon(1)):
        trial.update(range(2500), expires=timedelta(days=1))
        trial.add(7)
    assert (len(trial), list(trial)) == (1, ["7"])


def test_an_audience_fills_a_segment_once():
    come(1, 1, 2)
    assert trial.update(Audience.active(day(1))) == 2
    come(1, 3)
    assert ids(trial) == [1, 2]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: trial.add(*range(1500), None),
        lambda: trial.add(1, "a\0b"),
        lambda: trial.add(1, expires=datetime(2030, 1, 1)),  # noqa: DTZ001
        lambda: trial.add(1, expires=14),
        lambda: trial.add(1, expires=timedelta.max),
        lambda: trial.update("123"),
        lambda: Segment("x" * 65),
    ],
)
def test_a_mistake_writes_nothing(mistake):
    with pytest.raises(InvalidInput):
        mistake()
    assert stored_keys() == []


def test_sites_keep_their_segments_apart_and_deleting_one_leaves_no_key():
    other = Segment("trial", site="shop")
    other.add(1, expires=timedelta(days=1))
    assert (1 in trial, trial.exists(), "shop" in site_names()) == (False, False, True)
    other.delete()
    assert stored_keys("*segments*") == []
