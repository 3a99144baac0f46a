"""Funnels of pages and properties, on the page, in CSV, in the API and in Python."""

import csv
from datetime import timedelta
from html import unescape
from urllib.parse import urlencode

import pytest
from django.test import Client

from tallyboard.errors import InvalidInput, TallyboardError
from tallyboard.models import ApiToken, Scope
from tests.support.forms import press
from tests.support.internals import leave_queries_no_time, open_site, settle
from tests.support.people import day, ids, noon
from visits.audience_rules import AudienceRule, Part
from visits.funnels import EventWith, Funnel, Page
from visits.models import SavedFunnel
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

DAYS = {"from": day(1), "to": day(1)}
PAYING = Funnel([Page("/pricing/*"), "signup", EventWith("buy", "plan", "pro")])


def reached(funnel, **options):
    return [step.reached for step in funnel.report(day(1), day(1), **options)]


def address(path, **parameters):
    return f"/analytics/{path}?{urlencode(DAYS | parameters)}"


def ask(scope, **parameters):
    secret = ApiToken(name="test", scope=scope, target="default").issue()
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    return client.get(address("api/sites/default/funnel/analysis", **parameters))


@pytest.fixture
def shoppers():
    """Five read about prices, three sign up, and two days later two of those buy."""
    for number in range(1, 6):
        record_visit(path=f"/pricing/{'ab'[number % 2]}/", visitor=f"v{number}", when=noon(1))
    for number in (1, 2, 3):
        track("signup", visitor=f"v{number}", user_id=number, when=noon(1, number))
    for number, plan in {1: "pro", 2: "free"}.items():
        track("buy", user_id=number, when=noon(3, 1), plan=plan)
    flush()


@pytest.fixture
def experiment():
    for number in range(120):
        variant = ("short", "long")[number % 2]
        track("form", visitor=f"v{number}", when=noon(1), variant=variant)
        if number < (80 if variant == "short" else 20):
            track("signup", visitor=f"v{number}", user_id=number, when=noon(1, 1))
    track("form", visitor="odd", when=noon(1), variant="ann@example.test")
    flush()
    Funnel(["form", "signup"], by="person", split="property.variant").save("Forms")


def test_a_person_begins_anonymous_and_ends_as_a_user_days_later(shoppers):
    steps = PAYING.report(day(1), day(1))
    assert [(one.reached, one.median_seconds) for one in steps] == [(5, None), (3, 120), (1, 2 * 86400)]
    assert ids(PAYING.dropped(2, day(1), day(1))) == [2, 3]
    assert reached(PAYING, filters="entry_page=/pricing/b/") == [3, 2, 1]
    assert [reached(Funnel(PAYING.steps, by=by)) for by in ("user", "visit")] == [[3, 3, 1], [5, 3, 0]]
    assert reached(Funnel(PAYING.steps, timedelta(days=1))) == [5, 3, 0]


def test_without_links_to_users_an_event_ties_the_visit_and_nobody_is_named(configure, request):
    configure(LINK_VISITS_TO_USERS=False)
    request.getfixturevalue("shoppers")
    assert reached(PAYING) == [5, 3, 1]
    with pytest.raises(InvalidInput, match="does not name its users"):
        PAYING.reached(1, day(1), day(1))


def test_an_events_name_may_look_like_a_page(owner_client):
    track("/a", user_id=1, when=noon(1))
    record_visit(path="/a", user_id=1, when=noon(1, 1))
    flush()
    assert (reached(Funnel(["/a", Page("/a")])), reached(Funnel([Page("/a"), "/a"]))) == ([1, 1], [1, 0])
    Funnel(["/a", Page("/a")]).save("Odd")
    assert owner_client.get(address("funnels/")).context["is_saved"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Page("pricing"),
        lambda: Page(None),
        lambda: EventWith("buy", "plan", None),
        lambda: Funnel([{"pgae": "/"}, "a"]),
        lambda: Funnel(["a", "b"], split="contry"),
        lambda: Funnel(["a", "b"], split="property."),
    ],
)
def test_a_bad_step_or_split_is_refused(make):
    with pytest.raises(InvalidInput):
        make()


def test_in_one_instant_pages_keep_their_order_and_come_before_events():
    track("seen", visitor="v", when=noon(1))
    for path in ("/b", "/a", "/b", "/c"):
        record_visit(path=path, visitor="v", when=noon(1))
    flush()
    assert reached(Funnel([Page("/a"), Page("/b"), Page("/c"), "seen"])) == [1, 1, 1, 1]
    assert reached(Funnel([Page("/c"), Page("/b")])) == [1, 0]


def test_a_funnel_of_pages_that_takes_too_long_is_stopped(shoppers, monkeypatch):
    settle()
    leave_queries_no_time(monkeypatch)
    with pytest.raises(TallyboardError, match="was stopped"):
        reached(PAYING)


