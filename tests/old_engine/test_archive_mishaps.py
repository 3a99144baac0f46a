"""The archive when something else has gone wrong: a lost Redis, an old snapshot, or another database."""

from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django import db
from django.core.management import call_command

from tallyboard.errors import TallyboardError
from tallyboard.people import Person, erase, export
from tests.support.health import warnings
from tests.support.traffic import at, report
from visits.events import EventLog
from visits.models import ArchivedPart
from visits.store.cache import part_cache
from visits.store.deletion import delete_days
from visits.store.editing import edit_day
from visits.store.erasure import erase_user
from visits.store.sites import Site
from visits.tracking import flush, record_visit, track
from visits.upkeep import periodic
from visits.upkeep.deletion import delete_site

pytestmark = pytest.mark.django_db
MAY_1, MAY_2 = date(2025, 5, 1), date(2025, 5, 2)
MAY = "period=&from=2025-05-01&to=2025-05-31"


@pytest.fixture(autouse=True)
def _now(time_machine, redis):
    time_machine.move_to(datetime(2025, 6, 15, 12, tzinfo=UTC))


def fill(site=None):
    for day in (MAY_1, MAY_2):
        for user in ("ann", "bob"):
            record_visit(user_id=user, when=at(f"{day} 10:00"), path=f"/{user}", site=site)
            track("paid", user_id=user, when=at(f"{day} 10:02"), card=f"of {user}", site=site)
    flush()


def housekeeping():
    call_command("housekeeping", stdout=StringIO(), stderr=StringIO())


def no_table():
    def refuse(execute, statement, *rest):
        if ArchivedPart._meta.db_table in statement:
            raise db.OperationalError("no such table: visits_archivedpart")
        return execute(statement, *rest)

    return db.connection.execute_wrapper(refuse)


@pytest.mark.parametrize("what", ["month", "erase"])
def test_before_migrate_days_stay_in_redis_and_can_be_used(what):
    fill()
    with no_table():
        assert report(MAY).visits == 4
        periodic.run_if_due()  # Nothing is moved.
        if what == "month":
            assert report(MAY).visits == 4
        else:
            assert erase_user(Site.open(), "ann")


@pytest.mark.parametrize("what", ["export", "erase", "erase a stranger next"])
def test_a_site_archived_by_another_project_does_not_stop_ours(what, configure):
    configure(SITE="blog")
    fill()
    periodic.run_if_due()
    ArchivedPart.objects.all().delete()  # From here on we are the other project, with its own database.
    part_cache().clear()
    configure(SITE="shop")
    fill()
    if what == "export":
        exported = export(Person("user", "ann"))
        assert "incomplete" in exported["site:blog"].keys() - exported["site:shop"].keys()
        return
    with pytest.raises(TallyboardError, match=r"not everywhere.*blog"):
        erase(Person("user", "ann"))
    if what == "erase":
        assert list(EventLog("shop").of_user("ann")) == []
    else:
        assert erase(Person("user", "never seen")) == []


def test_an_erasure_that_one_lost_day_stops_does_not_stop_other_peoples():
    fill()
    housekeeping()
    ArchivedPart.objects.filter(day=MAY_1).delete()
    part_cache().clear()
    record_visit(user_id="cy")
    flush()
    with pytest.raises(TallyboardError, match="does not have it"):
        erase_user(Site.open(), "ann")
    assert erase_user(Site.open(), "cy")


@pytest.mark.parametrize("what", ["site", "days", "retention"])
def test_after_redis_is_lost_sql_can_still_be_emptied(what, redis_server, configure):
    fill()
    housekeeping()
    redis_server.flush()
    record_visit(visitor="new")
    flush()
    assert "Redis does not know" in warnings()["Closed days in SQL"]
    if what == "site":
        delete_site(Site.open())
    elif what == "days":
        delete_days(Site.open(), MAY_1, MAY_2)
    else:
        configure(KEEP_DAYS={"days": 5})
        housekeeping()
    assert ArchivedPart.objects.count() == 0


def test_sql_from_last_night_with_a_late_hit_since(redis):
    fill()
    housekeeping()
    rows = list(ArchivedPart.objects.all())
    record_visit(visitor="late", when=at(f"{MAY_1} 20:00"), path="/late")
    flush()
    housekeeping()
    ArchivedPart.objects.all().delete()
    ArchivedPart.objects.bulk_create(rows)
    part_cache().clear()
    with pytest.raises(TallyboardError, match="does not have it"):
        report()
    assert "Closed days in SQL" in warnings()


def test_health_says_that_the_database_lacks_the_archive():
    fill()
    housekeeping()
    ArchivedPart.objects.all().delete()
    assert "Closed days in SQL" in warnings()


def test_a_damaged_row_is_explained(admin_client):
    fill()
    housekeeping()
    for row in ArchivedPart.objects.filter(name="values:page"):
        row.data = bytes(row.data)[:-3]
        row.save()
    part_cache().clear()
    assert admin_client.get("/analytics/?period=all").status_code == 503


def test_a_late_hit_does_not_hide_that_a_dimension_was_not_recorded():
    fill()
    edit_day(Site.open(), MAY_1, lambda draft: draft.drop(["values:language", "codes:language"]))
    record_visit(visitor="late", when=at(f"{MAY_1} 20:00"))
    assert "Language was not recorded for 1 May 2025" in " ".join(report("language=en").notices)
