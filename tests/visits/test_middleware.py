import gc
import weakref

import pytest
from asgiref.sync import async_to_sync
from django.http import HttpResponse
from django.test import AsyncClient, Client
from django.urls import resolve
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from tests.support.traffic import FIREFOX, GOOGLEBOT, IPHONE, report, table, traffic
from visits.ingest.writer import writer
from visits.middleware import VisitMiddleware
from visits.reports.tables import build_table
from visits.testing import Event, Pageview, capture
from visits.tracking import flush

pytestmark = [pytest.mark.django_db, pytest.mark.urls("tests.support.host_urls")]


def stored_bytes(redis):
    flush()
    readers = {b"hash": redis.hgetall, b"string": redis.get, b"set": redis.smembers}
    readers |= {b"list": lambda key: redis.lrange(key, 0, -1), b"zset": lambda key: redis.zrange(key, 0, -1)}
    return repr([(key, readers[redis.type(key)](key)) for key in redis.scan_iter()])


def test_a_request_touches_neither_redis_nor_the_database(browser, redis, django_assert_num_queries):
    with django_assert_num_queries(0):
        browser.get("/page/")
        assert list(redis.scan_iter()) == []
        flush()
    counted = report()
    assert (counted.visitors, counted.users, counted.visits, counted.pageviews, counted.bounce_rate) == (
        1,
        0,
        1,
        1,
        1,
    )


@pytest.mark.parametrize("make_client", [Client, AsyncClient])
@pytest.mark.parametrize("signed_in", [False, True])
@pytest.mark.parametrize(
    "path", ["/page/", "/greeting/", "/async/", "/async-greeting/", "/page", "/json/", "/nothing/"]
)
def test_responses_are_the_same_with_tracking_on_and_off(settings, owner, make_client, signed_in, path):
    def respond():
        client = make_client()
        if signed_in:
            client.force_login(owner)
        get = client.get if make_client is Client else async_to_sync(client.get)
        response = get(path, headers={"User-Agent": FIREFOX})
        return response.status_code, dict(response.headers), response.cookies.output(), response.content

    tracked = respond()
    assert len(writer.queue) == 1
    assert report().users == (signed_in and path not in ("/page", "/json/", "/nothing/"))
    settings.MIDDLEWARE = settings.MIDDLEWARE[1:]
    assert respond() == tracked
    assert tracked[2] == ""


def test_the_queue_does_not_keep_every_url_pattern_that_django_tried(rf):
    request = rf.get("/page/", headers={"User-Agent": FIREFOX})
    request.resolver_match = resolve(request.path)
    match = weakref.ref(request.resolver_match)
    VisitMiddleware(lambda request: HttpResponse("<p>Hello</p>"))(request)
    del request
    gc.collect()
    assert (len(writer.queue), match()) == (1, None)
    assert report().pageviews == 1


@pytest.mark.parametrize(
    ("path", "headers", "pageviews", "left_out"),
    [
        ("/page/", {"Sec-Purpose": "prefetch;prerender"}, 0, "Prefetches"),
        ("/page/", {"Purpose": "prefetch"}, 0, "Prefetches"),
        ("/page/", {"HX-Request": "true"}, 0, "Fragments"),
        ("/page/", {"HX-Request": "true", "HX-Boosted": "true"}, 1, None),
        ("/page/", {"User-Agent": GOOGLEBOT}, 0, "Googlebot"),
        ("/page/", {"User-Agent": ""}, 0, "(no user agent)"),
        ("/page/", {"DNT": "1", "Sec-GPC": "1"}, 1, None),
        ("/page", {}, 0, None),
        ("/json/", {}, 0, None),
        ("/nothing/", {}, 0, None),
        ("/stream/", {}, 1, None),
        ("/unchanged/", {"Accept": "text/html,*/*"}, 1, None),
        ("/unchanged/", {"Accept": "application/json"}, 0, None),
        ("/admin/login/", {}, 0, None),
        ("/analytics/api/docs", {}, 0, None),
        ("/static/tallyboard/nothing", {}, 0, None),
    ],
)
def test_what_is_a_pageview(browser, path, headers, pageviews, left_out):
    browser.get(path, headers=headers)
    assert report().pageviews == pageviews
    assert table("left_out") == ({left_out: 1} if left_out else {})


def test_only_get_is_a_pageview(browser):
    browser.head("/page/")
    browser.post("/page/")
    assert report().pageviews == 0


