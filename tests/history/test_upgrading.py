"""Upgrading some of release 2's days while it is killed, raced or rolled back."""

import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from django.db import transaction
from more_itertools import consume

from tests.history.scene import assert_tidy, figures, seal
from tests.history.steps import (
    before_each_write,
    killed_at_each_step,
    overtaken_at_each_step,
    remember_everything,
)
from tests.release2 import RELEASE
from tests.releases.opening import unpack
from tests.support.redis_servers import RedisServer
from visits.counters.sites import Site
from visits.events import EventLog
from visits.models import ArchivedPart, HistoryDay
from visits.upgrades.days import upgrade_days
from visits.upgrades.old_keys import old_days

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
# These lie in SQL, in both places, in Redis, and only in a journal.
DAYS = date(2026, 1, 1), date(2026, 1, 5)


@pytest.fixture(autouse=True)
def _release_2(redis, configure, time_machine, tmp_path):
    server = RedisServer()
    unpack(RELEASE, server, tmp_path)
    with server:
        for key in server.client.scan_iter("tally:{shop}:*"):
            if b"202" not in key or b"2026-01" in key:
                redis.restore(key, 0, server.client.dump(key))
    with closing(sqlite3.connect(Path(tmp_path, "site.sqlite3"))) as old:
        old.row_factory = sqlite3.Row
        rows = old.execute("SELECT * FROM visits_archivedpart WHERE site = 'shop' AND day >= '2026'")
        ArchivedPart.objects.bulk_create(ArchivedPart(**row) for row in rows)
    configure(SITE="shop")
    redis.zremrangebylex(Site.open().keys.days, "-", "(2026")
    time_machine.move_to(RELEASE.now)


@pytest.fixture
def undisturbed():
    go_back = remember_everything()
    found = answers()
    go_back()
    assert found[0][0] > 10
    assert found[1]
    return found


def answers():
    log = EventLog()
    return figures(*DAYS), list(log.between("purchase", *log.span(*DAYS)))


def upgrade():
    consume(upgrade_days(Site.open(), *DAYS))


def assert_finished():
    assert not old_days(Site.open(), *DAYS)
    assert not ArchivedPart.objects.filter(day__range=DAYS).exists()
    seal()
    assert_tidy("shop")


def test_a_killed_upgrade_loses_and_doubles_nothing(undisturbed):
    for _ in killed_at_each_step(upgrade, every=2):
        assert answers() == undisturbed
        assert_finished()


def test_two_upgrades_at_once_double_nothing(undisturbed):
    for step, _ in enumerate(overtaken_at_each_step(upgrade, upgrade, before_each_write)):
        assert answers() == undisturbed
        assert_finished()
        if step == 7:  # From here on, both only delete.
            break


def test_an_upgrade_in_a_transaction_that_rolls_back_keeps_the_old_form(undisturbed):
    with transaction.atomic():
        assert answers() == undisturbed
        transaction.set_rollback(True)
    assert (len(old_days(Site.open(), *DAYS)), HistoryDay.objects.count()) == (5, 0)
    with transaction.atomic():
        assert answers() == undisturbed
    assert_finished()
    assert answers() == undisturbed
