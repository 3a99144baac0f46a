import csv
import re
from datetime import timedelta
from html import unescape
from io import StringIO

import pytest
import time_machine
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from tests.support.forms import press
from tests.support.internals import open_site
from tests.support.people import come, do, ids, noon, stored_keys
from visits.audience_rules import AudienceRule, Part
from visits.audiences import Audience
from visits.campaigns import Campaign
from visits.events import EventLog
from visits.funnels import Funnel
from visits.models import SavedAudience, SavedCampaign, SavedFunnel, SavedSegment
from visits.segments import Segment

LISTS = [
    "events",
    "funnels",
    "engagement",
    "retention",
    "user",
    "audiences",
    "audience",
    "segments",
    "campaigns",
]
MODELS = ["savedaudience", "savedfunnel", "savedsegment", "savedcampaign", "loggedevent"]
SECRET = "secret-id"


def url(page, **parameters):
    return reverse(f"visits:{page}", query=parameters)


def rows(response):
    return list(csv.reader(StringIO(response.getvalue().decode())))


def link(response, label):
    return unescape(re.search(rf'href="([^"]+)"[^>]*>{label}', response.text)[1])


def fill(name, user):
    """One of everything, under this name. Returns the pages that show them, and the files."""
    come(1, user, 2, 3)
    do(name, 8, user, 2, **{name: user})
    do(name, 9, user)
    Segment(name).add(user, expires=timedelta(days=9))
    Campaign(name).claim(user, when=noon(1))
    Campaign(name).claim(2, confirmed=False)
    Campaign(name).fail(2, name)
    Funnel([name, name]).save(name)
    AudienceRule(open_site(), [Part(kind="did", name=name), Part(kind="segment", name=name)]).save(name)
    named = ["events", "funnels", "segment", "campaigns", "campaign"]
    pages = [url("audience", saved=name), url("user", id=user), *(url(page, name=name) for page in named)]
    files = [url(f"{page}-csv", name=name, saved=name) for page in ("audience", *named[2:])]
    return [*pages, url("campaign", name=name, show="failed"), *map(url, LISTS)], files


@pytest.fixture(autouse=True)
def _today(db):
    with time_machine.travel(noon(10)):
        yield


def test_every_page_opens_without_data_and_explains_an_outage(owner_client, redis_down):
    in_redis = [*map(url, LISTS), *(f"/admin/visits/{model}/" for model in MODELS[2:])]
    assert {owner_client.get(address).status_code for address in in_redis} == {200}
    redis_down()
    for address in in_redis:
        response = owner_client.get(address)
        assert (response.status_code, "Redis is not answering" in response.text) == (503, True)


@pytest.mark.parametrize(
    "text", ['"><script>alert(1)</script>', "javascript:alert(1)", "=1+1", "a/b:{c}?é&%"]
)
def test_names_properties_and_ids_stay_text(owner_client, text):
    pages, files = fill(text, text)
    for address in [*pages, *(f"/admin/visits/{model}/" for model in MODELS)]:
        response = owner_client.get(address)
        assert response.status_code == 200, address
        assert not re.search(r"<script>alert|(href|action)=.javascript:", response.text), address
    assert text in unescape(owner_client.get(url("user", id=text)).text)
    for address in files:
        assert rows(owner_client.get(address))[1][0] == ("'=1+1" if text == "=1+1" else text)
    assert stored_keys("*scratch*") == []


def test_nothing_about_one_user_shows_without_its_own_permission(owner_client, staff_client):
    pages, files = fill("buy", SECRET)
    analyst = staff_client("visits.view_traffic")
    assert sum(SECRET in owner_client.get(address).text for address in pages) >= 6
    for address in pages + files:
        response = analyst.get(address)
        assert response.status_code == (403 if "/user/" in address or ".csv" in address else 200), address
        assert SECRET not in response.text, address


@pytest.mark.parametrize(
    "action",
    [
        "audience-save",
        "audience-into-segment",
        "funnel-save",
        "segment-create",
        "segment-change",
        "campaign-settle",
    ],
)
def test_a_change_needs_a_post_a_csrf_token_and_a_permission(action, owner, owner_client, staff_client):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(owner)
    reader = staff_client("visits.view_traffic", "visits.view_users")
    responses = owner_client.get(url(action)), strict.post(url(action)), reader.post(url(action))
    assert [response.status_code for response in responses] == [405, 403, 403]


