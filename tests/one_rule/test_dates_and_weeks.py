"""A year is compared date by date, and a site's week begins on its own day."""

from datetime import date

import pytest
from django.core.management import CommandError

from tallyboard.periods import DAY, Period
from tests.one_rule.asking import TODAY, api, visit
from tests.support.commands import run
from tests.support.pages import chart
from tests.support.traffic import at
from visits.audiences.engagement import engagement
from visits.audiences.retention import retention
from visits.stats import Stats
from visits.tracking import flush, track


@pytest.mark.parametrize(
    ("first", "last", "interval", "starts"),
    [
        ("2025-02-28", "2025-03-02", "day", ["2024-02-28", "2024-03-01", "2024-03-02"]),
        ("2024-02-28", "2024-03-01", "day", ["2023-02-28", None, "2023-03-01"]),
        ("2025-02-28", "2025-03-01", "hour", ["2024-02-28"] * 24 + ["2024-03-01"] * 24),
        ("2025-02-24", "2025-03-09", "week", ["2024-02-24", "2024-03-03"]),
    ],
)
def test_the_year_before_is_paired_by_date(first, last, interval, starts):
    visit("2023-01-01 09:00")
    paired = api(f"report?from={first}&to={last}&interval={interval}&compare=year")["comparison"]["paired"]
    assert [one and one["first"] for one in paired] == starts


@pytest.mark.parametrize("compare", ["year", "period"])
def test_this_year_is_cut_on_the_same_date_of_a_leap_year(time_machine, compare):
    time_machine.move_to(at("2025-03-01 12:00"), tick=False)
    for when in ("2024-01-01 09:00", "2024-03-01 09:00", "2024-03-01 13:00", "2025-03-01 09:00"):
        visit(when)
    report = Stats(period="year", compare=compare).report()
    assert report.comparison.previous.visits == report.breakdowns["page"][0].previous_visits == 2


def weeks_begin():
    """Return the day on which this week began, by every report that has weeks."""
    return {
        Stats(period="last-week").report().last + DAY,
        Stats(interval="week").report().series[-1].first,
        retention()[-1].first,
        engagement(TODAY, TODAY, "week").lifecycle[0].first,
    }


def test_weeks_begin_on_monday_unless_the_host_says(settings):
    assert weeks_begin() == {date(2026, 12, 14)}
    settings.FIRST_DAY_OF_WEEK = 0
    assert weeks_begin() == {date(2026, 12, 13)}
    assert Period.containing(TODAY, "week").first == date(2026, 12, 14)  # Boards have these.


def test_a_site_has_a_first_day_of_its_own(settings, owner_client):
    settings.FIRST_DAY_OF_WEEK = 0
    track("signup", user_id=1)
    flush()
    said = run("add_site", "default", "--host", "example.com", "--first-day-of-week", "saturday")
    assert "Weeks begin on Saturday" in said
    assert weeks_begin() == {date(2026, 12, 12)}
    assert (
        chart(owner_client.get("/analytics/events/?interval=week"), "counts")["ticks"][-1]
        == "Week of 12 Dec 2026"
    )
    page = owner_client.get("/analytics/?interval=week")
    assert page.text.index(">Sat</th>") < page.text.index(">Mon</th>")
    assert chart(page, "series")["partial"][1:-1] == [False] * 3
    owner_client.post("/analytics/site/edit/", {"first_day_of_week": "Monday"})
    assert weeks_begin() == {date(2026, 12, 14)}


def test_an_unknown_weekday_is_refused():
    with pytest.raises(CommandError, match="not a day of the week"):
        run("add_site", "shop", "--host", "example.com", "--first-day-of-week", "0")
