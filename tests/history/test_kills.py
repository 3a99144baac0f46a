"""A real SIGKILL before each write of the work that moves or edits history."""

import pytest
from more_itertools import consume

from tests.history.scene import (
    ANN,
    BOB,
    MAY_1,
    MAY_2,
    MAY_3,
    all_rows,
    assert_tidy,
    figures,
    fill,
    late_hit,
    parts_in_use,
    places_with,
    seal,
)
from tests.history.steps import killed_at_each_step
from tests.support.internals import delete_days, has_waiting_hits, settle
from visits.counters.sites import Site
from visits.counters.users import number_of
from visits.events import EventLog
from visits.history import sealing
from visits.housekeeping.erasure import erase_user
from visits.housekeeping.periodic import look_after

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.usefixtures("in_june"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


@pytest.fixture(autouse=True)
def _sealed_and_new(in_june):
    fill(MAY_1)
    settle()
    fill(MAY_2)
    late_hit()


FIGURES = (4, 5, 2, {"/shop": 4, "/late": 1})


def test_saving_sealing_and_settling_lose_and_double_nothing():
    rows = all_rows()
    for _ in killed_at_each_step(settle):
        assert figures() == FIGURES
        settle()
        assert (figures(), all_rows(), has_waiting_hits()) == (FIGURES, rows, False)
        assert_tidy()


def test_joining_loses_and_doubles_nothing(monkeypatch):
    settle()
    rows = all_rows()
    monkeypatch.setattr(sealing, "PARTS_A_JOIN", 2)
    for _ in killed_at_each_step(lambda: consume(sealing.join_parts(Site.open()))):
        assert figures() == FIGURES
        settle()
        assert (all_rows(), parts_in_use().count()) == (rows, 1)
        assert_tidy()


def test_housekeeping_finishes_an_erasure():
    seal()
    fill(MAY_3, users=[ANN])
    for _ in killed_at_each_step(lambda: erase_user(Site.open(), ANN), every=3):
        assert figures()[:2] == (5, 6)
        if number_of(Site.open(), ANN) is not None:  # It had not begun.
            continue
        look_after(Site.open(), seals_all=True)
        assert places_with(ANN) | places_with("card of ann") == set()
        assert (figures()[:3], [event.user_id for event in EventLog().between("paid")]) == (
            (5, 6, 2),
            [BOB] * 2,
        )
        assert_tidy()


def test_deleting_a_day_can_be_done_again():
    for _ in killed_at_each_step(lambda: delete_days(MAY_1, MAY_1), every=2):
        assert figures(MAY_2, MAY_2) == (2, 2, 2, {"/shop": 2})
        delete_days(MAY_1, MAY_1)
        assert (figures(), places_with(f"on {MAY_1}")) == ((2, 2, 2, {"/shop": 2}), set())
