"""What admin says it did, and whether it can be found."""

import re

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from redis import ConnectionError as RedisDown

from leaderboard.models import Board
from leaderboard.ranking import Leaderboard
from tallyboard.roles import roles
from tests.support.forms import form_with, press, said, text_of
from tests.support.internals import fail_at

PERSON = "/admin/tallyboard/personaldata/?kind=user&id="
DAYS = "/admin/visits/recordedday/"


def logged():
    return [entry.change_message for entry in LogEntry.objects.all()]


@pytest.mark.parametrize(
    ("who", "leave_out", "why"),
    [
        ("ana", [], "ana is not an id. That account has the id {ana}."),
        ("{ana}", ["site:default"], "every place that knows the user {ana} was left out."),
        ("nobody", [], "no site or board knows the user nobody."),
    ],
)
def test_an_erasure_of_nothing_says_why(who, leave_out, why, shop, owner_client):
    address = PERSON.replace("?", "erase/?") + who.format(**shop)
    asking = owner_client.post(address, {"leave_out": leave_out})
    assert said(press(asking, "Yes, erase")) == f"Nothing was erased: {why.format(**shop)}"
    assert logged() == []


def test_an_erasure_says_and_logs_where_it_erased(shop, owner_client):
    outcome = said(press(press(owner_client.get(PERSON + shop["ana"]), "Erase…"), "Yes, erase"))
    assert [outcome] == logged() == [f"The user {shop['ana']} has been erased from site:default."]


def test_an_erasure_while_redis_is_down_is_neither_said_nor_logged_as_done(shop, owner_client, redis_down):
    asking = press(owner_client.get(PERSON + shop["ana"]), "Erase…")
    redis_down()
    page = press(asking, "Yes, erase")
    assert (page.status_code, "has been erased" in page.text) == (503, False)
    assert [message.partition(".")[0] for message in logged()] == ["Failed, and may be partly done"]


def test_a_deletion_that_is_cut_short_is_logged_as_such(shop, owner_client, monkeypatch):
    asking = press(owner_client.get(DAYS), "Preview", first="2025-01-01", last="2025-01-31")
    fail_at(monkeypatch, "deleting a day", RedisDown)
    assert press(asking, "Yes, delete").status_code == 503
    assert [message.partition(".")[0] for message in logged()] == ["Failed, and may be partly done"]


@pytest.mark.parametrize(
    ("first", "cause"), [("2025-02-01", "before the first"), ("2020-01-01", "no recorded day in this range")]
)
def test_a_refused_range_is_alone_on_its_page_with_its_input(first, cause, shop, owner_client):
    page = press(owner_client.get(DAYS), "Preview", first=first, last="2020-01-02")
    assert (cause in page.text, "Merge hours" in page.text) == (True, False)
    assert form_with(page, "Preview").fields["first"] == first


def test_a_board_action_that_changes_nothing_says_so_and_logs_nothing(owner_client):
    Leaderboard.create("arcade", id=1).submit("Ana", 1)
    board = "/admin/leaderboard/board/1/"
    assert said(press(owner_client.get(f"{board}act/?action=unban&id=Ana"), "Yes, unban")).startswith(
        "Nobody was"
    )
    assert said(press(owner_client.get(f"{board}player/?id=Ana"), "Save")) == "Nothing was changed."
    assert "Tick 1 to" in said(press(owner_client.get(f"{board}players/"), "Ban selected"))
    assert logged() == []


def test_scores_are_imported_only_as_they_were_previewed(owner_client):
    file = SimpleUploadedFile("a.csv", b"player,score,car\nAna,5,fiat\n")
    previewed = press(owner_client.get("/admin/leaderboard/board/import/?board=one"), "Preview", file=file)
    assert "Ignored columns: “car”." in text_of(previewed)
    again = press(previewed, "Import", board="two")
    assert "changed after the preview" in again.text
    assert "Scores imported: 1" in said(press(again, "Import"))
    assert [board.slug for board in Board.objects.all()] == ["two"]


def test_staff_who_may_only_see_traffic_find_their_way_in_and_out(staff_client):
    client = staff_client("visits.view_traffic")
    [link] = set(re.findall(r'href="(/admin/visits/\w+/)"', client.get("/admin/").text))
    dashboard = client.get(link, follow=True)
    assert (dashboard.request["PATH_INFO"], ">Share<" in dashboard.text) == ("/analytics/", False)
    press(dashboard, "Sign out")
    assert client.get("/analytics/").status_code == 302


@pytest.mark.parametrize(
    "permission",
    [
        "visits.delete_site",
        "visits.delete_recordedday",
        "visits.delete_loggedevent",
        "visits.add_sharelink",
        "tallyboard.erase_personaldata",
        "tallyboard.change_health",
    ],
)
def test_one_permission_alone_has_a_link_in_admin_that_opens(permission, staff_client):
    client = staff_client(permission)
    links = set(re.findall(r'href="(/admin/(?:visits|tallyboard)/\w+/[^"]*)"', client.get("/admin/").text))
    assert {client.get(link).status_code for link in links} == {200}


def test_the_dashboards_share_button_makes_a_link_to_its_site(shop, staff_client):
    client = staff_client("visits.view_traffic", "visits.add_sharelink")
    [address] = re.findall(r'href="([^"]+)">Share<', client.get("/analytics/").text)
    [link] = re.findall(r'id="secret">([^<]+)', press(client.get(address), "Save", name="Board").text)
    shared = Client().get(link)
    assert (shared.status_code, "Sign out" in shared.text, "/admin/" in shared.text) == (200, False, False)


def test_the_dashboards_permission_is_listed_under_its_name():
    assert str(Permission.objects.get(codename="view_traffic")).startswith("Analytics | dashboard |")


def test_ready_made_groups_are_made_on_request_and_never_overwritten(owner_client):
    Group.objects.create(name="Tallyboard operators")
    press(owner_client.get("/admin/tallyboard/readymadegroup/"), "Make the missing groups")
    sizes = {group.name: group.permissions.count() for group in Group.objects.all()}
    assert sizes == {role.name: len(role.permissions) for role in roles()} | {"Tallyboard operators": 0}


@pytest.mark.parametrize("address", ["/admin/tallyboard/personaldata/", "/analytics/user/"])
def test_accounts_are_offered_as_one_types(address, shop, owner_client):
    assert f'data-suggest="{address}' in owner_client.get(address).text
    assert owner_client.get(f"{address}?suggest=AN").json() == {
        "choices": [{"value": shop["ana"], "label": "ana"}]
    }


def test_personal_data_says_whose_id_it_is_and_not_that_a_username_has_nothing(shop, owner_client):
    by_name, by_id = (
        owner_client.get("/admin/tallyboard/personaldata/", {"kind": "user", "id": typed}).text
        for typed in ("ana", shop["ana"])
    )
    assert (f"look up {shop['ana']}" in by_name, "Nothing is stored" in by_name) == (True, False)
    assert "The account with this id is “ana”" in by_id
