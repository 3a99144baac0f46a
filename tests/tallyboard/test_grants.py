"""Giving someone one site or board. test_access.py tries every route with a grant."""

import time
from io import StringIO

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command

from leaderboard.ranking import Leaderboard
from tallyboard.models import Grant
from tests.support.commands import add_site
from tests.support.grants import granted_client
from tests.support.internals import open_site
from tests.support.keyspace import wipe
from tests.support.pages import figures
from tests.support.traffic import record
from visits.housekeeping.deletion import delete_site
from visits.models import Note
from visits.notes import add_note
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db

ADD = "/admin/tallyboard/grant/add/"


@pytest.fixture(autouse=True)
def sites():
    for count, name in enumerate(("blog", "shop", "wiki"), 1):
        add_site(name, [f"{name}.example"])
        record(count, site=name)


def test_the_dashboard_opens_at_their_own_site_and_another_is_refused_whether_or_not_it_exists():
    guest = granted_client({"site:shop": "site viewer"})
    assert figures(guest.get("/admin/visits/dashboard/", follow=True))["Visits"] == "2"
    assert figures(guest.get("/analytics/"))["Visits"] == "2"
    answers = [guest.get(f"/analytics/?site={name}") for name in ("blog", "default", "none", "a b", "SHOP")]
    assert {(one.status_code, one.context["message"]) for one in answers} == {
        (403, answers[0].context["message"])
    }
    assert figures(guest.get("/analytics/?site=blog&site=shop"))["Visits"] == "2"
    assert guest.get("/analytics/?site=shop&site=blog").status_code == 403


def test_a_level_holds_only_in_its_own_site_and_a_group_passes_its_grants_on():
    guest, group = granted_client({"site:shop": "site viewer"}), Group.objects.create(name="Writers")
    Grant.objects.create(holder_kind="group", holder=group.pk, place="site:blog", level="site analyst")
    assert guest.get("/analytics/?site=blog").status_code == 403
    guest.user.groups.add(group)
    assert [guest.get(f"/analytics/export/?site={name}").status_code for name in ("blog", "shop")] == [
        200,
        403,
    ]
    theirs = add_note("Of the shop", site="shop")
    guest.post("/analytics/notes/delete/?site=blog", {"id": theirs.pk})
    guest.post("/analytics/notes/add/?site=blog", {"text": "Mine", "site": "shop"})
    assert dict(Note.objects.values_list("site", "text")) == {"shop": "Of the shop", "blog": "Mine"}


def test_the_front_page_has_just_their_sites(staff_client, time_machine):
    time_machine.move_to(time.time() + 86_400)
    cards = granted_client({"site:wiki": "site viewer", "site:blog": "site viewer"}).get("/analytics/sites/")
    assert [(card["name"], card["visits"]) for card in cards.context["cards"]] == [("blog", 1), ("wiki", 3)]
    assert (cards.text.count("<polyline"), "shop" in cards.text) == (2, False)
    everything = staff_client("visits.view_traffic").get("/analytics/sites/").context["cards"]
    assert [(card["name"], card["is_new"]) for card in everything[:2]] == [("blog", False), ("default", True)]
    assert len(everything) == 4


def test_a_grant_takes_nothing_from_a_permission_and_counts_only_for_staff():
    guest = granted_client({"site:shop": "site viewer"})
    guest.user.user_permissions.add(Permission.objects.get(codename="view_traffic"))
    assert guest.get("/analytics/?site=blog").status_code == 200
    guest.user.is_staff = False
    guest.user.save()
    assert guest.get("/analytics/?site=shop").status_code == 403


def test_an_account_that_only_another_site_has_seen_is_not_offered(django_user_model):
    for site in ("shop", "blog"):
        record_visit(user_id=django_user_model.objects.create_user(f"reader-of-{site}").pk, site=site)
    flush()
    guest = granted_client({"site:shop": "site analyst"})
    offered = guest.get("/analytics/user/?suggest=reader").text
    assert ("reader-of-shop" in offered, "reader-of-blog" in offered) == (True, False)
    assert guest.get("/analytics/user/?id=reader-of-blog").status_code == 404


def test_a_moderator_finds_and_changes_only_their_board():
    boards = [Leaderboard.create(slug, public=False) for slug in ("chess", "darts")]
    guest = granted_client({"board:chess": "board moderator"})
    listed = guest.get("/admin/leaderboard/board/", follow=True).text
    assert ("/boards/chess/" in listed, "darts" in listed) == (True, False)
    for board in boards:
        board.submit("Ana", 1)
        ban = {"action": "ban", "id": "Ana", "confirmed": "1"}
        guest.post(f"/admin/leaderboard/board/{board.board.pk}/act/", ban)
    assert [board.count() for board in boards] == [0, 1]
    assert "/import/" not in guest.get(f"/admin/leaderboard/board/{boards[0].board.pk}/players/").text


def test_a_grant_goes_with_its_site_board_account_or_group():
    board, group = Leaderboard.create("chess"), Group.objects.create(name="Writers")
    guest = granted_client(
        {"site:shop": "site viewer", "site:blog": "site viewer", "board:chess": "board viewer"}
    )
    Grant.objects.create(holder_kind="group", holder=group.pk, place="site:blog", level="site viewer")
    left = []
    for delete in (lambda: delete_site(open_site("shop")), board.delete, group.delete, guest.user.delete):
        delete()
        left.append(Grant.objects.count())
    assert left == [3, 2, 1, 0]


def test_a_restore_does_not_give_a_site_to_whoever_has_the_id_by_now(tmp_path, monkeypatch):
    monkeypatch.setattr("tallyboard.grants.accounts.username_of", lambda user_id: "ana")
    granted_client({"site:shop": "site viewer"})
    call_command("backup", tmp_path / "backup", stdout=StringIO())
    wipe()
    monkeypatch.setattr("tallyboard.grants.accounts.username_of", lambda user_id: "someone else")
    call_command("restore", tmp_path / "backup", "--overwrite", stdout=(said := StringIO()), stderr=said)
    assert ("grant of site:shop was dropped" in said.getvalue(), Grant.objects.count()) == (True, 0)


def test_admin_gives_a_site_once_and_names_a_level_that_does_not_fit(owner_client):
    guest = granted_client({})
    form = {"who": f"user:{guest.user.pk}", "place": "site:shop", "level": "site viewer"}
    assert "choose one of a site" in owner_client.post(ADD, form | {"level": "board viewer"}).text
    assert "not one of the available" in owner_client.post(ADD, form | {"place": "site:shpo"}).text
    assert not Grant.objects.exists()
    assert guest.user.username in owner_client.post(ADD, form, follow=True).text
    assert guest.get("/analytics/?site=shop").status_code == 200
    assert "have this site already" in owner_client.post(ADD, form).text
