"""History when its database is damaged, out of date, or someone else's."""

import pytest
from django import db
from django.core.management import CommandError
from django.db import transaction

from tallyboard import health
from tallyboard.errors import TallyboardError
from tallyboard.people import Person, erase, export
from tests.history.scene import (
    ANN,
    MAY_1,
    MAY_2,
    MAY_3,
    all_rows,
    assert_tidy,
    figures,
    fill,
    late_hit,
    parts_in_use,
    save,
    seal,
)
from tests.history.steps import overtaken_at_each_step, remember_sql
from tests.support.commands import housekeeping, run
from tests.support.health import values, warnings
from tests.support.internals import delete_days, forget_caches, settle
from tests.support.keyspace import wipe
from visits.counters.active_users import active_days
from visits.counters.sites import Site, publish_policy
from visits.events import EventLog
from visits.history import catalogue, sealing
from visits.history.errors import NotInDatabase, SqlUnusable
from visits.housekeeping.storage import site_history
from visits.models import HistoryPart, HistoryPiece, InboxRow

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_june")]

ONE_DAY, TWO_DAYS = (2, 2, 2, {"/shop": 2}), (4, 4, 2, {"/shop": 4})
CLOSED_DAYS = "Closed days in SQL"


def damage(model):
    row = model.objects.order_by("pk").first()
    data = bytearray(row.data)
    data[len(data) // 2] ^= 1
    model.objects.filter(pk=row.pk).update(data=bytes(data))
    forget_caches()


def lose_history():
    for model in catalogue.MODELS:
        model.objects.all().delete()


@pytest.mark.parametrize("model", [InboxRow, HistoryPiece])
def test_bytes_that_sql_gives_back_changed_are_not_trusted(model, monkeypatch):
    def save_changed(row, real=model.save, **options):
        row.data = row.data[:-1]
        real(row, **options)

    fill(MAY_1)
    with monkeypatch.context() as patch:
        patch.setattr(model, "save", save_changed)
        with pytest.raises(CommandError, match=r"other bytes.*Nothing is lost"):
            housekeeping()
    assert (figures(), "other bytes" in warnings()[CLOSED_DAYS]) == (ONE_DAY, True)
    housekeeping()
    assert (figures(), CLOSED_DAYS in warnings()) == (ONE_DAY, False)


def test_sealing_that_keeps_failing_does_not_fill_the_database(monkeypatch, time_machine):
    def fail(*arguments):
        raise TallyboardError("It failed.")

    fill(MAY_1)
    monkeypatch.setattr(catalogue, "apply", fail)
    for _ in range(3):
        with pytest.raises(TallyboardError, match="It failed"):
            settle()
        time_machine.shift(3600)
    assert HistoryPart.objects.count() == 1


@pytest.mark.parametrize("model", [InboxRow, HistoryPiece])
def test_damage_is_explained_and_its_days_can_be_deleted(model, owner_client, tmp_path):
    fill(MAY_1)
    save() if model is InboxRow else seal()
    damage(model)
    late_hit()
    save()
    fill(MAY_2)

    page = owner_client.get("/analytics/?period=all")
    assert (page.status_code, f"stored of {MAY_1} of the site" in page.text) == (503, True)
    with pytest.raises(CommandError, match=f"{MAY_1} .* is damaged"):
        housekeeping()
    assert "is damaged" in warnings()[CLOSED_DAYS]
    with pytest.raises(CommandError, match="is damaged"):
        run("backup", tmp_path / "backup")
    assert figures(MAY_2) == ONE_DAY

    delete_days(MAY_1, MAY_1)
    housekeeping()
    assert (figures(), CLOSED_DAYS in warnings()) == (ONE_DAY, False)
    assert_tidy()


@pytest.mark.parametrize("database", ["empty", "last night's"])
def test_a_database_that_lacks_days_says_so_until_they_are_deleted(database, tmp_path):
    fill(MAY_1)
    settle()
    go_back = remember_sql()
    fill(MAY_2)
    settle()
    lose_history() if database == "empty" else go_back()
    fill(MAY_3)
    housekeeping()

    with pytest.raises(NotInDatabase, match="this database does not have"):
        figures()
    assert "delete th" in warnings()[CLOSED_DAYS]
    assert "backup lacks them" in run("backup", tmp_path / "backup")
    assert "does not have" in export(Person("user", ANN))["site:default"]["incomplete"]
    assert parts_in_use().exists() == (database != "empty")

    delete_days(MAY_1, MAY_2)
    housekeeping()
    assert (figures(), CLOSED_DAYS in warnings()) == (ONE_DAY, False)
    assert_tidy()


def test_another_projects_site_does_not_stop_ours(configure, tmp_path):
    configure(SITE="blog")
    fill(MAY_1)
    publish_policy()
    settle()
    lose_history()
    configure(SITE="shop")
    fill(MAY_1, MAY_2)

    housekeeping()
    assert (figures(), CLOSED_DAYS in warnings()) == (TWO_DAYS, False)
    assert "of the site blog were saved to another database" in run("backup", tmp_path / "backup")
    exported = export(Person("user", ANN))
    assert "incomplete" in exported["site:blog"].keys() - exported["site:shop"].keys()
    for _ in range(2):
        with pytest.raises(TallyboardError, match=r"not everywhere.*blog"):
            erase(Person("user", ANN))
    assert list(EventLog().of_user(ANN)) == []
    assert erase(Person("user", "never seen")) == []


def test_health_and_storage_show_what_sql_holds():
    fill(MAY_1)
    settle()
    fill(MAY_2)
    assert values()[CLOSED_DAYS] == "1 of 2"
    save()
    assert values()[CLOSED_DAYS] == "2 of 2"
    sizes = {kind: size for _, kind, size, *_ in site_history(Site.open(), "")}
    assert sizes.pop("Hits not yet sealed") == len(InboxRow.objects.get().data)
    assert sum(sizes.values()) == sum(len(piece.data) for piece in HistoryPiece.objects.all()) > 0


@pytest.mark.django_db(transaction=True)
def test_a_backup_that_hits_and_housekeeping_overtake_restores_whole(tmp_path, monkeypatch):
    def go_on():
        fill(MAY_3, users=[ANN, "new"])
        settle()

    monkeypatch.setattr(sealing, "PARTS_A_JOIN", 2)
    fill(MAY_1)
    settle()
    fill(MAY_2)
    save()
    late_hit()
    before, sizes = all_rows(), set()
    for _ in overtaken_at_each_step(lambda: run("backup", tmp_path / "backup"), go_on, every=3):
        wipe()
        run("restore", tmp_path / "backup")
        rows = all_rows()
        assert rows[:9] == before
        assert figures()[:3] == {9: (4, 5, 2), 13: (6, 7, 3)}[len(rows)]
        assert active_days(Site.open(), "new", "paid") == ([MAY_3] if rows[9:] else [])
        sizes.add(len(rows))
    assert 13 in sizes


def test_a_failure_of_historys_sql_leaves_a_hosts_transaction_usable(django_user_model):
    def misspell(execute, statement, *rest):
        return execute(statement.replace("visits_history", "visits_missing"), *rest)

    fill(MAY_1)
    with transaction.atomic(), db.connection.execute_wrapper(misspell):
        with pytest.raises(SqlUnusable):
            figures()
        assert any("SQL cannot be used" in finding.warning for finding in health.findings())
        django_user_model.objects.create_user("kept")
    assert django_user_model.objects.filter(username="kept").exists()
