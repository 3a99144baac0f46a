"""The recipes of docs/proxies.md, each given the headers that its proxy sends."""

import json
import re
from pathlib import Path

import pytest

from tallyboard.addresses import network_of, visitor_address
from tallyboard.conf import get_config
from tests.support.health import warnings
from tests.support.traffic import FIREFOX, report
from visits.ingest.status import published
from visits.ingest.writer import writer
from visits.tracking import flush

pytestmark = [pytest.mark.django_db, pytest.mark.urls("tests.support.host_urls")]

PAGE = (Path(__file__).parents[2] / "docs" / "proxies.md").read_text(encoding="utf-8")
RECIPES = {
    name: json.loads(f"{{{setting}}}") for name, setting in re.findall(r'\n\| (.+?) \| `(".+?)` \|', PAGE)
}
APPENDED = {"X-Forwarded-For": "{forged}, {client}"}
WITH_ITS_OWN = {"X-Forwarded-For": "{forged}, {client},203.0.113.9"}
SENT = {
    "nginx": APPENDED,
    "Caddy": {"X-Forwarded-For": "{client}"},
    "Traefik": {"X-Forwarded-For": "{client}"},
    "AWS Application Load Balancer": APPENDED,
    "Heroku": APPENDED,
    "Google Cloud's external Application Load Balancer": WITH_ITS_OWN,
    "Fly.io": {**WITH_ITS_OWN, "Fly-Client-IP": "{client}"},
    "Cloudflare": {**WITH_ITS_OWN, "CF-Connecting-IP": "{client}"},
    "CloudFront": {**WITH_ITS_OWN, "CloudFront-Viewer-Address": "{client}:{port}"},
    "A proxy that sends `Forwarded`": {"Forwarded": 'for={forged}, for="{bracketed}:{port}";proto=https'},
}


@pytest.mark.parametrize("proxy", sorted({*RECIPES, *SENT}))
def test_each_recipe_counts_each_client_once(proxy, configure, client):
    configure(**RECIPES[proxy])
    for address in ("198.51.100.1", "198.51.100.2", "2001:db8:1::1", "2001:db8:2::1"):
        for forged, port in (("192.0.2.1", 4433), ("192.0.2.2", 52384)):
            bracketed = f"[{address}]" if ":" in address else address
            values = {"client": address, "bracketed": bracketed, "forged": forged, "port": port}
            headers = {name: value.format(**values) for name, value in SENT[proxy].items()}
            client.get("/page/", REMOTE_ADDR="10.0.0.1", headers={"User-Agent": FIREFOX, **headers})
    assert (report().visitors, report().pageviews) == (4, 8)


@pytest.mark.parametrize(
    ("header", "proxies", "value", "address"),
    [
        ("CloudFront-Viewer-Address", 0, "2001:db8::1:443", "2001:db8::1"),
        ("HTTP_CLOUDFRONT_VIEWER_ADDRESS", 1, "2001:db8:0:0:0:0:0:1:443", "2001:db8::1"),
        ("CloudFront-Viewer-Address", 0, "192.0.2.1", "192.0.2.1"),
        ("X-Real-IP", 0, "2001:db8::1:443", "2001:db8::1:443"),
        ("X-Real-IP", 0, "2001:db8::1:52384", "2001:db8::1"),
        ("Forwarded", 0, "by=10.0.0.2;For=192.0.2.1;proto=https", "192.0.2.1"),
        ("Forwarded", 0, 'for="open, for=192.0.2.1', "192.0.2.1"),
        ("Forwarded", 0, "for=192.0.2.1, for=_hidden", ""),
        ("Forwarded", 0, "for=192.0.2.1, proto=https", ""),
        ("Forwarded", 2, "for=192.0.2.9, for=192.0.2.1, for=10.0.0.2", "192.0.2.1"),
        ("Forwarded", ["10.0.0.0/8"], "for=192.0.2.9, for=192.0.2.1, for=10.0.0.2", "192.0.2.1"),
    ],
)
def test_an_address_header_is_read_in_its_own_form(configure, header, proxies, value, address):
    configure(ADDRESS_HEADER=header, TRUSTED_PROXIES=proxies)
    assert visitor_address(get_config(), "10.0.0.1", value) == address


def test_an_ipv6_address_stands_for_its_network():
    assert network_of("2001:db8:1:2:aaaa::1") == network_of("2001:db8:1:2:bbbb::2") == "2001:db8:1:2::/64"
    assert [network_of(address) for address in ("192.0.2.1", "")] == ["192.0.2.1", ""]


@pytest.mark.parametrize(
    ("setting", "forwarded", "browsers", "advice"),
    [
        ({}, "12.0.0.{each}, 11.0.0.9", 20, "TRUSTED_PROXIES to 2"),
        ({"TRUSTED_PROXIES": 1}, "12.0.0.{each}, 11.0.0.9", 1, "TRUSTED_PROXIES to 2"),
        ({"TRUSTED_PROXIES": 2}, "12.0.0.{each}, 11.0.0.9", 20, None),
        ({"TRUSTED_PROXIES": 1}, "12.0.0.{each}, 12.0.0.{each}", 20, None),
        ({}, "", 20, "set ADDRESS_HEADER"),
        ({"TRUSTED_PROXIES": 1}, "11.0.0.{few}", 20, "set ADDRESS_HEADER"),
        ({"ADDRESS_HEADER": "Never-Sent"}, "12.0.0.{each}", 20, "set ADDRESS_HEADER"),
        ({}, "", 3, None),
    ],
)
def test_health_says_what_to_set_when_browsers_share_addresses(
    configure, client, setting, forwarded, browsers, advice
):
    configure(**setting)
    for number in range(20):
        headers = {
            "User-Agent": f"{FIREFOX}.{number % browsers}",
            "X-Forwarded-For": forwarded.format(each=number + 1, few=number % 3 + 1),
        }
        client.get("/page/", REMOTE_ADDR="11.0.0.1", headers=headers)
    flush()
    warning = warnings().get("Latest pages from a proxy")
    assert advice in warning if advice else warning is None


def test_the_status_of_a_process_that_is_not_yet_upgraded_is_read(redis):
    record = writer.status()._replace(host="older")._asdict()
    del record["proxies"]
    redis.hset("tally:processes", "older:1", json.dumps(record))
    assert [status.proxies for status in published() if status.host == "older"] == [0]
