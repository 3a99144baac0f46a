"""A Redis that answers, but takes no writes."""

import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client

from leaderboard.ranking import Leaderboard
from tallyboard.models import ApiToken, Scope
from tests.support.health import strict_status, warnings
from tests.support.people import come, day, do, noon
from tests.support.redis_servers import free_port
from tests.support.traffic import record, report, table
from visits.audiences import Audience
from visits.audiences.engagement import engagement
from visits.audiences.retention import retention
from visits.campaigns import Campaign
from visits.funnels import Funnel
from visits.ingest.writer import writer
from visits.segments import Segment
from visits.tracking import flush

pytestmark = [pytest.mark.own_servers, pytest.mark.django_db]

# How to bring each about, how to end it, and a word of its cause.
REFUSALS = {
    "full": ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0", "out of memory"),
    "too few replicas": (
        "CONFIG SET min-replicas-to-write 1",
        "CONFIG SET min-replicas-to-write 0",
        "min-replicas-to-write",
    ),
    "a replica": ("REPLICAOF 127.0.0.1 NOBODY", "REPLICAOF NO ONE", "is a replica"),
}
PAGES = "day combine events funnels engagement retention audiences segments campaigns live"


@pytest.fixture(params=REFUSALS.values(), ids=REFUSALS)
def refusal(request, server):
    begin, end, cause = request.param

    def run(command):
        return lambda: server.client.execute_command(*command.replace("NOBODY", str(free_port())).split())

    return run(begin), run(end), cause


def test_health_is_degraded_while_hits_are_spooled_and_failing_once_they_are_dropped(refusal, configure):
    begin, end, cause = refusal
    configure(SPOOL_MEGABYTES=0.004)
    assert strict_status() == "ok"
    begin()
    record(5)
    assert (strict_status(), Client().get("/health/").status_code) == ("degraded", 200)
    assert cause in Client().get("/health/").json()["cause"]
    assert cause in warnings()["Writes"]

    record(100)
    record(1)  # This one fits, which makes nothing better.
    assert (strict_status(), Client().get("/health/").status_code) == ("failing", 503)
    writer.finish()
    writer.reset()
    assert strict_status() == "failing"  # Another process of the host, which has dropped nothing itself.

    end()
    flush()
    assert (strict_status(), report().pageviews, table("left_out")["Dropped"]) == ("ok", 6, 100)


def test_health_is_not_ok_just_after_a_full_queue_dropped_hits(server, configure, client):
    configure(QUEUE_SIZE=1)
    client.get("/")
    client.get("/")
    flush()
    assert strict_status() == "degraded"


def test_every_read_gives_the_same_answer_as_before(refusal, owner_client, time_machine, tmp_path):
    begin, end, _ = refusal
    time_machine.move_to(noon(1), tick=False)
    Segment("trial").add(1, expires=timedelta(days=3))
    Segment("trial").add(2, 3)
    time_machine.move_to(noon(70, 30), tick=False)
    for number in (1, 2, 40, 69):
        come(number, *range(number % 7, 20, 2))
    report()
    come(70, 2, 3, 30)  # These are not saved yet.
    do("signup", 70, 2, 3)
    do("buy", 70, 3, minutes=5)
    Campaign("deal").claim(3, when=noon(2))
    board = Leaderboard.create("arcade", public=True, rolling_days=7)
    board.submit("Ana", 5)
    board.board.save()  # Its rules must be published again.
    secret = ApiToken(name="reader", scope=Scope.TRAFFIC, target="default").issue()
    everyone, trial = Audience.active(day(1), day(70)), Audience.segment("trial")

    def answers():
        pages = [
            "/analytics/",
            "/boards/",
            "/boards/arcade/",
            *(f"/analytics/{one}/" for one in PAGES.split()),
        ]
        responses = [owner_client.get(page) for page in pages]
        responses.append(
            Client().get("/analytics/api/sites/default/report", headers={"Authorization": f"Bearer {secret}"})
        )
        assert {response.status_code for response in responses} == {200}
        return [
            [re.sub(r'csrfmiddlewaretoken" value="\w+', "", response.text) for response in responses],
            report("event=signup").pageviews,
            [sorted(one) for one in (everyone - trial, everyone ^ trial, ~trial, Campaign("deal").came_back)],
            (len(Segment("trial")), 3 in Funnel(["signup", "buy"]).reached(2, day(70), day(70))),
            engagement(day(1), day(70), "week"),
            retention("month", 3),
            board.select("rolling").top(),
        ]

    begin()
    refused = answers()
    assert owner_client.get("/admin/tallyboard/storage/").status_code == 200
    call_command("backup", tmp_path / "backup")
    end()
    assert refused == answers()
    assert refused[1:4:2] == [2, (2, True)]
