"""Split retention and filtered events: their pages, files and API, and what they cannot or may not show."""

import re
from html import unescape

import pytest
import time_machine

from tallyboard.errors import InvalidInput
from tallyboard.models import ApiToken
from tests.support.browser import serious_findings
from tests.support.commands import housekeeping
from tests.support.internals import open_site
from tests.support.pages import chart, figures, notices
from tests.support.people import day, do, noon, stored_keys
from tests.visits.test_filtered_audiences import GITHUB, link, save, size
from visits.audience_rules import AudienceRule, Part
from visits.audiences import curves
from visits.audiences.curves import retention_curves
from visits.stats import Stats
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db

RETENTION, EVENTS = "/analytics/retention/", "/analytics/events/"
BY_PLAN = {"split": "property", "event": "trial", "property": "plan"}


@pytest.fixture(autouse=True)
def _story():
    """Users 1 to 3 came from GitHub and stayed, 4 came directly, and 5 never saw a page."""
    with time_machine.travel(noon(20)):
        for user in (1, 2, 3, 4):
            record_visit(user_id=user, when=noon(1), referrer=GITHUB * (user < 4))
        do("trial", 1, 1, 2, minutes=1, plan="pro")
        do("trial", 1, 3, minutes=1, plan="Pro")
        do("trial", 1, 4, minutes=1, plan="=only-mine")
        do("invited", 1, 5)
        do("trial", 8, 1, 2, plan="team")
        record_visit(user_id=3, when=noon(19), referrer=GITHUB)
        do("trial", 19, 3, minutes=1, plan="team")
        yield


@pytest.fixture
def ask(client):
    def ask(route, scope="users", **given):
        secret = ApiToken(name="token", scope=scope, target="default").issue()
        return client.get(
            f"/analytics/api/sites/default/{route}", given, headers={"Authorization": f"Bearer {secret}"}
        )

    return ask


def sizes(found):
    return {group.value or group.kind: group.users for group in found.groups}


def text_of(file):
    return b"".join(file.streaming_content).decode()


def prune(configure, kind):
    configure(KEEP_DAYS={kind: 5})
    housekeeping()


def test_every_user_is_in_one_group(monkeypatch):
    found = retention_curves("source")
    assert sizes(found) == {"GitHub": 3, "Direct": 1, "none": 1}
    assert [point.share for point in found.groups[0].curve[:4]] == [1, 2 / 3, 1 / 3, None]
    assert sizes(retention_curves("property.plan", start="trial")) == {"pro": 3, "=only-mine": 1}
    assert (
        "None of these users has a value of “pan”"
        in retention_curves("property.pan", event="trial").notices[0]
    )
    assert retention_curves("source", last=day(-200)).groups == []
    monkeypatch.setattr(curves, "MAX_GROUPS", 1)
    assert sizes(retention_curves("source")) == {"GitHub": 3, "other": 1, "none": 1}
    assert stored_keys("*scratch*") == []


@pytest.mark.parametrize("given", [{"split": "source", "group": "GitHub"}, {**BY_PLAN, "group": "pro"}])
def test_a_groups_numbers_open_just_its_users(owner_client, given):
    page = owner_client.get(RETENTION, given)
    assert [one["label"] for one in chart(page, "curves")["series"]][::2] == [given["group"], "Everyone"]
    assert f"Cohorts: {given['group']}" in page.text
    assert size(owner_client.get(link(page, "3"))) == "3"
    cell = unescape(re.search(r'<a href="([^"]*)" title="2 of 3 users"', page.text)[1])
    assert size(owner_client.get(cell)) == "2"


def test_a_split_that_cannot_be_made_names_the_cause(owner_client, ask):
    for given, message in (
        ({"split": "property", "property": "plan"}, "Choose the event"),
        ({**BY_PLAN, "property": ""}, "Name the property"),
        ({"split": "page"}, "not one of the available choices"),
    ):
        page = owner_client.get(RETENTION, given)
        assert (page.status_code, message in page.text) == (400, True), message
    assert "no group “Bing”" in notices(owner_client.get(RETENTION, {"split": "source", "group": "Bing"}))
    assert ask("retention/curves", by="property.plan", event="trail").status_code == 404
    with pytest.raises(InvalidInput, match="Retention is split by"):
        retention_curves("sauce")


def test_a_value_of_few_people_needs_the_permission(staff_client, owner_client, ask):
    viewer, filtered = staff_client("visits.view_traffic"), {"name": "trial", "source": "Direct"}
    for client, scope, is_shown in ((viewer, "traffic", False), (owner_client, "users", True)):
        texts = [
            client.get(RETENTION, BY_PLAN).text,
            text_of(client.get("/analytics/retention.csv", BY_PLAN)),
            ask("retention/curves", scope, by="property.plan", event="trial").text,
            client.get(EVENTS, filtered).text,
            text_of(client.get(f"{EVENTS}properties.csv", filtered)),
            ask("event", scope, **filtered).text,
        ]
        assert ["only-mine" in text for text in texts] == [is_shown] * 6
    assert "trial,plan,'=only-mine,1" in texts[4]
    assert figures(viewer.get(EVENTS, {"property.plan": "=only-mine", "name": "trial"}))["Events"] == "0"


