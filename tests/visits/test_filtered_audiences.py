"""Audiences with filters: their rules, pages and API, and what they keep from whom."""

import re
from html import unescape

import pytest
import time_machine

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.models import ApiToken
from tests.support.commands import housekeeping
from tests.support.internals import open_site
from tests.support.pages import figures, notices
from tests.support.people import day, do, ids, noon, stored_keys
from visits.audience_rules import AudienceRule, Part
from visits.audiences import Audience
from visits.models import ShareLink
from visits.segments import Segment
from visits.stats import save_filter, save_page_group
from visits.tracking import flush, record_visit
from visits.web.dependents import dependents

pytestmark = pytest.mark.django_db

BUILDER = "/analytics/audience/"
GITHUB = "https://github.com/"


@pytest.fixture(autouse=True)
def _story():
    """Users 1 to 3 came from GitHub, and 4 came back from there."""
    with time_machine.travel(noon(10, 60)):
        for user in (1, 2, 3, 4):
            record_visit(user_id=user, when=noon(1), referrer=GITHUB * (user < 4), path=f"/{user}/")
        record_visit(user_id=4, when=noon(9), referrer=GITHUB)
        do("trial", 2, 1, 2, 3, plan="pro")
        do("trial", 9, 4, minutes=120, plan="only-mine")  # In a direct visit of its own.
        yield


def save(name, *filters):
    return AudienceRule(open_site(), [Part(kind="active", filters=filters)]).save(name)


def link(response, text):
    return unescape(re.search(rf'<a[^>]* href="([^"]*)">{text}</a>', response.text)[1])


def size(response):
    return figures(response)["Users in this audience"]


def test_a_filter_asks_any_visit_or_the_first():
    days = day(1), day(10)
    assert ids(Audience.active(*days, filters="source=GitHub")) == [1, 2, 3, 4]
    first = Audience.first_seen(*days, filters=["source=github"])
    assert (ids(first), 1 in first, 4 in first) == ([1, 2, 3], True, False)
    assert ids(first & Audience.did("trial", *days, filters="property.plan=pro")) == [1, 2, 3]
    assert stored_keys("*scratch*") == []
    with pytest.raises(InvalidInput, match="A filter is DIM=VALUE"):
        Audience.active(*days, filters=["sauce=GitHub"])


def test_a_filtered_view_opens_its_users_and_they_can_be_saved(owner_client, client):
    save_filter("Coders", "source=GitHub")
    overview = owner_client.get("/analytics/", {"period": "7d", "saved_filter": "Coders"})
    address = link(overview, "Open as an audience")
    page = owner_client.get(address)
    assert size(page) == figures(overview)["Users"] == "1"
    assert "Active (last 7 days) where Saved filter is Coders" in page.text
    owner_client.post(address.replace("audience/", "audience/save/"), {"name": "Recent coders"})
    assert ids(Audience.saved("Recent coders")) == [4]
    file = owner_client.get(f"{BUILDER}users.csv", {"saved": "Recent coders"})
    assert b"".join(file.streaming_content).split() == [b"user_id,username", b"4,"]

    assert "Open as an audience" not in owner_client.get("/analytics/").text
    shared = client.get(f"/analytics/shared/{ShareLink(name='link').issue()}/", {"source": "GitHub"})
    assert (shared.status_code, "audience" in shared.text.lower()) == (200, False)


def test_the_builder_adds_a_filter_and_names_what_is_wrong_with_one(owner_client):
    def ask(who="first_seen", **fields):
        return owner_client.get(BUILDER, {"2-who": who, **{f"2-{key}": one for key, one in fields.items()}})

    added = ask(filter="source=Direct", dimension="source", test="is", values="GitHub")
    assert size(added) == "3"
    assert re.findall(r'name="1-filter" value="(.*?)"', added.text) == ["source=GitHub"]
    assert "Did you mean “GitHub”?" in notices(ask(filter="source=GitHbu"))
    for response, message in (
        (ask("everyone", filter="source=GitHub"), "takes no filters"),
        (ask(filter="nonsense"), "A filter is DIM=VALUE"),
        (ask(filter="page=\0"), "null character"),
        (ask(filter="signed_in=maybe"), "yes or no"),
        (ask(filter="page_group=Blog"), "no saved page group"),
        (ask(dimension="property", test="is", values="pro"), "Name the property"),
    ):
        assert (response.status_code, message in response.text) == (400, True), message