@pytest.mark.parametrize(
    ("address", "status", "message"),
    [
        ("audience/?1-who=segment:nope", 400, "This site has no “segment:nope”"),
        ("audience/?1-who=active&1-period=dates&1-first=2025-01-01", 400, "Give both ends"),
        ("audience/?1-who=active&1-period=dates&1-first=1/2/25", 400, "YYYY-MM-DD"),
        ("audience/?1-who=active&7-who=active", 400, "up to 6 conditions"),
        ("audience/?saved=%00", 400, "printable"),
        ("audience/?saved=nope", 404, "no saved audience"),
        ("retention/?periods=99", 400, "less than or equal to 36"),
        ("retention/?last=1971-01-01&unit=month&periods=36", 200, "No signed-in user"),
        ("engagement/?from=2020-01-01&interval=day", 400, "choose a longer step"),
        ("engagement/?period=never", 400, "Choose one of"),
        ("engagement/?from=2199-12-31", 200, "No signed-in user"),
        ("events/?name=nope", 404, "no event"),
        ("events/?cursor=x", 200, "not a cursor"),
        ("events/?from=2199-12-31", 200, "No events"),
        ("funnels/?step1=buy&step2=buy&within=400", 400, "up to 365 days"),
        ("funnels/?step1=buy&step2=nope", 400, "There is no event"),
        ("user/?id=nobody", 404, "not seen that user"),
        ("user/?id=%00", 400, "Null characters"),
        ("campaigns/?name=nope", 400, "no campaign"),
        ("segment/?name=buy&p=9", 200, "This is the first"),
    ],
)
def test_an_odd_address_gets_a_message(owner_client, address, status, message):
    fill("buy", 1)
    response = owner_client.get(f"/analytics/{address}")
    assert (response.status_code, message in response.text) == (status, True)


def test_a_retention_cell_and_a_drop_open_their_users(owner_client):
    fill("buy", 1)
    cell = link(owner_client.get(url("retention")), "67%")
    assert ids(owner_client.get(cell).context["page"]) == [1, 2]
    Funnel(["buy", "buy"], timedelta(hours=36)).save("Quick")
    drop = link(owner_client.get(url("funnels", name="Quick")), "See the users")
    assert ids(owner_client.get(drop).context["page"]) == [2]


def test_a_user_is_found_by_username(owner, owner_client):
    come(3, owner)
    response = owner_client.get(url("user", id="owner"))
    assert (response.context["member"].account, response.context["days"]) == (owner, [noon(3).date()])


def test_a_funnel_is_built_and_saved(owner_client):
    fill("buy", 1)
    built = owner_client.get(
        url("funnels", step1="buy", step2="", step3="buy", within=30, unit="hours", by="visit")
    )
    saved = press(press(built, "Save"), "Save funnel", name="Again")
    assert Funnel.open("Again") == Funnel(["buy", "buy"], timedelta(hours=30), "visit")
    assert saved.context["is_saved"]
    assert "The event log reaches back to" in saved.text


def test_a_segment_is_filled_by_hand_from_a_file_and_from_an_audience(owner_client):
    come(9, 5)
    owner_client.post(url("segment-create"), {"name": "vip"})
    change, vip = url("segment-change", name="vip"), Segment("vip")
    assert "2 members added" in owner_client.post(change, {"ids": "1\r\n2", "days": 14}, follow=True).text
    press(
        owner_client.post(change, {"file": SimpleUploadedFile("a.csv", b"user_id\n3\n4\n")}),
        "Make these changes",
    )
    owner_client.post(change, {"ids": "2\n3", "remove": ""})
    owner_client.post(url("audience-into-segment", **{"1-who": "active"}), {"segment": "vip"})
    assert (ids(vip), list(vip.expiries([1, 4, 5]))) == ([1, 4, 5], ["1"])

    bad = owner_client.post(change, {"file": SimpleUploadedFile("a.csv", b"id,expires\n6,\n7,soon\n")})
    assert (bad.status_code, "Line 3" in bad.text, ids(vip)) == (400, True, [1, 4, 5])

    exported = owner_client.get(url("segment-csv", name="vip")).getvalue()
    copy = Segment("copy").create()
    file = SimpleUploadedFile("a.csv", exported)
    press(owner_client.post(url("segment-change", name="copy"), {"file": file}), "Make these changes")
    assert (ids(copy), copy.expiries([1, 4])) == (ids(vip), vip.expiries([1, 4]))


