"""What pays, at the edges that the property test does not reach."""

import csv
import json
from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import call_command

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.models import ApiToken, Scope
from tests.support.internals import open_site
from tests.support.pages import figures, notices
from tests.support.people import day, do, noon
from visits.audience_rules import AudienceRule, Part
from visits.models import ShareLink
from visits.stats import Stats, save_filter
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db

DAYS = f"from={day(1)}&to={day(9)}"
PAID = f"{DAYS}&goal=purchase&attribution=first"


def arrive(campaign, *user_ids):
    for user_id in user_ids:
        record_visit(user_id=user_id, when=noon(1), path=f"/pricing/?utm_campaign={campaign}")
        record_visit(user_id=user_id, when=noon(1, 1), path="/signup/")
    flush()


@pytest.fixture(autouse=True)
def _three_pay_and_one():
    arrive("crowd", 1, 2, 3, 4)
    arrive("whale", 5)
    do("purchase", 4, 1, 2, 3, revenue=Decimal("0.10"), currency="EUR", plan="solo")
    do("purchase", 4, 5, revenue=Decimal("777.77"), currency="EUR", plan="team")


def campaigns(**options):
    table = Stats(day(1), day(9), goal="purchase", **options).table("utm_campaign")
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def csv_rows(client, path):
    return list(csv.DictReader(StringIO(client.get(path).getvalue().decode("utf-8-sig"))))


def test_a_webhooks_purchase_belongs_to_the_campaign_that_brought_its_user():
    paid = [(row["utm_campaign"], row["revenue_EUR"]) for row in campaigns(attribution="first")]
    assert paid == [("whale", Decimal("777.77")), ("crowd", Decimal("0.30"))]
    assert [row["conversions"] for row in campaigns()] == [0, 0]


def test_a_row_that_pays_in_another_currency_is_not_ranked_last():
    arrive("abroad", 6, 7, 8, 9)
    do("purchase", 5, 6, 7, 8, 9, revenue=Decimal(900), currency="USD")
    do("purchase", 5, 1, revenue=Decimal(1), currency="EUR")
    do("purchase", 6, 6, revenue=Decimal(900), currency="USD")
    do("purchase", 4, 1, minutes=1, revenue=Decimal(1), currency="EUR")
    assert [row["utm_campaign"] for row in campaigns(attribution="first")] == ["abroad", "crowd", "whale"]


def test_the_command_the_file_and_the_api_agree(owner_client, client):
    out = StringIO()
    options = f"--from {day(1)} --to {day(9)} --goal purchase --attribution first --json"
    call_command("report", *options.split(), stdout=out)
    token = ApiToken(name="test", scope=Scope.USERS, target="default").issue()
    served = client.get(
        f"/analytics/api/sites/default/report?{PAID}", headers={"Authorization": f"Bearer {token}"}
    )
    for report in (json.loads(out.getvalue()), served.json()):
        rows = report["breakdowns"]["utm_campaign"]
        assert [(row["conversions"], row["revenue"]) for row in rows] == [
            (1, {"EUR": "777.77"}),
            (3, {"EUR": "0.30"}),
        ]
    rows = csv_rows(owner_client, f"/analytics/tables/utm_campaign.csv?{PAID}")
    assert [row["revenue_EUR"] for row in rows] == ["777.77", "0.30"]


def test_one_persons_payment_needs_the_permission_to_see_users(staff_client):
    client = staff_client("visits.view_traffic")
    rows = csv_rows(client, f"/analytics/tables/utm_campaign.csv?{PAID}")
    assert {row["utm_campaign"]: row["revenue_EUR"] for row in rows} == {"crowd": "0.30", "whale": ""}
    for narrowed in ("utm_campaign=whale", "property.plan=team", "sort=revenue_EUR"):
        assert "777.77" not in client.get(f"/analytics/tables/source/?{PAID}&{narrowed}").text


