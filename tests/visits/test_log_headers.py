"""A log that has a browser's headers is judged by them, as the middleware would."""

import json

import pytest

from tests.support.access_logs import CLIENT, ISO, caddy
from tests.support.traffic import FIREFOX, report, table

pytestmark = pytest.mark.django_db

FETCH = {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"}
CASES = [
    ({"Sec-Fetch-Dest": "document"}, None),
    ({"Sec-Fetch-Dest": "iframe", "Sec-Fetch-Site": "same-origin"}, "Frames"),
    ({"Sec-Fetch-Dest": "iframe", "Sec-Fetch-Site": "cross-site"}, None),
    (FETCH, "Fragments"),
    ({"X-Requested-With": "XMLHttpRequest"}, "Fragments"),
    (FETCH | {"X-Turbo-Request-Id": "1"}, None),
    (FETCH | {"X-Turbo-Request-Id": "1", "Turbo-Frame": "cart"}, "Fragments"),
    (FETCH | {"X-Turbo-Request-Id": "1", "X-Sec-Purpose": "prefetch"}, "Prefetches"),
    (FETCH | {"HX-Request": "true", "HX-Boosted": "true"}, None),
    ({"Purpose": "prefetch"}, "Prefetches"),
]


def in_caddy(headers, client=CLIENT, **more):
    listed = {name: [value] for name, value in ({"User-Agent": FIREFOX} | headers).items()}
    return caddy(request={"remote_ip": client, "method": "GET", "uri": "/", "headers": listed, **more})


def in_traefik(headers):
    entry = {"StartUTC": ISO, "ClientHost": CLIENT, "RequestMethod": "GET", "RequestPath": "/"}
    named = {f"request_{name}": value for name, value in ({"User-Agent": FIREFOX} | headers).items()}
    return json.dumps(entry | named | {"DownstreamStatus": 200}) + "\n"


@pytest.mark.parametrize("written", [in_caddy, in_traefik])
@pytest.mark.parametrize(("headers", "left_out"), CASES)
def test_only_a_page_that_was_opened_counts(run_import, written, headers, left_out):
    run_import(written(headers))
    assert (report().pageviews, table("left_out")) == ((0, {left_out: 1}) if left_out else (1, {}))


@pytest.mark.parametrize(
    "spelt", ["$time_iso8601|$request|$status|$http_sec_fetch_dest", "%{%FT%T%z}t|%r|%s|%{Sec-Fetch-Dest}i"]
)
def test_a_format_string_may_name_the_headers(run_import, spelt):
    lines = [f"2015-05-17T10:00:00+00:00|GET / HTTP/2.0|200|{one}\n" for one in ("document", "-", "iframe")]
    printed = run_import(lines, "--format", spelt)
    assert "2 counted as pageviews" in printed
    assert "1 skipped: frames" in printed


def test_caddy_shows_that_htmx_pushed_an_address(run_import):
    entry = json.loads(in_caddy(FETCH | {"Hx-Request": "true"}))
    run_import([json.dumps(entry | {"resp_headers": {"Hx-Push-Url": ["/"]}}), "\n", json.dumps(entry)])
    assert (report().pageviews, table("left_out")) == (1, {"Fragments": 1})


@pytest.mark.parametrize(("options", "pageviews"), [((), 2), (("--include-bots",), 3)])
def test_caddy_shows_who_lacks_their_browsers_headers_over_https(run_import, options, pageviews):
    secure = {"tls": {"version": 772}}
    person = in_caddy({"Sec-Fetch-Dest": "document"}, "192.0.2.1", **secure)
    run_import([person, in_caddy({}, "192.0.2.2"), in_caddy({}, "192.0.2.3", **secure)], *options)
    assert report().pageviews == pageviews
