from datetime import timedelta
from pathlib import Path

from django.utils import timezone
from playwright.sync_api import expect

from tests.support.browser import serious_findings
from visits.tracking import flush, record_visit


def figure(page, name):
    return page.locator(".figure", has=page.get_by_text(name, exact=True))


def test_filter_compare_go_back_and_export(owner_page):
    page, now = owner_page, timezone.now()
    for days_ago, referrer, count in [
        (2, "https://google.com/", 6),
        (3, "https://bing.com/", 2),
        (367, "https://google.com/", 3),
        (400, "https://bing.com/", 1),  # Recording began before the range that is compared.
    ]:
        for n in range(count):
            record_visit(user_id=n, when=now - timedelta(days=days_ago), path=f"/{n % 2}", referrer=referrer)
    flush()

    assert "default-src 'self'" in page.goto("/analytics/").headers["content-security-policy"]
    expect(figure(page, "Visits")).to_contain_text("8")
    assert page.evaluate("Chart.getChart(document.querySelector('canvas')).data.labels.length") == 30

    page.get_by_role("link", name="Google").click()
    expect(figure(page, "Visits")).to_contain_text("6")
    expect(figure(page, "Visitors")).to_contain_text("≈6")

    page.locator("summary", has_text="Previous period").click()
    page.get_by_role("link", name="Previous year").click()
    expect(figure(page, "Visits")).to_contain_text("↑ 100%")

    page.locator("summary", has_text="Filter").click()
    page.get_by_label("That").select_option("is not")
    page.get_by_label("Value").fill("/1")
    page.get_by_role("button", name="Add filter").click()
    expect(page.locator(".chip")).to_have_text(["Source is Google", "Page is not /1"])
    assert serious_findings(page) == []

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV of Pages").click()
    assert Path(download.value.path()).read_text().splitlines() == [
        "page,visits,share,pageviews,visitors,users,bounce_rate,visit_seconds,page_seconds,"
        "previous_visits,change",
        "/0,3,1.0,3,3,3,1.0,0.0,,2,1",
    ]

    page.go_back()
    expect(page.locator(".chip")).to_have_text(["Source is Google"])
    page.locator(".chip").click()
    expect(figure(page, "Visits")).to_contain_text("8")

    page.set_viewport_size({"width": 375, "height": 800})
    page.emulate_media(color_scheme="dark")
    day = (now - timedelta(days=2)).date()
    for path in ("", "tables/page/", f"day/?date={day}", f"combine/?day={day}", "live/", "api/docs"):
        page.goto(f"/analytics/{path}")
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_live_page_refreshes_without_a_reload(owner_page):
    owner_page.clock.install()
    owner_page.goto("/analytics/live/")
    owner_page.evaluate("window.sameDocument = true")
    record_visit(visitor="v", path="/just-now")
    flush()
    owner_page.clock.run_for(5000)
    expect(owner_page.locator("#online")).to_have_text("1")
    expect(owner_page.get_by_text("/just-now")).to_be_visible()
    assert owner_page.evaluate("sameDocument && !!Chart.getChart(document.querySelector('canvas'))")
