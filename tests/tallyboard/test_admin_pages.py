"""Storage, health and personal data."""

import secrets
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.contrib.admin.models import LogEntry

from leaderboard.ranking import Leaderboard
from tallyboard import health, memory_use
from tallyboard.errors import InvalidInput
from tallyboard.people import Person, erase
from tallyboard.redis.connection import primaries
from tests.support.browser import serious_findings
from tests.support.health import warnings
from tests.support.internals import settle
from tests.support.keyspace import all_keys, contents
from tests.support.redis_servers import RedisServer
from tests.support.traffic import FIREFOX, report
from visits.campaigns import Campaign
from visits.ingest.status import Reporter
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

PERSON = "/admin/tallyboard/personaldata/"
ANA = "ana-4711"


@pytest.fixture
def two_people():
    for user in (ANA, "hugo"):
        for site in ("default", "shop"):
            record_visit(user_id=user, site=site)
            track("signup", user_id=user, site=site, plan="pro")
            Segment("trial", site=site).add(user)
            Campaign("deal", site=site).claim(user)
    flush()
    for slug, are_users in (("members", True), ("guests", False)):
        board = Leaderboard.create(slug, players_are_users=are_users)
        board.submit(ANA, 60)
        board.submit("hugo", 80)


def rows(owner):
    return {row.kind: row for row in memory_use.measure().owners[owner]}


def test_storage_adds_up_to_what_redis_says_its_keys_take(two_people, redis, owner_client):
    for user in range(600):
        track("played", user_id=user, level=user)
    report()
    lasting = [key for key in all_keys("tally:{default}:*") if redis.ttl(key) < 0]
    measured = sum(redis.memory_usage(key, samples=0) for key in lasting)
    assert rows("Site default")["Total"].size == pytest.approx(measured, rel=0.1)
    assert "Board members" in owner_client.get("/admin/tallyboard/storage/").text


def test_the_cost_of_plain_sets_is_near_that_of_real_ones(redis):
    users = range(100_000, 106_000)
    for user in users:
        record_visit(user_id=user)
    flush()
    settle()
    redis.sadd("users", *users)
    redis.sadd("visitors", *(secrets.token_hex(8) for _ in users))
    found = rows("Site default")
    for kind, key in (
        ("Users by day and event (bitmaps)", "users"),
        ("Visitors by day (HyperLogLogs)", "visitors"),
    ):
        estimate, real = found[kind].size_as_sets, redis.memory_usage(key, samples=0)
        if "valkey_version" in redis.info("server"):
            assert 0.65 * real <= estimate <= 2 * real  # As the page says, its sets can be half the size.
        else:
            assert estimate == pytest.approx(real, rel=0.35)
        assert estimate > 20 * found[kind].size


def test_growth_is_the_daily_average_since_the_oldest_measurement(two_people):
    before = rows("Site default")["Total"]
    assert before.daily_growth is None
    with time_machine.travel(datetime.now(UTC) + timedelta(days=2)):
        record_visit(visitor="new")
        flush()
        after = rows("Site default")["Total"]
    assert 0 < after.daily_growth == (after.size - before.size) // 2


def test_health_shows_the_spool_while_redis_is_down(owner_client, redis_down):
    redis_down()
    record_visit(visitor="a")
    flush()
    assert set(warnings()) == {"Connection", "Spool"}
    page = owner_client.get("/admin/tallyboard/health/")
    assert (page.status_code, "Hits are waiting on disk" in page.text) == (200, True)


def test_health_shows_drops_and_the_last_write(configure, client):
    configure(QUEUE_SIZE=1)
    for _ in range(4):
        client.get("/")
    assert "Drops not yet written" in warnings()
    flush()
    found = {finding.name: finding.value for finding in health.findings()}
    assert (found["Dropped in the last 7 days"], found["Drops not yet written"]) == ("3", "0")
    assert found["Last write"].endswith("UTC")


def test_health_shows_other_web_hosts_until_they_go_quiet(monkeypatch):
    def queue_of_other_host():
        return [one.value for one in health.findings() if "web-2" in one.section and "queue" in one.name]

    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "web-2")
        Reporter().publish_if_due(queued=12, dropped=0)
    assert queue_of_other_host() == ["12"]
    with time_machine.travel(datetime.now(UTC) + timedelta(minutes=1)):
        assert queue_of_other_host() == []


@pytest.mark.parametrize(
    ("peer", "forwarded", "proxies", "is_warned"),
    [
        ("10.0.0.1", "", 0, True),
        ("11.0.0.1", "12.0.0.1", 0, True),
        ("10.0.0.1", "12.0.0.1, 10.0.0.2", 1, True),
        ("10.0.0.1", "12.0.0.1", 1, False),
        ("12.0.0.1", "", 0, False),
    ],
)
def test_health_warns_when_all_traffic_has_a_proxys_address(
    peer, forwarded, proxies, is_warned, configure, client
):
    configure(TRUSTED_PROXIES=proxies)
    for _ in range(20):
        client.get("/", REMOTE_ADDR=peer, headers={"User-Agent": FIREFOX, "X-Forwarded-For": forwarded})
    flush()
    assert ("Latest pages from a proxy" in warnings()) is is_warned


