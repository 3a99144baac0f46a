import io
import json
from decimal import Decimal

import pytest
from asgiref.sync import async_to_sync
from django.db import OperationalError, connection
from django.test import AsyncClient, Client
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.support.commands import add_site
from tests.support.traffic import FIREFOX, GOOGLEBOT, report, table
from visits.hits import UNREADABLE
from visits.ingest import site_by_host
from visits.testing import Event, Pageview, capture
from visits.tracking import track
from visits.web.collect import rate
from visits.web.collect.endpoint import MAX_BODY_BYTES

ENDPOINT = "/analytics/api/event"
PAGE = "http://testserver/pricing/"


def post(body=None, content_type="text/plain", client=None, meta=None, **fields):
    body = json.dumps({"n": "pageview", "u": PAGE, **fields}) if body is None else body
    client = client or Client(enforce_csrf_checks=True)
    return client.generic(
        "POST", ENDPOINT, body, content_type, **{"HTTP_USER_AGENT": FIREFOX, **(meta or {})}
    )


def refusal(response):
    assert response["Access-Control-Allow-Origin"] == "*"
    return response.status_code, response.json()["detail"]


@pytest.fixture
def clock(monkeypatch):
    """Holds the seconds that the list of hosts and the rate limit see."""

    class Clock:
        now = 1000.0

        def monotonic(self):
            return self.now

    held = Clock()
    monkeypatch.setattr(site_by_host, "time", held)
    monkeypatch.setattr(rate, "monotonic", held.monotonic)
    return held


@pytest.mark.parametrize("content_type", ["text/plain", "application/json"])
def test_long_and_short_names_say_the_same(queued, content_type):
    url, money = f"{PAGE}?utm_source=letter#plans", {"amount": "9.90", "currency": "eur"}
    common = {"name": "buy", "url": url, "domain": "testserver", "referrer": "https://a.example/", "h": 1}
    short = {
        "n": "buy",
        "u": url,
        "d": "testserver",
        "r": "https://a.example/",
        "h": 1,
        "$": money,
        "i": False,
    }
    for body in (
        {**common, "props": {"plan": "pro"}, "revenue": money, "interactive": False},
        {**common, "meta": '{"plan": "pro"}', "revenue": json.dumps(money), "interactive": False},
        {**short, "p": {"plan": "pro"}},
        {**short, "m": '{"plan": "pro"}'},
    ):
        response = post(json.dumps(body), content_type)
        assert (response.status_code, response.content) == (202, b"ok")
        assert response["Access-Control-Allow-Origin"] == "*"
    first, *others = (beacon._replace(time=0, request=None) for beacon in queued)
    assert others == [first] * 3
    assert (first.site, first.host, first.path) == ("default", "testserver", "/pricing/")
    assert (first.query, first.fragment, first.referrer) == (
        "utm_source=letter",
        "plans",
        "https://a.example/",
    )
    assert (first.event, first.is_interactive) == ("buy", False)


def test_a_fragment_and_a_password_in_the_address_are_not_kept(queued):
    post(u="http://ana:secret@testserver:8000#access_token=secret")
    assert (queued[0].host, queued[0].path, queued[0].fragment) == ("testserver:8000", "/", "")


@pytest.mark.parametrize(
    ("fields", "engaged"), [({"e": 1234, "sd": None}, 1234), ({"sd": 50}, 0), ({"e": 1e30}, 30 * 60_000)]
)
def test_engagement_is_no_event(queued, fields, engaged):
    post(n="engagement", p={"of": ["the page"]}, **fields)
    assert (queued[0].event, queued[0].engaged, queued[0].properties) == ("", engaged, None)


