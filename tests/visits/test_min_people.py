"""Without the permission to see users, no property may single out one or two people."""

import pytest

from tests.support.people import day, do, noon
from tests.support.traffic import event_summary
from visits.tracking import track

pytestmark = pytest.mark.django_db


def shown():
    [only] = event_summary("buy", day(1), day(9), may_see="totals").properties
    return [one.value for one in only.top], only.sum


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([77701], ([], None)),
        ([5, 7], ([], None)),
        ([5, 7, 9], ([], 21)),
        ([5, 5, 5], ([5], 15)),
        ([5, 5, 5, 77701], ([5], None)),  # The sum, less what is listed, would be one person's.
        (["a", "b", "c", 77701], ([], None)),
    ],
)
def test_a_sum_needs_three_people(values, expected):
    for user, value in enumerate(values):
        do("buy", 1, user, customer=value)
        do("buy", 2, user, customer=value)
    values, total = expected
    assert shown() == (values, total and 2 * total)


@pytest.mark.parametrize(
    ("visits", "is_listed"),
    [
        ([("a", 1, 0), ("a", 2, 0), ("a", 3, 0)], False),
        ([("a", 1, 0), ("a", 1, 31), ("a", 1, 62)], False),
        ([("a", 1, 715), ("b", 1, 716), ("a", 1, 725)], False),  # Midnight starts a new visit.
        ([("a", 1, 0), ("b", 1, 5), ("c", 1, 10)], True),
    ],
)
def test_an_anonymous_visitor_who_returns_is_not_three_people(visits, is_listed):
    for visitor, number, minutes in visits:
        track("buy", visitor=visitor, when=noon(number, minutes), email="ana@example.com")
    assert shown()[0] == ["ana@example.com"] * is_listed


def test_the_page_shows_one_persons_number_only_to_those_who_may_see_users(staff_client, owner_client):
    do("buy", 1, 1, customer=77701)
    address = "/analytics/events/?name=buy&period=all"
    assert "701" in owner_client.get(address).text
    page = staff_client("visits.view_traffic").get(address).text
    assert ("77,701" in page, "77701" in page, "fewer than 3 people" in page) == (False, False, True)
