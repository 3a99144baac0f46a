"""Web workers that fork, patch Python, stop in a hurry, or have their files replaced."""

import asyncio
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from crawlerdetect import CrawlerDetect
from crawlerdetect.crawlerdetect import get_compiled_crawler_regex
from crawlerdetect.providers import crawlers
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from tests.support.redis_servers import wait_until
from tests.support.site_process import ROOT, SiteProcess, shared_database_url
from tests.support.traffic import FIREFOX, record, report, table
from visits.ingest.classify import agents
from visits.ingest.queue_reader import QueueReader
from visits.ingest.writer import writer
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def site(server, tmp_path):
    return SiteProcess(tmp_path, REDIS_URL=server.url, DATABASE_URL=shared_database_url())


@pytest.mark.own_servers
@pytest.mark.parametrize("application", ["analytics_site.wsgi", "tests.deployments.forked_host"])
def test_a_preloaded_site_serves_and_counts_under_gevent(site, application):
    with site.gunicorn("-k", "gevent", "--preload", "--workers", "2", application=application):
        for total in (60, 120):
            assert site.get_many(30) + site.get_many(30, "/boards/") == [200] * 60
            wait_until(lambda total=total: report().pageviews == total, "the hits", seconds=20)
        site.get_many(10)
    assert report().pageviews == 130
    assert "Traceback" not in site.log.read_text()


@pytest.mark.own_servers
def test_a_fork_that_python_is_not_told_of_counts_each_hit_once(site):
    """uWSGI forks like this."""
    site.environment["TALLYBOARD_FLUSH_SECONDS"] = "3600"
    site.shell("""
import ctypes, os
from visits.tracking import flush, record_visit
record_visit(visitor="parent")
if child := ctypes.PyDLL(None).fork():
    os.waitpid(child, 0)
else:
    record_visit(visitor="child")
    flush()
    os._exit(0)
""")
    assert report().pageviews == 2


def write_countries(path, code, networks):
    database = MMDBWriter()
    database.insert_network(IPSet(["192.0.2.0/24"]), {"country_code": code})
    for number in range(networks):
        database.insert_network(IPSet([f"10.{number // 250}.{number % 250}.0/24"]), {"city": str(number)})
    database.to_db_file(str(path))


@pytest.mark.own_servers
def test_a_country_database_can_be_overwritten_under_a_running_worker(site, tmp_path):
    path, newer = tmp_path / "countries.mmdb", tmp_path / "newer.mmdb"
    write_countries(path, "SE", 2000)
    write_countries(newer, "NO", 0)
    site.environment |= {"TALLYBOARD_COUNTRY_DATABASE": str(path), "TALLYBOARD_TRUSTED_PROXIES": "1"}
    with site.gunicorn():
        # `cp` empties the file first, and then fills it.
        for number, content in enumerate([None, b"", newer.read_bytes()], 1):
            if content is not None:
                path.write_bytes(content)
            site.get(**{"X-Forwarded-For": f"192.0.2.{number}"})
            wait_until(lambda number=number: report().pageviews == number, "the hit", seconds=20)
    assert table("country") == {"SE": 2, "NO": 1}


def test_crawlers_are_found_as_crawlerdetect_finds_them_but_without_its_slow_search():
    plain = [re.sub(r"\\(.)", r"\1", pattern).strip("^$") for pattern in crawlers.data[::9]]
    samples = [
        *(f"{FIREFOX} {name}" for name in plain),
        *(
            f"{FIREFOX} {word}"
            for word in ("NewBOT", "Cubot X19", "YandexSearch", "Daumoa/4", "Java/8 outbrain")
        ),
    ]
    get_compiled_crawler_regex.cache_clear()
    assert sum(bool(agents.classify_agent(agent).bot) for agent in samples) > 100
    assert get_compiled_crawler_regex.cache_info().misses == 0
    detect = CrawlerDetect().is_crawler
    assert [agents.is_listed_crawler(agent) for agent in samples] == list(map(detect, samples))
    assert list(map(detect, samples[-5:])) == [True, False, False, True, True]


SLOW_EXIT = """
import time, django
django.setup()
from visits.ingest.queue_reader import QueueReader
from visits.tracking import record_visit
add = QueueReader.add
QueueReader.add = lambda self, to, item: time.sleep(600 * (item.visitor == "4500")) or add(self, to, item)
for number in range(5000):
    record_visit(visitor=str(number))
"""


@pytest.mark.own_servers
def test_what_a_shutdown_cannot_write_is_counted_and_logged(site, caplog):
    environment = {**site.environment, "TALLYBOARD_FLUSH_SECONDS": "3600"}
    with subprocess.Popen(
        [sys.executable, "-c", SLOW_EXIT], cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_until(lambda: report().pageviews == 4000 and b",1000]" in site.spooled(), "two batches", 30)
        finally:
            process.kill()
        assert "Stopping, with 5000 hits still to write" in process.stderr.read()
    assert (report().pageviews, table("left_out")) == (4000, {"At shutdown": 1000})
    assert "lost 1000 hits" in caplog.text


@pytest.mark.parametrize("way_out", [writer.finish, writer.write_through], ids=["at exit", "under uvicorn"])
def test_an_error_in_the_last_flush_is_logged_and_its_hits_are_counted(way_out, monkeypatch, caplog):
    for _ in range(3):
        record_visit(visitor="a")
    with monkeypatch.context() as patch:
        patch.setattr(QueueReader, "prepare_for", lambda self, items: 1 / 0)
        way_out()
    assert ("ZeroDivisionError" in caplog.text, "3 hits could not be written" in caplog.text) == (True, True)
    assert table("left_out") == {"Dropped": 3}


def test_requests_that_end_together_during_a_shutdown_lose_nothing():
    record_visit(visitor="first")
    writer.write_through()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: record_visit(visitor=str(number)), range(200)))
    assert (report().pageviews, table("left_out")) == (201, {})


def test_async_code_never_waits_for_a_full_queue(configure, monkeypatch):
    configure(QUEUE_SIZE=2)
    readers, add = set(), QueueReader.add
    monkeypatch.setattr(
        QueueReader, "add", lambda *arguments: readers.add(threading.current_thread()) or add(*arguments)
    )

    async def view():
        for _ in range(5):
            record_visit(visitor="a")

    asyncio.run(view())
    assert readers == set()
    flush()
    assert (report().pageviews, table("left_out")) == (2, {"Dropped": 3})
    record(5)  # Other code waits instead, and loses nothing.
    assert report().pageviews == 7


FORKING_BESIDE_SQL = """
import os, signal, time
from leaderboard.models import Board
from visits.ingest import writer
from visits.tracking import flush, track
writer._HOUSEKEEPING_SECONDS = 0
track("started", visitor="server")
flush()
for _ in range(150):
    time.sleep(0.003)
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(Board.objects.count())
    assert os.waitpid(child, 0)[1] == 0
print("none hung")
"""


@pytest.mark.own_servers
def test_a_child_forked_while_our_threads_use_sql_does_not_hang(site):
    site.environment["TALLYBOARD_FLUSH_SECONDS"] = "0.002"
    assert site.shell(FORKING_BESIDE_SQL) == "none hung"
