"""A figure has one change, and none is claimed against days that were not recorded."""

from datetime import date

import pytest

from tallyboard.periods import each_day
from tests.one_rule.asking import GOOGLE, api, cells, changes, column, download, link, visit
from tests.support.commands import add_site, housekeeping, run
from tests.support.pages import chart, notices
from tests.support.plausible import export_zip, import_plausible
from tests.support.traffic import FIREFOX, at
from visits.stats import Stats
from visits.tracking import flush, record_visit


def steady(first, last, **details):
    for day in each_day(first, last):
        record_visit(visitor=str(day), when=at(f"{day} 09:00"), referrer=GOOGLE, **details)
    flush()


@pytest.mark.parametrize("is_settled", [False, True])
@pytest.mark.parametrize("more", ["", "&source=Google", "&page=/", "&include_suspected=1"])
def test_the_headline_and_its_row_change_alike(owner_client, more, is_settled):
    for when, times in {"15 08:00": 8, "15 10:20": 2, "15 10:50": 7, "16 08:00": 5, "16 10:30": 25}.items():
        visit(f"2026-12-{when}", times=times, referrer=GOOGLE)
    visit("2026-12-15 23:00", "/late/")
    if is_settled:
        housekeeping()
    page = owner_client.get(f"/analytics/?period=today{more}")
    assert [changes(page)[name] for name in ("Visitors", "Visits", "Pageviews")] == ["↑ 200%"] * 3
    assert cells(page, "Google")[:2] == ["30", "↑ 200%"]
    assert "each up to 10:40" in page.text


def test_whole_days_and_the_cut_day_count_a_visitor_once():
    for when in ("03 09:00", "09 09:00", "16 09:00"):
        record_visit(visitor="regular", when=at(f"2026-12-{when}"))
    visit("2026-12-09 10:00")
    visit("2026-12-09 11:00")
    compared = api("report?period=7d&compare=period")["comparison"]
    assert (compared["previous"]["visitors"], compared["previous"]["visits"]) == (2, 3)


def test_the_cut_is_at_the_same_time_on_the_clock(configure, time_machine):
    configure(TIME_ZONE="Europe/Berlin")
    time_machine.move_to(at("2026-10-26 09:40"), tick=False)  # The day before had 25 hours.
    visit("2026-10-25 09:30")
    visit("2026-10-25 09:50")
    visit("2026-10-26 09:30")
    report = Stats(period="today", compare="period").report()
    assert (report.comparison.previous.visits, report.breakdowns["page"][0].change) == (1, 0)
    assert report.comparison.paired[-1].label == "25 Oct 2026, 10:00"


def test_an_imported_day_leaves_today_out_of_both(tmp_path, time_machine, owner_client):
    time_machine.move_to(at("2024-03-05 10:40"), tick=False)
    import_plausible(export_zip(tmp_path / "export.zip"))
    visit("2024-03-04 09:00", times=6)
    visit("2024-03-05 09:00", times=9)
    page = owner_client.get("/analytics/?from=2024-03-04&to=2024-03-05")
    assert changes(page)["Visits"] == cells(page, "/")[1] == "↓ 90%"


def test_no_change_is_claimed_against_days_before_the_first_hit(owner, owner_client, time_machine):
    time_machine.move_to(at("2027-01-01 10:00"), tick=False)
    owner_client.force_login(owner)  # The session has lapsed.
    steady(date(2026, 11, 19), date(2026, 12, 31))
    page = owner_client.get("/analytics/?period=last-month&metric=visits")
    assert set(changes(page).values()) == {""}
    assert "↑" not in page.text
    assert "Recording began on 19 Nov 2026" in notices(page)
    assert chart(page, "series")["series"][1]["values"][17:19] == [None, 1]
    report = api("report?period=last-month&compare=period")
    assert (report["comparison"]["previous"]["visits"], report["comparison"]["recorded_from"]) == (
        None,
        "2026-11-19",
    )
    assert download(owner_client, link(page, "CSV of Sources"))[0]["change"] == ""
    assert "Recording began" in run("report", "--period", "last-month", "--compare", "period")
    add_site("other", ["other.example"])
    assert "↑" not in owner_client.get("/analytics/sites/").text
    assert changes(owner_client.get("/analytics/?from=2026-11-26&to=2026-12-02"))["Visits"] == "0%"


def test_a_row_that_fell_to_nothing_is_listed(owner_client):
    visit("2026-12-14 09:00", "/gone/", times=12)
    visit("2026-12-14 09:00", "/also-gone/")
    visit("2026-12-15 09:00", "/new/")
    page = owner_client.get("/analytics/?period=yesterday")
    assert cells(page, "/gone/")[:2] == ["0", "↓ 100%"]
    expected = [("/new/", 1), ("/gone/", -12), ("/also-gone/", -1)]
    stats = Stats(period="yesterday", compare="period")
    assert list(column(stats.table("page"), "change").items()) == expected
    assert [(row.value, row.change) for row in stats.report().breakdowns["page"]] == expected
    assert [
        (row["page"], int(row["change"])) for row in download(owner_client, link(page, "CSV of Pages"))
    ] == expected
    assert list(column(Stats(period="yesterday").table("page"), "visits")) == ["/new/"]


@pytest.mark.parametrize("period", ["today", "7d"])
def test_missing_pages_have_their_change_before_the_day_ends(client, owner_client, time_machine, period):
    earlier = "15" if period == "today" else "09"
    visit("2026-12-01 09:00")
    for when, paths in {f"{earlier} 09:00": "aab", f"{earlier} 12:00": "ac", "16 10:40": "aaa"}.items():
        time_machine.move_to(at(f"2026-12-{when}"), tick=False)
        for path in paths:
            client.get(f"/{path}/", headers={"User-Agent": FIREFOX, "Accept": "text/html"})
        flush()
    assert column(Stats(period=period, compare="period").table("missing"), "change") == {"/a/": 1, "/b/": -1}
    page = owner_client.get(f"/analytics/tables/missing/?period={period}")
    assert cells(page, "/a/") == ["3", "2", "↑ 1"]
    assert "Changes are against" in page.text


def test_the_charts_file_has_the_compared_period_at_its_end(owner_client):
    visit("2026-12-10 09:00", times=2)
    visit("2026-12-13 09:00", times=3)
    page = owner_client.get("/analytics/?from=2026-12-13&to=2026-12-15")
    row = download(owner_client, link(page, "CSV of the chart"))[0]
    [plain, *_] = download(owner_client, "/analytics/tables/series.csv?from=2026-12-13&to=2026-12-15")
    assert list(row)[: len(plain) + 1] == [*plain, "previous_start"]
    assert (row["visits"], row["previous_start"], row["previous_visits"]) == ("3", "2026-12-10", "2")


@pytest.mark.parametrize("more", ["&source=Google", "&page=/", "&signed_in=no"])
def test_a_filter_moves_no_column(owner_client, more):
    visit("2026-12-15 09:00", "/", "/a/", "/", referrer=GOOGLE)
    address = "/analytics/tables/page.csv?period=7d"
    whole, filtered = download(owner_client, address), download(owner_client, address + more)
    assert [list(row.items()) for row in filtered] == [list(row.items()) for row in whole]
    assert filtered[0]["pageviews"] == "2"
    assert ">Views</th>" in owner_client.get(f"/analytics/?period=7d{more}").text
