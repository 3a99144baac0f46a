"""A bot with a browser's name is judged by what it does, kept, and left out of every figure."""

import json
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from tests.support.commands import housekeeping
from tests.support.traffic import FIREFOX, report, table, traffic
from visits.reports.tables import build_table
from visits.tracking import record_visit

pytestmark = [pytest.mark.django_db, pytest.mark.urls("tests.support.host_urls")]

BROWSER = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Site": "none"}
CLICKING = BROWSER | {"Sec-Fetch-Site": "same-origin"}
OLD_SAFARI = (
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/15.6 Safari/605.1.15"
)


def read(address, pages=1, headers=BROWSER, secure=True, agent=FIREFOX):
    client = Client(REMOTE_ADDR=f"192.0.2.{address}", headers={"User-Agent": agent, **headers})
    for url in pages if isinstance(pages, list) else [f"/any/{number}" for number in range(pages)]:
        client.get(url, secure=secure)
    return client


def suspected():
    return {row[0]: row[1] for row in build_table(traffic(), "left_out").rows if row[2] == "Suspected bots"}


@pytest.mark.parametrize(
    ("conduct", "found"),
    [
        ({"pages": ["/robots.txt", "/page/"]}, {"Asked for robots.txt": 1}),
        ({"pages": ["/page/", "/robots.txt"]}, {"Asked for robots.txt": 1}),
        ({"headers": {}}, {"Lacked its browser's headers": 1}),
        ({"headers": {}, "secure": False}, {}),
        ({"headers": {}, "agent": OLD_SAFARI}, {}),
        ({"pages": 10}, {"Swept pages without following links": 10}),
        ({"pages": 9}, {}),
        ({"pages": ["/page/"] * 40}, {}),
        ({"pages": 12, "headers": CLICKING}, {}),
        ({"pages": 30, "headers": CLICKING}, {"Read faster than a person": 30}),
    ],
)
def test_a_visit_is_judged_by_what_it_does(time_machine, conduct, found):
    time_machine.move_to("2025-03-01 12:00Z", tick=False)
    read(1)
    read(2, **conduct)
    assert suspected() == found
    counted, everyone = report(), report("include_suspected=1")
    assert (counted.visits, counted.visitors) == ((1, 1) if found else (2, 2))
    assert (everyone.visits, everyone.visitors) == (2, 2)
    assert everyone.pageviews - counted.pageviews == sum(found.values())


def test_what_no_visit_has_counts_against_none():
    read(1, 40, headers={})
    read(2, 12, headers={})
    assert (suspected(), report().visits) == ({}, 2)


def test_asking_only_for_robots_txt_is_no_visit():
    read(1, ["/robots.txt"])
    assert (suspected(), report("include_suspected=1").visits, report().visitors) == ({}, 0, 0)


def test_a_visit_is_taken_out_when_it_gives_itself_away_and_cleared_when_it_signs_in(owner):
    client = read(1, 2)
    assert report().visitors == 1
    client.get("/robots.txt")
    assert (report().visitors, report().pageviews, table("page")) == (0, 0, {})
    client.force_login(owner)
    client.get("/greeting/")
    assert (report().visitors, report().pageviews, suspected()) == (1, 3, {})


def test_code_is_never_suspected():
    read(1)
    for number in range(50):
        record_visit(visitor="job", path=f"/{number}")
    assert (suspected(), report().pageviews) == ({}, 51)


def test_a_hosting_network_is_suspected_if_there_is_a_database(configure, tmp_path):
    database = MMDBWriter()
    database.insert_network(IPSet(["192.0.2.2/32"]), {"autonomous_system_number": 24940})
    database.to_db_file(str(tmp_path / "asn.mmdb"))
    configure(ASN_DATABASE=tmp_path / "asn.mmdb")
    read(1)
    read(2)
    assert suspected() == {"Came from a hosting network": 1}


def test_one_switch_shows_them_everywhere_also_once_sealed(owner, owner_client, time_machine):
    time_machine.move_to("2025-03-01 12:00Z")
    read(1)
    read(2, ["/robots.txt", "/any/0", "/page/"])
    record_visit(user_id=owner.pk, path="/page/")
    assert report().visits == 2
    time_machine.move_to("2025-04-05 12:00Z")
    housekeeping()
    owner_client.force_login(owner)

    march = "period=&from=2025-03-01&to=2025-03-31"
    everyone = report(f"{march}&include_suspected=1&interval=hour")
    assert (everyone.visitors, everyone.users, everyone.series[12].visitors) == (3, 1, 3)
    assert [(row.value, row.visitors, row.pageviews) for row in everyone.breakdowns["page"]] == [
        *(("/any/0", 2, 2), ("/page/", 2, 2))
    ]
    # As many visits as without the switch, but not the same ones.
    assert report(f"{march}&include_suspected=1&page=/any/0").users == 0
    assert (table("left_out", march), table("left_out", f"{march}&include_suspected=1")) == (
        {"Asked for robots.txt": 2},
        {},
    )

    call_command("report", "--period=all", "--json", "--include-suspected", stdout=(printed := StringIO()))
    assert json.loads(printed.getvalue())["visits"] == 3
    overview = owner_client.get(f"/analytics/?{march}")
    assert "Include suspected bots" in overview.text
    assert owner_client.get(overview.context["suspected_switch"]).context["report"].visits == 3
    assert owner_client.get("/analytics/day/?date=2025-03-01").context["report"].visitors == 2
    assert owner_client.get("/analytics/combine/?day=2025-03-01").context["visitors"] == 2
    assert owner_client.get("/analytics/combine/?hour=2025-03-01.12").context["visitors"] == 2
