from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tallyboard.errors import InvalidInput, NotFound
from tests.leaderboard.conftest import NOON

DAY = timedelta(days=1)


def test_a_score_at_local_midnight_belongs_to_the_new_day_week_and_month(make_board, clock):
    board = make_board(time_zone="Asia/Kolkata")
    midnight = datetime(2026, 6, 1, tzinfo=ZoneInfo("Asia/Kolkata"))
    clock.move_to(midnight.timestamp() - 0.001)
    board.submit("before", 1)
    clock.move_to(midnight.timestamp())
    board.submit("at", 2)
    for period in ("day", "week", "month", "2026-06-01", "2026-W23", "2026-06"):
        assert board.select(period).top() == [("at", 2, 1)]
    for period in ("2026-05-31", "2026-W22", "2026-05"):
        assert board.select(period).top() == [("before", 1, 1)]


def test_a_past_period_can_be_read_for_a_time_and_is_then_dropped(make_board, clock, board_keys):
    board = make_board(keep_days=2, ties="dense", weekly=False, monthly=False)
    board.submit("Ana", 1, attributes={"country": "SE"})
    clock.shift(2 * DAY)
    assert (board.periods(), board.select("2026-03-11").count()) == (["2026-03-11"], 1)
    clock.shift(DAY)
    assert board.periods() == []
    with pytest.raises(NotFound, match="kept for 2 days"):
        board.select("2026-03-11").top()
    board.submit("KC", 1, when=NOON)
    assert [key for key in board_keys() if "2026" in key] == []


@pytest.mark.parametrize("period", ["rolling", "week", "2026-13", "2026-W60", "0001-01-01", "yesterday", ""])
def test_a_period_that_the_board_lacks_is_refused(make_board, period):
    with pytest.raises(InvalidInput, match=r"has no|not a period"):
        make_board(weekly=False).select(period).top()


@pytest.mark.parametrize(
    ("operator", "expected"), [("sum", [16, 7, 2]), ("best", [9, 5, 2]), ("latest", [2, 2, 2])]
)
def test_days_leave_the_rolling_ranking_without_any_write(make_board, clock, operator, expected):
    board = make_board(operator=operator, rolling_days=3)
    for days_ago, score in [(3, 100), (2, 9), (1, 5), (0, 2)]:
        board.submit_many(((n, score) for n in range(250)), when=NOON - days_ago * DAY)
    for score in expected:
        assert {entry.score for entry in board.select("rolling")} == {score}
        clock.shift(DAY)
    assert board.select("rolling").count() == 0
