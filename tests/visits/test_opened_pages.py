"""The middleware counts the pages that people opened, by what their browsers say."""

import pytest
from django.contrib.auth import get_user_model, login
from django.http import HttpResponse, HttpResponseNotModified, JsonResponse
from django.shortcuts import redirect
from django.test import Client, RequestFactory
from django.urls import path
from django.views.decorators.gzip import gzip_page

from tests.support import host_urls
from tests.support.commands import add_site
from tests.support.traffic import FIREFOX, report, table
from visits.events import EventLog
from visits.testing import Pageview, capture
from visits.tracking import count_as_pageview, flush, record_visit, track

pytestmark = [pytest.mark.django_db, pytest.mark.urls(__name__)]


def overruling(request, verdict):
    count_as_pageview(request, bool(verdict))
    return JsonResponse({}) if verdict else HttpResponse("<p>Hello</p>")


def tracks_and_then_signs_in(request):
    user = get_user_model().objects.create_user("new")
    track("signup", request=request, **({"user_id": user.pk} if request.GET else {}))
    flush()  # The writer may come round at any time.
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("/greeting/")


def token_api(request):
    request.user = get_user_model().objects.get(username=request.headers["Authorization"])
    return JsonResponse({})


def recording(request):
    record_visit(request=request, **request.GET.dict())
    return HttpResponse("<p>Hello</p>")


urlpatterns = [
    path("whole/", lambda request: HttpResponse("\n<!DOCTYPE html><p>Hello</p>")),
    path("packed/", gzip_page(lambda request: HttpResponse(request.GET["start"] + "<p>Hello</p>" * 50))),
    path("files/<token>/a.pdf", lambda request: HttpResponse()),
    path("pushed/<url>", lambda request, url: HttpResponse("<p>Hello</p>", headers={"HX-Push-Url": url})),
    path("same/", lambda request: HttpResponseNotModified()),
    path("overrule/<int:verdict>/", overruling),
    path("go/", lambda request: redirect(request.GET["to"])),
    path("join/", tracks_and_then_signs_in),
    path("token/", token_api),
    path("record/", recording),
    *host_urls.urlpatterns,
]

