"""SQL that is down, slow, elsewhere, or rolled back."""

import threading
from contextlib import suppress
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection, transaction
from django.test import Client

from analytics_site.environment import cache_settings
from leaderboard.models import Board
from leaderboard.ranking import Leaderboard
from tallyboard.errors import NotFound
from tests.support.health import warnings
from tests.support.internals import open_site
from tests.support.redis_servers import RedisServer, free_port, wait_until
from tests.support.site_process import SiteProcess
from tests.support.traffic import FIREFOX, report, table
from visits.ingest.classify import accounts
from visits.ingest.writer import writer
from visits.tracking import flush

pytestmark = [pytest.mark.django_db, pytest.mark.urls("tests.support.host_urls")]


def view_with_session(number):
    Client(headers={"User-Agent": FIREFOX, "Cookie": f"sessionid=session{number:08}"}).get("/page/")


def test_a_database_that_is_down_is_asked_once_a_batch_and_the_hits_are_kept():
    queries = []

    def fail(execute, sql, *rest):
        queries.append(sql)
        raise OperationalError

    for number in range(50):
        view_with_session(number)
    with connection.execute_wrapper(fail):
        flush()
    assert (len(queries), report().pageviews) == (1, 50)
    assert "counted as anonymous" in warnings()["Latest hits whose session was not read"]


def test_a_database_that_hangs_does_not_fill_the_queue(configure, monkeypatch, awake_writer):
    answered = threading.Event()
    monkeypatch.setattr(accounts, "users_of_sessions", lambda keys: answered.wait(60) and {})
    configure(QUEUE_SIZE=20)
    try:
        for number in range(90):
            view_with_session(number)
            wait_until(lambda: len(writer.queue) < 15, "room in the queue", seconds=10)
        wait_until(lambda: not writer.queue and open_site().recorded_days(), "the last hits", seconds=10)
    finally:
        answered.set()
    assert (report().pageviews, table("left_out")) == (90, {})


def test_a_session_that_was_known_stays_known_while_the_database_is_down(owner, monkeypatch):
    monkeypatch.setattr(accounts, "_REMEMBER_SECONDS", -1)
    client = Client(headers={"User-Agent": FIREFOX})
    client.force_login(owner)
    client.get("/page/")
    flush()
    monkeypatch.setattr(accounts, "users_of_sessions", Mock(side_effect=OperationalError))
    client.get("/page/")
    with transaction.atomic():
        assert (report().pageviews, report().visitors) == (2, 1)


def test_cached_sessions_take_two_queries_too(settings, django_user_model, django_assert_num_queries):
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.cached_db"
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}
    for number in range(6):
        client = Client(headers={"User-Agent": FIREFOX})
        client.force_login(django_user_model.objects.create_user(f"user{number}"))
        client.get("/page/")
    with django_assert_num_queries(2):
        flush()
    assert report().users == 6


@pytest.mark.own_servers
def test_with_atomic_requests_and_no_database_health_is_its_own_503(tmp_path, redis_server):
    url = f"postgres://tally@127.0.0.1:{free_port()}/none?atomic_requests=true"
    site = SiteProcess(tmp_path, REDIS_URL=redis_server.url, DATABASE_URL=url)
    code = """
from django.db import connection
from django.test import Client
assert connection.settings_dict["ATOMIC_REQUESTS"]
response = Client(raise_request_exception=False).get("/health/", headers={"Host": "localhost"})
print(response.status_code, response.content.decode())
"""
    assert site.shell(code) == '503 {"status": "failing", "redis": true, "database": false}'


@pytest.mark.own_servers
def test_a_sign_out_while_redis_is_down_still_holds_when_it_is_back(settings, owner):
    with RedisServer("--appendonly", "yes") as server:
        settings.CACHES = {"default": cache_settings("", server.url)}
        client = Client()
        client.force_login(owner)
        thief = Client(headers={"Cookie": f"sessionid={client.cookies['sessionid'].value}"})
        assert thief.get("/admin/").status_code == 200
        server.stop()
        client.post("/admin/logout/")
        server.start()
        assert thief.get("/admin/").status_code == 302


@pytest.fixture
def arcade(transactional_db):
    board = Leaderboard.create("arcade")
    board.submit("Ana", 60)
    return board


def test_a_deletion_that_is_rolled_back_keeps_the_scores(arcade):
    with suppress(ZeroDivisionError), transaction.atomic():
        Board.named("arcade").delete()
        raise ZeroDivisionError
    assert arcade.entry("Ana").score == Leaderboard.open("arcade").entry("Ana").score == 60


def test_a_deletion_that_commits_deletes_the_scores(arcade, redis):
    with transaction.atomic():
        Board.named("arcade").delete()
    assert list(redis.scan_iter("*arcade*")) == []
    with pytest.raises(NotFound):
        arcade.top()


def test_a_board_made_again_in_the_same_transaction_has_only_its_own_scores(arcade):
    with transaction.atomic():
        arcade.delete()
        Leaderboard.create("arcade", order="low").submit("Hugo", 1)
    assert Leaderboard.open("arcade").top() == [("Hugo", 1, 1)]
