"""Where retention has left nothing, the answer is unknown."""

from datetime import date

import pytest

from tests.one_rule.asking import TODAY, api
from tests.support.commands import housekeeping
from tests.support.traffic import at
from visits.audiences import Audience
from visits.events import EventLog
from visits.funnels import Funnel
from visits.stats import Stats
from visits.tracking import flush, track

OLD, DAYS = date(2026, 9, 1), "from=2026-09-01&to=2026-09-01"
FUNNEL = Funnel(["signup", "buy"])


@pytest.fixture(autouse=True)
def _pruned(configure):
    for day in (OLD, date(2026, 12, 1)):
        track("signup", user_id=str(day), when=at(f"{day} 09:00"))
        track("buy", user_id=str(day), when=at(f"{day} 09:01"))
    flush()
    FUNNEL.save("sales")
    configure(KEEP_DAYS={"events": 40, "users": 40})
    housekeeping()


def test_a_funnel_is_unknown():
    assert FUNNEL.report(OLD, OLD) == FUNNEL.analyze(OLD, OLD).steps
    assert [one.reached for one in FUNNEL.report(OLD, OLD)] == [None, None]
    assert [one["reached"] for one in api(f"funnel?name=sales&{DAYS}")] == [None, None]
    assert FUNNEL.dropped(1, OLD, OLD).count() is None
    assert api(f"funnel/dropped?name=sales&step=1&{DAYS}")["users"] is None


def test_events_are_unknown():
    stats, log = Stats(OLD, OLD), EventLog()
    assert (
        {one.events for one in stats.events()} == {one["events"] for one in api(f"events?{DAYS}")} == {None}
    )
    summary = api(f"event?name=buy&{DAYS}")
    assert (summary["events"], summary["users"], stats.event("buy").events) == (None, None, None)
    assert "has deleted the event log" in summary["notices"][0]
    assert log.count("buy", *log.span(OLD, OLD)) is None


def test_an_audience_is_unknown(caplog):
    for audience in (
        Audience.active(OLD),
        Audience.did("buy", OLD) & Audience.everyone(),
        Audience.first_seen(OLD),
    ):
        assert audience.count() is None
        assert "1 Sep 2026" in audience.gaps()[0]
    assert len(Audience.active(OLD)) == 0
    assert "size is not known" in caplog.text
    body = {"parts": [{"kind": "active", "period": "dates", "first": str(OLD), "last": str(OLD)}]}
    for route in ("query/count", "query/users"):
        answer = api(route, body)
        assert answer["users"] is None
        assert "1 Sep 2026" in answer["notices"][0]


def test_what_is_left_is_counted_and_a_quiet_day_is_zero():
    for first, count in ((OLD, 1), (TODAY, 0)):
        assert FUNNEL.report(first, TODAY)[0].reached == count
        assert Stats(first, TODAY).event("buy").events == count
        assert EventLog().count("buy", *EventLog().span(first, TODAY)) == count
        assert Audience.active(first, TODAY).count() == count
