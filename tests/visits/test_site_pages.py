"""The forms that add and change a site, and the page that says what to paste."""

import io

import pytest
from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.core.management import call_command
from django.test import Client
from playwright.sync_api import expect

from tests.analytics_site.test_access import routes
from tests.support.browser import serious_findings
from tests.support.commands import add_site
from tests.support.forms import form_with, press, said, text_of
from tests.support.internals import open_site, sites
from tests.support.pages import notices
from tests.support.traffic import FIREFOX, GOOGLEBOT, at, record
from visits.models import ShareLink
from visits.tracking import flush, track

pytestmark = pytest.mark.django_db

ADD, EDIT, SHOP = "/analytics/site/add/", "/analytics/site/edit/?site=shop", "/analytics/site/?site=shop"
WAITING, COUNTING = "Waiting for the first hit", "It works"


def history():
    return list(LogEntry.objects.order_by("pk").values_list("action_flag", "change_message"))


def test_the_form_adds_a_site_once_and_logs_it(owner_client):
    form = form_with(owner_client.get(ADD), "Add site")
    typed = {"name": " shop ", "hosts": "https://www.Shop.example/\r\nb.example", "time_zone": "Asia/Tokyo"}
    first, second = form.press("Add site", **typed), form.press("Add site", **typed)
    outcome = "Added the site shop. Host names: shop.example, b.example. Time zone: Asia/Tokyo."
    assert (said(first), first.redirect_chain) == (outcome, [(SHOP, 302)])
    assert said(second) == f"{outcome} (This form was sent twice, and took effect once.)"
    assert history() == [(ADDITION, outcome)]
    assert "The site shop" in owner_client.get("/admin/").text


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"name": "my blog"}, "Try 'my-blog'"),
        ({"name": "SHOP"}, "There is a site 'shop' already"),
        ({"hosts": "*.example"}, "is a wildcard"),
        ({"hosts": "<b>bold</b>"}, "'<b>bold</b>' is not a host name"),
        ({"hosts": "www.shop.example"}, "belongs to the site 'shop'"),
        ({"hosts": ","}, "at least one host name"),
        ({"time_zone": "Mars"}, "Select a valid choice"),
    ],
)
def test_a_refused_form_says_why_and_keeps_what_was_typed(owner_client, typed, cause):
    add_site("shop", ["shop.example"])
    typed = {"name": "blog", "hosts": "blog.example", **typed}
    page = press(owner_client.get(ADD), "Add site", **typed)
    kept = form_with(page, "Add site").fields
    assert (page.status_code, kept["name"], kept["hosts"]) == (400, typed["name"], typed["hosts"])
    assert cause in text_of(page)
    assert "<b>" not in page.text
    assert (list(sites()), history()) == (["default", "shop"], [])


def test_the_form_gives_hosts_to_a_site_that_exists_and_leaves_its_zone(owner_client):
    add_site("shop", ["a.example"], "Asia/Tokyo")
    page = press(owner_client.get(ADD), "Add site", name="shop", hosts="b.example")
    assert said(page) == "Changed the site shop. Host names: a.example, b.example. Time zone: Asia/Tokyo."


def test_hosts_and_zone_are_changed_and_only_a_change_is_logged(owner_client):
    add_site("shop", ["a.example", "b.example"])
    assert "is unchanged" in said(press(owner_client.get(EDIT), "Save site"))
    press(owner_client.get(EDIT), "Save site", hosts="c.example", time_zone="Asia/Tokyo")
    press(owner_client.get(EDIT), "Save site", hosts="")
    assert history() == [
        (CHANGE, "Changed the site shop. Host names: c.example. Time zone: Asia/Tokyo."),
        (CHANGE, "Changed the site shop. Host names: none. Time zone: Asia/Tokyo."),
    ]
    assert (any(sites().values()), "this site has none" in notices(owner_client.get(SHOP))) == (False, True)


def test_an_old_tab_undoes_no_host_and_cannot_move_a_site_that_has_data_by_now(owner_client):
    add_site("shop", ["a.example"])
    old = owner_client.get(EDIT)
    add_site("shop", ["theirs.example"])
    record(1, site="shop")
    page = press(old, "Save site", hosts="mine.example", time_zone="Asia/Tokyo")
    assert "has data, so it stays in UTC" in said(page)
    assert sites()["shop"] == ("mine.example", "theirs.example")
    assert "time_zone" not in form_with(owner_client.get(EDIT), "Save site").fields


def test_a_form_that_met_an_outage_can_be_sent_again(owner_client, redis_down, redis_server, configure):
    form = form_with(owner_client.get(ADD), "Add site")
    redis_down()
    page = form.press("Add site", name="shop", hosts="a.example")
    assert (page.status_code, "Redis is not answering" in page.text, history()) == (503, True, [])
    configure(REDIS_URL=redis_server.url)
    assert said(form.press("Add site", name="shop", hosts="a.example")).startswith("Added the site shop.")


def test_only_the_permission_to_change_sites_offers_and_allows_it(staff_client):
    add_site("shop", ["a.example"])
    viewer = staff_client("visits.view_traffic", "visits.delete_site", "visits.change_recordedday")
    keeper = staff_client("visits.view_traffic", "visits.change_site")
    for address in (ADD, EDIT):
        assert (address in viewer.get(SHOP).text, address in keeper.get(SHOP).text) == (False, True)
        assert (viewer.get(address).status_code, keeper.get(address).status_code) == (403, 200)