def test_an_audience_cannot_be_filtered_by_itself():
    save("A", "source=GitHub")
    save("B", "audience=A", "page=/1/")
    assert ids(Audience.saved("B")) == [1]
    save_filter("Of B", "audience=B")
    for text in ("audience=A", "audience!=B", "saved_filter=Of B"):
        with pytest.raises(InvalidInput, match="'A' cannot be a part of itself"):
            save("A", text)
    with pytest.raises(NotFound):
        save("C", "audience=Nobody")

    save_filter("Later", "source=GitHub")
    save("A", "saved_filter=Later")
    save_filter("Later", "audience=B")
    with pytest.raises(InvalidInput, match="cannot be a part of itself"):
        len(Audience.active(day(1), filters="audience=B"))


def test_what_a_filter_names_knows_its_dependents():
    save_page_group("Ones", "/1*")
    save_filter("Of ones", "page_group=Ones")
    save("A", "saved_filter=Of ones")
    save("B", "audience!=A", "event=trial", "property.plan=pro")
    save("C", "event=trial")
    assert dependents("default", "page group", "Ones") == [
        "The filter “Of ones”",
        "The audience “A”",
        "The audience “B”",
    ]
    assert dependents("default", "event", "trial") == ["The audience “B”"]


@pytest.mark.parametrize("scope", ["traffic", "users"])
def test_one_person_cannot_be_asked_about_without_the_permission(scope, client, staff_client):
    Segment("ana").update([4])
    AudienceRule(open_site(), [Part(kind="segment", name="ana")]).save("Ana")
    secret = ApiToken(name="token", scope=scope, target="default").issue()
    viewer = staff_client("visits.view_traffic", *["visits.view_users"] * (scope == "users"))

    def count(*parts):
        response = client.post(
            "/analytics/api/sites/default/query/count",
            {"parts": parts},
            "application/json",
            headers={"Authorization": f"Bearer {secret}"},
        )
        return response.json().get("users", response.status_code)

    counts = [
        count({"kind": "did", "name": "trial", "filters": ["property.plan=pro"]}),
        count({"kind": "did", "name": "trial", "filters": ["property.plan=only-mine"]}),
        count({"kind": "first_did", "name": "trial", "filters": ["property.plan~=only*"]}),
        count({"kind": "active", "filters": ["page=/4/", "audience=Ana"]}),
        count({"kind": "active", "filters": ["page=/4/"]}, {"kind": "saved", "name": "Ana"}),
    ]
    assert counts == ([3, 1, 1, 1, 1] if scope == "users" else [3, 0, 0, 400, 400])
    page = viewer.get(BUILDER, {"1-who": "segment:ana", "2-who": "active", "2-filter": "page=/4/"})
    assert page.status_code == (200 if scope == "users" else 400)


@pytest.mark.parametrize(
    ("lost", "kind", "text"),
    [
        ("breakdowns", "active", "source=GitHub"),
        ("breakdowns", "first_seen", "source=GitHub"),
        ("breakdowns", "did:trial", "source!=GitHub"),
        ("breakdowns", "first_did:trial", "source!=GitHub"),
        ("events", "did:trial", "property.plan!=pro"),
        ("events", "first_did:trial", "property.plan!=pro"),
    ],
)
def test_users_whose_days_cannot_answer_are_unknown(lost, kind, text, configure, owner_client):
    configure(KEEP_DAYS={lost: 5})
    housekeeping()
    given = {"1-who": kind, "1-filter": text}
    page = owner_client.get(BUILDER, given)
    known = kind != "first_seen"
    assert f"It is not known for {4 - known} users whether they pass" in notices(page)
    assert size(page) == ("1" if known else "–")
    assert owner_client.get(f"{BUILDER}users.csv", given).status_code == 404


def test_visits_that_do_not_name_their_users_are_unknown(configure):
    configure(LINK_VISITS_TO_USERS=False)
    record_visit(user_id=5, referrer=GITHUB)
    flush()
    for kind in ("active", "first_seen"):
        rule = AudienceRule(open_site(), [Part(kind=kind, period="today", filters=["source!=Bing"])])
        assert len(rule.audience()) == 0
        assert "not known for 1 user " in rule.gaps()[0]