def test_campaigns_are_compared(owner_client):
    for name, number, users in (("a", 1, [1, 2]), ("b", 5, [1, 3])):
        for user in users:
            Campaign(name).claim(user, when=noon(number))
    come(3, 1, 2)
    response = owner_client.get(url("campaigns", name=["a", "b"], group="only:b"))
    assert [(label, users, came_back) for label, _, _, users, came_back, _ in response.context["groups"]] == [
        ("Received any", 3, 1),
        ("Received all", 1, 0),
        ("Only a", 1, 1),
        ("Only b", 1, 0),
    ]
    assert rows(owner_client.get(link(response, "CSV")))[1:] == [["3", ""]]


def test_an_unconfirmed_delivery_is_settled_by_hand(owner_client):
    deal, settle = Campaign("deal"), url("campaign-settle", name="deal")
    for user in (1, 2):
        deal.claim(user, confirmed=False)
    owner_client.post(settle, {"arrived": 1})
    owner_client.post(settle, {"lost": 2})
    assert owner_client.post(settle, {"lost": 1}).status_code == 404
    assert (ids(deal.received), ids(deal.failed)) == ([1], [2])


def test_admin_lists_what_code_made_and_deleting_it_there_deletes_it_in_redis(owner_client):
    fill("buy", 1)
    for model, loss in ((SavedSegment, "its 1 member"), (SavedCampaign, "1 received, 1 failed")):
        listing = f"/admin/visits/{model._meta.model_name}/"
        assert "buy" in owner_client.get(listing).text
        row = f"{listing}{model.objects.get().pk}"
        assert owner_client.get(f"{row}/change/").status_code == 200
        assert loss in owner_client.get(f"{row}/delete/").text
        owner_client.post(f"{row}/delete/", {"post": "yes"})
    assert stored_keys("*:segments:*") + stored_keys("*:campaigns:*") == []
    assert "There is no segment" in owner_client.get(url("audiences")).text


@pytest.mark.parametrize(
    ("model", "good", "bad", "cause"),
    [
        (SavedAudience, {"parts": '[{"kind": "everyone"}]'}, {"parts": "[5]"}, "Part 1"),
        (
            SavedFunnel,
            {"steps": '["a", "b"]', "window": "1 00:00:00", "by": "user"},
            {"steps": '"ab"'},
            "2 to 8",
        ),
        (SavedCampaign, {"opt_out": "opt-out"}, {"body": "$typo"}, "is none of"),
    ],
)
def test_admin_checks_what_it_saves(owner_client, model, good, bad, cause):
    add, given = f"/admin/visits/{model._meta.model_name}/add/", {"site": "default", "name": "x", **good}
    assert cause in owner_client.post(add, given | bad).text
    assert owner_client.post(add, given).status_code == 302
    assert "already exists" in owner_client.post(add, given).text
    assert (
        owner_client.post(add.replace("add/", f"{model.objects.get().pk}/change/"), good).status_code == 302
    )


def test_admin_deletes_an_event_after_asking_and_logs_it(owner_client, staff_client):
    do("buy", 1, 1, 2)
    delete = link(owner_client.get("/admin/visits/loggedevent/"), "Delete")
    assert staff_client().get("/admin/visits/loggedevent/").status_code == 403
    assert staff_client("visits.view_loggedevent").post(delete).status_code == 403
    assert "This deletes 2 events" in owner_client.get(delete).text
    owner_client.post(delete)
    assert (EventLog().names(), len(Audience.did("buy", noon(1).date()))) == ([], 0)
    assert LogEntry.objects.get().change_message == "Deleted 2 events."