@pytest.mark.parametrize(
    ("lost", "by", "event"), [("breakdowns", "source", None), ("events", "property.plan", "trial")]
)
def test_users_whose_start_is_deleted_are_not_known(configure, lost, by, event):
    prune(configure, lost)
    found = retention_curves(by, event=event)
    assert sizes(found) == ({"unknown": 4, "none": 1} if event else {"unknown": 5})
    assert "is not known" in found.notices[0]


def test_a_file_of_deleted_cohorts_is_refused(configure, owner_client):
    prune(configure, "users")
    assert "retention.csv" not in owner_client.get(RETENTION, {"split": "source"}).text
    assert owner_client.get("/analytics/retention.csv").status_code == 404


def test_filters_apply_to_all_of_the_events_page_and_its_api(owner_client, ask):
    page = owner_client.get(EVENTS, {"source": "GitHub", "name": "trial"})
    assert (figures(page)["Events"], figures(page)["Users who did it"]) == ("4", "3")
    assert "only-mine" not in page.text
    assert size(owner_client.get(link(page, "Open as an audience"))) == "3"
    assert text_of(owner_client.get(link(page, "CSV"))).split() == ["event,events", "trial,4", "invited,0"]
    assert "Did you mean “GitHub”?" in notices(owner_client.get(EVENTS, {"source": "GitHbu"}))

    assert ask("events", source="GitHub").json()[0] == {"name": "trial", "events": 4, "unknown": 0}
    first = ask("event/log", name="trial", source="GitHub", limit=3).json()
    rest = ask("event/log", name="trial", source="GitHub", cursor=first["cursor"]).json()
    assert [one["user_id"] for one in first["events"] + rest["events"]] == ["3", "3", "2", "1"]
    assert ask("events", sauce="GitHub").status_code == 400


def test_events_whose_visits_are_deleted_are_not_known_under_a_filter(configure, owner_client):
    prune(configure, "breakdowns")
    counts = Stats(filters="source=GitHub").events()
    assert [(one.events, one.unknown) for one in counts] == [(1, 6), (None, 1)]
    page = owner_client.get(EVENTS, {"source": "GitHub", "name": "invited"})
    assert (figures(page)["Events"], figures(page)["Users who did it"]) == ("–", "–")
    assert "A filter cannot say which of those days' events pass" in notices(page)
    assert owner_client.get("/analytics/events.csv", {"source": "GitHub"}).status_code == 404


def test_events_of_visits_that_name_no_user_are_not_known_under_an_audience(configure):
    save("Coders", "source=GitHub")
    record_visit(user_id=4, when=noon(20, -200))
    flush()
    configure(LINK_VISITS_TO_USERS=False)
    do("trial", 20, 1, minutes=-1)
    summary = Stats(filters="audience=Coders").event("trial")
    assert (summary.events, summary.unknown) == (6, 1)
    assert "do not say who made them" in summary.notices[0]
    do("paid", 20, 2, minutes=-1)
    for kind in ("did", "first_did"):
        rule = AudienceRule(open_site(), [Part(kind=kind, name="paid", filters=["audience=Coders"])])
        assert "not known for 1 user " in rule.gaps()[0]


def test_revenue_is_not_added_across_currencies(owner_client):
    do("paid", 1, 1, 2, minutes=2, revenue=10, currency="EUR")
    do("paid", 1, 4, minutes=2, revenue=500, currency="JPY")
    page = owner_client.get(EVENTS, {"name": "paid"})
    assert "Sum of revenue" not in figures(page)
    assert "20.00 EUR" in owner_client.get(link(page, "See it by currency")).text
    assert figures(owner_client.get(EVENTS, {"name": "paid", "source": "GitHub"}))["Sum of revenue"] == "20"


def test_a_split_and_a_filter_are_made_by_clicking(owner_page):
    page = owner_page
    flush()
    page.goto(RETENTION)
    assert not page.get_by_label("Its name").is_visible()
    page.get_by_label("Split by").select_option("property")
    page.get_by_label("Of their first").select_option("trial")
    page.get_by_label("Its name").fill("plan")
    page.get_by_role("button", name="Show").click()
    page.get_by_role("link", name="pro", exact=True).click()
    page.get_by_role("heading", name="Cohorts: pro").wait_for()
    assert serious_findings(page) == []

    page.goto(EVENTS)
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("Filter by").select_option("source")
    page.get_by_label("Value").fill("github")
    page.get_by_role("button", name="Add filter").click()
    assert page.locator(".figure strong").first.inner_text() == "4"
