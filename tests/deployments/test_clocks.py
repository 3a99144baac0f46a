"""Hosts that disagree about the time, the time zone or the secret key."""

import time
from datetime import UTC, date, datetime, timedelta
from io import StringIO
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.core.management import call_command

from leaderboard.ranking import Leaderboard
from tallyboard.periods import DAY, Calendar
from tallyboard.testing import temporary_redis
from tests.support.health import values, warnings
from tests.support.internals import open_site
from tests.support.traffic import at, record, report
from visits.events import EventLog
from visits.housekeeping.deletion import delete_site
from visits.ingest.status import Reporter
from visits.ingest.writer import writer
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db


def ahead(days):
    return time_machine.travel(datetime.now(UTC) + timedelta(days=days))


@pytest.mark.parametrize("days", [2, 400])
def test_nothing_is_deleted_by_a_host_whose_clock_has_jumped(days, configure, client):
    configure(KEEP_DAYS={"events": 1, "days": 1})
    board = Leaderboard.create("arcade", public=True, operator="sum", rolling_days=2, keep_days=1)
    board.submit("Ana", 60, idempotency_key="match")
    periods = board.periods()
    Segment("trial").add(1, expires=DAY)
    track("signup", user_id=1)
    record(1)

    with ahead(days):
        assert client.get("/boards/arcade/?period=rolling").status_code == 200
        board.submit("Hugo", 1)
        len(Segment("trial"))
        call_command("housekeeping", stdout=StringIO())

    assert board.submit("Ana", 60, idempotency_key="match").duplicate
    assert [board.select(period).entry("Ana").score for period in ("rolling", *periods)] == [60] * 4
    assert (list(Segment("trial")), EventLog().count("signup"), report().pageviews) == (["1"], 1, 1)


def test_health_shows_the_skew_of_this_host_and_of_another(monkeypatch):
    assert "Clock" not in warnings()
    with ahead(-3):
        assert "3 days behind" in warnings()["Clock"]
    with ahead(365), monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "web-2")
        Reporter().publish_if_due(0, 0)
    assert "365 days ahead" in warnings()["Clock"]


def test_a_leap_that_redis_shares_with_its_host_is_doubted_for_a_day(monkeypatch):
    from tallyboard.redis import clock

    began, steady = time.time(), time.clock_gettime(time.CLOCK_MONOTONIC)
    monkeypatch.setattr(clock, "_clock_of", lambda client, one=clock._RedisClock(): one)  # noqa: B008
    monkeypatch.setattr(clock, "_redis_time", time.time)

    def days_on(steady_hours, wall_days):
        monkeypatch.setattr(time, "clock_gettime", lambda which: steady + 3600 * steady_hours)
        with time_machine.travel(began + 86_400 * wall_days):
            return round((clock.agreed_now() - began) / 86_400)

    assert [days_on(0, 0), days_on(1, 400), days_on(2, 0), days_on(3, 400), days_on(28, 401)] == [
        0,
        0,
        0,
        0,
        401,
    ]


def test_a_hosts_own_tests_can_still_move_the_clock():
    with temporary_redis():
        board = Leaderboard.create("arcade", rolling_days=2)
        board.submit("Ana", 1)
        with ahead(3):
            assert board.select("rolling").count() == 0


@pytest.mark.parametrize("change", [{"VISITOR_SECRET": "another"}, {"VISITOR_ROTATION": "daily"}])
def test_health_warns_when_hosts_hash_visitors_differently(change, configure):
    record(1)
    assert values()["Visitor key last changed"] == "Never"
    configure(**change)
    record(1)
    assert "the same SECRET_KEY" in warnings()["Visitor key last changed"]


def test_health_warns_when_hosts_keep_data_for_different_times(configure, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "web-2")
        Reporter().publish_if_due(0, 0)
    configure(KEEP_DAYS={"days": 30})
    assert "different KEEP_DAYS" in warnings()["Retention"]


def test_visitors_rotate_by_the_sites_zone_and_not_by_the_hosts(configure):
    for zone in ("UTC", "Asia/Tokyo"):
        writer.reset()
        configure(TIME_ZONE=zone, VISITOR_ROTATION="daily")
        record(1, when=at("2025-03-01 20:00"))
    assert (report().visitors, report().visits) == (1, 1)


def test_a_deleted_site_returns_in_the_zone_of_the_settings(configure):
    record(1)
    configure(TIME_ZONE="Asia/Tokyo")
    record(1)
    delete_site(open_site())
    record(1)
    assert report().time_zone == "Asia/Tokyo"


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("America/St_Johns", date(2010, 11, 7)),  # 00:01 became 23:01.
        ("America/Goose_Bay", date(1988, 10, 30)),  # 00:01 became 22:01.
        ("America/Sao_Paulo", date(2018, 2, 18)),  # 00:00 became 23:00.
        ("Pacific/Apia", date(2011, 12, 30)),  # The whole day was skipped.
        ("Antarctica/Casey", date(2010, 3, 5)),  # 02:00 became 23:00.
    ],
)
def test_hits_count_where_the_clocks_change_across_midnight(zone, day, configure):
    calendar = Calendar(ZoneInfo(zone))
    times = [calendar.start_of(day) + 900 * quarter for quarter in range(-12, 120)]
    for moment in times:
        # Checked first, because a moment outside its own day sends the writer round in circles.
        own = calendar.day_of(moment)
        assert calendar.start_of(own) <= moment < calendar.start_of(own + DAY)
    configure(TIME_ZONE=zone)
    for moment in times:
        record_visit(visitor=str(moment), when=datetime.fromtimestamp(moment, UTC))
    flush()
    counted = report("interval=hour")
    assert (
        counted.pageviews == counted.visits == sum(point.pageviews for point in counted.series) == len(times)
    )
    assert counted.visitors == pytest.approx(len(times), abs=2)