def test_a_share_link_shows_nothing_of_setting_up_even_to_the_owner(owner_client):
    add_site("shop", ["a.example"])
    address = f"/analytics/shared/{ShareLink(name='link', site='shop').issue()}/"
    for client in (Client(), owner_client):
        page = client.get(address)
        assert notices(page) == "No visits yet."
        assert ("/site/" in page.text, "a.example" in page.text) == (False, False)


@pytest.mark.parametrize(
    ("public_url", "start"),
    [
        (None, "http://testserver/analytics/"),
        ("https://stats.example/", "https://stats.example/analytics/"),
        ("https://example.com/tools", "https://example.com/tools/analytics/"),
    ],
)
def test_the_page_shows_what_to_paste(owner_client, configure, public_url, start):
    configure(PUBLIC_URL=public_url)
    add_site("shop", ["a.example"])
    page = owner_client.get(SHOP)
    for line in (
        'MIDDLEWARE.insert(0, "visits.middleware.VisitMiddleware")',
        "{% load tallyboard_script %}{% tallyboard_script %}",
        f'<script defer src="{start}script.js"></script>',
        f"{start}api/event",
    ):
        assert f"<code>{line}</code>" in text_of(page)
    assert notices(page) == ""


def test_a_host_in_another_script_is_also_shown_as_it_was_typed(owner_client):
    add_site("shop", ["bücher.example", "xn--nonsense.example"])
    assert "xn--bcher-kva.example (bücher.example), xn--nonsense.example" in owner_client.get(SHOP).text


def test_the_page_warns_of_an_address_that_visitors_cannot_reach(owner_client):
    add_site("shop", ["a.example"])
    assert "Set PUBLIC_URL" in notices(owner_client.get(SHOP, headers={"Host": "localhost:8000"}))


def test_bots_and_errors_are_no_first_hit(owner_client, tmp_path):
    add_site("shop", ["a.example"])
    line = '192.0.2.1 - - [01/Jun/2025:10:00:00 +0000] "GET / HTTP/1.1" {} 9 "-" "{}"\n'
    requests = [(200, GOOGLEBOT), (404, FIREFOX), (500, FIREFOX)]
    (tmp_path / "access.log").write_text("".join(line.format(*request) for request in requests))
    call_command("import_log", str(tmp_path / "access.log"), site="shop", stdout=io.StringIO())
    record(1)
    page = owner_client.get(SHOP)
    assert (WAITING in page.text, "Requests have arrived" in page.text) == (True, True)
    record(1, site="shop", when=at("2025-01-01 10:00"))
    assert COUNTING in owner_client.get(SHOP).text


def test_an_event_is_a_first_hit(owner_client):
    add_site("shop", ["a.example"])
    track("signup", visitor="one", site="shop")
    flush()
    assert COUNTING in owner_client.get(SHOP).text


def test_a_site_without_data_answers_on_every_page_as_the_site_of_the_settings_does(owner_client):
    add_site("shop", ["a.example"], "Pacific/Kiritimati")
    for name, address, _ in routes():
        if name.startswith(("visits:", "admin:visits_", "admin:tallyboard_")) and ":api:" not in name:
            statuses = [owner_client.get(address, {"site": site}).status_code for site in ("shop", "default")]
            assert statuses[0] == statuses[1] < 500, name
    for page in ("health", "storage"):
        text = owner_client.get(f"/admin/tallyboard/{page}/").text
        assert ("Site shop" in text, "first counted" in text) == (True, False)
    assert not open_site("shop").has_data()


def test_a_new_site_turns_green_by_itself(owner_page):
    page = owner_page
    page.goto("/analytics/")
    page.get_by_label("Site: default").click()
    page.get_by_role("link", name="Add a site").click()
    page.get_by_label("Name", exact=True).fill("shop")
    page.get_by_label("Host names").fill("https://www.shop.example/")
    page.get_by_label("Time zone").select_option(label="America/New York")
    assert serious_findings(page) == []
    page.get_by_role("button", name="Add site").dblclick()

    expect(page.locator("#first-hit")).to_contain_text(WAITING)
    page.get_by_role("link", name="Overview", exact=True).click()
    page.locator(".notice").get_by_role("link", name="Set up this site").click()
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert serious_findings(page) == []

    page.evaluate("window.isSameLoad = true")
    record(1, site="shop")
    expect(page.locator("#first-hit .counting")).to_contain_text(COUNTING, timeout=20_000)
    assert page.evaluate("window.isSameLoad")
    assert serious_findings(page) == []
    assert len(history()) == 1


def test_the_site_of_the_settings_is_not_told_that_its_allowed_hosts_are_refused(owner_client, settings):
    settings.ALLOWED_HOSTS = ["testserver"]
    page = owner_client.get("/analytics/site/")
    assert "this site has none" not in page.text
    assert "From ALLOWED_HOSTS: testserver" in text_of(page)
    settings.ALLOWED_HOSTS = ["*"]
    assert "this site has none" in owner_client.get("/analytics/site/").text


def test_a_site_on_this_machine_is_not_told_that_it_is_out_of_reach(owner_client, settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    add_site("shop", ["shop.localhost"])
    assert "only on this machine" not in owner_client.get(SHOP, headers={"Host": "localhost"}).text