def test_a_share_link_shows_no_money_and_takes_no_filter_about_people(client):
    AudienceRule(open_site(), [Part(kind="did", name="purchase", period="7d")]).save("Payers")
    save_filter("Whales", "utm_campaign=whale")
    shared = f"/analytics/shared/{ShareLink(name='x').issue()}/"
    for page in ("", "tables/utm_campaign/", "tables/utm_campaign.csv"):
        text = client.get(f"{shared}{page}?{PAID}").getvalue().decode()
        assert "EUR" not in text
        assert "Whales" not in text
        for asked in ("property.plan=team", "audience=Payers", "saved_filter=Whales"):
            assert client.get(f"{shared}{page}?{PAID}&{asked}").status_code == 400


def test_a_misspelt_goal_is_named(owner_client):
    assert "Did you mean “purchase”?" in notices(owner_client.get(f"/analytics/?{DAYS}&goal=purchse"))


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: Stats(goal="purchase", attribution="last"), "visit, first"),
        (lambda: Stats(filters="signed_in=maybe"), "yes or no"),
        (lambda: Stats(filters="colour=red"), "DIM is one of"),
        (lambda: Stats(filters="saved_filter=Nobody"), "Nobody"),
        (lambda: Stats(filters="page_group=Nothing").report(), "Nothing"),
        (lambda: Stats().table("page", sort="height"), "height"),
        (lambda: Stats().flow(), "1 to 8 stops"),
        (lambda: Stats().flow(*["/"] * 9), "1 to 8 stops"),
        (lambda: save_filter("Empty", []), "filter"),
    ],
)
def test_a_bad_question_names_its_cause(ask, cause):
    with pytest.raises((InvalidInput, NotFound), match=cause):
        ask()


def test_the_flow_is_in_the_api_and_in_a_file(owner_client, client):
    token = ApiToken(name="test", scope=Scope.TRAFFIC, target="default").issue()
    asked = f"{DAYS}&path=/pric*"
    flow = client.get(
        f"/analytics/api/sites/default/flow?{asked}", headers={"Authorization": f"Bearer {token}"}
    ).json()
    assert flow["after"] == [{"page": "/signup/", "times": 5, "share": 1.0}]
    assert [list(row.values()) for row in csv_rows(owner_client, f"/analytics/flow.csv?{asked}")] == [
        ["before", "", "5", "1.0"],
        ["after", "/signup/", "5", "1.0"],
    ]


def test_visits_that_name_no_user_are_not_silently_outside_an_audience(configure):
    AudienceRule(open_site(), [Part(kind="did", name="purchase", period="all")]).save("Payers")
    stats = Stats(day(1), day(9), filters="audience!=Payers")
    assert stats.report().notices == []
    configure(LINK_VISITS_TO_USERS=False)
    arrive("unnamed", 20, 21)
    assert "are left out: 2." in " ".join(stats.report().notices)


@pytest.mark.parametrize(
    ("asked", "hint"),
    [
        ("?goal=signup/*", "A page begins with a slash."),
        ("flow/?path=/pricing", "Did you mean “/pricing/”?"),
        ("flow/?path=purchse", "Did you mean “purchase”?"),
    ],
)
def test_a_goal_or_a_stop_that_nobody_reached_gets_a_hint(owner_client, asked, hint):
    assert hint in notices(owner_client.get(f"/analytics/{asked}&{DAYS}"))


@pytest.mark.parametrize(
    "asked",
    ["sort=change&compare=none", "sort=revenue_USD&order=asc&goal=purchase"],
)
def test_a_sorted_table_outlives_a_click_that_takes_its_column_away(owner_client, asked):
    assert "usual order" in notices(owner_client.get(f"/analytics/tables/page/?{DAYS}&{asked}"))
    assert owner_client.get(f"/analytics/tables/page.csv?{DAYS}&{asked}").status_code == 400


@pytest.mark.parametrize(
    ("subject", "cause"),
    [("page_group", "no saved page group"), ("audience", "no saved audience"), ("signed_in", "yes or no")],
)
def test_a_slip_in_the_filter_form_leaves_the_page_as_it_was(owner_client, subject, cause):
    page = owner_client.get(f"/analytics/?{DAYS}&dimension={subject}&test=is&values=Blgo", follow=True)
    assert cause in page.text
    assert figures(page)["Visits"] == "9"
