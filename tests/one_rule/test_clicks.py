"""A click shows what its row counted."""

import pytest

from tests.one_rule.asking import api, cells, link, visit
from tests.support.commands import run
from tests.support.pages import figures
from visits.stats import Stats, save_filter, save_page_group
from visits.tracking import flush, track

WHEN = "2026-12-15 09:00"


@pytest.fixture
def _pages():
    for paths, times in (("a", 1), ("ab", 2), ("abc", 4), ("b", 8), ("bc", 16)):
        visit(WHEN, *(f"/{path}/" for path in paths), times=times)


def click(client, page, *labels):
    for label in labels:
        counted, page = cells(page, label)[0], client.get(link(page, label))
        assert figures(page)["Visits"] == counted
    return page


@pytest.mark.usefixtures("_pages")
@pytest.mark.parametrize("start", ["", "page=/a/&page=/c/", "page~=/*", "page!=/x/", "saved_filter=saw+a"])
def test_each_click_on_a_page_narrows(owner_client, start):
    save_filter("saw a", "page=/a/")
    page = click(owner_client, owner_client.get(f"/analytics/?{start}"), "/a/", "/b/", "/b/", "/c/", "/a/")
    assert figures(page)["Visits"] == "4"


@pytest.mark.usefixtures("_pages")
def test_both_filters_are_spelt_alike_everywhere(owner_client):
    page = click(owner_client, owner_client.get("/analytics/"), "/a/", "/b/")
    assert page.request["QUERY_STRING"] == "site=default&page=%2Fa%2F&and.page=%2Fb%2F"
    assert page.text.count('class="chip"') == 2
    save_filter("both", ["page=/a/", "and.page=/b/"])
    assert (
        api("report?page=/a/&and.page=/b/")["visits"]
        == Stats(filters="saved_filter=both").report().visits
        == 6
    )
    assert '"visits": 6' in run("report", "--json", "--filter", "page=/a/", "--filter", "and.page=/b/")
    assert Stats(filters=["page=/a/", "and.page=/b/", "and2.page!=/c/"]).report().visits == 2


@pytest.mark.usefixtures("_pages")
def test_saving_keeps_two_filters_apart(owner_client):
    save_filter("saw a", "page=/a/")
    owner_client.post("/analytics/filters/save/?saved_filter=saw+a&page=/b/", {"name": "both"})
    assert Stats(filters="saved_filter=both").report().visits == 6


@pytest.mark.usefixtures("_pages")
def test_page_groups_narrow_too(owner_client):
    save_page_group("First", "/a*")
    save_page_group("Second", "/b*")
    page = click(owner_client, owner_client.get("/analytics/?pages=page_group"), "First", "Second")
    assert figures(page)["Visits"] == "6"


@pytest.mark.parametrize("start", ["event=signup", "property.plan=pro", "event=signup&property.plan=pro"])
def test_events_narrow_too(owner_client, start):
    track("signup", visitor="both", plan="pro")
    track("signup", visitor="first", plan="pro")
    track("buy", visitor="both")
    track("buy", visitor="second")
    flush()
    listed = owner_client.get(f"/analytics/tables/event/?{start}")
    assert figures(click(owner_client, listed, "buy"))["Visits"] == "1"


def test_a_star_in_a_path_is_only_a_star(owner_client):
    visit(WHEN, "/", "/a*", times=3)
    visit(WHEN, "/", "/about", times=2)
    visit(WHEN, "/a*", times=4)
    assert owner_client.get("/analytics/flow/").context["flow"].times == 7
    page = owner_client.get("/analytics/flow/?path=/")
    assert owner_client.get(link(page, "/a*")).context["flow"].times == 3
    pages = owner_client.get("/analytics/tables/page/")
    assert owner_client.get(link(pages, "Flow around /a*")).context["flow"].times == 7
    assert [Stats(goal=goal).report().goal.conversions for goal in (r"/a\*", "/a*")] == [7, 9]
    owner_client.post("/analytics/page-groups/save/?page=/a*", {"name": "Star"})
    assert Stats(filters="page_group=Star").report().visits == 7