@pytest.mark.own_servers
def test_health_warns_of_a_redis_that_may_lose_data(configure, owner_client):
    with RedisServer("--appendonly", "yes") as server:
        configure(REDIS_URL=server.url)
        assert warnings() == {}
        primaries()[0].config_set("appendonly", "no", "maxmemory-policy", "volatile-lru", "maxmemory", 1)
        assert set(warnings()) == {"Persistence", "Eviction policy", "Memory", "Writes"}
        assert owner_client.get("/admin/tallyboard/storage/").status_code == 200


def test_the_health_url_keeps_a_host_in_service_for_as_long_as_it_can_spool(client, redis_down, configure):
    def ask(query=""):
        response = client.get(f"/health/{query}")
        return response.status_code, response.json()["status"]

    assert ask() == ask("?strict") == (200, "ok")
    redis_down()
    assert (ask(), ask("?strict")) == ((200, "degraded"), (503, "degraded"))
    configure(SPOOL_MEGABYTES=0.00001)
    flush()
    assert ask() == (503, "failing")


def test_a_user_is_exported_from_every_site_and_users_board(two_people, staff_client):
    client, url = staff_client("tallyboard.export_personaldata"), f"{PERSON}export/?kind=user&id={ANA}"
    assert "Content-Disposition" not in client.get(url)
    places = client.post(url).json()["places"]
    assert set(places) == {"site:default", "site:shop", "board:members"}
    shop = places["site:shop"]
    assert shop["events"][0]["properties"] == {"plan": "pro"}
    assert (shop["segments"][0]["name"], shop["campaigns"][0]["name"]) == ("trial", "deal")
    assert places["board:members"]["scores"]["all"] == "60"
    assert LogEntry.objects.get().change_message == "Exported."
    assert client.post(f"{PERSON}erase/?kind=user&id={ANA}", {"confirm": "yes"}).status_code == 403


def test_erasure_is_confirmed_and_leaves_the_id_nowhere_in_redis(two_people, staff_client):
    client, url = staff_client("tallyboard.erase_personaldata"), f"{PERSON}erase/?id={ANA}&kind="
    assert "A HyperLogLog cannot forget one person" in client.post(url + "user").text
    assert report().users == 2

    client.post(url + "user", {"confirm": "yes"})
    assert (report().users, report().visitors, report().pageviews) == (1, 2, 2)
    assert Leaderboard.open("guests").entry(ANA).rank == 2
    client.post(url + "player", {"confirm": "yes"})
    assert [key for key, value in contents().items() if ANA in f"{key} {value}"] == []
    assert list(Segment("trial", site="shop")) == ["hugo"]
    assert [entry.player for entry in Leaderboard.open("members").top(5)] == ["hugo"]
    assert {entry.object_repr for entry in LogEntry.objects.all()} == {f"User {ANA}", f"Player {ANA}"}
    assert client.post(f"{PERSON}export/?kind=user&id=hugo").status_code == 403


def test_a_misspelt_kind_or_place_erases_nothing(two_people):
    for person, leave_out in ((Person("User", ANA), []), (Person("user", ANA), ["members"])):
        with pytest.raises(InvalidInput):
            erase(person, leave_out)
    assert set(erase(Person("user", ANA), ["board:members"])) == {"site:default", "site:shop"}
    assert ANA in Leaderboard.open("members")


def test_a_username_leads_to_its_id(owner, owner_client):
    assert f"look up {owner.pk}<" in owner_client.get(f"{PERSON}?kind=user&id=owner").text


@pytest.mark.parametrize(("target", "is_made"), [("members", True), ("membres", False)])
def test_a_token_for_an_unknown_board_is_refused(target, is_made, two_people, owner_client):
    page = owner_client.post(
        "/admin/tallyboard/apitoken/add/", {"name": "game", "scope": "board_read", "target": target}
    )
    assert ("tb_" in page.text, "There is no board" in page.text) == (is_made, not is_made)


@pytest.mark.parametrize("text", ["<script>", "a%00b", "%0A{x}/%FF", "a%0Ab", "x" * 300, "x" * 200])
def test_any_id_can_be_looked_up(text, two_people, owner_client):
    page = owner_client.get(f"{PERSON}?kind=user&id={text}")
    assert page.status_code == 200
    assert "<script>" not in page.text


@pytest.mark.django_db(transaction=True)
def test_the_pages_work_in_a_browser(two_people, owner_page):
    page = owner_page
    page.set_viewport_size({"width": 375, "height": 800})
    for path in (
        "tallyboard/storage/",
        "tallyboard/health/",
        "visits/recordedday/",
        "tallyboard/personaldata/",
    ):
        page.goto(f"/admin/{path}")
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_label("Id:").fill(ANA)
    page.get_by_role("button", name="Look up").click()
    for place in ("site:shop", "board:members"):
        page.get_by_role("row", name=place).get_by_label("Leave out").check()
    assert serious_findings(page) == []
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("button", name="Yes, erase").click()
    page.get_by_text("has been erased").wait_for()
    assert list(Segment("trial")) == ["hugo"]
    assert (ANA in Segment("trial", site="shop"), Leaderboard.open("members").entry(ANA).rank) == (True, 2)
