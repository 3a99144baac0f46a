"""Chromium from PATH, driven by Playwright."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@pytest.fixture
def page(live_server, monkeypatch):
    """A page on the live server. The test fails on any console error, which includes CSP violations."""
    if not find_chromium():
        pytest.skip("No Chromium is on PATH")
    # Playwright runs an event loop in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
        opened = browser.new_page(base_url=live_server.url, viewport={"width": 1280, "height": 900})
        errors = []
        opened.on("console", lambda message: message.type == "error" and errors.append(message.text))
        opened.on("pageerror", lambda error: errors.append(str(error)))
        yield opened
        browser.close()
    assert errors == []


@pytest.fixture
def owner_page(page, live_server, owner_client):
    """The same, signed in as the owner."""
    session = owner_client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    return page


def serious_findings(page):
    # Without `preload`, axe does not fetch stylesheets itself, which a strict CSP would report.
    violations = Axe().run(page, options={"preload": False}).response["violations"]
    return [
        (violation["id"], violation["nodes"][0]["html"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]
