"""History in SQL stays right when Redis is lost, or goes back to an old snapshot."""

from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django.core.management import call_command

from tallyboard.people import Person, erase
from tests.support.commands import housekeeping
from tests.support.internals import delete_days, forget_caches, has_history_in_sql, open_site
from tests.support.keyspace import all_keys
from tests.support.traffic import at, report, table
from visits.events import EventLog
from visits.housekeeping.deletion import delete_site
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

MAY_1, MAY_2 = date(2025, 5, 1), date(2025, 5, 2)


@pytest.fixture(autouse=True)
def _now(time_machine, redis):
    time_machine.move_to(datetime(2025, 6, 15, 12, tzinfo=UTC))


def fill():
    for day in (MAY_1, MAY_2):
        for user in ("ann", "bob"):
            record_visit(user_id=user, when=at(f"{day} 10:00"), path=f"/{user}")
            track("paid", user_id=user, when=at(f"{day} 10:02"), card=f"of {user}")
    flush()


@pytest.mark.parametrize("what", ["site", "days", "retention"])
def test_after_redis_is_lost_sql_can_still_be_emptied(what, redis_server, configure):
    fill()
    housekeeping()
    redis_server.flush()
    record_visit(visitor="new")
    flush()
    if what == "site":
        delete_site(open_site())
    elif what == "days":
        delete_days(MAY_1, MAY_2)
    else:
        configure(KEEP_DAYS={"days": 5})
        housekeeping()
    assert not any(map(has_history_in_sql, [None] if what == "site" else [MAY_1, MAY_2]))


def dump(redis):
    return {key: redis.dump(key) for key in all_keys("tally:*")}


def go_back(redis, redis_server, snapshot):
    redis_server.flush()
    for key, value in snapshot.items():
        redis.restore(key, 0, value)
    forget_caches()


def test_old_snapshot_with_a_waiting_late_hit_does_not_double_it(redis, redis_server):
    fill()
    housekeeping()
    record_visit(visitor="late", when=at(f"{MAY_2} 20:00"), path="/late")
    flush()
    snapshot = dump(redis)
    housekeeping()
    go_back(redis, redis_server, snapshot)
    record_visit(visitor="later", when=at(f"{MAY_2} 21:00"), path="/later")
    whole = report()
    assert (whole.visits, whole.pageviews, sum(row.pageviews for row in whole.breakdowns["page"])) == (
        6,
        6,
        6,
    )


def test_old_snapshot_then_backup_keeps_the_day(redis, redis_server, tmp_path):
    fill()
    housekeeping()
    snapshot = dump(redis)
    record_visit(visitor="late", when=at(f"{MAY_2} 20:00"), path="/late")
    flush()
    housekeeping()
    go_back(redis, redis_server, snapshot)
    housekeeping()
    before = table("page")
    call_command("backup", tmp_path / "b", stdout=StringIO())
    call_command("restore", "--overwrite", tmp_path / "b", stdout=StringIO())
    forget_caches()
    assert table("page") == before


def test_old_snapshot_from_before_an_event_was_deleted(redis, redis_server):
    fill()
    track("refund", user_id="ann", when=at(f"{MAY_1} 10:03"))
    flush()
    housekeeping()
    snapshot = dump(redis)
    erase(Person("user", "ann"))
    go_back(redis, redis_server, snapshot)
    erase(Person("user", "ann"))  # What the owner would do next.
    assert [event.user_id for event in EventLog().between("paid")] == ["bob", "bob"]
    assert EventLog().count("refund") == 0


def test_a_day_is_still_read_from_a_snapshot_that_is_older_than_its_late_hit(redis, redis_server):
    fill()
    housekeeping()
    snapshot = dump(redis)
    record_visit(visitor="late", when=at(f"{MAY_2} 20:00"), path="/late")
    housekeeping()
    go_back(redis, redis_server, snapshot)
    assert table("page", "event=paid") == {"/ann": 2, "/bob": 2}
