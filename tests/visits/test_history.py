"""Housekeeping saves history to SQL, and everything goes on working."""

import subprocess
import sys
from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django import db
from django.core.management import CommandError, call_command

from tallyboard.people import Person, erase, export
from tests.support.commands import housekeeping
from tests.support.health import warnings
from tests.support.internals import (
    can_recognise,
    delete_days,
    forget_caches,
    has_history_in_sql,
    lower_limit,
    open_site,
    rows_in_sql,
    site_keys,
    sql_refuses_history,
)
from tests.support.keyspace import contents, wipe
from tests.support.traffic import at, report, table
from visits.events import EventLog
from visits.housekeeping import periodic
from visits.housekeeping.deletion import delete_site
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

MAY_1, MAY_2 = date(2025, 5, 1), date(2025, 5, 2)
ANN = Person("user", "ann")


@pytest.fixture(autouse=True)
def _two_closed_days(time_machine, redis):
    time_machine.move_to(datetime(2025, 6, 15, 12, tzinfo=UTC))
    for day in (MAY_1, MAY_2):
        for user in ("ann", "bob"):
            record_visit(user_id=user, when=at(f"{day} 10:00"), path="/", referrer="https://bing.com/")
            record_visit(user_id=user, when=at(f"{day} 10:01"), path=f"/{user}")
            track("paid", user_id=user, when=at(f"{day} 10:02"), by=f"card of {user}")
        record_visit(visitor="someone", when=at(f"{day} 11:00"), path="/docs")
    record_visit(visitor="someone", path="/today")
    flush()


def late_hit():
    record_visit(visitor="late", when=at(f"{MAY_2} 20:00"), path="/late")
    flush()


def sql_fails():
    def refuse(*_):
        raise db.OperationalError("the server is away")

    return db.connection.execute_wrapper(refuse)


def everything():
    """Read it afresh from where it is stored."""
    forget_caches()
    return report(), report("source=Bing"), list(EventLog().between("paid")), export(ANN)


def test_closed_days_read_the_same_after_housekeeping():
    before = everything()
    housekeeping()
    assert (has_history_in_sql(), everything()) == (True, before)
    assert housekeeping() == "default: nothing to delete\n"


def test_a_setting_keeps_history_out_of_sql(configure):
    before = everything()
    configure(ARCHIVE=False)
    housekeeping()
    assert (has_history_in_sql(), everything()) == (False, before)


def test_a_hosts_tests_do_not_move_history_into_their_database(monkeypatch, redis):
    periodic.run_in_web_process()
    assert not has_history_in_sql()
    monkeypatch.delattr("django.core.mail.outbox")
    redis.delete(site_keys().housekeeping)
    periodic.run_in_web_process()
    assert has_history_in_sql()


def test_a_late_hit_joins_its_closed_day_and_its_month():
    housekeeping()
    late_hit()
    for _ in range(2):
        assert table("page", "period=&from=2025-05-01&to=2025-05-31")["/late"] == 1
        housekeeping()


def test_with_sql_down_recording_goes_on(monkeypatch):
    housekeeping()
    forget_caches()
    lower_limit(monkeypatch, "hits left waiting", 1)
    with sql_fails():
        late_hit()
        record_visit(visitor="another", path="/today")
        periodic.run_if_due()
        with pytest.raises(CommandError, match="SQL database cannot be used"):
            housekeeping()
    assert (table("page")["/late"], table("page", "period=today")) == (1, {"/today": 2})


def test_an_event_of_a_closed_day_can_be_changed_and_deleted():
    housekeeping()
    log = EventLog()
    first, second, *rest = log.between("paid")
    log.update(first.id, {"by": "cash"})
    assert log.delete(second.id) == 1
    assert [log.get(first.id).properties, *log.between("paid")][::2] == [{"by": "cash"}, rest[0]]


def test_export_and_erasure_reach_the_visits_of_closed_days():
    housekeeping()
    visits = export(ANN)["site:default"]["visits"]
    assert [(visit["when"][:16], visit["source"]) for visit in visits] == [
        ("2025-05-01T10:00", "Bing"),
        ("2025-05-02T10:00", "Bing"),
    ]
    assert [hit.get("page") or hit["event"] for hit in visits[0]["hits"]] == ["/", "/ann", "paid"]

    erase(ANN)
    filtered = report("source=Bing")
    assert (filtered.visits, filtered.visitors, filtered.users) == (4, 2, 1)
    assert [event.user_id for event in EventLog().between("paid")] == ["bob", "bob"]
    assert (can_recognise("ann"), can_recognise("bob")) == (False, True)


