"""Faults that need no web server. tests/analytics_site/test_outages.py has the rest."""

import re
import shutil
from datetime import timedelta

import pytest

from tallyboard.conf import get_config
from tallyboard.redis.connection import primaries
from tests.support.forwarder import forwarder
from tests.support.health import strict_status
from tests.support.internals import site_keys
from tests.support.keyspace import contents
from tests.support.redis_servers import RedisServer, wait_until
from tests.support.site_process import ROOT
from tests.support.traffic import at, record, report, table
from visits.events import EventLog
from visits.hits import Hit, Origin, Software
from visits.ingest import shutdown
from visits.ingest.redis_or_spool import RedisOrSpool
from visits.ingest.sender import Sender
from visits.ingest.spool import Spool, files_in, size_of
from visits.ingest.writer import writer
from visits.tracking import flush, record_visit, track

NOON = at("2025-03-01 12:00")
KEYS = site_keys()

pytestmark = pytest.mark.django_db


@pytest.fixture
def spool():
    return Spool(get_config())


@pytest.fixture
def redis_up(configure, redis_server):
    return lambda: configure(REDIS_URL=redis_server.url)


def test_spooled_hits_are_replayed_into_their_own_hours(redis_down, redis_up, spool):
    redis_down()
    record(3, when=at("2025-03-01 09:59:59"))
    record(2, when=at("2025-03-01 10:00:00"))
    assert len(files_in(spool.folder)) == 1
    writer.reset()
    redis_up()
    hours = report("from=2025-03-01&to=2025-03-01&period=&interval=hour").series
    assert {point.hour: point.pageviews for point in hours if point.pageviews} == {9: 3, 10: 2}
    assert files_in(spool.folder) == []


def test_a_file_that_is_replayed_twice_counts_once(redis_down, redis_up, spool, tmp_path):
    redis_down()
    record(5)
    track("signup", user_id=1)
    flush()
    shutil.copytree(spool.folder, tmp_path / "copy")
    redis_up()
    before = report()
    shutil.copytree(tmp_path / "copy", spool.folder, dirs_exist_ok=True)
    assert (report().pageviews, report().visits, table("event")) == (5, before.visits, {"signup": 1})


def test_new_hits_that_overtake_the_spool_join_the_same_visit(redis_down, redis_up):
    redis_down()
    record(1, when=at("2025-03-01 09:00"), path="/first")
    redis_up()
    record(1, when=at("2025-03-01 09:10"), path="/second")
    assert (report().visits, table("entry_page")) == (1, {"/first": 1})


def test_past_the_spools_bound_drops_are_counted_and_shown(configure, redis_down, redis_up, spool, caplog):
    configure(SPOOL_MEGABYTES=0.005)
    redis_down()
    for _ in range(10):
        record(10)
    assert 0 < size_of(spool.folder) <= 5000
    assert "Hits are being dropped: the spool is full" in caplog.text
    writer.finish()
    writer.reset()
    redis_up()
    dropped = table("left_out")["Dropped"]
    assert 0 < dropped == 100 - report().pageviews


def test_a_spool_that_cannot_be_written_drops_and_counts(configure, redis_down, redis_up, tmp_path):
    (tmp_path / "a-file").touch()
    configure(DATA_DIR=tmp_path / "a-file")
    redis_down()
    record(4)
    (tmp_path / "a-file").unlink()  # A report needs the folder too.
    redis_up()
    assert table("left_out") == {"Dropped": 4}


def test_a_full_queue_drops_and_counts(configure, client):
    configure(QUEUE_SIZE=3)
    for _ in range(5):
        assert client.get("/", headers={"User-Agent": "curl/8"}).status_code == 200
    assert table("left_out")["Dropped"] == 2


def test_a_flushed_script_cache_is_filled_again():
    record(2)
    for server in primaries():
        server.script_flush()
    record(2)
    assert report().pageviews == 4


@pytest.mark.parametrize(
    "damage", [b"\x00\xff junk\n", b'{"format": 1, "site": "def\n', b'{"format": 99}\n', b"[1]\n"]
)
def test_a_damaged_line_is_set_aside_and_the_rest_goes_on(damage, redis_down, redis_up, spool):
    redis_down()
    record(1)
    record(2)
    [path] = files_in(spool.folder)
    first, second = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + damage + second)
    redis_up()
    assert report().pageviews == 3
    assert [kept.read_bytes() for kept in files_in(spool.set_aside_folder)] == [damage]
    assert files_in(spool.folder) == []


@pytest.mark.parametrize("is_down", [False, True])
def test_one_bad_hit_is_left_out_and_the_rest_of_its_batch_counts(is_down, redis_down, redis_up):
    sender = Sender()
    batch = sender.new_batch("default")
    good = Hit(at("2025-03-01 09:00").timestamp(), "a", "a", "", "/", "", Origin("", ""), Software(), "")
    batch.hits += [good, good._replace(visitor="b", page="/\ud800"), good]
    if is_down:
        redis_down()
    outbox = RedisOrSpool(get_config(), sender)
    outbox.is_spooling = is_down
    outbox.store(batch)
    redis_up()
    assert (report().pageviews, table("left_out")) == (2, {"Unreadable": 1})