@pytest.mark.parametrize(
    ("setting", "headers", "name"),
    [
        ({"IGNORE_PATHS": ["/pa"]}, {}, "/pa"),
        ({"IGNORE_PATHS": ["/*ge/"]}, {}, "/*ge/"),
        ({"IGNORE_ADDRESSES": ["127.0.0.0/8"]}, {}, "Ignored addresses"),
        ({"IGNORE_STAFF": True}, {}, "Staff"),
        ({"RESPECT_DO_NOT_TRACK": True}, {"DNT": "1"}, "Do Not Track"),
        ({"RESPECT_GLOBAL_PRIVACY_CONTROL": True}, {"Sec-GPC": "1"}, "Global Privacy Control"),
    ],
)
def test_settings_leave_requests_out(browser, owner, configure, setting, headers, name):
    configure(**setting)
    browser.force_login(owner)
    browser.get("/page/", headers=headers)
    assert (report().pageviews, report().users, table("left_out")) == (0, 0, {name: 1})


@pytest.mark.parametrize(
    ("setting", "visitors"),
    [
        ({}, 1),
        ({"TRUSTED_PROXIES": 1}, 2),
        ({"TRUSTED_PROXIES": 2}, 3),
        ({"TRUSTED_PROXIES": ["127.0.0.1"]}, 2),
        ({"TRUSTED_PROXIES": ["127.0.0.1", "192.0.2.0/24"]}, 3),
        ({"TRUSTED_PROXIES": ["192.0.2.0/24"]}, 1),
        ({"ADDRESS_HEADER": "CF-Connecting-IP"}, 4),
    ],
)
def test_forwarded_addresses_are_believed_only_as_far_as_configured(browser, configure, setting, visitors):
    configure(**setting)
    for n in range(12):
        chain = f"203.0.113.{n}, 198.51.100.{n % 3}, 192.0.2.{n % 2}"
        browser.get("/page/", headers={"X-Forwarded-For": chain, "CF-Connecting-IP": f"2001:db8:{n % 4}::1"})
    assert report().visitors == visitors


@pytest.mark.parametrize(
    "spellings",
    [
        ["[2001:db8::1]:443", "2001:DB8:0::1", "2001:db8::1%eth0"],
        ["::ffff:192.0.2.1", "192.0.2.1", "192.0.2.1:5000", "::ffff:c000:201"],
        ["", "unknown", "\x00", "\udcff"],
    ],
)
def test_spellings_of_an_address_are_one_visitor(browser, spellings):
    for address in spellings:
        browser.get("/page/", REMOTE_ADDR=address)
    assert (report().visitors, report().pageviews) == (1, len(spellings))


def test_odd_paths_and_agents_leave_every_report_readable(browser, owner_client):
    for path in ("/any/%FF", "/any/%00%09", "/any/straße", "/any/" + "x" * 5000, "/%00%0A"):
        browser.get(path)
    for agent in (FIREFOX + "\xff\udcfe", "a" * 8000, "a " * 4000):
        browser.get("/page/", HTTP_USER_AGENT=agent)
    assert set(table("page")) == {"/any/%FF", "/any/%00%09", "/any/straße", "/any/" + "x" * 295, "/page/"}
    assert table("missing") == {"/%00%0A": 1}
    assert table("left_out") == {"(unnamed)": 2}
    assert owner_client.get("/analytics/").status_code == 200


@pytest.mark.parametrize(
    ("referrer", "query", "source", "channel"),
    [
        ("https://[", "", "(unknown)", "Referral"),
        ("https://example.org/" + "x" * 5000, "", "example.org", "Referral"),
        ("https://" + "x" * 5000, "", "x" * 100, "Referral"),
        ("android-app://com.google.android.gm/", "", "Gmail", "E-mail"),
        ("http://testserver:8000/other/", "", "Direct", "Direct"),
        ("https://www.google.co.uk/search?q=x", "", "Google", "Search"),
        ("https://google.example.org/", "", "google.example.org", "Referral"),
        ("https://gemini.google.com/", "", "Gemini", "AI assistants"),
        ("https://l.facebook.com/", "", "Facebook", "Social"),
        ("https://www.google.com/", "gclid=abc", "Google", "Paid"),
        ("", "utm_source=chatgpt.com", "ChatGPT", "AI assistants"),
        ("", "UTM_Source=Digest&utm_medium=Email", "digest", "E-mail"),
        ("https://t.co/", "utm_source=twitter&utm_medium=cpc", "X", "Paid"),
    ],
)
def test_sources_and_channels(browser, referrer, query, source, channel):
    browser.get(f"/page/?{query}", headers={"Referer": referrer})
    assert (table("source"), table("channel")) == ({source: 1}, {channel: 1})


