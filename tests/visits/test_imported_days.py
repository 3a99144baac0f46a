"""What reports and pages make of imported days: 1 to 3 March 2024, with 1,268 visits."""

from datetime import date
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client

from tallyboard.models import ApiToken, Scope
from tallyboard.periods import Period
from tests.support.internals import open_site
from tests.support.pages import chart, figures, notices
from tests.support.plausible import export_zip, import_plausible
from tests.support.traffic import at, record, report
from visits.audience_rules import AudienceRule, Part
from visits.audiences.engagement import engagement
from visits.audiences.retention import retention
from visits.funnels import Funnel, Page
from visits.notifications.report_message import report_mail
from visits.stats import Stats, save_page_group
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

FIRST, THIRD, FOURTH = (date(2024, 3, day) for day in (1, 3, 4))
IMPORTED = "from=2024-03-01&to=2024-03-03"


@pytest.fixture(autouse=True)
def imported(tmp_path):
    import_plausible(export_zip(tmp_path / "export.zip"))


@pytest.fixture
def counted():
    """On 4 March, ten visits from Google, of which two sign up."""
    record(10, path="/", referrer="https://google.com/", when=at("2024-03-04 12:00"))
    for number in range(2):
        track("Signup", visitor=f"visitor {number}", when=at("2024-03-04 12:00:10"))
    flush()


