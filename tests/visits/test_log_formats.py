import json

import pytest
from django.core.management import CommandError, call_command

from tests.support.access_logs import (
    CLIENT,
    COMBINED,
    COMMON,
    ISO,
    LOCAL,
    REFERRER,
    SAMPLES,
    SECONDS,
    TARGET,
    line,
)
from tests.support.traffic import FIREFOX, GOOGLEBOT, report, table

pytestmark = pytest.mark.django_db


def assert_is_the_sample(run_import, source="example.org"):
    assert (table("page"), table("utm_campaign")) == ({"/a b": 1}, {"may": 1})
    assert (table("browser"), table("source")) == ({"Firefox": 1}, {source: 1})
    run_import(COMBINED.replace("12:00:00", "12:00:09"))
    assert (report().pageviews, report().visits) == (2, 1)  # So the time and the address were right.


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_is_recognised_and_loses_nothing(run_import, name):
    printed = run_import(SAMPLES[name])
    assert "0 malformed" in printed
    assert ("has no referrers" in printed) == ("balancer" in name)
    assert_is_the_sample(run_import, "Direct" if "balancer" in name else "example.org")


FORMATS = {
    "$time_iso8601|$remote_addr|$request_method|$host$request_uri|$status|$http_referer|$http_user_agent": (
        f"2015-05-17T12:00:00+02:00|{CLIENT}|GET|example.com{TARGET}|200|{REFERRER}|{FIREFOX}"
    ),
    "log_format own '$msec $http_x_forwarded_for $remote_addr $request '\n"
    "  '$status $http_user_agent $http_referer $upstream_status';": (
        f"web-1 | {SECONDS}.000 {CLIENT}, 10.0.0.4 10.0.0.5 GET {TARGET} HTTP/2.0 "
        f"200 {FIREFOX} {REFERRER} 502, 200"
    ),
    '{"t":"$time_local","a":"$remote_addr","r":"$request_method $uri$is_args$args","s":$status,'
    '"f":"${http_referer}","b":"$http_user_agent"}': (
        f'{{"t":"{LOCAL}","a":"{CLIENT}","r":"GET {TARGET}","s":200,"f":"{REFERRER}","b":"{FIREFOX}"}}'
    ),
    r'LogFormat "%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"" vhost_combined': (
        f"example.com:443 {COMBINED}"
    ),
    r"%{%F %T}t.%{msec_frac}t %{%z}t\t%a\t%m\t%U%q\t%s\t%D%%\t%{Referer}i\t%{User-agent}i": (
        f"2015-05-17 12:00:00.120 +0200\t{CLIENT}\tGET\t{TARGET}\t200\t5%\t{REFERRER}\t{FIREFOX}"
    ),
}


@pytest.mark.parametrize("spelt", FORMATS)
def test_a_format_string_of_nginx_or_apache_is_followed(run_import, spelt):
    printed = run_import([FORMATS[spelt], "\nsomething else\n"], "--format", spelt)
    assert "1 malformed line 2: cut short, or not as --format says" in printed
    assert_is_the_sample(run_import)


@pytest.mark.parametrize(
    ("spelt", "cause"),
    [
        ("combined", "has none"),
        ("$remote_addr $request", "no time or status"),
        ("%h %{%F %T}t %r %s", "no offset from UTC"),
        ("$status " * 600, "at most 4,000 characters"),
    ],
)
def test_a_format_string_that_cannot_work_is_refused(run_import, spelt, cause):
    with pytest.raises(CommandError, match=cause):
        run_import(line(), "--format", spelt)


@pytest.mark.parametrize(
    "client",
    ["198.51.100.{}, 10.0.0.5", "host{}.example.net", "example.com 198.51.100.{}", "10.0.1.{}, 10.0.0.5"],
)
def test_each_client_is_a_visitor(run_import, configure, client):
    configure(IGNORE_ADDRESSES=["203.0.113.0/24"])
    printed = run_import([line(n, client=client.format(n % 5)) for n in range(30)])
    assert report().visitors == 5
    assert "Warning" not in printed


def test_with_trusted_networks_an_address_that_the_client_made_up_is_not_believed(run_import, configure):
    configure(TRUSTED_PROXIES=["203.0.113.0/24"])
    run_import([line(n, client=f"192.0.2.{n}, {CLIENT}, 203.0.113.{n}") for n in range(5)])
    assert report().visitors == 1