def test_it_is_built_on_the_page_and_saved(shoppers, owner_client):
    steps = {"step1": " /pricing/* ", "step2": "signup", "step3": "buy", "with3": "plan = pro"}
    built = owner_client.get(address("funnels/", **steps))
    assert "a median of 2d 0h" in built.text
    saved = press(press(built, "Save"), "Save funnel", name="Paying")
    assert (Funnel.open("Paying"), saved.context["is_saved"]) == (PAYING, True)
    assert SavedFunnel.objects.get().events == ["signup", "buy"]
    assert ids(owner_client.get(saved.context["steps"][1]["dropped_url"]).context["page"]) == [2, 3]
    assert "/pricing/* → signup → buy with plan=pro" in owner_client.get("/admin/visits/savedfunnel/").text

    filtered = owner_client.get(address("funnels/", name="Paying", entry_page="/pricing/b/"))
    assert [row["step"].reached for row in filtered.context["steps"]] == [3, 2, 1]
    assert "See the users" not in filtered.text  # They would be those of the unfiltered funnel.


@pytest.mark.parametrize(
    ("given", "status", "words"),
    [
        ({"step2": "/pricing/"}, 200, "No page in this range matches “/pricing/”"),
        ({"step2": "buy", "with2": "plan=gold"}, 200, "No event in this range matches “buy with plan=gold”"),
        ({"step2": "signup", "source": "Zzz"}, 200, "matches no visit"),
        ({"step2": "signup", "split": "property.nope"}, 200, "nothing to compare"),
        ({"step2": "signup", "by": "user"}, 200, "without one: 2 in this range"),
        ({"step2": "signpu"}, 400, "Did you mean 'signup'?"),
        ({"step2": "buy", "with2": "pro"}, 400, "NAME=VALUE"),
        ({"step2": "/a", "with2": "a=b"}, 400, "A page has no properties"),
        ({"step2": "signup", "split": "contry"}, 400, "is split by"),
    ],
)
def test_a_slip_is_named(shoppers, owner_client, given, status, words):
    response = owner_client.get(address("funnels/", step1="/pricing/*", **given))
    assert (response.status_code, words in unescape(response.text)) == (status, True)


def test_an_experiment_has_one_answer_everywhere(experiment, owner_client):
    split = Funnel.open("Forms").analyze(day(1), day(1)).split
    assert (split.winner, [one.reached for one in split.groups]) == ("short", [[60, 10], [60, 40], [1, 0]])
    page = owner_client.get(address("funnels/"))
    assert "“short” (67%) converts better than “long” (17%)" in page.text
    rows = list(
        csv.DictReader(owner_client.get(page.context["csv"]).getvalue().decode("utf-8-sig").splitlines())
    )
    assert [row["reached"] for row in rows] == ["121", "50", "60", "10", "60", "40", "1", "0"]
    assert float(rows[3]["p_value"]) == split.groups[0].p_value
    answer = ask(Scope.USERS, name="Forms").json()
    assert (answer["split"]["verdict"], answer["split"]["groups"][1]["low"]) == (
        split.verdict,
        split.groups[1].low,
    )
    assert ask(Scope.TRAFFIC, name="Forms", split="").json()["split"] is None
    assert (
        ask(Scope.TRAFFIC, name="Forms", **{"property.variant": "long"}).json()["steps"][1]["reached"] == 10
    )
    assert ask(Scope.TRAFFIC, name="Forms", contry="DE").status_code == 400


def test_a_rare_value_needs_the_permission_to_see_users(experiment):
    groups = ask(Scope.TRAFFIC, name="Forms").json()["split"]["groups"]
    assert [one["value"] for one in groups] == ["long", "short", "(other)"]
    guess = {"step1": "form", "with1": "variant=ann@example.test", "step2": "signup", "by": "person"}
    answers = (ask(scope, **guess).json() for scope in (Scope.TRAFFIC, Scope.USERS))
    assert [answer["steps"][0]["reached"] for answer in answers] == [0, 1]


def test_one_users_many_visits_are_not_three_people():
    for hour in range(4):
        record_visit(path="/theirs/", user_id=1, when=noon(1, 60 * hour))
    flush()
    answer = ask(Scope.TRAFFIC, step1="/*", step2="/*", by="visit", split="entry_page").json()
    assert [(one["value"], one["reached"]) for one in answer["split"]["groups"]] == [("(other)", [4, 0])]


def test_a_segment_does_not_reveal_its_members_pages(shoppers):
    PAYING.save("Paying")
    Segment("one").add(1)
    parts = [Part(kind="segment", name="one"), Part(kind="reached", name="Paying", period="all")]
    assert ids(AudienceRule(open_site(), parts).audience()) == [1]
    with pytest.raises(InvalidInput, match="permission to see users"):
        AudienceRule(open_site(), parts, "totals").audience()
