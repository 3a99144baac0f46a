import re
from datetime import timedelta
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tests.support.traffic import FIREFOX, record, report
from visits.ingest.writer import writer

pytestmark = pytest.mark.django_db

TOKEN = "a token for these tests"


@pytest.fixture
def scrape(client, configure):
    configure(METRICS_TOKEN=TOKEN)

    def ask():
        response = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
        assert response.status_code == 200
        samples = (one for family in text_string_to_metric_families(response.text) for one in family.samples)
        return {one.name.removeprefix("tallyboard_"): one.value for one in samples}

    return ask


def test_metrics_are_off_without_a_token_and_refuse_a_wrong_one(client, configure):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 403
    configure(METRICS_TOKEN=TOKEN)
    for header in ("", "Bearer é", f"Basic {TOKEN}", f"Bearer {TOKEN}x"):
        assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_the_queue_drops_and_days_are_counted_and_the_manual_names_each_metric(scrape, configure, client):
    record(1, when=timezone.now() - timedelta(days=3))
    configure(QUEUE_SIZE=2)

    writer.reset()
    for _ in range(5):
        client.get("/", headers={"User-Agent": FIREFOX})
    found = scrape()
    assert [found[name] for name in ("queue_hits", "unwritten_drops", "unarchived_days")] == [2, 3, 1]
    call_command("housekeeping", stdout=StringIO(), stderr=StringIO())
    found = scrape()
    assert [found[name] for name in ("archived_days", "unarchived_days", "scrape_complete")] == [1, 0, 1]
    assert found["dropped_hits_total"] >= 3
    manual = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text()
    assert set(re.findall(r"tallyboard_(\w+)", manual)) == set(found)


def test_during_an_outage_the_spool_is_shown_and_what_is_unknown_is_left_out(
    scrape, redis_down, time_machine
):
    time_machine.move_to(timezone.now(), tick=False)
    redis_down()
    record(3)
    time_machine.shift(90)
    found = scrape()
    assert (found["redis_writable"], found["scrape_complete"], found["database_up"]) == (0, 0, 1)
    assert (found["spool_bytes"] > 0, round(found["spool_lag_seconds"])) == (True, 90)
    assert "dropped_hits_total" not in found


def test_a_scrape_is_no_pageview(scrape):
    scrape()
    assert report().pageviews == 0
