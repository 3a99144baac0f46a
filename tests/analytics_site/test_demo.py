from datetime import date, timedelta

import pytest
import time_machine
from django.core.management import CommandError, call_command

from analytics_site.demo import traffic as demo_traffic
from leaderboard.ranking import Leaderboard
from tests.support.traffic import at, report, traffic
from visits.audiences import Audience
from visits.reports.tables import TABLE_NAMES, build_table
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _short_demo(monkeypatch):
    monkeypatch.setattr(demo_traffic, "DAYS", 10)


def test_the_demo_fills_every_table_and_leaves_the_real_site_alone():
    call_command("fill_demo")
    assert [name for name in TABLE_NAMES if not build_table(traffic(site="demo"), name).rows] == []
    assert Leaderboard.open("demo-arcade").top(1)
    assert report().pageviews == 0


def test_a_later_start_adds_only_the_time_since():
    def whole_days():
        return [day.pageviews for day in report("from=2026-03-01&to=2026-03-09", site="demo").days]

    with time_machine.travel(at("2026-03-10 12:00"), tick=False) as clock:
        demo_traffic.fill_traffic()
        before = whole_days()
        clock.shift(timedelta(days=2))
        demo_traffic.fill_traffic()
        assert whole_days() == before
        assert report(site="demo").last == date(2026, 3, 12)


def test_a_real_site_called_demo_is_not_mixed_with_it():
    record_visit(visitor="real", site="demo")
    flush()
    with pytest.raises(CommandError, match="holds real traffic"):
        call_command("fill_demo")


def test_a_users_score_is_an_event():
    for slug, players_are_users, player in (("members", True, 7), ("guests", False, 8)):
        board = Leaderboard.create(slug, players_are_users=players_are_users)
        board.submit(player, 10, when=at("2026-01-05 12:00"))
    flush()
    assert list(Audience.did("played", date(2026, 1, 5), date(2026, 1, 5))) == ["7"]
