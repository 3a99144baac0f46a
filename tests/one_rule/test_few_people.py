"""One rule hides what may stand for a single person, from whoever may not see users."""

import pytest

from tallyboard.models import Scope
from tests.one_rule.asking import api
from tests.support.traffic import at
from visits.tracking import flush, track

ONE_VISITOR = [({"visitor": "a"}, f"{day} 09") for day in (11, 12, 13)]
ONE_ALL_DAY = [({"visitor": "a"}, f"11 {hour}") for hour in (10, 12, 14)]
TWO_USERS = [({"user_id": day % 2}, f"{day} 09") for day in (11, 12, 13)]
THREE_USERS = [({"user_id": day}, f"{day} 09") for day in (11, 12, 13)]
THREE_AT_ONCE = [({"visitor": name}, "11 09") for name in "abc"]


@pytest.mark.parametrize("rotation", ["daily", "never"])
@pytest.mark.parametrize(
    ("payers", "is_shown"),
    [
        (ONE_VISITOR, False),
        (ONE_ALL_DAY, False),
        (TWO_USERS, False),
        (THREE_USERS, True),
        (THREE_AT_ONCE, True),
    ],
)
def test_events_goals_splits_and_filters_agree(configure, staff_client, rotation, payers, is_shown):
    configure(VISITOR_ROTATION=rotation)
    for who, when in payers:
        for event in ("cart", "buy"):
            track(event, **who, when=at(f"2026-12-{when}:00"), revenue=10, code="secret")
    flush()
    event, report, funnel, filtered = (
        api(route, scope=Scope.TRAFFIC)
        for route in (
            "event?name=buy",
            "report?goal=buy",
            "funnel/analysis?step1=cart&step2=buy&by=visit&split=property.code",
            "report?property.code=secret",
        )
    )
    suggested = staff_client("visits.view_traffic").get(
        "/analytics/?dimension=property&property=code&suggest="
    )
    shown = [
        any(one["sum"] for one in event["properties"]),
        "secret" in str(event),
        bool(report["goal"]["revenue"]),
        bool(report["breakdowns"]["source"][0]["revenue"]),
        "secret" in str(funnel),
        bool(filtered["visits"]),
        "secret" in suggested.text,
    ]
    assert shown == [is_shown] * len(shown)
