"""What retention has deleted is unknown, never zero."""

from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django.core.management import call_command

from tests.support.commands import housekeeping
from tests.support.internals import open_site, settle
from tests.support.pages import chart, figures, notices
from tests.support.traffic import at
from visits.audience_rules import AudienceRule, Part
from visits.audiences.engagement import engagement
from visits.audiences.retention import retention
from visits.funnels import Funnel, Page
from visits.reports.pruned import pruned_days
from visits.stats import Stats
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

OLD, KEPT = date(2025, 6, 4), date(2025, 6, 5)
ON_OLD = f"from={OLD}&to={OLD}"


@pytest.fixture(autouse=True)
def _two_days(time_machine):
    time_machine.move_to(datetime(2025, 6, 15, 12, tzinfo=UTC))
    for day in (OLD, KEPT):
        for user in (1, day.day):
            record_visit(user_id=user, when=at(f"{day} 09:00"), path="/docs")
            track("signup", user_id=user, when=at(f"{day} 09:01"))
    flush()
    settle()


@pytest.fixture
def prune(configure):
    def of_the_old_day(*kinds):
        configure(KEEP_DAYS=dict.fromkeys(kinds, 10))
        housekeeping()

    return of_the_old_day


@pytest.fixture
def get(owner_client):
    return lambda path: owner_client.get(f"/analytics/{path}")


@pytest.mark.parametrize("kind", ["hours", "breakdowns", "users", "events"])
def test_the_days_that_lack_a_kind_stay_known_when_the_setting_is_taken_back(prune, configure, kind):
    prune(kind)
    configure(KEEP_DAYS={})
    for asked in ("hours", "breakdowns", "users", "events"):
        assert pruned_days(open_site(), asked, date.min, date.max) == [OLD] * (asked == kind)


def test_a_deleted_day_lacks_everything(prune, get):
    prune("days")
    assert pruned_days(open_site(), "users", OLD, KEPT) == [OLD]
    day = get(f"day/?date={OLD}")
    assert (figures(day), "keeps nothing for 4 Jun 2025" in notices(day)) == ({}, True)
    assert figures(get(f"combine/?day={OLD}"))["Together"] == "–"
    overview = get(f"?{ON_OLD}")
    assert (figures(overview), "Nothing is kept in this range" in notices(overview)) == ({}, True)
    assert "The comparison leaves those days out" in notices(get(f"?from={KEPT}&to={KEPT}"))


def test_combine_does_not_count_pruned_hours(prune, get):
    prune("hours")
    page = get(f"combine/?hour={OLD}.9&hour={KEPT}.9")
    assert figures(page) == {"Together": "–", "Added up": "–"}
    assert "visitors by hour for 4 Jun 2025" in notices(page)
    assert figures(get(f"combine/?day={OLD}&hour={KEPT}.9"))["Together"] == "≈3"


@pytest.mark.parametrize(("page", "query"), [("day", f"date={OLD}"), ("combine", f"day={OLD}&day={KEPT}")])
def test_pruned_users_are_not_listed_as_nobody(prune, get, page, query):
    prune("users")
    shown, file = get(f"{page}/?{query}"), get(f"{page}/users.csv?{query}")
    assert {figures(shown).get(name, "–") for name in ("Users", "Came on any", "Came on all")} == {"–"}
    assert ("No signed-in users" in shown.text, "users.csv" in shown.text) == (False, False)
    assert ("The users are not known" in shown.text, "The users are not known" in file.text) == (True, True)
    assert file.status_code == 404


def test_engagement_leaves_out_what_rests_on_pruned_users(prune, get):
    prune("users")
    page = get(f"engagement/?from={OLD}&to={KEPT}")
    assert figures(page) == {"Daily": "2", "Weekly": "–", "Monthly": "–", "Stickiness": "–"}
    assert {one["label"]: one["values"] for one in chart(page, "lifecycle")["series"]} == {
        "Returning": [None, None],
        "New": [None, 1],
        "Resurrected": [None, None],
        "Lapsed": [None, None],
    }
    assert "No signed-in user" not in get(f"engagement/?{ON_OLD}").text
    assert engagement(KEPT, KEPT).pruned == [OLD]


def test_a_pruned_cohort_is_unknown(prune, get):
    prune("users")
    page = get(f"retention/?unit=day&periods=2&last={KEPT}")
    assert [row["users"] for row in page.context["rows"]] == [None, 1]
    assert "Those cohorts are not known" in notices(page)
    assert [cohort.pruned for cohort in retention("day", 2, KEPT)] == [True, False]


def test_a_list_whose_days_were_all_pruned_is_not_empty_but_unknown(prune, get):
    prune("breakdowns")
    for path in ("", "tables/page/"):
        text = get(f"{path}?{ON_OLD}").text
        assert "Not known: retention" in text
        assert [
            claim for claim in ("Nothing in this", "No events", "Nobody asked", "0 rows") if claim in text
        ] == []
    assert get(f"tables/page.csv?{ON_OLD}").status_code == 404
    assert "matches no visit" not in get(f"?{ON_OLD}&page=/docs").text


