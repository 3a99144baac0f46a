from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.health import values, warnings
from tests.support.internals import has_hits_in_journal, has_waiting_hits, lower_limit, open_site, site_keys
from tests.support.redis_servers import RedisServer, wait_until
from tests.support.site_process import SiteProcess, shared_database_url
from tests.support.traffic import report
from visits.housekeeping import worker
from visits.ingest.writer import writer
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db(transaction=True)  # Housekeeping closes old connections.


@pytest.mark.parametrize("by_itself", [True, False])
def test_a_web_process_can_leave_settling_and_retention_to_a_worker(configure, monkeypatch, by_itself):
    rounds = []
    lower_limit(monkeypatch, "hits left waiting", 1)
    monkeypatch.setattr("visits.ingest.writer._HOUSEKEEPING_SECONDS", 0)
    monkeypatch.setattr("visits.housekeeping.periodic.run_if_due", rounds.append)
    monkeypatch.delattr("django.core.mail.outbox")  # Under a host's tests, it keeps no house.
    configure(HOUSEKEEPING=by_itself)
    writer.reset()
    record_visit(visitor="ann")
    flush()
    writer._keep_house()
    assert (bool(rounds), has_waiting_hits()) == (by_itself, not by_itself)
    assert report().pageviews == 1


def test_health_warns_until_a_worker_runs(configure, redis):
    configure(HOUSEKEEPING=False, KEEP_DAYS={"days": 10})
    record_visit(visitor="ann", when=timezone.now() - timedelta(days=20))
    flush()
    assert "housekeeping --forever" in warnings()["Worker"]
    worker.run_once()
    assert (values()["Worker"], open_site().recorded_days()) == ("Running", [])


@pytest.mark.own_servers
def test_the_worker_saves_new_hits_and_outlasts_a_refusal(configure, tmp_path):
    with RedisServer() as server:
        configure(REDIS_URL=server.url, HOUSEKEEPING=False)
        site = SiteProcess(tmp_path, REDIS_URL=server.url, DATABASE_URL=shared_database_url())
        server.client.execute_command("ACL", "SETUSER", "default", "-smembers")
        with site.running("manage.py", "housekeeping", "--forever", probe=False):
            wait_until(lambda: "goes on trying" in site.log.read_text(), "the failure")
            server.client.execute_command("ACL", "SETUSER", "default", "+smembers")
            record_visit(visitor="ann")
            flush()
            wait_until(lambda: not has_hits_in_journal(), "the hits to be saved")
            wait_until(lambda: "works again" in site.log.read_text(), "the recovery")
        assert report().pageviews == 1


def test_a_site_that_leaves_housekeeping_to_a_worker_keeps_its_own_retention(configure):
    configure(SITE="shop", HOUSEKEEPING=False)
    record_visit(visitor="ann", when=timezone.now() - timedelta(days=20))
    flush()
    writer.housekeeping()
    configure(SITE="blog", KEEP_DAYS={"days": 3})
    worker.run_once()
    configure(SITE="shop", KEEP_DAYS={})
    assert (len(open_site().recorded_days()), values()["Worker"]) == (1, "Not heard from")


def test_health_warns_of_a_worker_with_another_retention(configure):
    configure(KEEP_DAYS={"days": 3})
    worker.run_once()
    configure(KEEP_DAYS={})
    assert "different KEEP_DAYS" in warnings()["Worker"]


@pytest.mark.own_servers
def test_a_round_ends_despite_a_damaged_site_and_a_full_redis(configure):
    with RedisServer() as server:
        configure(REDIS_URL=server.url, HOUSEKEEPING=False)
        record_visit(visitor="ann", site="a-damaged-one")
        flush()
        server.client.set(site_keys("a-damaged-one").unsettled_days, "not a hash")
        server.client.config_set("maxmemory", 1)
        worker.run_once()
        assert values()["Worker"] == "Running"
