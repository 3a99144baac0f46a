from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from django.test import RequestFactory

from tallyboard.errors import InvalidInput, NotFound
from tests.support.internals import lower_limit
from tests.support.people import day, do, ids, noon, stored_keys
from tests.support.traffic import FIREFOX, GOOGLEBOT, event_summary, table
from visits.audiences import Audience
from visits.events import EventLog
from visits.events.summary import count_events
from visits.stats import Stats
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db


def at(timestamp):
    return datetime.fromtimestamp(timestamp, UTC)


def test_events_are_found_by_time_and_keep_their_order_through_changes():
    for n in range(3):
        track("ticket", user_id=1, when=at(1459746182 + 100 * n), n=n)
    for timestamp in (1459746192, 1459746222):
        track("line", visitor="v", when=at(timestamp))
    flush()
    log = EventLog()
    second, third = log.between("ticket", at(1459746282))
    assert (second.when, second.properties, second.user_id) == (at(1459746282), {"n": 1}, "1")
    assert (third.when, third.properties) == (at(1459746382), {"n": 2})

    log.update(second.id, {"n": 7, "owner": "é"})
    log.update(third.id, {"n": None})
    assert [one.properties for one in log.between("ticket")] == [{"n": 0}, {"n": 7, "owner": "é"}, {}]

    assert log.delete(second.id) == 1
    assert (log.count("ticket"), len(list(log.of_user(1))), log.count("line")) == (2, 2, 2)
    assert log.oldest() == at(1459746182)
    with pytest.raises(NotFound):
        log.get(second.id)


def test_a_request_says_who_it_was(owner):
    for user, agent in ((owner, FIREFOX), (None, FIREFOX), (None, GOOGLEBOT)):
        request = RequestFactory().post("/join/", headers={"User-Agent": agent})
        request.user = user
        track("signup", request=request)
    flush()
    assert [one.user_id for one in EventLog().between("signup")] == [str(owner.pk), None]


def test_an_event_is_a_goal_under_any_filter():
    for visitor, path in (("a", "/pricing"), ("b", "/pricing"), ("c", "/")):
        record_visit(visitor=visitor, path=path, when=noon(1))
    for visitor in "aac":
        track("signup", visitor=visitor, when=noon(1, 1))
    assert (table("event"), table("event", "page=/pricing")) == ({"signup": 2}, {"signup": 1})


def test_properties_keep_their_types_up_to_the_limits():
    given = {
        "name": "é" * 500,
        "visit": True,
        "price": Decimal("9.90"),
        "on": date(2025, 1, 2),
        "big": 2**63 - 1,
    }
    padding = {f"p{n}": n for n in range(23)}
    do("x" * 64, 1, 1, **given, **padding, key=UUID(int=1), absent=None)
    (event,) = EventLog().of_user(1)
    assert event.properties == {**given, **padding, "price": 9.9, "on": "2025-01-02", "key": str(UUID(int=1))}


INVALID = [
    ("", {"user_id": 1}),
    ("x" * 65, {"user_id": 1}),
    ("a\nb", {"user_id": 1}),
    (5, {"user_id": 1}),
    ("ok", {}),
    ("ok", {"user_id": "x" * 256}),
    ("ok", {"user_id": 1, "site": "{bad}"}),
    ("ok", {"user_id": 1, "when": datetime(2025, 1, 1)}),  # noqa: DTZ001
    ("ok", {"user_id": 1, "note": "x" * 501}),
    ("ok", {"user_id": 1, "items": [1]}),
    ("ok", {"user_id": 1, "price": float("nan")}),
    ("ok", {"user_id": 1, "x" * 65: 1}),
    ("ok", {"user_id": 1, **{f"p{n}": n for n in range(31)}}),
]


def test_an_invalid_event_is_logged_and_counted(caplog):
    for name, arguments in INVALID:
        track(name, **arguments)
    assert table("left_out") == {"Invalid events": len(INVALID)}
    assert sum("was left out" in message for message in caplog.messages) == len(INVALID)
    assert EventLog().names() == []


@pytest.mark.parametrize(("name", "arguments"), INVALID)
def test_an_invalid_event_raises_under_debug(settings, name, arguments):
    settings.DEBUG = True
    with pytest.raises(InvalidInput):
        track(name, **arguments)


def test_names_past_the_limit_are_reported_until_one_is_deleted(monkeypatch, owner_client):
    lower_limit(monkeypatch, "event names", 2)
    for name in ("a", "b", "c", "d", "a"):
        do(name, 1, 1)
    log = EventLog()
    assert (log.names(), log.unlogged()) == (["a", "b"], (2, "d"))
    assert "2 events were left out of the log" in owner_client.get("/analytics/events/").text

    assert log.delete_name("a") == 2
    assert stored_keys("*:events:*:a") == []
    do("d", 1, 1)
    assert (log.names(), log.unlogged(), ids(Audience.did("d", day(1)))) == (["b", "d"], (0, ""), [1])


def test_a_summary_has_top_values_and_exact_sums():
    do("buy", 1, *range(600), plan="pro", price=0.1)
    do("buy", 2, 1, 1, 1, plan="one's own", price="free", gift=True)
    do("buy", 9, 1, plan="later")
    log = EventLog()
    summary = Stats(day(1), day(2)).event("buy")
    plan, price, gift = summary.properties
    assert (summary.events, summary.users, count_events(log, day(9), day(9))[0].events) == (603, 600, 1)
    assert [(one.value, one.events) for one in plan.top] == [("pro", 600), ("one's own", 3)]
    assert (price.sum, price.mean, gift.sum, gift.top[0].value) == (60, 0.1, None, True)

    shared = event_summary("buy", day(1), day(2), may_see="totals").properties[0]
    assert ([one.value for one in shared.top], shared.distinct) == (["pro"], 2)