def test_routes_software_and_countries(browser, configure):
    configure(COUNTRY_HEADER="CF-IPCountry")
    browser.get("/product/7/", headers={"CF-IPCountry": "se"})
    browser.get("/product/8/", headers={"User-Agent": IPHONE, "CF-IPCountry": "XX"})
    browser.get("/archive/2020/")
    assert table("route") == {"/product/<id>/": 2, "/archive/<year>/": 1}
    assert table("device") == {"Desktop": 1, "Mobile": 1}
    assert table("browser") == {"Firefox": 1, "Mobile Safari": 1}
    assert table("os") == {"Linux": 1, "iOS": 1}
    assert table("country") == {"SE": 1}


def test_no_secret_address_or_agent_is_stored(browser, redis):
    token = "cb3x1a-0123456789abcdef0123456789abcdef"
    browser.get(f"/reset/MTIz/{token}/?code=hunter2", REMOTE_ADDR="192.0.2.77")
    browser.get("/invite/hunter2/?utm_source=a&email=hunter2")
    browser.get(
        f"/old/reset/MTIz/{token}/", headers={"Referer": f"https://example.org/r/MTIz/{token}/?p=hunter2"}
    )
    for is_sealed in (False, True):
        if is_sealed:
            assert set(table("page")) == {"/reset/<uidb64>/<token>/", "/invite/<invite_key>/"}
        stored = stored_bytes(redis)
        assert "/invite/" in stored
        assert [text for text in (token, "MTIz", "hunter2", "192.0.2.77", "Gecko") if text in stored] == []


def test_what_only_the_server_sees(browser):
    for _ in range(2):
        browser.get("/gone/", headers={"Referer": "https://example.org/links?x=1"})
    browser.get("/gone/", headers={"User-Agent": GOOGLEBOT})
    browser.post("/broken/1/")
    assert build_table(traffic(), "missing").rows == [["/gone/", 2, "example.org/links"]]
    assert build_table(traffic(), "errors").rows == [["/broken/<id>/", 1, "500"]]
    assert list(table("slowest")) == ["/broken/<id>/"]
    assert build_table(traffic("page=/"), "missing").rows is None


def test_a_page_from_the_site_wide_cache_keeps_its_route(browser, settings):
    cache = "django.middleware.cache.{}Middleware".format
    first, *rest = settings.MIDDLEWARE
    settings.MIDDLEWARE = [first, cache("UpdateCache"), *rest, cache("FetchFromCache")]
    browser.get("/invite/secret/")
    assert "Age" in browser.get("/invite/secret/", REMOTE_ADDR="192.0.2.1").headers
    assert (table("page"), table("route")) == ({"/invite/<invite_key>/": 2}, {"/invite/<invite_key>/": 2})


def test_the_host_is_unaffected_by_a_bad_setting(browser, configure, caplog):
    configure(TRUSTED_PROXIES="many")
    assert browser.get("/page/").status_code == 200
    assert "TRUSTED_PROXIES" in caplog.text


def test_a_host_can_switch_tracking_off_and_capture_it_in_its_tests(browser, configure, redis_down):
    configure(ENABLED=False)
    redis_down()
    browser.get("/page/")
    with capture() as captured:
        browser.get("/page/")
        browser.post("/sign-up/")
        Client().get("/page/")
    assert captured.pageviews == [Pageview("/page/", None)]
    assert captured.events == [Event("signup", browser.session["_auth_user_id"], {"plan": "pro"})]
    assert captured.left_out == ["Bots"]
    assert not writer.queue


@pytest.mark.parametrize(
    "record", [{"country": {"iso_code": "SE"}}, {"country_code": "SE", "country": "Sweden"}]
)
def test_countries_come_from_the_users_own_database(browser, configure, tmp_path, record):
    database = MMDBWriter()
    database.insert_network(IPSet(["192.0.2.0/24"]), record)
    database.to_db_file(str(tmp_path / "countries.mmdb"))
    configure(COUNTRY_DATABASE=tmp_path / "countries.mmdb")
    for address in ("192.0.2.1", "198.51.100.1", "2001:db8::1", ""):
        browser.get("/page/", REMOTE_ADDR=address)
    assert (table("country"), report().visits) == ({"SE": 1}, 4)