def test_a_batch_that_fails_in_the_script_does_not_block_the_spool(redis, redis_down, redis_up, spool):
    redis.set(site_keys("broken").meta, "not a hash")
    redis_down()
    record(1, site="broken")
    record(2)
    redis_up()
    assert report().pageviews == 2
    [kept] = files_in(spool.set_aside_folder)

    redis.delete(site_keys("broken").meta)
    kept.rename(spool.folder / kept.name)
    assert report(site="broken").pageviews == 1


def record_a_bit_of_everything():
    record_visit(user_id=1, when=NOON - timedelta(days=1))
    track("signup", user_id=1, when=NOON)
    record(3, when=NOON)


@pytest.mark.parametrize(
    "key",
    [
        KEYS.journal,
        KEYS.unsettled_days,
        KEYS.days,
        KEYS.user_ids,
        KEYS.visitors(NOON.date(), 12),
        KEYS.open_visits(NOON.date(), "u:1"),
        KEYS.event_names,
    ],
)
def test_a_batch_that_would_fail_midway_writes_nothing_and_counts_whole_later(key, redis, spool):
    redis.hset(key, "not", "ours") if "visit:" in key else redis.set(key, "not ours")
    record_a_bit_of_everything()
    assert set(contents("tally:{default}:*")) == {key}
    assert strict_status() == "degraded"

    redis.delete(key)
    [kept] = files_in(spool.set_aside_folder)
    spool.folder.mkdir(exist_ok=True)
    kept.rename(spool.folder / kept.name)
    assert (report().pageviews, report().visitors, table("event")) == (4, 4, {"signup": 1})


def test_a_batch_that_cannot_even_be_set_aside_is_counted(redis, configure):
    configure(SPOOL_MEGABYTES=0.0001)
    redis.set(KEYS.unsettled_days, "not ours")
    record(3)
    redis.delete(KEYS.unsettled_days)
    assert table("left_out") == {"Dropped": 3}


def test_a_failure_that_no_check_foresaw_is_counted_and_logged(redis, caplog):
    redis.set(KEYS.event_sequence, "not a number")
    record_a_bit_of_everything()
    assert (report().pageviews, table("left_out")) == (0, {"Failed in Redis": 5})
    assert "5 hits were lost" in caplog.text


def test_hits_wait_in_the_spool_while_the_site_is_in_a_newer_format(redis, spool):
    redis.hset(site_keys().meta, "format", 99)
    record(2)
    assert len(files_in(spool.folder)) == 1
    redis.hset(site_keys().meta, "format", 1)
    assert report().pageviews == 2


@pytest.mark.own_servers
def test_a_reply_lost_after_redis_applied_the_batch_doubles_nothing(configure, redis_server, redis_up):
    to_lose = [1, 2, 3]

    def passes(data, is_reply):
        return not (is_reply and b"applied" in data and to_lose and to_lose.pop())

    with forwarder(redis_server.port, passes) as proxy:
        configure(REDIS_URL=proxy.url)
        for _ in range(5):
            track("signup", user_id=1, when=NOON)
            record(10, when=NOON)
        assert to_lose == []
    redis_up()
    assert (report().pageviews, report().visits) == (50, 11)
    assert EventLog().count("signup") == 5


@pytest.mark.own_servers
def test_a_frozen_redis_does_not_hold_hits_in_memory(configure, spool):
    with RedisServer() as server:
        configure(REDIS_URL=server.url, REDIS_TIMEOUT=0.2, FLUSH_SECONDS=0.02)
        record(1)
        with server.frozen():
            for number in range(1, 6):
                record_visit(visitor="a", path=f"/page-{number}")
                wait_until(
                    lambda page=f"/page-{number}": any(
                        page in path.read_text() for path in files_in(spool.folder)
                    ),
                    "the hit to reach the spool",
                )
        wait_until(lambda: not files_in(spool.folder), "the spool to be replayed")
        assert report().pageviews == 6
        writer.reset()


@pytest.mark.own_servers
def test_a_crash_of_redis_with_its_append_only_file_loses_nothing(configure):
    with RedisServer("--appendonly", "yes", "--appendfsync", "always") as server:
        configure(REDIS_URL=server.url)
        record(20)
        server.kill()
        record(5)
        server.start()
        assert report().pageviews == 25


def test_each_test_in_the_table_of_faults_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs" / "faults.md").read_text()))
    defined = {
        name for path in ROOT.glob("tests/*/*.py") for name in re.findall(r"def (\w+)", path.read_text())
    }
    assert named
    assert named - defined == set()


def test_a_worker_that_stops_beside_another_does_not_warn_of_hits_in_the_spool(caplog):
    record(1)
    with Spool(get_config()).noting_unwritten(5):
        shutdown._warn_of_the_spool()
    assert "lost if this disk is" not in caplog.text
