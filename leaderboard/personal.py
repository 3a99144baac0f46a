"""One person's data on every board.

The same id may be different people on different boards. `users_only` keeps to the boards whose players
are users, for when the id is a user's primary key.
"""

from collections.abc import Container
from typing import Any

from leaderboard.models import Board
from leaderboard.players import PlayerId
from leaderboard.ranking import Leaderboard


def export_player(player: PlayerId, *, users_only: bool = False) -> dict[str, dict[str, Any]]:
    """By board's slug, and ready for JSON. Scores are text, to keep their decimals exact."""
    return {
        board.board.slug: {
            "name": found.name,
            "attributes": found.attributes,
            "banned": found.banned,
            "scores": {period: str(score) for period, score in found.scores.items()},
            "history": [
                {
                    "when": when.isoformat(),
                    "submitted": None if submitted is None else str(submitted),
                    "score": str(score),
                }
                for when, submitted, score in board.history(player)
            ],
        }
        for board in _boards(users_only)
        if (found := board.player(player))
    }


def erase_player(player: PlayerId, *, users_only: bool = False, leave_out: Container[str] = ()) -> list[str]:
    """Returns the slugs of the boards that knew the player."""
    boards = (board for board in _boards(users_only) if board.board.slug not in leave_out)
    return [board.board.slug for board in boards if board.remove(player)]


def _boards(users_only: bool) -> list[Leaderboard]:
    boards = Board.objects.filter(players_are_users=True) if users_only else Board.objects.all()
    return list(map(Leaderboard, boards))
