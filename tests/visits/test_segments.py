from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tallyboard.errors import InvalidInput
from tests.support.internals import sites
from tests.support.member_files import read_members
from tests.support.people import come, day, ids, noon, stored_keys
from visits.audiences import Audience
from visits.segments import Segment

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
    assert ids(Audience.everyone() - trial) == [3]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: trial.add(*range(1500), None),
        lambda: trial.add(1, "a\0b"),
        lambda: trial.add(1, expires=datetime(2030, 1, 1)),  # noqa: DTZ001
        lambda: trial.add(1, expires=14),
        lambda: trial.add(1, expires=timedelta.max),
        lambda: trial.update("123"),
        lambda: trial.add([1, 2]),
        lambda: trial.update([(1,), (2,)]),
        lambda: trial.add(1.0),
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
    assert (1 in trial, trial.exists(), "shop" in sites()) == (False, False, True)
    other.delete()
    assert stored_keys("*segments*") == []


def members_in(text):
    return read_members(text.encode(), "Europe/Stockholm")


@pytest.mark.parametrize(
    "text",
    [
        "user_id,expires\n007,2030-01-31\nb,\n",
        "Trial users\r\n\r\nUntil;Name;User ID\r\n2030/1/31;Ana;007\r\n;;\r\n;Bo;b\r\n",
        "\ufeffID\tExpires\n 007 \t2030-02-01 00:00\nb\n",
        "id,expires\n007,2030-01-31T23:00:00Z\nb,",
        "user_id;Expiry date\n007;31.01.2030\nb;",
        *(
            f"id;until\n007;{day}\nb;"
            for day in ("31 Jan 2030", "January 31, 2030", "31/01/2030", "1/31/2030")
        ),
    ],
)
def test_a_file_gives_the_same_members_however_it_was_saved(text):
    assert members_in(text) == {"007": datetime(2030, 1, 31, 23, tzinfo=UTC), "b": None}


def test_a_file_of_one_column_needs_no_header():
    assert list(members_in("7\n\n8\n")) == list(members_in("7;\n;\n8;\n")) == ["7", "8"]
    assert list(members_in("ana\n7\nhugo\n")) == ["ana", "7", "hugo"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("user_id,expires\n1,01/02/2030\n", "Line 2: '01/02/2030' is not a date"),
        ("user_id,expires\n1,31/01/2030\n2,01/31/2030\n", "Line 2: .* its day or its month first"),
        ("user_id,expires\n1,1900-12-31\n", "Line 2"),
        ("user_id,name\n1,a\n,b\n", "Line 3: The user id is missing"),
        ("user_id\n42.0\n", "Line 2: The id '42.0' is formatted as a number"),
        ('user_id\n7\n"1,043"\n', "Line 3: The id '1,043' is formatted as a number"),
        ("user_id\n7\n#N/A\n", "Line 3: '#N/A' is not a user id"),
        ("```csv\nuser_id\n7\n```\n", "Line 4: '```' is not a user id"),
        ("Customer\n7\n8\n", "Line 1: 'Customer' is unlike the other ids"),
        ("user_id\n1.02045E+16\n", "rounded the id"),
        ("user_id\n1,234\n", "more cells than the header"),
        ("name,plan\nana,pro\n", "No header was found"),
        ("email\nana@example.com\n", "Line 1: The column is named 'email'"),
        ("user_id\n", "no rows"),
    ],
)
def test_an_unclear_file_is_refused_with_its_line_and_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        members_in(text)
