from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.core.management import call_command

from tests.support.internals import open_site, site_keys
from tests.support.redis_servers import RedisServer, wait_until
from tests.support.traffic import report, table
from visits.audiences import Audience
from visits.events import EventLog
from visits.housekeeping import periodic
from visits.ingest import writer as writer_module
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _far_from_midnight(time_machine):
    time_machine.move_to(datetime(2025, 6, 15, 12, tzinfo=UTC))


def ago(days, hour=0):
    return datetime.now(UTC).replace(hour=hour, minute=0) - timedelta(days=days)


def one_day(days):
    return f"period=&from={ago(days).date()}&to={ago(days).date()}"


def fill(site=None):
    for days in (11, 10):
        for hour, user in ((1, 1), (5, 1), (5, days)):
            record_visit(user_id=user, when=ago(days, hour), path="/docs", site=site)
        track("signup", user_id=days, when=ago(days, 5), site=site)
    flush()


def tidy():
    output = StringIO()
    call_command("housekeeping", stdout=output)
    return output.getvalue()


def test_by_default_only_events_older_than_a_year_go():
    fill()
    track("signup", user_id=1, when=ago(366))
    before = report()
    assert tidy() == "default: events deleted: 1\n"
    assert (report().days, EventLog().count("signup")) == (before.days, 2)


def test_a_merged_day_outlives_its_hours(configure, redis):
    configure(KEEP_DAYS={"hours": 10})
    fill()
    assert tidy() == "default: days pruned: 1\n"
    assert tidy() == "default: nothing to delete\n"
    keys = site_keys()
    assert [redis.exists(keys.visitors(ago(days).date(), 5)) for days in (11, 10)] == [0, 1]
    old = report(one_day(11) + "&interval=hour")
    assert (old.visitors, old.series[5].visitors, old.series[5].pageviews) == (2, None, 2)
    assert report().visitors == 3


def test_totals_outlive_breakdowns_and_late_hits_are_pruned_too(configure):
    configure(KEEP_DAYS={"breakdowns": 10, "hours": 10})
    fill()
    tidy()
    assert (report().pageviews, table("page")) == (6, {"/docs": 3})
    record_visit(visitor="late", when=ago(11, 9), path="/late")
    assert tidy() == "default: days pruned: 1\n"
    assert (report().pageviews, report().visitors, table("page")) == (7, 4, {"/docs": 3})


@pytest.mark.parametrize("kind", ["users", "days"])
def test_users_whose_days_are_gone_do_not_seem_new(kind, configure):
    configure(KEEP_DAYS={kind: 10})
    fill()
    tidy()
    first, last = ago(30).date(), ago(0).date()
    assert set(Audience.active(first, last)) == {"1", "10"}
    assert list(Audience.did("signup", first, last)) == ["10"]
    assert list(Audience.first_seen(ago(10).date(), last)) == ["10"]
    assert report().pageviews == (6 if kind == "users" else 3)


def test_old_events_leave_every_index(configure):
    configure(KEEP_DAYS={"events": 10})
    fill()
    tidy()
    assert [event.user_id for event in EventLog().between("signup")] == ["10"]
    assert list(EventLog().of_user(11)) == []
    assert table("event") == {"signup": 2}


def test_a_very_long_retention_keeps_everything(configure):
    configure(KEEP_DAYS={"days": 10**9})
    fill()
    assert tidy() == "default: nothing to delete\n"


def test_a_site_follows_the_project_that_counts_into_it(configure):
    configure(SITE="theirs")
    fill()
    fill("imported")
    periodic.run_if_due()
    configure(SITE="ours", KEEP_DAYS={"days": 1})
    tidy()
    assert (report(site="theirs").pageviews, report(site="imported").pageviews) == (6, 0)


def test_a_damaged_site_does_not_keep_the_others_from_their_turn(configure, redis, caplog):
    configure(KEEP_DAYS={"days": 10})
    fill("a")
    fill("b")
    redis.set(site_keys("a").unsettled_days, "not a hash")
    periodic.run_if_due()
    assert (report(site="b").pageviews, "passed over the site a" in caplog.text) == (3, True)


@pytest.mark.own_servers
@pytest.mark.usefixtures("awake_writer")
def test_a_writer_applies_retention_by_itself_even_when_redis_is_full(configure, monkeypatch):
    with RedisServer() as server:
        configure(REDIS_URL=server.url)
        fill()
        server.client.config_set("maxmemory", 1)
        monkeypatch.delattr("django.core.mail.outbox")  # Under a host's tests, it keeps no house.
        monkeypatch.setattr(writer_module, "_HOUSEKEEPING_SECONDS", 0)
        monkeypatch.setattr(periodic.memory_use, "measure_once_a_day", lambda: None)  # It needs the database.
        configure(KEEP_DAYS={"days": 10})
        writer_module.writer.reset()
        writer_module.writer.start()
        wait_until(lambda: len(open_site().recorded_days()) == 1, "the old day to go")
        writer_module.writer.reset()
        assert report().pageviews == 3
