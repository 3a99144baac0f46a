from datetime import timedelta
from itertools import combinations, count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tallyboard.errors import InvalidInput, NotFound, TallyboardError
from tests.support.internals import leave_queries_no_time, settle
from tests.support.people import day, do, ids, noon
from visits.funnels import Funnel
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

paying = Funnel(["signup", "pay"], timedelta(days=2))
_sites = (f"site-{n}" for n in count())


def reached(funnel, first=1, last=9):
    return [step.reached for step in funnel.report(day(first), day(last))]


def test_order_and_the_window_matter_and_those_who_dropped_are_an_audience():
    do("pay", 1, 2)
    do("signup", 2, 1, 2, 3, 4)
    do("pay", 4, 1, 5)
    do("pay", 4, 3, minutes=1)
    assert [(step.reached, step.dropped, step.share) for step in paying.report(day(1), day(9))] == [
        (4, 3, 1),
        (1, 0, 0.25),
    ]
    assert ids(paying.dropped(1, day(1), day(9))) == [2, 3, 4]
    assert 1 in paying.reached(2, day(1), day(9))


def test_only_the_first_step_must_lie_in_the_range():
    do("signup", 2, 1)
    do("signup", 3, 2)
    do("pay", 4, 1, 2)
    assert reached(paying, 2, 2) == [1, 1]


def test_events_of_the_same_instant_count_in_the_order_they_came():
    for user, events in {1: ["signup", "pay"], 2: ["pay", "signup"]}.items():
        for event in events:
            track(event, user_id=user, when=noon(1))
    flush()
    assert ids(paying.reached(2, day(1), day(1))) == [1]


def test_a_funnel_by_visit_counts_anonymous_visitors_and_goes_on_through_signing_in():
    by_visit = Funnel(["cart", "pay"], by="visit")
    for visitor in "abc":
        track("cart", visitor=visitor, when=noon(1))
    track("pay", visitor="a", user_id=1, when=noon(1, 5))
    track("pay", visitor="b", when=noon(1, 45))
    flush()
    assert (reached(by_visit), reached(Funnel(["cart", "pay"]))) == ([3, 1], [0, 0])
    assert ids(by_visit.reached(2, day(1), day(1))) == [1]

    # A late pageview fills the gap, and makes one visit of the two.
    record_visit(visitor="b", when=noon(1, 20))
    flush()
    assert reached(by_visit) == [3, 2]


def test_a_funnel_is_saved_by_name(db):
    paying.save("Paying")
    assert Funnel.open("Paying") == paying
    with pytest.raises(NotFound, match="no saved funnel 'Paying'"):
        Funnel.open("Paying", site="other")


@pytest.mark.parametrize(
    "arguments",
    [(["a"],), ("ab",), (["a"] * 9,), (["a", ""],), (["a", "b"], 7), (["a", "b"], timedelta(1), "day")],
)
def test_a_bad_funnel_is_refused(arguments):
    with pytest.raises(InvalidInput):
        Funnel(*arguments)


def test_a_funnel_that_takes_too_long_is_stopped(monkeypatch):
    do("signup", 1, 1, 2, 3)
    settle()
    leave_queries_no_time(monkeypatch)
    with pytest.raises(TallyboardError, match="was stopped"):
        reached(paying)


MINUTES = st.integers(0, 120) | st.integers(680, 760)  # The later ones straddle midnight.
NAMES = st.sampled_from("abc")


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(MINUTES, st.integers(0, 3), NAMES), min_size=15, max_size=40, unique_by=lambda one: one[:2]
    ),
    st.lists(NAMES, min_size=2, max_size=4),
    st.sampled_from([5, 40, 700]),
    st.sampled_from(["user", "visit"]),
    st.integers(1, 2),
)
def test_random_funnels_agree_with_trying_every_choice_of_events(events, steps, window, by, last):
    site = next(_sites)
    for at, (minute, user, name) in enumerate(events):
        track(name, user_id=user, when=noon(1, minute), site=site)
        if at % 7 == 0:
            flush()  # Out of order and in several batches, so that visits merge.
    flush()

    journeys = []
    for user in range(4):
        previous = None
        for minute, _, name in sorted(one for one in events if one[1] == user):
            if previous is None or (by == "visit" and (minute - previous >= 30 or previous < 720 <= minute)):
                journeys.append((user, []))
            journeys[-1][1].append((minute, name))
            previous = minute

    def depth(journey):
        return sum(
            any(
                [name for _, name in chosen] == steps[:size]
                and chosen[-1][0] - chosen[0][0] <= window
                and noon(1, chosen[0][0]).date() <= day(last)
                for chosen in combinations(journey, size)
            )
            for size in range(1, len(steps) + 1)
        )

    depths = [(user, depth(journey)) for user, journey in journeys]
    funnel = Funnel(steps, timedelta(minutes=window), by, site=site)
    assert reached(funnel, 1, last) == [sum(got > step for _, got in depths) for step in range(len(steps))]
    best = dict(sorted(depths))
    for step in range(1, len(steps)):
        assert ids(funnel.dropped(step, day(1), day(last))) == [user for user in best if best[user] == step]
