"""What is erased, deleted or pruned is stored nowhere afterwards."""

import shutil
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tallyboard.errors import TallyboardError
from tallyboard.people import Person, erase
from tests.history.scene import (
    ANN,
    BOB,
    MAY_1,
    MAY_2,
    MAY_3,
    card,
    figures,
    fill,
    late_hit,
    local_files,
    places_with,
    save,
    seal,
)
from tests.support.commands import housekeeping, run
from tests.support.internals import can_recognise, delete_days, forget_caches, settle
from visits.counters.sites import Site
from visits.events import EventLog
from visits.history import folder, rewriting
from visits.housekeeping import periodic
from visits.housekeeping.deletion import delete_site
from visits.housekeeping.erasure import erase_user
from visits.stats import sql
from visits.tracking import flush, record_visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_june")]


@pytest.fixture
def everywhere(in_june):
    """Put hits in a part, in a replaced row, in the inbox, in the journal and in this machine's caches."""
    fill(MAY_1)
    seal()
    late_hit()
    seal()
    fill(MAY_2)
    save()
    fill(MAY_3)
    figures()
    assert places_with(ANN) >= {"journal", "inbox", "pieces", "folder"}


def test_an_erased_user_is_stored_nowhere(everywhere):
    assert erase(Person("user", ANN)) == ["site:default"]
    assert places_with(ANN) | places_with("card of ann") == set()
    assert (figures()[:3], can_recognise(ANN), can_recognise(BOB)) == ((6, 7, 2), False, True)


def test_an_erasure_takes_the_file_that_a_killed_process_left(everywhere):
    (folder.site_folder("default") / "0123456789abcdef.scratch").write_text(ANN)
    erase_user(Site.open(), ANN)
    assert places_with(ANN) == set()


@pytest.mark.parametrize("day", [MAY_1, MAY_2, MAY_3])
@pytest.mark.parametrize("how", ["delete", "update"])
def test_what_an_event_has_lost_is_stored_nowhere(day, how, everywhere):
    log = EventLog()
    [event] = [one for one in log.of_user(ANN) if one.when.date() == day]
    log.delete(event.id) if how == "delete" else log.update(event.id, {"card": None})
    assert places_with(card(ANN, day)) == set()
    assert "pieces" in places_with(card(BOB, day))


@pytest.mark.parametrize(
    ("kinds", "going"),
    [(["events"], "card of"), (["breakdowns"], "/shop"), (["events", "users"], ANN), (["days"], "/shop")],
)
def test_what_is_pruned_is_stored_nowhere(kinds, going, everywhere, configure):
    configure(KEEP_DAYS=dict.fromkeys(kinds, 10))
    housekeeping()
    assert places_with(going) == set()
    fill(MAY_1)
    housekeeping()
    assert places_with(going) == set()


def test_a_deleted_day_is_stored_nowhere(everywhere):
    delete_days(MAY_2, MAY_2)
    assert (places_with(f"on {MAY_2}"), figures()[:2]) == (set(), (4, 5))


def test_days_are_not_half_deleted_while_hits_stay_in_redis(configure):
    configure(ARCHIVE=False)
    fill(MAY_1)
    with pytest.raises(TallyboardError, match="ARCHIVE is off"):
        delete_days(MAY_1, MAY_1)
    assert Site.open().recorded_days() == [MAY_1]


def test_reads_and_sealing_obey_a_tombstone_until_the_rows_are_rewritten():
    fill(MAY_1)
    seal()
    fill(MAY_2)
    with patch.object(rewriting, "seal_everything", side_effect=SystemExit), pytest.raises(SystemExit):
        erase_user(Site.open(), ANN)
    for _ in range(2):
        assert sql("SELECT DISTINCT user_id FROM hits ORDER BY 1") == [{"user_id": BOB}, {"user_id": None}]
        assert (list(EventLog().of_user(ANN)), can_recognise(ANN)) == ([], False)
        seal()
    assert "pieces" in places_with(card(ANN, MAY_1)) - places_with(card(ANN, MAY_2))
    housekeeping()
    assert (places_with(ANN), figures()[:3]) == (set(), (4, 4, 2))


def test_a_restore_repeats_an_erasure_wherever_the_backup_has_the_hits(everywhere, tmp_path):
    run("backup", tmp_path / "backup")
    erase(Person("user", ANN))
    run("restore", tmp_path / "backup", "--overwrite")
    assert places_with(ANN) | places_with("card of ann") == set()
    assert figures()[:2] == (6, 7)


def test_another_machine_drops_its_copies_of_a_deleted_site(tmp_path, monkeypatch):
    fill(MAY_1, site="blog")
    seal("blog")
    shutil.copytree(folder.site_folder("blog"), tmp_path / "copies")
    delete_site(Site.open("blog"))
    shutil.copytree(tmp_path / "copies", folder.site_folder("blog"), dirs_exist_ok=True)
    assert local_files()
    monkeypatch.setattr(folder, "_IN_USE_SECONDS", 0)
    periodic.tidy_this_machine()
    assert not local_files()


@pytest.mark.parametrize("work", ["erase", "restore", "page"])
def test_the_number_of_queries_does_not_grow_with_the_days(work, owner_client, tmp_path):
    def count_queries(days):
        delete_site(Site.open())
        fill(*(MAY_1 - timedelta(ago) for ago in range(days)))
        settle()
        run("backup", tmp_path / "backup")
        forget_caches()
        with CaptureQueriesContext(connection) as queries:
            if work == "erase":
                assert erase_user(Site.open(), ANN)
            elif work == "restore":
                run("restore", tmp_path / "backup", "--overwrite")
            else:
                assert "card of ann" in owner_client.get(f"/analytics/user/?id={ANN}").text
        return len(queries)

    assert count_queries(3) >= count_queries(90)


def test_a_visit_that_is_not_linked_to_its_user_names_them_nowhere_in_history(configure):
    configure(LINK_VISITS_TO_USERS=False)
    record_visit(user_id=ANN, path="/")
    flush()
    assert "journal" not in places_with(ANN)
    save()
    assert "inbox" not in places_with(ANN)
    assert sql("SELECT signed_in FROM visits") == [{"signed_in": True}]
