"""What docs/redis.md says of servers with fewer commands, one database, or a certificate of their own."""

import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.cache import cache
from django.core.management import CommandError, call_command
from django.core.management.base import SystemCheckError
from django.utils import timezone
from redis import Redis

from leaderboard.ranking import Leaderboard
from tallyboard.people import Person, erase
from tests.support.certificate import tls_options
from tests.support.health import strict_status, values, warnings
from tests.support.internals import open_site
from tests.support.redis_servers import RedisServer, free_port, wait_until
from tests.support.site_process import ROOT, SiteProcess
from tests.support.stocked_site import stock
from tests.support.traffic import record, report, table
from visits.housekeeping.deletion import delete_site
from visits.ingest.status import Reporter
from visits.tracking import flush, record_visit, track

pytestmark = [pytest.mark.own_servers, pytest.mark.django_db]

COMMANDS = (ROOT / "docs" / "redis.md").read_text().partition("## Commands")[2]
NEEDED = COMMANDS.split("```")[1].split()
OPTIONAL = re.findall(r"^\| `(\w+)` \|", COMMANDS, re.MULTILINE)

PAGES = [
    *(
        f"/analytics/{name}"
        for name in ("", "live/", "day/", "events/", "funnels/", "engagement/", "retention/")
    ),
    *(f"/analytics/{name}/?name=one" for name in ("segment", "campaign")),
    "/analytics/audience/?saved=one",
    "/analytics/user/?id=1",
    "/boards/one/",
    "/boards/one/player/?id=one",
    *(f"/admin/{name}/" for name in ("tallyboard/storage", "tallyboard/health", "visits/recordedday")),
]


def use_everything(client, folder):
    stock()
    record(2)
    Reporter().publish_if_due(0, 0)
    board = Leaderboard.create("two", ties="dense")
    board.submit("Ana", 1, idempotency_key="match", when=timezone.now() - timedelta(days=40))
    board.ban("Ana")
    assert (list(board.banned()), board.unban("Ana")) == (["Ana"], True)
    call_command("backup", folder / "backup", stdout=StringIO(), stderr=StringIO())
    call_command("restore", folder / "backup", "--overwrite", stdout=StringIO())
    call_command("housekeeping", stdout=StringIO())
    assert {page: client.get(page).status_code for page in PAGES} == dict.fromkeys(PAGES, 200)
    assert (report().pageviews, strict_status(), set(warnings()) - {"Persistence"}) == (7, "ok", set())
    assert erase(Person("user", "1")) == ["site:default"]
    board.delete()
    delete_site(open_site())


def as_user(server, configure, *rules):
    server.client.execute_command("ACL SETUSER tally on >secret ~tally:*", *rules)
    configure(REDIS_URL=f"redis://tally:secret@127.0.0.1:{server.port}/0")


def test_the_needed_commands_are_enough(server, configure, owner_client, tmp_path):
    as_user(server, configure, *(f"+{command}" for command in NEEDED))
    use_everything(owner_client, tmp_path)


def test_every_command_in_a_script_is_listed():
    scripts = "".join(path.read_text() for path in ROOT.glob("[a-z]*/**/*.lua"))
    used = set(re.findall(r"call\('([A-Z]+)'", scripts))
    assert len(used) > 30
    assert used - {*NEEDED, *OPTIONAL} == set()


@pytest.mark.parametrize("command", OPTIONAL)
def test_the_product_works_without_an_optional_command(command, configure, owner_client, tmp_path):
    with RedisServer("--rename-command", command, "") as server:
        configure(REDIS_URL=server.url)
        use_everything(owner_client, tmp_path)


def test_what_is_not_known_without_a_command_is_said(server, configure, owner_client, tmp_path):
    as_user(server, configure, "+@all", *(f"-{command}" for command in OPTIONAL))
    record(1)
    assert "does not allow <code>MEMORY USAGE" in owner_client.get("/admin/tallyboard/storage/").text
    assert (values()["Memory"], values()["Clock"]) == ("Not reported", "Not known")
    with pytest.raises(CommandError, match="does not allow CLIENT PAUSE"):
        call_command("backup", tmp_path / "backup", "--pause-writes")


def test_health_does_without_what_info_leaves_out(server, monkeypatch):
    whole = Redis.info
    monkeypatch.setattr(Redis, "info", lambda client: {"redis_version": whole(client)["redis_version"]})
    assert (values()["Memory"], values()["Persistence"], warnings()) == ("Not reported", "Not reported", {})