@pytest.mark.django_db
def test_posts_are_classified_as_requests_are():
    post(u=f"{PAGE}?utm_source=letter")
    post(n="Outbound Link: Click", p={"url": "https://a.example/" + "a" * 2000}, revenue={})
    post(n="File Download", p=[])
    post(meta={"HTTP_USER_AGENT": GOOGLEBOT})
    assert (report().pageviews, report().visits) == (1, 1)
    assert table("source") == {"letter": 1}
    assert table("event") == {"Outbound Link: Click": 1, "File Download": 1}
    assert sum(table("left_out").values()) == 1


@pytest.mark.parametrize(
    ("amount", "stored"),
    [
        ("9.90", "9.90"),
        (9.9, "9.90"),
        (3 * 19.99, "59.97"),
        (-5, "-5"),
        ("99999999999.9999", "99999999999.9999"),
    ],
)
def test_revenue_is_stored_exactly_and_as_track_stores_it(queued, monkeypatch, amount, stored):
    post(n="purchase", revenue={"amount": amount, "currency": "eur"})
    monkeypatch.setattr("visits.tracking.writer.put_waiting", queued.append)
    track("purchase", visitor="ana", revenue=Decimal(stored), currency="EUR")
    posted, tracked = (
        {name: json.loads(value, parse_float=Decimal) for name, value in item.properties.items()}
        for item in queued
    )
    assert posted == tracked == {"revenue": Decimal(stored), "currency": "EUR"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"body": ""}, "not valid JSON"),
        ({"body": b'{"n": "\xff"}'}, "not valid JSON"),
        ({"body": "[" * 5000}, "not valid JSON"),
        ({"body": "[]"}, "must be a JSON object"),
        ({"n": None}, "`name`"),
        ({"n": "a" * 65}, "`name` is text of 1 to 64"),
        ({"u": None}, "`url`"),
        ({"u": "/pricing/"}, "whole address"),
        ({"u": "http://[testserver/"}, "whole address"),
        ({"r": 5}, "`referrer` must be text"),
        ({"d": "testserver," * 30}, "at most 20"),
        ({"n": "buy", "p": "{"}, "`props` is not valid JSON"),
        ({"n": "buy", "p": {"plan": ["pro"]}}, "'plan'"),
        ({"n": "buy", "p": {str(number): 1 for number in range(31)}}, "at most 30"),
        ({"n": "buy", "$": 5}, "`revenue` must be a JSON object"),
        ({"n": "buy", "$": {"amount": "9,90", "currency": "EUR"}}, "plain number"),
        ({"n": "buy", "$": {"amount": "NaN", "currency": "EUR"}}, "plain number"),
        ({"n": "buy", "$": {"amount": True, "currency": "EUR"}}, "plain number"),
        ({"n": "buy", "$": {"amount": "1e999", "currency": "EUR"}}, "less than"),
        ({"n": "buy", "$": {"amount": 1, "currency": "€"}}, "three letters"),
        ({"n": "engagement"}, "`e`"),
        ({"n": "engagement", "e": -1}, "`e`"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(queued, fields, cause):
    status, message = refusal(post(**fields))
    assert (status, queued) == (400, [])
    assert cause in message


@pytest.mark.parametrize(
    ("host", "domain", "origin", "site"),
    [
        ("blog.example", None, "", "blog"),
        ("WWW.blog.example:8443", "blog.example, docs.example", "https://docs.example", "blog"),
        ("blog.example", "blog", "null", "blog"),
        ("listed.own.example", None, "", "blog"),
        ("shop.own.example", "own.example", "https://own.example", "default"),
        ("other.example", None, "", None),
        ("other.example", "blog.example", "https://blog.example", None),
        ("blog.example", "other.example", "", None),
        ("blog.example", "blog.example,own.example", "", None),
        ("blog.example", None, "https://other.example", None),
        ("blog.example", None, "https://own.example", None),
    ],
)
def test_only_a_listed_host_is_taken(queued, settings, host, domain, origin, site):
    settings.ALLOWED_HOSTS = [".own.example", "*"]
    add_site("blog", ["blog.example", "docs.example", "listed.own.example"])
    response = post(u=f"https://{host}/", d=domain, meta={"HTTP_ORIGIN": origin})
    assert response.status_code == (202 if site else 403)
    assert [beacon.site for beacon in queued] == ([site] if site else [])


def test_localhost_is_listed_in_a_new_project(queued, settings):
    settings.ALLOWED_HOSTS, settings.DEBUG = [], True
    assert post(u="http://localhost:8000/", meta={"HTTP_HOST": "localhost:8000"}).status_code == 202


def test_a_new_host_is_taken_soon_and_redis_is_not_asked_for_each_post(queued, clock, monkeypatch):
    reads, read = [], site_by_host.hosts_by_site
    monkeypatch.setattr(site_by_host, "hosts_by_site", lambda: reads.append(1) or read())
    for _ in range(5):
        assert "'blog.example'" in refusal(post(u="https://blog.example/"))[1]
    add_site("blog", ["blog.example"])
    clock.now += 0.2
    assert post(u="https://blog.example/").status_code == 202
    assert len(reads) == 2


def test_with_redis_down_known_hosts_are_taken_and_others_are_not_called_unlisted(queued, redis_down, caplog):
    redis_down()
    assert post().status_code == 202
    status, message = refusal(post(u="https://blog.example/"))
    assert (status, "Redis" in message) == (503, True)
    assert not [record for record in caplog.records if record.name == "django.request"]


def test_hosts_are_remembered_through_an_outage(queued, redis_down):
    add_site("blog", ["blog.example"])
    post()
    redis_down()
    assert post(u="https://blog.example/").status_code == 202
    assert post(u="https://other.example/").status_code == 403


def test_a_body_has_a_limit_however_it_is_sent(queued):
    body = json.dumps({"n": "pageview", "u": PAGE})
    for size, status in ((MAX_BODY_BYTES, 202), (MAX_BODY_BYTES + 1, 413), (2**21, 413)):
        padded = body.ljust(size).encode()
        chunked = {"HTTP_TRANSFER_ENCODING": "chunked", "wsgi.input": io.BytesIO(padded)}
        for response in (post(padded), post("", meta={**chunked, "wsgi.input_terminated": True})):
            assert response.status_code == status
            assert status == 202 or "65,536 bytes" in refusal(response)[1]


def test_each_address_has_a_limit_for_each_minute(queued, configure, clock):
    configure(EVENTS_PER_MINUTE=2, TRUSTED_PROXIES=1)

    def statuses(*addresses):
        return [post(meta={"HTTP_X_FORWARDED_FOR": address}).status_code for address in addresses]

    assert statuses("192.0.2.1", "192.0.2.1", "192.0.2.1", "192.0.2.2") == [202, 202, 429, 202]
    assert statuses("2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:1::1") == [202, 202, 429, 202]
    clock.now += 45
    response = post(meta={"HTTP_X_FORWARDED_FOR": "192.0.2.1"})
    assert (refusal(response), response["Retry-After"]) == (
        (429, "An address may post 2 events a minute."),
        "15",
    )
    clock.now += 15
    assert statuses("192.0.2.1") == [202]


def test_the_limit_remembers_only_so_many_addresses(monkeypatch):
    monkeypatch.setattr(rate, "MAX_ADDRESSES", 10)
    limit = rate.MinuteLimit(1)
    assert not any(limit.seconds_to_wait(f"192.0.2.{number}") for number in range(200))
    assert len(limit._posts) <= 10


def test_a_preflight_is_answered_and_other_methods_are_refused(client):
    response = client.options(ENDPOINT, headers={"Origin": "https://blog.example"})
    assert (response.status_code, response["Access-Control-Allow-Origin"]) == (204, "*")
    assert "Content-Type" in response["Access-Control-Allow-Headers"]
    assert refusal(client.get(ENDPOINT)) == (405, "Send events with POST.")


def test_the_user_is_the_sessions_on_its_own_host_and_never_the_bodys(owner, owner_client):
    add_site("blog", ["blog.example"])
    with capture() as captured:
        response = post(client=owner_client)
        post(client=owner_client, u="https://blog.example/post/")
        post(n="signup", user=7, user_id=7, p={"user": 7})
    assert captured.pageviews == [Pageview("/pricing/", str(owner.pk)), Pageview("/post/", None)]
    assert captured.events == [Event("signup", None, {"user": 7})]
    assert not response.cookies
    assert not response.wsgi_request.session.accessed
    assert "Vary" not in response


def test_both_routes_work_where_all_must_sign_in_and_sql_is_down(queued, owner_client, settings, monkeypatch):
    def fail(*arguments, **options):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
        patch.setattr(connection, "cursor", fail)
        assert post(client=owner_client).status_code == 202
        settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
        assert post().status_code == 202
        assert Client().get("/analytics/script.js").status_code == 200
    assert len(queued) == 2


def test_it_works_under_asgi(queued):
    body = json.dumps({"n": "pageview", "u": PAGE})
    assert async_to_sync(AsyncClient().post)(ENDPOINT, body, "text/plain").status_code == 202
    assert queued[0].path == "/pricing/"


def test_when_counting_is_off_it_needs_no_redis_and_can_be_captured(queued, configure, redis_down):
    redis_down()
    configure(ENABLED=False)
    assert (post().status_code, post(u="https://blog.example/").status_code, queued) == (202, 202, [])
    with capture() as captured:
        post()
    assert captured.pageviews == [Pageview("/pricing/", None)]


def test_a_mistake_in_the_settings_is_named(configure, settings):
    settings.MIDDLEWARE = []
    configure(EVENTS_PER_MINUTE=0)
    assert "settings" in refusal(post())[1]


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=30)
ANYTHING = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)
TAILS = st.lists(
    st.sampled_from(["/", "?", "#", "%", "%ff", "%00", "\x00", "\\", "&", "=", "utm_source=", "[", "admin/"])
    | st.text(max_size=5),
    max_size=8,
).map("".join)
PROPERTIES = st.dictionaries(st.text(min_size=1, max_size=8), SCALARS, max_size=3)
AMOUNTS = st.decimals().map(str) | st.floats(-1e12, 1e12) | st.integers(0, 1000)
LIKELY = st.fixed_dictionaries(
    {
        "n": st.sampled_from(["pageview", "engagement", "buy"]) | st.text(min_size=1, max_size=8),
        "u": TAILS.map("http://testserver/{}".format),
    },
    optional={
        "r": TAILS.map("https://{}".format),
        "p": PROPERTIES | PROPERTIES.map(json.dumps),
        "$": st.fixed_dictionaries({"amount": AMOUNTS, "currency": st.sampled_from(["EUR", "jpy"])}),
        "h": st.just(1),
        "i": st.booleans(),
        "e": st.integers(0) | st.floats(0, 1e300),
    },
)
SPOILT = st.dictionaries(st.sampled_from([*"nudrpm$ihe", "sd"]), ANYTHING | TAILS, max_size=1)
BODIES = st.tuples(LIKELY, SPOILT).map(lambda parts: json.dumps(parts[0] | parts[1]))


@pytest.mark.django_db
def test_no_body_breaks_the_endpoint_or_the_batch(configure, caplog):
    configure(EVENTS_PER_MINUTE=10**6)
    client, statuses = Client(), []

    @hypothesis_settings(max_examples=600)
    @given(st.one_of(BODIES, BODIES, BODIES, st.binary(max_size=40)), st.just("") | st.just("null") | TAILS)
    def fuzz(body, origin):
        response = post(body, client=client, meta={"HTTP_ORIGIN": origin})
        statuses.append(response.status_code)
        assert response.status_code == 202 or refusal(response)[0] in (400, 403)

    fuzz()
    assert statuses.count(202) > 50
    assert report().pageviews > 0
    assert UNREADABLE not in table("left_out")
    assert not [record for record in caplog.records if record.name == "tallyboard"]
