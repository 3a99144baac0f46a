"""Every form that changes something is sent twice, and takes effect once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from io import BytesIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import resolve

from leaderboard.ranking import Leaderboard
from tallyboard.backup.rows import our_models
from tallyboard.models import ApiToken, RedisMark, Scope
from tests.analytics_site.test_access import routes
from tests.support.forms import form_with, press, said
from tests.support.keyspace import contents
from tests.support.plausible import export_zip
from tests.support.sequences import follow_the_rows
from tests.support.site_process import ROOT
from visits.campaigns import Campaign
from visits.campaigns.sender import MailSender
from visits.models import Import, ShareLink
from visits.notes import add_note

ADMIN, SCORES = "/admin/", b"player,score\nAna,5\n"
BOARD = f"{ADMIN}leaderboard/board/1/"


def upload(content):
    return lambda: SimpleUploadedFile("a.csv", content)


def plausible_export():
    return SimpleUploadedFile("export.zip", export_zip(BytesIO()).getvalue())


# Where each form is, and then each button to press with what is typed. The last is pressed twice.
FORMS = {
    "audience-save": ["/analytics/audience/?1-who=active", ("Save", {}), ("Save audience", {"name": "new"})],
    "audience-into-segment": [
        "/analytics/audience/?1-who=active",
        ("Add to a segment", {}),
        ("Add these users", {"segment": "vip", "days": 3}),
    ],
    "funnel-save": ["/analytics/funnels/", ("Save", {}), ("Save funnel", {"name": "new"})],
    "segment-create": ["/analytics/segments/", ("Create", {"name": "new"})],
    "segment-change": ["/analytics/segment/?name=vip", ("Add them", {"ids": "bo", "days": 3})],
    "segment-change by a file": [
        "/analytics/segment/?name=vip",
        ("Add them", {"file": upload(b"username\nbo\n"), "days": 3}),
        ("Make these changes", {}),
    ],
    "campaign-edit": ["/analytics/campaign/edit/", ("Save campaign", {"name": "new"})],
    "campaign-test": ["/analytics/campaign/?name=reminder", ("Send the test", {})],
    "campaign-settle": ["/analytics/campaign/?name=reminder&show=unconfirmed", ("It arrived", {})],
    "note-add": ["/analytics/", ("Add note", {"text": "Released"})],
    "note-delete": ["/analytics/", ("Delete", {})],
    "filter-save": ["/analytics/filters/save/?source=Google", ("Save filter", {"name": "new"})],
    "visits_import_confirm": [
        f"{ADMIN}visits/import/",
        ("Preview", {"file": plausible_export}),
        ("Import", {}),
    ],
    "visits_import_remove": [f"{ADMIN}visits/import/remove/?id=100", ("Yes, remove it", {})],
    "tallyboard_apitoken_add": [
        f"{ADMIN}tallyboard/apitoken/add/",
        ("Save", {"name": "new", "scope": "traffic"}),
    ],
    "tallyboard_apitoken_change": [f"{ADMIN}tallyboard/apitoken/1/change/", ("Save", {"name": "other"})],
    "tallyboard_apitoken_changelist": [f"{ADMIN}tallyboard/apitoken/1/change/", ("Revoke it", {})],
    "visits_sharelink_add": [f"{ADMIN}visits/sharelink/add/", ("Save", {"name": "new"})],
    "tallyboard_health_dismiss": [f"{ADMIN}tallyboard/health/", ("Dismiss the warning of vanished data", {})],
    "tallyboard_readymadegroup_make": [f"{ADMIN}tallyboard/readymadegroup/", ("Make the missing groups", {})],
    "tallyboard_personaldata_erase": [
        f"{ADMIN}tallyboard/personaldata/?kind=player&id=Ana",
        ("Erase…", {}),
        ("Yes, erase", {}),
    ],
    "visits_recordedday_merge": [f"{ADMIN}visits/recordedday/", ("Merge hours", {})],
    "visits_recordedday_delete_days": [
        f"{ADMIN}visits/recordedday/",
        ("Preview", {"first": "2025-01-09", "last": "2025-01-09"}),
        ("Yes, delete", {}),
    ],
    "visits_recordedday_delete_site": [
        f"{ADMIN}visits/recordedday/delete_site/?site=default",
        ("Yes, delete", {}),
    ],
    "visits_loggedevent_delete_name": [f"{ADMIN}visits/loggedevent/delete/?name=buy", ("Yes, delete it", {})],
    "visits_savedsegment_add": [f"{ADMIN}visits/savedsegment/add/", ("Save", {"name": "new"})],
    "leaderboard_board_add": [f"{ADMIN}leaderboard/board/add/", ("Save", {"name": "New", "slug": "new"})],
    "leaderboard_board_delete": [f"{BOARD}delete/", ("Yes, I’m sure", {})],
    "leaderboard_board_player": [f"{BOARD}player/", ("Save", {"id": "Bo", "score": 1})],
    "leaderboard_board_act": [f"{BOARD}act/?action=ban&id=Ana", ("Yes, ban", {})],
    "leaderboard_board_clear": [f"{BOARD}clear/", ("Yes, clear", {})],
    "leaderboard_board_result": [f"{BOARD}result/?id=Ana&result=1", ("Amend", {"score": 2})],
    "leaderboard_board_review": [f"{BOARD}review/", ("Approve selected", {"held": 1})],
    "leaderboard_board_season": [
        f"{BOARD}season/",
        ("Save", {"name": "Spring", "start": "2030-03-01T00:00", "end": "2030-06-01T00:00"}),
    ],
    "leaderboard_board_teams": [f"{BOARD}teams/", ("Rank these teams", {"attribute": "clan"})],
    "leaderboard_board_import": [
        f"{ADMIN}leaderboard/board/import/?board=arcade",
        ("Preview", {"file": upload(SCORES)}),
        ("Import", {}),
    ],
}
# Their repeats are harmless, and are meant to answer again.
NOT_ONCE = {"unsubscribe", "logout", "tallyboard_personaldata_export", "visits_import_preview"}


@pytest.fixture
def everything(shop):
    board = Leaderboard.create("arcade", operator="sum", review_past=100, id=1)
    board.submit("Ana", 1)
    board.submit_own("Ana", 101)
    board.held_scores().update(id=1)
    ApiToken(id=1, name="game", scope=Scope.BOARD_READ, target="arcade").issue()
    add_note("Launched")
    imported = Import.objects.create(id=100, site="default", file_name="old.zip")
    figures = dict.fromkeys(["visitors", "visits", "pageviews", "bounces", "seconds"], 1)
    imported.days.create(site="default", day="2020-01-01", **figures)
    RedisMark.objects.create(mark="an earlier Redis")
    Campaign("reminder").claim(shop["bo"], confirmed=False)
    follow_the_rows(*our_models().values())


def state():
    rows = {label: list(model.objects.order_by("pk").values()) for label, model in our_models().items()}
    stored = {key: value for key, value in contents().items() if ":scratch:" not in key}
    return deepcopy((rows, stored, len(mail.outbox)))


def last_form(client, address, *steps):
    page = client.get(address)
    for label, typed in steps[:-1]:
        page = press(page, label, **{name: one() if callable(one) else one for name, one in typed.items()})
    return form_with(page, steps[-1][0])


@pytest.mark.parametrize("name", FORMS)
def test_a_form_that_is_sent_twice_takes_effect_once(name, everything, owner_client, time_machine):
    form, (label, typed) = last_form(owner_client, *FORMS[name]), FORMS[name][-1]
    assert resolve((form.buttons[label][2] or form.action).partition("?")[0]).url_name == name.split()[0]
    before = state()
    assert form.press(label, **typed).status_code == 200
    after = state()
    assert after != before

    time_machine.shift(5)
    again = form.press(label, **typed)
    assert (again.status_code, "took effect once" in said(again)) == (200, True)
    assert state() == after


def test_no_form_is_missing_from_that_list():
    """Django's own add, change and delete forms share one wrapper, so a few of those stand for the rest."""
    stock = ("_add", "_change", "_delete", "_changelist", "_history")
    reads = {"leaderboard_board_players", "leaderboard_board_export", "leaderboard_board_seasons"}
    ours = {name.removeprefix("admin:") for name, _, _ in routes() if name.startswith("admin:")}
    custom = {name for name in ours if name.startswith(("tallyboard", "visits", "leaderboard"))}
    posted_to = {name for name in custom if not name.endswith(stock)} - reads
    actions = "".join(path.read_text() for path in ROOT.glob("visits/web/views/*.py")).count("@site_action(")
    assert posted_to - NOT_ONCE - set(FORMS) == set()
    assert actions + 2 == len({name.split()[0] for name in FORMS if "-" in name})


