from itertools import count

import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st

from tallyboard.errors import InvalidInput
from tallyboard.periods import Period
from tests.support.people import come, day, noon, stored_keys
from visits.audiences.engagement import engagement
from visits.audiences.retention import retention
from visits.tracking import flush, track

pytestmark = pytest.mark.django_db

TODAY = 100
UNITS = st.sampled_from(["day", "week", "month"])
DAYS = st.integers(1, TODAY) | st.integers(TODAY - 12, TODAY)
HISTORY = st.sets(st.tuples(DAYS, st.integers(0, 20), st.sampled_from("ab")), min_size=25, max_size=90)
EVENTS = st.sampled_from([None, "a", "b"])

_sites = (f"site-{n}" for n in count())


@pytest.fixture(autouse=True)
def _today():
    with time_machine.travel(noon(TODAY, 60)):
        yield


def record(history):
    """Returns the site, and a function that answers from the plain history."""
    site = next(_sites)
    for number, user, event in history:
        track(event, user_id=user, when=noon(number), site=site)
    flush()

    def users(first, last, wanted=None):
        return {user for n, user, event in history if first <= day(n) <= last and wanted in (None, event)}

    return site, users


def test_a_weekly_table_marks_the_week_that_has_not_ended():
    come(90, 1, 2, 3)  # A Monday.
    come(97, 1, 4)
    cohorts = retention("week", 2)
    assert [(one.first, one.users, one.returned) for one in cohorts] == [
        (day(90), 3, [3, 1]),
        (day(97), 1, [1]),
    ]
    assert [one.unfinished for one in cohorts + retention("day", 2, day(91))] == [True, True, False, False]


@settings(max_examples=50)
@given(HISTORY, UNITS, st.integers(1, 8), DAYS, EVENTS, EVENTS, st.booleans())
def test_random_retention_tables_agree_with_plain_sets(history, unit, periods, last, start, back, first_time):
    site, users = record(history)
    expected = []
    for behind in reversed(range(periods)):
        period = Period.containing(day(last), unit).shifted(-behind)
        cohort = users(period.first, period.last, start)
        if first_time:
            cohort -= users(day(0), period.shifted(-1).last, start)
        later = [one for one in map(period.shifted, range(periods)) if one.first <= day(TODAY)]
        returned = [len(cohort & users(one.first, one.last, back)) for one in later]
        expected.append((period.first, len(cohort), returned, later[-1].last >= day(TODAY)))
    found = retention(unit, periods, day(last), start=start, back=back, first_time=first_time, site=site)
    assert [(one.first, one.users, one.returned, one.unfinished) for one in found] == expected
    assert stored_keys("*scratch*") == []


@settings(max_examples=20)
@given(HISTORY, UNITS, DAYS)
def test_engagement_agrees_with_plain_sets(history, unit, first):
    site, users = record(history)
    found = engagement(day(first), day(TODAY + 5), unit, site=site)
    assert found.activity[-1].day == day(TODAY)
    for point in found.activity:
        end = (point.day - day(0)).days
        sizes = [len(users(day(end - back), day(end))) for back in (0, 6, 29)]
        assert [point.daily, point.weekly, point.monthly] == sizes
        mean = sum(len(users(day(n), day(n))) for n in range(end - 29, end + 1)) / 30
        assert point.stickiness == (pytest.approx(mean / sizes[2]) if sizes[2] else None)
    for period, row in zip(Period.covering(day(first), day(TODAY), unit), found.lifecycle, strict=True):
        before = period.shifted(-1)
        now, previous = users(period.first, period.last), users(before.first, before.last)
        ever = users(day(0), before.last)
        groups = now, now - ever, now & previous, now & ever - previous, previous - now
        assert [row.active, row.new, row.returning, row.resurrected, row.lapsed] == list(map(len, groups))
    assert stored_keys("*scratch*") == []


def test_tables_that_are_too_large_are_refused():
    with pytest.raises(InvalidInput, match="1 to 36 periods"):
        retention(periods=37)
    with pytest.raises(InvalidInput, match="limit is 400"):
        engagement(day(-400), day(1))