def test_events_of_a_pruned_log_are_unknown(prune, get):
    prune("events")
    page = get(f"events/?{ON_OLD}")
    assert (figures(page), "No events" in page.text) == ({"Events": "–", "Users who did it": "2"}, False)
    both = get(f"events/?from={OLD}&to={KEPT}")
    assert chart(both, "counts")["series"][0]["values"] == [None, 2]
    assert "the event log for 4 Jun 2025" in notices(both)


def test_who_did_an_event_is_unknown_without_the_days_users(prune, get):
    prune("users")
    assert figures(get(f"events/?{ON_OLD}")) == {"Events": "2", "Users who did it": "–"}


def test_an_audience_of_pruned_days_says_so_wherever_it_is_counted(prune, get):
    part = Part(kind="active", period="dates", first=OLD, last=OLD)
    AudienceRule(open_site(), [part]).save("Old")
    AudienceRule(open_site(), [Part(kind="everyone"), Part(join="minus", kind="saved", name="Old")]).save(
        "Others"
    )
    assert figures(get("audience/?saved=Old")) == {"Users in this audience": "2"}
    prune("users")
    page = get("audience/?saved=Old")
    assert (figures(page), "Nobody meets" in page.text) == ({"Users in this audience": "–"}, False)
    assert "who was active for 4 Jun 2025" in notices(get("audience/?saved=Others"))
    assert [size for *_, size in get("audiences/").context["rows"]] == [None, None]
    assert "Data retention" in get("audience/users.csv?saved=Others").text
    call_command(
        "send_campaign",
        "hi",
        audience="Others",
        subject="S",
        body="B",
        dry_run=True,
        stderr=(said := StringIO()),
    )
    assert "as if nobody had come" in said.getvalue()


def test_a_funnel_of_a_pruned_log_is_unknown(prune, get):
    prune("events")
    page = get(f"funnels/?step1=signup&step2=signup&{ON_OLD}")
    assert (figures(page), "the event log for 4 Jun 2025" in notices(page)) == ({}, True)
    assert figures(get(f"funnels/?step1=signup&step2=signup&from={OLD}&to={KEPT}"))["Entered"] == "2"


@pytest.mark.parametrize(
    ("kind", "step"), [("breakdowns", "signup"), ("events", "signup"), ("days", "/docs")]
)
def test_nobody_seems_to_drop_from_a_funnel_of_pages_where_a_step_is_unknown(prune, get, kind, step):
    prune(kind)
    funnel = Funnel([Page("/docs"), Page(step) if step[0] == "/" else step])
    assert [one.reached for one in funnel.report(OLD, OLD)] == [None, None]
    found = funnel.analyze(OLD, KEPT)
    assert (found.steps[0].reached, "4 Jun 2025" in found.notices[0]) == (2, True)
    assert "Not known." in get(f"funnels/?step1=/docs&step2={step}&{ON_OLD}").text
    assert get(f"funnels.csv?step1=/docs&step2={step}&{ON_OLD}").status_code == 404


def test_a_split_has_a_group_for_the_days_that_lost_their_breakdowns(prune):
    prune("breakdowns")
    groups = Funnel(["signup", "signup"]).analyze(OLD, KEPT, split="source").split.groups
    assert [(one.value, one.reached[0]) for one in groups] == [("Direct", 1), ("(unknown)", 2)]


def test_a_users_calendar_names_the_days_that_it_cannot_know(prune, get):
    assert "4 Jun" not in notices(get("user/?id=1"))
    prune("users")
    assert "who was active for 4 Jun 2025" in notices(get("user/?id=1"))


def signups(first, last, **options):
    return Stats(first, last, goal="signup", **options).report()


def test_a_goals_rate_is_of_the_visits_that_could_be_seen_to_convert(prune):
    prune("breakdowns")
    assert signups(OLD, KEPT).goal.conversion_rate == 1


def test_rows_have_unknown_conversions_if_no_first_visit_is_known(prune):
    prune("users")
    found = signups(OLD, OLD, attribution="first")
    assert (found.goal.conversions, found.breakdowns["event"][0].conversions) == (2, 2)
    assert [(row.conversions, row.revenue) for row in found.breakdowns["source"]] == [(None, None)]
    assert signups(OLD, OLD, attribution="first", filters="page=/docs").goal.conversions is None


def test_a_row_whose_payments_were_all_pruned_has_unknown_revenue(prune):
    for day in (OLD, KEPT):
        record_visit(user_id=f"payer {day}", when=at(f"{day} 10:00"), path=f"/{day.day}")
        track("purchase", user_id=f"payer {day}", when=at(f"{day} 10:01"), revenue=5, currency="EUR")
    flush()
    prune("events")
    rows = Stats(OLD, KEPT, goal="purchase").report().breakdowns["page"]
    assert {row.value: row.revenue for row in rows} == {"/4": None, "/5": {"EUR": 5}, "/docs": {}}


def test_a_path_that_is_not_in_the_days_that_are_left_may_have_been_taken(prune):
    prune("breakdowns")
    assert [Stats(OLD, KEPT).flow(*path).times for path in (["/docs"], ["signup", "/docs"])] == [2, None]
