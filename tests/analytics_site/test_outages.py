"""Real web servers under traffic, while Redis or the workers fail."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.redis_servers import RedisServer, wait_until, watched_pair
from tests.support.site_process import ROOT, SiteProcess, shared_database_url
from tests.support.traffic import report

pytestmark = [pytest.mark.own_servers, pytest.mark.django_db(transaction=True)]

SERVERS = {
    "gunicorn": lambda site: site.gunicorn("--workers", "2"),
    "uvicorn": lambda site: site.uvicorn("--workers", "2"),
}


@pytest.fixture
def server(configure):
    with RedisServer("--appendonly", "yes") as started:
        configure(REDIS_URL=started.url)
        yield started


@pytest.fixture
def site(server, tmp_path):
    (tmp_path / "site").mkdir()
    return SiteProcess(
        tmp_path / "site",
        REDIS_URL=server.url,
        DATABASE_URL=shared_database_url(),
        TALLYBOARD_REDIS_TIMEOUT="0.5",
    )


def wait_for_pageviews(count):
    wait_until(lambda: report().pageviews >= count, f"{count} pageviews")
    assert report().pageviews == count


def wait_for_more(statuses, count):
    goal = len(statuses) + count
    wait_until(lambda: len(statuses) >= goal, f"{count} more requests")


def test_20000_requests_while_redis_is_stopped_and_started_all_count_once(site, server):
    with site.gunicorn("--workers", "2", "--preload"), ThreadPoolExecutor(1) as pool:
        load = pool.submit(site.get_many, 20_000)
        wait_until(lambda: report().pageviews > 2000, "traffic to arrive")
        server.stop()
        wait_until(lambda: site.spooled().count(b'"Firefox"') > 2000, "hits to gather in the spool")
        server.start()
        assert not load.done()
        assert load.result() == [200] * 20_000
        wait_until(lambda: not site.spooled(), "the spool to empty")
    assert (report().pageviews, report().visits) == (20_000, 1)


@pytest.mark.parametrize("serving", SERVERS.values(), ids=SERVERS)
def test_no_request_fails_while_redis_is_stopped_frozen_or_full(serving, site, server):
    def outage():
        wait_until(site.spooled, "hits to reach the spool")
        wait_for_more(statuses, 50)

    def recovery():
        wait_until(lambda: not site.spooled(), "the spool to empty")

    with serving(site):
        with site.under_load() as statuses:
            server.stop()
            outage()
            server.start()
            recovery()
            with server.frozen():
                outage()
            recovery()
            server.client.config_set("maxmemory", 1)
            outage()
            server.client.config_set("maxmemory", 0)
        recovery()
        wait_for_pageviews(len(statuses))
    assert set(statuses) == {200}
    assert report().pageviews == len(statuses)
    assert "Traceback" not in site.log.read_text()


@pytest.mark.parametrize("serving", SERVERS.values(), ids=SERVERS)
def test_no_request_waits_for_a_frozen_redis(serving, site, server):
    # A request that waited for Redis would outlast the client's patience.
    site.environment["TALLYBOARD_REDIS_TIMEOUT"] = "600"
    with serving(site), server.frozen():
        with site.under_load() as statuses:
            wait_for_more(statuses, 500)
        assert set(statuses) == {200}
    assert report().pageviews == len(statuses)


def test_the_spool_outlives_its_workers_and_is_replayed_without_a_request(site, server):
    server.stop()
    with site.gunicorn("--workers", "2"):
        site.get_many(100)
    assert b"Firefox" in site.spooled()
    assert b"Mozilla" not in site.spooled()
    assert site.spooled().count(b"127.0.0.1") == 100  # Once a hit, as the host name and not as the client.
    server.start()
    with site.running(probe=False):
        wait_for_pageviews(100)


@pytest.mark.parametrize(
    "serving",
    [
        lambda site: site.gunicorn("--workers", "2", "--preload", "--max-requests", "40"),
        lambda site: site.uvicorn(),
        SERVERS["uvicorn"],
    ],
    ids=["gunicorn with preload and max_requests", "uvicorn", "uvicorn with workers"],
)
def test_sigterm_under_traffic_loses_no_answered_request(serving, site):
    # So long that only the way out can have written anything.
    site.environment["TALLYBOARD_FLUSH_SECONDS"] = "3600"
    with serving(site) as process, site.under_load() as statuses:
        wait_for_more(statuses, 200)
        process.terminate()
        process.wait(60)
    assert set(statuses) <= {200, None}
    assert report().pageviews == statuses.count(200) >= 200


@pytest.mark.parametrize("serving", SERVERS.values(), ids=SERVERS)
def test_sigkill_loses_only_what_came_after_the_last_flush(serving, site):
    with serving(site) as process:
        site.get_many(200)
        wait_for_pageviews(200)
        os.killpg(process.pid, signal.SIGKILL)
    assert report().pageviews == 200

    site.environment["TALLYBOARD_FLUSH_SECONDS"] = "3600"
    with serving(site) as process:
        site.get_many(20)
        os.killpg(process.pid, signal.SIGKILL)
    assert (report().pageviews, site.spooled()) == (200, b"")


def test_more_signals_do_not_cut_the_last_flush_short(site, server):
    script = "import django; django.setup(); from visits.tracking import record_visit;record_visit(user_id=1)"
    environment = {**site.environment, "TALLYBOARD_FLUSH_SECONDS": "3600", "TALLYBOARD_REDIS_TIMEOUT": "60"}
    server.client.client_pause(60_000, all=False)
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, env=environment) as process:
        wait_until(lambda: server.client.info()["blocked_clients"], "the flush to begin")
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        server.client.client_unpause()
    assert (process.returncode, report().pageviews) == (0, 1)


def test_a_sentinel_failover_under_traffic_doubles_nothing(configure, tmp_path, record_property):
    with watched_pair("p@ss/word") as (url, primary, replica):
        configure(REDIS_URL=url)
        site = SiteProcess(
            tmp_path,
            REDIS_URL=url,
            DATABASE_URL=shared_database_url(),
            TALLYBOARD_DATA_DIR=str(tmp_path / "site"),
        )
        with site.gunicorn("--workers", "2"):
            with site.under_load() as statuses:
                replicated = wait_until(lambda: report().pageviews, "traffic to arrive")
                wait_until(lambda: primary.client.wait(1, 100), "the replica to have it")
                wait_for_more(statuses, 100)
                primary.kill()
                at_the_kill = len(statuses)
                wait_until(lambda: replica.client.info()["role"] == "master", "the failover")
                wait_for_more(statuses, 100)
            wait_until(lambda: not site.spooled(), "the spool to empty")
        lost = len(statuses) - report().pageviews
    record_property("lost", lost)
    assert set(statuses) == {200}
    assert 0 <= lost <= at_the_kill - replicated
