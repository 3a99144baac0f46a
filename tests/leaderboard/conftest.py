from datetime import UTC, datetime

import pytest
import time_machine

from leaderboard.ranking import Leaderboard

NOON = datetime(2026, 3, 11, 12, tzinfo=UTC)  # A Wednesday.
ARCADE = {
    "Arthur": 70,
    "KC": 20,
    "Maxwell": 10,
    "Patrik": 30,
    "Ana": 60,
    "Felipe": 40,
    "Renata": 50,
    "Hugo": 80,
}


@pytest.fixture
def make_board(db):
    def make(scores=(), slug="arcade", **rules):
        board = Leaderboard.create(slug, **rules)
        pairs = (
            scores.items() if isinstance(scores, dict) else ((f"p{n:02}", s) for n, s in enumerate(scores, 1))
        )
        board.submit_many(pairs)
        return board

    return make


@pytest.fixture
def arcade(make_board):
    return make_board(ARCADE, name="Arcade", public=True)


@pytest.fixture
def clock():
    with time_machine.travel(NOON, tick=False) as traveller:
        yield traveller


@pytest.fixture
def board_keys(redis):
    """The names of the arcade board's keys, without their prefix."""
    return lambda: {key.decode().split("}:", 1)[1] for key in redis.scan_iter("tally:{board:arcade}:*", 1000)}
