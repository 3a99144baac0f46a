"""Closed days move to SQL, and everything goes on working across both places."""

from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django import db
from django.core.management import CommandError, call_command

from tallyboard import memory_use
from tallyboard.redis.connection import get_redis
from tests.support.health import values, warnings
from tests.support.keyspace import all_keys, wipe
from tests.support.traffic import at, report, table
from visits.events import EventLog
from visits.hits import user_visitor
from visits.models import ArchivedPart
from visits.store import archive, sql
from visits.store.cache import part_cache
from visits.store.columns.marks import mark_of
from visits.store.columns.parts import MARKS
from visits.store.day_records import record_version
from visits.store.days import Days
from visits.store.deletion import delete_days
from visits.store.erasure import erase_user
from visits.store.fold import catch_up
from visits.store.reader import NotInDatabase
from visits.store.sites import Site
from visits.tracking import flush, record_visit, track
from visits.upkeep import periodic
from visits.upkeep.archiving import archive_days
from visits.upkeep.personal import export_user

pytestmark = pytest.mark.django_db

MAY_1, MAY_2 = date(2025, 5, 1), date(2025, 5, 2)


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


def housekeeping():
    said = StringIO()
    call_command("housekeeping", stdout=said, stderr=said)
    return said.getvalue()


def everything():
    """Read afresh from where it is stored."""
    part_cache().clear()
    return report(), report("source=Bing"), list(EventLog().between("paid")), export_user(Site.open(), "ann")


def days_in_redis():
    return sorted(key[-10:] for key in all_keys("*:parts:*"))


def assert_sql_holds_just_what_is_current():
    current = {
        version
        for one in Days(Site.open(), last=MAY_2).stored.values()
        for version in (*one.parts.values(), record_version(one))
    }
    rows = ArchivedPart.objects.exclude(name__startswith=sql.MONTH)
    assert sorted(rows.values_list("version", flat=True)) == sorted(current)


def late_hit():
    record_visit(visitor="late", when=at(f"{MAY_2} 20:00"), path="/late")
    flush()


def sql_fails():
    def refuse(*_):
        raise db.OperationalError("the server is away")

    return db.connection.execute_wrapper(refuse)


def test_closed_days_leave_redis_and_read_the_same():
    before = everything()
    assert "days archived: 2, months added up: 1" in housekeeping()
    assert (days_in_redis(), everything()) == (["2025-06-15"], before)
    assert housekeeping() == "default: nothing to delete\n"
    assert values()["Closed days in SQL"] == "2 of 2"
    sizes = memory_use.measure().owners["Site default, archived in SQL"]
    assert sizes[-1].size == sum(len(row.data) for row in ArchivedPart.objects.all())


def test_a_day_closes_an_hour_after_it_ends(time_machine):
    for time, waiting in (("00:59", ["2025-06-15"]), ("01:01", [])):
        time_machine.move_to(at(f"2025-06-16 {time}"))
        housekeeping()
        assert days_in_redis() == waiting


def test_a_setting_keeps_days_in_redis(configure):
    configure(ARCHIVE=False)
    housekeeping()
    assert (len(days_in_redis()), ArchivedPart.objects.count()) == (3, 0)


def test_a_hosts_tests_do_not_move_days_into_their_database(monkeypatch, redis):
    periodic.run_in_web_process()
    assert len(days_in_redis()) == 3
    monkeypatch.delattr("django.core.mail.outbox")
    redis.delete(Site.open().keys.housekeeping)
    periodic.run_in_web_process()
    assert len(days_in_redis()) == 1


def test_a_late_hit_joins_its_archived_day_and_its_month():
    housekeeping()
    late_hit()
    for _ in range(2):
        assert table("page", "period=&from=2025-05-01&to=2025-05-31")["/late"] == 1
        housekeeping()
    assert days_in_redis() == ["2025-06-15"]
    assert_sql_holds_just_what_is_current()


class Killed(BaseException):
    pass


def meddle(monkeypatch, step, action):
    """Does the action before the step'th call to Redis or SQL. Returns a list that is filled when it has."""
    calls, done, within, is_read = iter(range(10**6)), [], [], []

    reads = (sql.fetch, sql.rows_of)

    def is_reading_on(function):
        """Reads of SQL in a row, as for a month's sums, have no write between them to tell them apart."""
        is_read.append(function in reads)
        return is_read[-3:] == [True] * 3

    def counted(function):
        def call(*arguments, **named):
            # One that another makes, as `fetch` calls `rows_of`, is the same moment.
            if not done and not within and not is_reading_on(function) and next(calls) == step:
                done.append(True)
                action()
            within.append(function)
            try:
                return function(*arguments, **named)
            finally:
                within.pop()

        return call

    for name in ("insert", "fetch", "delete", "rows_of"):
        monkeypatch.setattr(sql, name, counted(getattr(sql, name)))
    monkeypatch.setattr(archive, "_set_field", counted(archive._set_field))
    monkeypatch.setattr(archive, "get_redis", counted(get_redis))
    return done


def kill():
    raise Killed


def race():
    late_hit()
    catch_up(Site.open())


def race_and_move():
    race()
    archive_days(Site.open())


@pytest.mark.parametrize("action", [kill, race, race_and_move])
def test_a_move_that_is_killed_or_raced_at_any_step_loses_and_doubles_nothing(action, monkeypatch, tmp_path):
    catch_up(Site.open())
    call_command("backup", tmp_path / "start", stdout=StringIO())
    if action is not kill:
        race()
    expected = everything()
    for step in range(1000):
        call_command("restore", "--overwrite", tmp_path / "start", stdout=StringIO())
        with monkeypatch.context() as patch:
            happened = meddle(patch, step, action)
            try:
                archive_days(Site.open())
            except Killed:
                assert happened
        if not happened:
            break
        assert everything() == expected
        archive_days(Site.open())
        assert (everything(), days_in_redis()) == (expected, ["2025-06-15"])
        assert_sql_holds_just_what_is_current()
    assert 20 < step < 999