def test_hits_wait_whole_for_a_needed_command_and_the_log_names_it(server, configure, caplog):
    for number, command in enumerate(NEEDED):
        as_user(server, configure, "+@all", f"-{command}")
        record_visit(user_id=number)
        track("signup", user_id=number)
        flush()
        as_user(server, configure, "+@all")
        assert (report().pageviews, report().users, table("event")) == (number + 1,) * 2 + (
            {"signup": number + 1},
        )
    assert "a command that Tallyboard needs: PFADD" in caplog.text


def test_health_fails_while_hits_are_dropped_though_redis_takes_other_writes(server, configure, tmp_path):
    as_user(server, configure, "+@all", "-pfadd")
    (tmp_path / "a-file").touch()
    configure(DATA_DIR=tmp_path / "a-file")
    record(3)
    assert strict_status() == "failing"
    as_user(server, configure, "+pfadd")
    (tmp_path / "a-file").unlink()  # A report needs the folder too.
    assert (table("left_out"), strict_status()) == ({"Dropped": 3}, "ok")


@pytest.mark.parametrize(
    ("url", "cure"),
    [
        ("rediss://:secret@127.0.0.1:TLS/0", "ssl_ca_certs=PATH"),
        ("redis://:secret@127.0.0.1:PORT/1", "end REDIS_URL with /0"),
        ("redis://:wrong@127.0.0.1:PORT/0", "the password in REDIS_URL"),
        ("redis://127.0.0.1:PORT/0", "the password in REDIS_URL"),
        ("redis://other:secret@127.0.0.1:PORT/0", "Add ~tally:* to its ACL"),
        ("redis+cluster://:secret@127.0.0.1:PORT", "Take +cluster out"),
    ],
)
def test_a_wrong_url_gets_its_cause_and_cure(url, cure, certificate, configure, owner_client):
    port = free_port()
    with RedisServer("--databases", 1, *tls_options(certificate, port), password="secret") as server:
        server.client.execute_command("ACL SETUSER other on >secret ~other:* +@all")
        configure(REDIS_URL=url.replace("TLS", str(port)).replace("PORT", str(server.port)))
        page = owner_client.get("/analytics/")
        assert (page.status_code, cure in page.text, cure in warnings()["Connection"]) == (503, True, True)

        configure(REDIS_URL=f"rediss://:secret@127.0.0.1:{port}/0?ssl_cert_reqs=none")
        record(1)
        assert report().pageviews == 1


def test_the_standalone_site_needs_only_database_0_and_the_manuals_acl(tmp_path):
    with RedisServer("--databases", 1) as server:
        server.client.execute_command("ACL SETUSER tally on >secret ~tally:* +@all -@admin")
        site = SiteProcess(tmp_path, REDIS_URL=f"redis://tally:secret@127.0.0.1:{server.port}/0")
        session = site.shell(f"from {stock.__module__} import prepare; prepare()")
        assert "sessionid" in session
        refused = server.client.info("errorstats")
        assert [name for name in refused if "NOPERM" in name] == []
        assert server.client.info("commandstats").get("cmdstat_select") is None


@pytest.fixture
def shared_with_cache(server, settings):
    settings.CACHES = {"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": server.url}}
    yield
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}


def test_the_check_says_how_to_accept_a_shared_database(shared_with_cache, settings):
    with pytest.raises(SystemCheckError, match="SILENCED_SYSTEM_CHECKS") as refusal:
        call_command("check")
    settings.SILENCED_SYSTEM_CHECKS = re.findall(r"CHECKS = \['(.*)'\]", str(refusal.value))
    call_command("check", stdout=StringIO())


def test_health_warns_of_vanished_data_until_it_is_restored_or_dismissed(
    shared_with_cache, owner_client, tmp_path
):
    def is_warned():
        return "have vanished" in owner_client.get("/admin/tallyboard/health/").text

    record(1)
    call_command("backup", tmp_path / "backup", stdout=StringIO())
    assert not is_warned()
    cache.clear()
    record(1)
    assert (is_warned(), is_warned()) == (True, True)
    owner_client.post("/admin/tallyboard/health/dismiss/")
    assert not is_warned()
    cache.clear()
    assert is_warned()
    call_command("restore", tmp_path / "backup", "--overwrite", stdout=StringIO())
    assert not is_warned()


def test_a_running_site_makes_the_mark_by_itself(server, tmp_path):
    site = SiteProcess(tmp_path, REDIS_URL=server.url, TALLYBOARD_DATA_DIR=str(tmp_path / "site"))
    site.manage("migrate")
    with site.gunicorn():
        site.get()
        marks = "from tallyboard.models import RedisMark; print(RedisMark.objects.count())"
        wait_until(lambda: site.shell(marks) == "1", "the mark", seconds=20)
    server.flush()
    assert "have vanished" in site.shell("from tallyboard import health; print(health.findings())")
