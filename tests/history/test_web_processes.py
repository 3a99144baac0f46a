"""History in real web processes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.redis_servers import wait_until
from tests.support.site_process import SiteProcess

pytestmark = pytest.mark.own_servers

HOUSEKEEPING = """
import sys
from datetime import UTC, datetime, timedelta
from django.test import Client
from visits.housekeeping import periodic
from visits.models import HistoryPart, InboxRow
from visits.tracking import flush, record_visit

def scrape():
    assert Client().get("/health/").status_code == 200
    assert "scrape_complete 1" in Client().get("/metrics", headers={"Authorization": "Bearer TOKEN"}).text

for ago in (2, 0):
    record_visit(visitor="ann", when=datetime.now(UTC) - timedelta(ago))
flush()
scrape()
periodic.run_in_web_process()
record_visit(visitor="bob")
flush()
scrape()
print(HistoryPart.objects.filter(unused_since=None).count(), InboxRow.objects.count())
print(sorted({"duckdb", "numpy"} & sys.modules.keys()))
"""

SLOW_SITE = """
from pathlib import Path
from analytics_site.wsgi import application as site
from visits.history import duckdb_engine
from visits.history.sql import Sql

def application(environment, start_response):
    if environment["PATH_INFO"] == "/stop":
        duckdb_engine._engine_of(duckdb_engine.os.getpid())._interrupt()
    elif environment["PATH_INFO"] == "/slow":
        with duckdb_engine.session(100) as work:
            Path(__file__).with_name("begun").touch()
            try:
                work.rows(Sql("SELECT sum(hash(range)) FROM range(100000000000000)"))
            except duckdb_engine.Superseded:
                pass
    else:
        return site(environment, start_response)
    start_response("200 OK", [])
    return []
"""


@pytest.fixture
def site(tmp_path, redis_server):
    site = SiteProcess(
        tmp_path,
        REDIS_URL=redis_server.url,
        ALLOWED_HOSTS="testserver,127.0.0.1",
        PYTHONPATH=str(tmp_path),
        TALLYBOARD_METRICS_TOKEN="t" * 40,
    )
    site.manage("migrate")
    return site


def test_a_web_process_seals_and_is_scraped_without_importing_duckdb_or_numpy(site):
    assert site.shell(HOUSEKEEPING.replace("TOKEN", "t" * 40)) == "1 0\n[]"


def test_under_gevent_a_slow_query_stalls_no_other_request(site, tmp_path):
    (tmp_path / "slow_site.py").write_text(SLOW_SITE)
    with site.gunicorn("-k", "gevent", "-w", "1", application="slow_site"), ThreadPoolExecutor(1) as pool:
        slow = pool.submit(site.get, "/slow")
        wait_until((tmp_path / "begun").exists, "the query to begin")
        assert ([site.get("/health/") for _ in range(5)], slow.done()) == ([200] * 5, False)
        site.get("/stop")
        assert slow.result() == 200
