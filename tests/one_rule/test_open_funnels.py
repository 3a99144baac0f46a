"""Whoever still has time for the next step has not dropped."""

from datetime import date, timedelta

import pytest

from tests.one_rule.asking import NOW, TODAY, api, download, visit
from tests.support.traffic import at
from visits.funnels import Funnel, Page
from visits.tracking import flush, record_visit, track

FIRST = date(2026, 11, 20)
TRIAL = Funnel(["signup", "try", "buy"], timedelta(days=14))


@pytest.fixture
def _users():
    for user, steps in {
        "late": {"11-20": "signup"},
        "new": {"12-12": "signup"},
        "trying": {"12-10": "signup", "12-11": "try"},
        "tried": {"11-20": "signup", "11-21": "try"},
        "again": {"11-20": "signup", "11-21": "try", "12-15": "signup"},
        "done": {"12-10": "signup", "12-11": "try", "12-12": "buy"},
    }.items():
        for day, event in steps.items():
            track(event, user_id=user, when=at(f"2026-{day} 09:00"), plan="pro")
    flush()
    TRIAL.save("trial")


@pytest.mark.usefixtures("_users")
def test_they_are_counted_apart_everywhere(owner_client):
    expected = [(6, 1, 1), (4, 1, 2), (1, 0, 0)]
    assert [(one.reached, one.dropped, one.on_their_way) for one in TRIAL.report(FIRST, TODAY)] == expected
    fields = ("reached", "dropped", "on_their_way")
    assert [tuple(one[name] for name in fields) for one in api("funnel?name=trial")] == expected
    page = owner_client.get("/analytics/funnels/?name=trial")
    assert "1 dropped (25%)" in page.text
    assert "2 still on their way" in page.text
    rows = download(
        owner_client, "/analytics/funnels.csv?step1=signup&step2=try&step3=buy&within=14&split=property.plan"
    )
    assert [tuple(int(row[name]) for name in fields) for row in rows] == expected * 2
    assert list(rows[0])[-2:] == ["p_value", "on_their_way"]


@pytest.mark.usefixtures("_users")
def test_they_join_the_dropped_once_their_time_is_up(time_machine):
    dropped = TRIAL.dropped(2, FIRST, TODAY)
    assert list(dropped) == api("funnel/dropped?name=trial&step=2")["user_ids"] == ["tried"]
    assert api("query/users", {"parts": [{"kind": "dropped", "name": "trial"}]})["user_ids"] == ["late"]
    assert len(TRIAL.reached(2, FIRST, TODAY)) == 4
    time_machine.shift(timedelta(days=10))
    assert set(dropped) == {"tried", "trying"}


@pytest.mark.parametrize(("by", "dropped", "on_their_way"), [("visit", 2, 1), ("person", 1, 2)])
def test_a_visit_that_has_ended_goes_no_further(by, dropped, on_their_way):
    visit("2026-12-16 08:00", "/a/")
    visit("2026-12-16 10:30", "/a/")
    record_visit(user_id=1, path="/a/", when=NOW - timedelta(hours=2))
    flush()
    [first, _] = Funnel([Page("/a/"), Page("/b/")], by=by).report(TODAY, TODAY)
    assert (first.dropped, first.on_their_way) == (dropped, on_their_way)