FETCH = {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors", "Accept": "*/*"}
HTMX = FETCH | {"HX-Request": "true", "HX-Current-URL": "http://testserver/list/?a=b"}
TURBO = FETCH | {"Accept": "text/html, application/xhtml+xml"}


@pytest.mark.parametrize(
    ("url", "headers", "left_out"),
    [
        ("/page/", {"Sec-Fetch-Dest": "document"}, None),
        ("/same/", {"Sec-Fetch-Dest": "document"}, None),
        ("/page/", {"Sec-Fetch-Dest": "iframe", "Sec-Fetch-Site": "same-origin"}, "Frames"),
        ("/page/", {"Sec-Fetch-Dest": "iframe", "Sec-Fetch-Site": "cross-site"}, None),
        ("/page/", FETCH, "Fragments"),
        ("/page/", {"Sec-Fetch-Dest": "image"}, "Fragments"),
        ("/page/", FETCH | {"Sec-Fetch-Mode": "navigate"}, None),
        ("/page/", {"X-Requested-With": "XMLHttpRequest"}, "Fragments"),
        ("/page/", {"X-Requested-With": "com.example.app"}, None),
        ("/page/", TURBO, None),
        ("/page/", FETCH | {"X-Turbo-Request-Id": "1"}, None),
        ("/page/", FETCH | {"Accept": f"text/vnd.turbo-stream.html, {TURBO['Accept']}"}, None),
        ("/page/", TURBO | {"Turbo-Frame": "cart"}, "Fragments"),
        ("/page/", {"Turbo-Frame": "cart"}, "Fragments"),
        ("/page/", TURBO | {"X-Sec-Purpose": "prefetch"}, "Prefetches"),
        ("/page/", {"X-Up-Version": "3.8", "X-Up-Target": ".cart"}, "Fragments"),
        ("/page/", FETCH | {"X-Up-Version": "3.8", "X-Up-Target": "main"}, None),
        ("/page/", HTMX, "Fragments"),
        ("/pushed/there", HTMX, None),
        ("/pushed/false", HTMX | {"HX-Boosted": "true"}, "Fragments"),
        ("/same/", HTMX | {"HX-Boosted": "true"}, None),
        ("/same/", HTMX, "Fragments"),
        ("/page/", HTMX | {"HX-History-Restore-Request": "true"}, None),
        ("/page/", HTMX | {"HX-Boosted": "true", "HX-Preloaded": "true"}, "Prefetches"),
        ("/whole/", HTMX, None),
        ("/whole/", HTMX | {"HX-Current-URL": "http://testserver/whole/#top"}, "Fragments"),
        ("/overrule/1/", FETCH, None),
    ],
)
def test_only_a_page_that_was_opened_counts(browser, url, headers, left_out):
    with capture() as seen:
        browser.get(url, headers=headers)
    assert (seen.pageviews, seen.left_out) == (([], [left_out]) if left_out else ([Pageview(url, None)], []))


@pytest.mark.parametrize("encoding", ["gzip", "identity"])
@pytest.mark.parametrize(
    ("start", "pageviews"),
    [
        ("<!doctype html>", 1),
        ("\ufeff<!-- A licence -->" + "\n" * 300 + "<HTML>", 1),
        ("<!-- <html> -->", 0),
        ("", 0),
    ],
    ids=["plain", "padded", "comment", "fragment"],
)
def test_htmx_gets_a_whole_document_however_it_is_sent(browser, encoding, start, pageviews):
    with capture() as seen:
        browser.get("/packed/", {"start": start}, headers=HTMX | {"Accept-Encoding": encoding})
    assert len(seen.pageviews) == pageviews


def test_a_view_can_say_that_its_page_is_none(browser):
    with capture() as seen:
        browser.get("/overrule/0/", headers={"Sec-Fetch-Dest": "document"})
    assert seen.pageviews == []


@pytest.mark.parametrize("is_sealed_between", [False, True])
def test_a_campaign_outlives_redirects(browser, is_sealed_between):
    browser.get("/go/?to=/go/&utm_source=letter&utm_content=banner")
    if is_sealed_between:
        assert (report().visits, report().visitors) == (0, 0)
    browser.get("/go/?to=/page/", follow=True)
    counted = report()
    assert (counted.visits, counted.visitors, counted.pageviews, counted.bounce_rate) == (1, 1, 1, 1)
    assert [table(name) for name in ("source", "utm_content", "entry_page", "page")] == [
        *({"letter": 1}, {"banner": 1}, {"/page/": 1}, {"/page/": 1})
    ]


@pytest.mark.parametrize("host", ["accounts.google.com", "sso.example.org"])
def test_a_referrer_outlives_a_redirect_to_sign_in_elsewhere(browser, configure, host):
    configure(IGNORE_REFERRERS=["sso.example.org"])
    browser.get(f"/go/?to=https://{host}/", headers={"Referer": "https://blog.example/"})
    browser.get("/page/", headers={"Referer": f"https://{host}/"})
    assert table("source") == {"blog.example": 1}


def test_a_short_link_gets_the_campaign_that_it_redirects_to(browser):
    browser.get("/go/", {"to": "/page/?utm_source=tv"}, True, headers={"Referer": "https://blog.example/"})
    assert table("source") == {"tv": 1}


def test_a_redirect_to_another_site_lends_its_campaign_to_nothing(browser):
    browser.get("/go/?to=https://shop.example.org/&utm_source=letter")
    browser.get("/page/")
    assert table("source") == {"Direct": 1}


@pytest.mark.parametrize("query", ["", "?with-id=1"])
def test_an_event_belongs_to_whoever_its_request_signs_in(browser, query):
    browser.get("/page/?utm_source=letter")
    browser.post(f"/join/{query}", follow=True)
    counted = report("event=signup&source=letter")
    assert (counted.visits, counted.visitors, counted.users, report().visits) == (1, 1, 1, 1)
    assert [event.user_id for event in EventLog().between("signup")] == [
        str(get_user_model().objects.get().pk)
    ]


def test_an_event_outside_the_middleware_does_not_wait():
    with capture() as seen:
        track("ping", request=RequestFactory().get("/", headers={"User-Agent": FIREFOX}))
    assert [event.name for event in seen.events] == ["ping"]


@pytest.mark.parametrize("is_on", [False, True])
def test_users_of_an_api_are_active_by_a_setting(configure, owner, is_on):
    configure(COUNT_API_USERS=is_on)
    Client(headers={"Authorization": "owner", "User-Agent": "okhttp/4"}).post("/token/")
    Client().get("/json/")
    counted = report()
    assert (counted.users, counted.visits, counted.visitors, counted.pageviews) == (is_on, 0, 0, 0)


@pytest.mark.parametrize(
    ("rule", "pages"),
    [
        ("keep", {"/any/about", "/any/about/", "/any/a.html"}),
        ("add", {"/any/about/", "/any/a.html"}),
        ("remove", {"/any/about", "/any/a.html"}),
    ],
)
def test_a_last_slash_makes_no_second_row_by_a_setting(browser, configure, rule, pages):
    configure(TRAILING_SLASH=rule)
    for url in ("/any/about", "/any/about/", "/any/a.html"):
        browser.get(url)
    assert set(table("page")) == pages


def test_a_visitor_outlives_an_update_and_a_new_ipv6_address(browser):
    browser.get("/page/", REMOTE_ADDR="2001:db8:1:2:aaaa::1")
    browser.get("/page/", REMOTE_ADDR="2001:db8:1:2:bbbb::2")
    assert (report().visitors, report().visits) == (1, 1)
    browser.get(
        "/page/", REMOTE_ADDR="2001:db8:1:2::3", headers={"User-Agent": FIREFOX.replace("128", "129")}
    )
    assert (report().visitors, report().visits) == (1, 2)
    browser.get("/page/", REMOTE_ADDR="2001:db8:1:3::3")
    assert report().visitors == 2


@pytest.mark.parametrize(("query", "page"), [("", "/record/"), ("?path=/step/2", "/step/2")])
def test_record_visit_counts_its_request_once(browser, query, page):
    browser.get(f"/record/{query}", headers={"Referer": "https://www.bing.com/"})
    browser.get("/page/")
    assert (report().visits, report().pageviews) == (1, 2)
    assert (table("entry_page"), table("source"), table("browser")) == (
        {page: 1},
        {"Bing": 1},
        {"Firefox": 1},
    )


def test_a_request_goes_to_the_site_of_its_host(browser, settings):
    settings.ALLOWED_HOSTS = [".example.com"]
    add_site("blog", ["blog.example.com", "news.example.com"])
    for number, (host, referrer) in enumerate(
        [
            ("WWW.Blog.example.com:8000", "https://news.example.com/"),
            ("news.example.com", "https://shop.example.com/a/?secret=1"),
            ("shop.example.com", ""),
        ]
    ):
        browser.get("/page/", headers={"Host": host, "Referer": referrer}, REMOTE_ADDR=f"192.0.2.{number}")
    browser.post("/sign-up/", headers={"Host": "news.example.com"}, REMOTE_ADDR="192.0.2.1")
    assert table("hostname", site="blog") == {"www.blog.example.com": 1, "news.example.com": 1}
    assert table("source", site="blog") == {"Direct": 1, "shop.example.com": 1}
    assert table("referrer", "event=signup", site="blog") == {"shop.example.com/a": 1}
    assert table("hostname") == {"shop.example.com": 1}


def test_hosts_are_routed_while_redis_is_down(browser, settings, configure, redis_server, redis_down):
    settings.ALLOWED_HOSTS = ["*"]
    add_site("blog", ["blog.example.com"])
    browser.get("/page/", headers={"Host": "blog.example.com"})
    flush()
    redis_down()  # New settings also make the writer forget the hosts, as a restart would.
    browser.get("/page/", headers={"Host": "blog.example.com"})
    flush()
    configure(REDIS_URL=redis_server.url)
    assert (report(site="blog").pageviews, report().pageviews) == (2, 0)


def test_region_and_city_come_from_a_cdn(browser, configure):
    configure(COUNTRY_HEADER="CF-IPCountry", REGION_HEADER="CF-Region", CITY_HEADER="CF-IPCity")
    browser.get("/page/", headers={"CF-IPCountry": "FR", "CF-Region": "Brittany", "CF-IPCity": "Brest"})
    assert (table("region"), table("city")) == ({"Brittany, FR": 1}, {"Brest, FR": 1})
