"""A person browses a real site, and the pages counted are the pages opened."""

import json
from collections import Counter
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support.commands import add_site
from tests.support.redis_servers import wait_until
from tests.support.site_process import SiteProcess
from tests.support.traffic import report, table, zone_at_noon

pytestmark = [pytest.mark.own_servers, pytest.mark.django_db]

TAGS = "utm_source=letter&utm_campaign=spring"


class Reader:
    """Browses, and keeps a list of the pages that it opened."""

    def __init__(self, tab, site, tracker):
        self.tab, self.tracker, self._log = tab, tracker, site.folder / "requests"
        self.address = f"http://localhost:{site.port}"
        self.opened, self.asked_for = [], []

    def requests(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def statuses(self, path):
        return [request["status"] for request in self.requests() if request["path"] == path]

    def reported(self, name="pageview"):
        posts = (json.loads(request["body"]) for request in self.requests() if request["body"])
        return [urlsplit(post["u"]).path for post in posts if post["n"] == name]

    def wait(self, condition, what):
        wait_until(lambda: self.tab.wait_for_timeout(10) or condition(), what)

    def sees(self, path, *, from_server=True):
        self.opened.append(path)
        self.asked_for += [path] * from_server
        self.tab.wait_for_function(
            "path => document.querySelector('h1')?.textContent == path && document.readyState == 'complete'"
            "&& !document.querySelector('html[aria-busy], .htmx-settling, .htmx-added, .htmx-request')",
            arg=path,
        )
        if self.tracker:
            self.wait(lambda: len(self.reported()) >= len(self.opened), f"the report of {path}")

    def follows(self, text, path, **how):
        self.tab.get_by_text(text, exact=True).click()
        self.sees(path, **how)

    def goes_back(self, path):
        self.tab.evaluate("history.back()")
        self.sees(path, from_server=False)


@pytest.fixture
def running(tab, tmp_path, redis_server):
    @contextmanager
    def run(has_middleware, tracker):
        site = SiteProcess(
            tmp_path,
            DJANGO_SETTINGS_MODULE="tests.counting.settings",
            REDIS_URL=redis_server.url,
            REQUEST_LOG=str(tmp_path / "requests"),
            WITH_MIDDLEWARE="yes" * has_middleware,
            TRACKER=tracker,
        )
        application = "django.core.wsgi:get_wsgi_application()"
        with site.gunicorn(
            "--preload", "--workers=2", "--threads=4", "--keep-alive=0", application=application
        ):
            yield Reader(tab, site, tracker)
            tab.context.close()

    return run


def arrive(reader, redirect, has_worker):
    reader.tab.goto(f"{reader.address}/{redirect}/?{TAGS}")
    reader.sees("/landing/")
    reader.tab.evaluate("fetch('/fetched/').then((response) => response.text())")
    assert reader.statuses("/framed/") == reader.statuses("/fetched/") == [200]
    if has_worker:
        reader.tab.evaluate("navigator.serviceWorker.register('/worker.js').then(() => {})")
        reader.tab.wait_for_function("navigator.serviceWorker.controller")
        assert reader.statuses("/precached/") == [200]


def use_htmx(reader):
    reader.follows("htmx", "/htmx/")
    reader.tab.get_by_text("fragment").click()
    reader.tab.get_by_text("A fragment").wait_for()
    reader.follows("pushed", "/htmx/pushed/")
    reader.follows("boosted", "/htmx/boosted/")
    reader.follows("other", "/htmx/other/")
    reader.follows("boosted", "/htmx/boosted/")
    assert reader.statuses("/htmx/boosted/") == [200, 304]
    reader.goes_back("/htmx/other/")


def use_turbo(reader):
    reader.follows("turbo", "/turbo/")
    reader.tab.get_by_text("frame", exact=True).click()
    reader.tab.get_by_text("In a frame").wait_for()
    reader.follows("visited", "/turbo/visited/")
    for name in ("hovered", "prefetched"):
        reader.tab.get_by_text(name).hover()
        reader.wait(lambda name=name: reader.statuses(f"/turbo/{name}/"), "Turbo's prefetch")
    reader.follows("prefetched", "/turbo/prefetched/", from_server=False)
    assert reader.statuses("/turbo/prefetched/") == [200]
    if reader.tracker != "plausible":  # It reports the address from before the redirect.
        reader.follows("moved", "/turbo/arrived/")


def use_caches(reader, has_worker):
    reader.follows("cached", "/cached/")
    reader.follows("plain", "/plain/")
    reader.wait(lambda: reader.statuses("/guessed/"), "the browser's prefetch")
    reader.follows("guessed", "/guessed/", from_server=False)
    reader.follows("precached", "/precached/", from_server=not has_worker)
    reader.follows("cached", "/cached/", from_server=False)
    assert (
        reader.statuses("/cached/") == reader.statuses("/guessed/") == reader.statuses("/precached/") == [200]
    )
    reader.tab.evaluate("history.back()")
    reader.opened.append("/precached/")
    if reader.tracker:
        wait_until(lambda: len(reader.reported()) >= len(reader.opened), "the report of going back")


@pytest.mark.parametrize(
    ("has_middleware", "tracker", "has_worker"),
    [
        pytest.param(True, "ours", False, id="both"),
        pytest.param(True, "ours", True, id="both, through a service worker"),
        pytest.param(True, "", False, id="the middleware"),
        pytest.param(True, "", True, id="the middleware, through a service worker"),
        pytest.param(False, "ours", True, id="the script"),
        pytest.param(True, "plausible", True, id="the middleware and Plausible's tracker"),
        pytest.param(False, "plausible", False, id="Plausible's tracker"),
    ],
)
def test_the_pages_counted_are_the_pages_opened(running, has_middleware, tracker, has_worker):
    with running(has_middleware, tracker) as reader:
        # No script can see tags that a redirect has dropped.
        arrive(reader, "drops-tags" if has_middleware else "keeps-tags", has_worker)
        use_htmx(reader)
        use_turbo(reader)
        use_caches(reader, has_worker)

    assert reader.reported() == (reader.opened if tracker else [])
    assert set(reader.statuses("/analytics/api/event")) <= {202}
    seen = reader.opened if tracker else reader.asked_for
    assert pageviews() == Counter(seen)
    assert (report().visits, report().visitors) == (1, 1)
    assert (table("source"), table("utm_campaign")) == ({"letter": 1}, {"spring": 1})


def pageviews(site=None):
    return {row.value: row.pageviews for row in report(site=site).breakdowns["page"]}


def test_a_static_site_on_another_origin_is_counted_as_its_own_site(running, static_site):
    add_site("blog", ["blog.localhost"], zone_at_noon())
    with running(True, "ours") as reader:
        script = f'<script defer src="{reader.address}/analytics/script.js"></script>'
        address = static_site(
            first=f'{script}<h1>/first.html</h1><a href="second.html">next</a>',
            second=f"{script}<h1>/second.html</h1>",
        )
        reader.tab.goto(f"{address}/first.html?{TAGS}")
        reader.sees("/first.html")
        reader.follows("next", "/second.html")
        reader.tab.evaluate("tallyboard('signup')")
        reader.wait(lambda: reader.reported("signup"), "the event")
        assert reader.tab.context.cookies() == []

    assert pageviews("blog") == {"/first.html": 1, "/second.html": 1}
    assert table("utm_campaign", site="blog") == {"spring": 1}
    assert table("event", site="blog") == {"signup": 1}
    assert report(site="blog").visits == 1
    assert report().pageviews == 0
