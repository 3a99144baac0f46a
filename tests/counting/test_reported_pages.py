"""What becomes of the address that a script reports."""

import pytest
from django.test import Client

from tests.counting.test_endpoint import post
from tests.support.commands import add_site
from tests.support.traffic import FIREFOX, report, table
from visits.testing import capture

pytestmark = pytest.mark.django_db

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"


@pytest.mark.parametrize("origin", ["https://blog.example", "http://testserver:8080"])
def test_another_sites_page_counts_whatever_this_project_has_at_that_path(origin):
    add_site("blog", ["blog.example", "testserver"])
    paths = ["/static/about.html", "/admin/", "/analytics/", "/page/"]
    for path in paths:
        post(u=origin + path, meta={"HTTP_HOST": "testserver:8000"})
    assert table("page", site="blog") == dict.fromkeys(paths, 1)
    assert "/page/" not in table("route", site="blog")


def test_a_path_that_is_not_utf_8_counts_once(settings):
    settings.ROOT_URLCONF = "tests.visits.test_opened_pages"
    # The test client decodes a path itself, so this is what a server would pass.
    Client(headers={"User-Agent": FIREFOX}).get("/", PATH_INFO="/pushed/caf\xe9")
    post(u="http://testserver/pushed/caf%E9")
    assert (report().pageviews, table("page")) == (1, {"/pushed/caf%E9": 1})


def test_a_users_page_counts_once_behind_a_proxy_that_replaces_the_host(owner_client, settings):
    settings.ALLOWED_HOSTS = ["example.com", "backend"]
    meta = {"HTTP_HOST": "backend:8000", "HTTP_SEC_FETCH_SITE": "same-origin", "HTTP_USER_AGENT": FIREFOX}
    owner_client.get("/page/", **meta)
    post(client=owner_client, u="https://example.com/page/", meta=meta)
    assert (report().pageviews, report().visits, report().visitors) == (1, 1, 1)


@pytest.mark.parametrize(
    ("fragment", "page"),
    [
        ("/inbox?token=secret", "/#/inbox"),
        ("access_token=secret&state=1", "/"),
        ("/access_token=secret/more", "/#/"),
        ("/callback#id_token=secret", "/#/callback"),
        ("/inbox;key=secret", "/#/inbox"),
        (JWT, "/#<token>"),
    ],
)
def test_a_route_after_the_hash_keeps_no_parameters(fragment, page):
    post(u=f"http://testserver/#{fragment}", h=1)
    assert table("page") == {page: 1}


@pytest.mark.parametrize("name", ["File Download", "Outbound Link: Click"])
@pytest.mark.parametrize(
    ("link", "kept"),
    [
        ("http://testserver/files/secret/a.pdf", "http://testserver/files/<token>/a.pdf"),
        (f"https://ana:secret@a.example/{JWT}/b?Signature=secret#secret", "https://a.example/<token>/b"),
        ("http://[", "http://["),
    ],
)
def test_a_clicked_link_keeps_no_secret(settings, name, link, kept):
    settings.ROOT_URLCONF = "tests.visits.test_opened_pages"
    with capture() as seen:
        post(n=name, p={"size": 3, "url": link})
    assert seen.events[0].properties == {"size": 3, "url": kept}