def test_an_erasure_that_sql_cut_short_is_finished_by_the_next():
    housekeeping()
    forget_caches()
    with sql_refuses_history("the server is away"), pytest.raises(db.DatabaseError):
        erase(ANN)
    erase(ANN)
    assert report("source=Bing").users == 1
    assert not can_recognise("ann")


def test_a_setting_keeps_users_out_of_the_visit_rows(configure):
    configure(SITE="private", LINK_VISITS_TO_USERS=False)
    record_visit(user_id="ann", path="/a")
    record_visit(visitor="someone", path="/b")
    signed_in, anonymous = report("page=/a"), report("page=/b")
    assert (report().users, signed_in.visitors, signed_in.users, anonymous.users) == (1, 1, None, 0)
    assert "LINK_VISITS_TO_USERS is off" in signed_in.notices[0]
    assert export(ANN)["site:private"]["visits"] == []
    assert not can_recognise("ann")


@pytest.mark.parametrize("kind", ["users", "events", "breakdowns"])
def test_retention_reaches_closed_days_and_leaves_their_totals(kind, configure):
    housekeeping()
    configure(KEEP_DAYS={kind: 10})
    housekeeping()
    forget_caches()
    assert report().pageviews == 11
    if kind == "users":
        assert {(row.visitors, row.users) for row in report().breakdowns["source"][:1]} == {(2, None)}
    elif kind == "events":
        assert list(EventLog().between("paid")) == []
    else:
        assert (table("page"), can_recognise("ann")) == ({"/today": 1}, False)


def test_deleting_days_or_the_site_deletes_their_rows():
    housekeeping()
    delete_days(MAY_2, MAY_2)
    assert table("page", "period=&from=2025-05-01&to=2025-05-31")["/docs"] == 1
    assert not has_history_in_sql(MAY_2)
    delete_site(open_site())
    assert (rows_in_sql(), contents("tally:{default}:*")) == (0, {})


def test_days_that_have_only_their_totals_go_with_their_site(configure):
    housekeeping()
    configure(KEEP_DAYS={"breakdowns": 10, "events": 10})
    housekeeping()
    delete_site(open_site())
    assert rows_in_sql() == 0


@pytest.mark.parametrize("options", [[], ["--pause-writes"]])
def test_a_backup_holds_both_places(options, tmp_path):
    housekeeping()
    late_hit()
    before = everything()
    call_command("backup", tmp_path / "backup", *options, stdout=StringIO())
    housekeeping()
    wipe()
    call_command("restore", tmp_path / "backup", stdout=StringIO())
    assert everything() == before
    housekeeping()
    assert everything() == before


def test_a_process_that_only_records_imports_nothing_that_only_reports_need(redis_server, tmp_path):
    code = f"""
import sys, django
from django.conf import settings
settings.TALLYBOARD = {{"REDIS_URL": "{redis_server.url}", "DATA_DIR": "{tmp_path}", "HOUSEKEEPING": False}}
django.setup()
import visits.middleware, visits.urls
from visits.tracking import flush, track
track("paid", user_id="cy")
flush()
print(any(name in sys.modules for name in ("numpy", "duckdb", "pyarrow")))
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (ran.stdout, EventLog().count("paid")) == ("False\n", 5)


@pytest.mark.django_db(transaction=True)  # A failed insert would spoil the transaction around the test.
def test_health_says_when_sql_reads_but_refuses_the_history():
    with sql_refuses_history("the disk is full", "INSERT"):
        periodic.run_if_due()
        assert "the disk is full" in " ".join(warnings().values())
    housekeeping()
    assert "the disk is full" not in " ".join(warnings().values())


def test_a_page_explains_history_that_cannot_be_read(admin_client):
    housekeeping()
    forget_caches()
    with sql_refuses_history("secret-host is down"):
        response = admin_client.get("/analytics/?period=all")
    assert response.status_code == 503
    assert "SQL database cannot be used" in response.text
    assert "secret-host" not in response.text


def test_a_site_that_housekeeping_cannot_read_does_not_hold_up_the_others(redis):
    record_visit(visitor="someone", site="another")
    flush()
    redis.hset(site_keys("another").meta, "format", 99)
    with pytest.raises(CommandError, match="another"):
        housekeeping()
    assert has_history_in_sql()