def test_the_same_thing_can_be_done_again_from_a_fresh_page(everything, owner_client):
    for _ in range(2):
        last_form(owner_client, *FORMS["leaderboard_board_import"]).press("Import")
    assert Leaderboard.open("arcade").entry("Ana").score == 11


def test_a_refused_form_can_be_sent_again(everything, owner_client, configure, redis_server, redis_down):
    form = last_form(owner_client, *FORMS["segment-create"])
    redis_down()
    assert "This was not completed" in form.press("Create", name="new").text
    configure(REDIS_URL=redis_server.url)
    assert said(form.press("Create", name="new")) == "Made the segment “new”."


@pytest.mark.django_db(transaction=True)
def test_a_second_click_waits_for_the_first_and_says_its_outcome(everything, owner_client, monkeypatch):
    form = last_form(owner_client, *FORMS["campaign-test"])
    began, send = threading.Event(), MailSender.send
    monkeypatch.setattr(
        MailSender, "send", lambda *arguments: began.set() or threading.Event().wait(0.5) or send(*arguments)
    )

    def click():
        try:
            return owner_client.post(form.action, form.fields)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(click)
        began.wait(20)
        second = form.press("Send the test")
        assert first.result().status_code == 302
    assert (len(mail.outbox), "took a test for owner@example.com" in said(second)) == (1, True)


@pytest.mark.parametrize(
    ("model", "name"), [(ApiToken, "tallyboard_apitoken_add"), (ShareLink, "visits_sharelink_add")]
)
def test_a_reloaded_secret_leads_to_its_own_page_where_it_can_be_revoked(model, name, owner_client):
    form, typed = last_form(owner_client, *FORMS[name]), FORMS[name][-1][1]
    assert "tb_" in form.press("Save", **typed).text
    page = form.press("Save", **typed)
    assert ("tb_" in page.text, "Live since" in page.text, model.objects.count()) == (False, True, 1)
    assert "Revoked on" in press(page, "Revoke it").text
    assert LogEntry.objects.latest("pk").change_message == "Revoked."
