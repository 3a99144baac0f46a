"""PyPI's `leaderboard` with competition ranking, and the workload that both sides get."""

import json
import sys
from collections.abc import Iterator
from importlib import import_module
from itertools import count, islice
from random import Random

from benchmarks.harness import measure

ROUNDS = 3
CALLS = 300
PAGE = 25


def first_scores(players: int) -> Iterator[tuple[str, int]]:
    random = Random(1)
    return ((f"player-{n}", random.randrange(1_000_000)) for n in range(players))


def later_scores(players: int, seed: int) -> Iterator[tuple[str, int]]:
    """Each is a new score for a random player, so each moves someone."""
    random = Random(f"later {seed}")
    return ((f"player-{random.randrange(players)}", random.randrange(1_000_000)) for _ in count())


def new_players(seed: int) -> Iterator[tuple[str, int]]:
    random = Random(f"new {seed}")
    return ((f"player-{random.getrandbits(48)}", random.randrange(1_000_000)) for _ in count())


def main(port: int, players: int, seed: int) -> None:
    kind = import_module("leaderboard.competition_ranking_leaderboard").CompetitionRankingLeaderboard
    board = kind("peer", host="127.0.0.1", port=port, db=1, page_size=PAGE)
    first = first_scores(0 if board.total_members() else players)  # An earlier turn may have filled it.
    while step := [part for player, score in islice(first, 5000) for part in (score, player)]:
        board.redis_connection.execute_command("ZADD", "peer", *step)
    later, new = later_scores(players, seed), new_players(seed)

    def submit() -> None:
        player, score = next(later)
        board.rank_member(player, score)
        assert board.rank_for(player)

    assert len(board.leaders(1)) == PAGE
    works = {
        "top": lambda: board.leaders(1),
        "around": lambda: board.around_me(next(later)[0]),
        "submit": submit,
        "write": lambda: board.rank_member(*next(later)),
        "write_new": lambda: board.rank_member(*next(new)),
    }
    print(json.dumps({name: measure(work, ROUNDS, CALLS).values for name, work in works.items()}))


if __name__ == "__main__":
    # Our own `leaderboard` package is in the working directory, and must not hide the peer's.
    sys.path.append(sys.path.pop(0))
    main(*map(int, sys.argv[1:]))