def rows(table):
    return {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def test_all_time_begins_with_them_and_says_that_their_visitors_are_a_sum(counted):
    found = report()
    assert (found.first, found.imported_days, found.visits, found.pageviews) == (FIRST, 3, 1278, 3119)
    assert (found.visitors, found.users, found.bounce_rate) == (1067, None, (625 + 8) / 1278)
    assert [(day.visits, day.users, day.imported) for day in found.days][2:] == [
        (8, None, True),
        (10, 0, False),
    ]
    assert "3 days of 1 Mar – 3 Mar 2024 were imported. Visitors are a sum" in " ".join(found.notices)
    google = found.breakdowns["source"][0]
    assert (google.visits, google.share, google.visitors, google.users) == (1030, 1030 / 1278, 930, None)
    assert found.breakdowns["page"][0].pageviews == 2109 + 10
    assert sum(map(sum, found.heat_map)) == 10
    assert [(one.visits, one.imported) for one in report("interval=week").series] == [
        (1268, True),
        (10, False),
    ]


def test_a_full_table_has_what_the_export_gave_and_no_more(counted):
    stats = Stats(FIRST, FOURTH)
    entry, page = (rows(stats.table(name))["/"] for name in ("entry_page", "page"))
    assert (entry["bounce_rate"], entry["visit_seconds"]) == (628 / 1270, 73_220 / 1270)
    assert (page["visitors"], page["bounce_rate"], page["page_seconds"]) == (1017, None, None)
    assert rows(stats.table("exit_page"))["/café/"]["exit_rate"] == 0.35
    assert rows(stats.table("series"))["2024-03-03"]["imported"] is True
    save_page_group("All", "/*")
    groups = stats.table("page_group")
    assert (rows(groups)["All"]["share"], "This table is unknown for 1 Mar" in groups.notices[0]) == (1, True)
    for name in ("route", "city", "page_group", "errors", "heat_map"):
        assert Stats(FIRST, THIRD).table(name).rows is None


@pytest.mark.parametrize("condition", ["source=Google", "source!=Bing", "page~=/*", "page!~=/x*"])
def test_a_filter_is_unknown_there_and_never_zero(counted, condition):
    alone, mixed = (Stats(FIRST, last, filters=condition) for last in (THIRD, FOURTH))
    assert (alone.report().visits, alone.table("source").rows) == (None, None)
    [notice] = alone.report().notices
    assert "No filter can answer" in notice
    assert (mixed.report().visits, [day.visits for day in mixed.report().days]) == (None, [None] * 3 + [10])
    assert rows(mixed.table("source"))["Google"]["visits"] == 10


def test_a_goal_and_the_flow_are_unknown_there(counted):
    alone, mixed = (Stats(FIRST, last, goal="Signup").report() for last in (THIRD, FOURTH))
    assert (alone.goal.conversions, alone.goal.conversion_rate, alone.goal.revenue) == (None, None, None)
    assert {(row.conversions, row.conversion_rate) for row in alone.breakdowns["source"]} == {(None, None)}
    assert "No visit" not in " ".join(alone.notices)
    assert (mixed.goal.conversion_rate, mixed.breakdowns["source"][0].conversion_rate) == (0.2, 0.2)
    assert "conversions are unknown. The goal and the lists leave it out" in " ".join(mixed.notices)
    alone, mixed = (Stats(FIRST, last).flow("/") for last in (THIRD, FOURTH))
    assert (alone.times, mixed.times, alone.notices) == (None, 10, mixed.notices)
    assert "order of pages is unknown" in mixed.notices[0]


def test_an_audience_says_that_it_leaves_them_out(counted):
    rule = AudienceRule(open_site(), [Part(kind="active", period="dates", first=FIRST, last=FOURTH)])
    assert "3 days of 1 Mar – 3 Mar 2024 were imported" in " ".join(rule.notices())


def test_they_are_compared_with_but_a_sum_of_visitors_shows_no_change(counted, owner_client):
    span = "from=2024-03-04&to=2024-03-06&compare=period"
    found = report(span)
    assert (found.comparison.previous.visits, found.comparison.visitors_alike) == (1268, False)
    assert [point.imported for point in found.comparison.paired] == [True] * 3
    assert found.breakdowns["source"][0].previous_visits == 1020
    assert report(f"{span}&source=Google").breakdowns["source"][0].previous_visits is None
    page = owner_client.get(f"/analytics/?{span}")
    assert [one["change"] for one in page.context["figures"]][:3] == ["", "", "↓ 99%"]
    assert "so they show no change" in notices(page)
    assert "it has imported days" in owner_client.get(f"/analytics/?{span}&source=Google").text


def test_an_unfinished_range_is_compared_with_them_by_whole_days(counted, time_machine):
    time_machine.move_to(at("2024-03-06 15:30"))
    found = report("from=2024-03-04&to=2024-03-06&compare=period")
    assert (found.comparison.until, found.comparison.previous.visits) == ("00:00", 1260)
    assert "changes leave out 3 Mar 2024" in " ".join(found.notices)
    time_machine.move_to(at("2024-03-04 15:30"))
    today = report("from=2024-03-04&compare=period")
    assert (today.comparison.previous.visits, today.breakdowns["source"][0].change) == (None, None)


def test_pages_mark_them_and_say_what_is_unknown(counted, owner_client):
    def get(path):
        return owner_client.get(f"/analytics/{path}")

    page = get("?period=all")
    assert chart(page, "series")["labels"][2:] == ["3 Mar 2024 (imported)", "4 Mar 2024"]
    assert figures(page)["Visitors, summed"] == "≈1,067"
    assert chart(get("?from=2024-03-02&to=2024-03-02"), "series")["series"][0]["values"] == [50]
    assert set(chart(get(f"?{IMPORTED}&interval=hour"), "series")["series"][0]["values"]) == {None}
    day = get("day/?date=2024-03-02")
    assert (figures(day)["Visits"], "No signed-in users" in day.text) == ("60", False)
    for path in ("day/?date=2024-03-02", "combine/?day=2024-03-02&day=2024-03-04"):
        assert "2 Mar 2024 was imported" in notices(get(path))
    for path in (
        "events/?",
        "funnels/?",
        "funnels/?step1=/&step2=Signup&",
        "map/?",
        "engagement/?",
        "flow/?",
        "tables/source/?",
        "?goal=Signup&",
        "?os=x&",
    ):
        assert "were imported" in notices(get(path + IMPORTED)), path


def test_a_site_with_only_imported_days_points_to_them_and_retention_leaves_them(owner_client, configure):
    assert "Show all time" in notices(owner_client.get("/analytics/"))
    configure(KEEP_DAYS={"days": 30})
    call_command("housekeeping", stdout=StringIO(), stderr=StringIO())
    page = owner_client.get(f"/analytics/?{IMPORTED}&compare=none")
    assert (figures(page)["Visits"], "retention" in notices(page)) == ("1,268", False)


def test_the_first_weekly_mail_compares_with_them(counted):
    record_visit(visitor="first", when=at("2024-02-20 12:00"))  # So that all of the week before is known.
    flush()
    text = report_mail(open_site(), Period(FOURTH, "week"), at("2024-03-11 08:00").timestamp()).text
    assert "Source: Google" in text
    assert "↓ 1,010" in text
    assert "comparison has imported days" in text


def test_a_funnel_is_unknown_for_them(counted):
    for funnel in (Funnel([Page("/"), "Signup"]), Funnel(["Signup", "Signup"])):
        assert [step.reached for step in funnel.report(FIRST, THIRD)] == [None, None]
    found = Funnel([Page("/"), "Signup"]).analyze(FIRST, FOURTH)
    assert [step.reached for step in found.steps] == [10, 2]
    assert ["were imported" in notice for notice in found.notices] == [True]


def test_retention_does_not_say_that_nobody_started_on_them(owner_client):
    asked = "?unit=day&periods=3&last=2024-03-03"
    page = owner_client.get(f"/analytics/retention/{asked}")
    assert "were imported" in notices(page)
    assert [row["users"] for row in page.context["rows"]] == [None] * 3
    assert owner_client.get(f"/analytics/retention.csv{asked}").status_code == 404


def test_retention_and_engagement_mark_them_in_python_and_the_api(counted):
    assert [(one.users, one.imported) for one in retention("day", 2, FOURTH)] == [(0, True), (0, False)]
    assert engagement(THIRD, FOURTH).imported == [FIRST, date(2024, 3, 2), THIRD]
    token = ApiToken(scope=Scope.TRAFFIC, target="default").issue()
    api, site = Client(headers={"Authorization": f"Bearer {token}"}), "/analytics/api/sites/default"
    assert api.get(f"{site}/retention?periods=1&to=2024-03-03").json()[0]["imported"]
    assert api.get(f"{site}/retention/curves?by=source&periods=1&to=2024-03-03").json()["cohorts"][0][
        "imported"
    ]
    assert len(api.get(f"{site}/engagement?{IMPORTED}").json()["imported"]) == 3


def test_the_users_tab_does_not_say_that_nobody_was_active_on_them(owner_client):
    page = owner_client.get(f"/analytics/engagement/?{IMPORTED}")
    assert "No signed-in user was active" not in page.text
    assert page.context["latest"]["daily"] is None