@pytest.mark.parametrize(("client", "warning"), [("10.0.0.5", "share one address"), ("-", "have no client")])
def test_it_warns_when_nearly_all_lines_have_one_address(run_import, client, warning):
    assert f"98% of the lines {warning}" in run_import([line(), *(line(n, client=client) for n in range(49))])


def test_a_log_without_agents_is_counted_and_says_so(run_import):
    traefik = [line(n, agent="-").replace("\n", ' 7 "web@docker" "http://10.0.0.3" 2ms\n') for n in range(3)]
    assert "has no user agents" in run_import(traefik)
    assert report().pageviews == 3


def test_among_lines_with_agents_one_without_is_a_bots(run_import):
    printed = run_import([line(2, agent="-")], earlier=[[line(1)]])
    assert "1 skipped: bots" in printed
    assert "no user agents" not in printed


def test_a_bot_is_found_among_unusual_fields(run_import):
    moved = [line(agent=agent).replace(" 512 ", ' 512 "example.com" ') for agent in (GOOGLEBOT, "curl/8.5")]
    assert "2 skipped: bots" in run_import(moved)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{COMMON.strip()} {FIREFOX}", "its user agent is not in quotes"),
        (f'{COMMON.strip()} example.com "{REFERRER}" "Mozi', "cut short"),
        (json.dumps({"time": ISO, "method": "GET", "where": "/", "status": 200}), "known as its path"),
        (json.dumps({"time": "2015-05-17 10:00:00", "request": "GET /", "status": 200}), "no offset"),
        (json.dumps({"a." * 2000: 1}), "known as its time"),
        ("#Fields: time cs-method cs-uri sc-status\n10:00:00 GET / 200", "names no date"),
        ("#Fields: date time cs-method cs-uri sc-status\n2015-05-17 10:00:00 GET /", "it has 4 fields"),
    ],
)
def test_a_line_that_would_be_misread_is_named(run_import, text, cause):
    assert cause in run_import([line(), text, "\n"])
    assert report().pageviews == 1


def test_columns_may_change_within_a_file_and_messages_are_no_requests(run_import):
    message = json.dumps({"level": "info", "msg": "Configuration loaded", "time": ISO}) + "\n"
    printed = run_import([SAMPLES["iis"], SAMPLES["cloudfront"], message])
    assert "2 counted" in printed
    assert "5 skipped: not a request 0 malformed" in printed


def test_a_campaign_outlives_the_redirect_that_drops_its_tags(run_import):
    lines = [line(0, "/?utm_source=letter", 302), line(7, "/deals/"), line(8, "/?utm_source=lost", 301)]
    assert "1 counted" in run_import(lines)
    run_import(lines)
    assert (table("source"), table("entry_page"), report().pageviews) == ({"letter": 1}, {"/deals/": 1}, 1)


@pytest.mark.parametrize(
    ("prefix", "host"),
    [
        (f"{ISO} stdout F", None),
        ("web-5d9 nginx", None),
        ("INFO", None),
        ("intranet", "intranet"),
        ("web-1 | intranet", "intranet"),
        (f"{ISO} stdout F example.com", "example.com"),
    ],
)
def test_a_prefix_is_no_host_name(run_import, prefix, host):
    run_import(f"{prefix} {COMBINED}")
    assert [name for name in table("hostname") if name != "(unknown)"] == ([host] if host else [])


def test_the_address_in_a_syslog_prefix_is_not_the_client(run_import):
    run_import([f"May 17 12:00:00 10.0.0.9 nginx: {line(client=f'{name}.isp.example')}" for name in "abc"])
    assert report().visitors == 3


@pytest.mark.parametrize("scale", [1000.0, 10**9])
def test_caddy_may_write_its_time_in_finer_units(run_import, scale):
    run_import(json.dumps(json.loads(SAMPLES["caddy"]) | {"ts": SECONDS * scale}))
    assert_is_the_sample(run_import)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_refused_with_its_cure(tmp_path, capsys, indent):
    (log := tmp_path / "log.json").write_text(json.dumps([json.loads(SAMPLES["caddy"])], indent=indent))
    with pytest.raises(CommandError, match="No line of"):
        call_command("import_log", str(log))
    assert "line 1: it is a JSON array, which jq -c" in capsys.readouterr().out