def test_a_day_that_sql_gives_back_changed_stays_in_redis(monkeypatch):
    before = everything()
    with monkeypatch.context() as patch:
        patch.setattr(sql, "fetch", lambda site, versions: dict.fromkeys(versions, b"cut"))
        with pytest.raises(CommandError, match="stays in Redis"):
            housekeeping()
    assert (everything(), ArchivedPart.objects.count()) == (before, 0)


def test_with_sql_down_recording_goes_on(monkeypatch, caplog):
    housekeeping()
    part_cache().clear()
    monkeypatch.setattr("visits.store.payload.FOLD_AT", 1)
    with sql_fails():
        late_hit()
        record_visit(visitor="another", path="/today")
        periodic.run_if_due()
        assert table("page", "period=today") == {"/today": 2}
        with pytest.raises(CommandError, match="SQL database cannot be used"):
            housekeeping()
    assert table("page")["/late"] == 1


def test_a_late_hit_that_waits_for_sql_does_not_hold_up_retention(configure):
    housekeeping()
    late_hit()
    record_visit(visitor="old", when=at("2025-06-01 10:00"))
    flush()
    configure(KEEP_DAYS={"hours": 5})
    with sql_fails():
        periodic.run_if_due()
    assert not all_keys("*:visitors:hour:2025-06-01:*")


def test_a_database_that_lacks_the_days_says_so_and_takes_no_more(time_machine, tmp_path):
    housekeeping()
    ArchivedPart.objects.all().delete()
    with pytest.raises(NotInDatabase, match="this database does not have it"):
        everything()
    time_machine.move_to(at("2025-06-17 12:00"))
    housekeeping()
    assert days_in_redis() == ["2025-06-15"]
    assert "not in this database" in warnings()["Closed days in SQL"]
    call_command("backup", tmp_path / "backup", stdout=StringIO(), stderr=(said := StringIO()))
    assert "only their totals" in said.getvalue()
    delete_days(Site.open(), MAY_1, MAY_2)
    assert "days archived: 1" in housekeeping()


def test_an_archived_event_can_be_changed_and_deleted():
    housekeeping()
    log = EventLog()
    first, second, *rest = log.between("paid")
    log.update(first.id, {"by": "cash"})
    assert log.delete(second.id) == 1
    assert [log.get(first.id).properties, *log.between("paid")][::2] == [{"by": "cash"}, rest[0]]
    assert days_in_redis() == ["2025-06-15"]
    assert_sql_holds_just_what_is_current()


def test_export_and_erasure_reach_archived_visits():
    housekeeping()
    visits = export_user(Site.open(), "ann")["visits"]
    assert [(visit["when"][:16], visit["source"]) for visit in visits] == [
        ("2025-05-01T10:00", "Bing"),
        ("2025-05-02T10:00", "Bing"),
    ]
    assert [hit.get("page") or hit["event"] for hit in visits[0]["hits"]] == ["/", "/ann", "paid"]

    erase_user(Site.open(), "ann")
    filtered = report("source=Bing")
    assert (filtered.visits, filtered.visitors, filtered.users) == (4, 2, 1)
    assert [event.user_id for event in EventLog().between("paid")] == ["bob", "bob"]
    assert not marks_in_store() & {mark_of(user_visitor("ann"))}
    assert not ArchivedPart.objects.filter(name__startswith=sql.MONTH)
    assert_sql_holds_just_what_is_current()


def marks_in_store():
    return {mark for _, marks in Days(Site.open()).read(MARKS) for mark in marks.tolist()}


@pytest.mark.parametrize(
    ("kind", "going"),
    [
        ("users", {"users"}),
        ("events", {"events:paid", "properties:paid"}),
        ("breakdowns", {"marks", "times"}),
    ],
)
def test_retention_deletes_from_sql(kind, going, configure):
    housekeeping()
    before = set(ArchivedPart.objects.values_list("name", flat=True))
    configure(KEEP_DAYS={kind: 10})
    housekeeping()
    assert going <= before - set(ArchivedPart.objects.values_list("name", flat=True))
    assert (report().pageviews, days_in_redis()) == (11, ["2025-06-15"])
    assert_sql_holds_just_what_is_current()
    if kind == "users":
        assert {(row.visitors, row.users) for row in report().breakdowns["source"][:1]} == {(2, None)}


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
    assert_sql_holds_just_what_is_current()


def test_a_redis_that_goes_back_to_an_old_snapshot_still_reads_its_days(redis):
    housekeeping()
    key = Site.open().keys.day(MAY_2)
    snapshot = redis.hgetall(key)
    late_hit()
    housekeeping()
    redis.hset(key, mapping=snapshot)
    part_cache().clear()
    assert table("page", "source=Bing") == {"/": 4, "/ann": 2, "/bob": 2}


def test_a_page_explains_an_archive_that_cannot_be_read(admin_client):
    def refuse(execute, statement, *rest):
        if ArchivedPart._meta.db_table in statement:
            raise db.OperationalError("secret-host is down")
        return execute(statement, *rest)

    housekeeping()
    part_cache().clear()
    with db.connection.execute_wrapper(refuse):
        response = admin_client.get("/analytics/?period=all")
    assert response.status_code == 503
    assert "SQL database cannot be used" in response.text
    assert "secret-host" not in response.text
