"""Synthetic boards with what release 2 added. Of release 1's boards, only the arcade is used."""

from datetime import timedelta
from random import Random

from leaderboard.personal import erase_player
from leaderboard.ranking import Leaderboard
from tests.releases.vocabulary import at


def fill(clock):
    _cup(clock)
    clock.move_to(at("01-05 12:00", 2026))
    arcade = Leaderboard.open("arcade")
    arcade.submit("p1", 25, idempotency_key="match-2", details={"map": "harbour"})
    arcade.submit("p8", 60, name="Ny", attributes={"country": "SE"})

    puzzle = Leaderboard.create(
        "puzzle", second_order="low", second_name="Moves", public=True, self_submit=True, review_past=1000
    )
    for player, score, moves in (
        ("a", 500, 31),
        ("b", 500, 28),
        ("c", 400, 9),
        ("c", 9000, 9),
        ("a", 700, 50),
    ):
        clock.shift(60)
        puzzle.submit(player, score, second=moves, details={"seed": moves, "hints": player == "a"})
    puzzle.amend("c", puzzle.results("c")[-1].id, 450, second=12)
    puzzle.void("a", puzzle.results("a")[-1].id)
    puzzle.submit_own("d", 300, second=40, name="Dee")
    puzzle.submit_own("e", 5000, second=3, name="Eve", details={"replay": "r-17"})


def _cup(clock):
    """Leave two seasons ended and a third running, with leagues and teams."""
    random = Random(2)
    clock.move_to(at("12-01 00:00"))
    cup = Leaderboard.create("cup", operator="sum", public=True, rolling_days=7, daily=False)
    cup.add_leagues(["Bronze", "Silver", "Gold"], size=4, promote=1, relegate=1)
    cup.repeat_seasons(at("12-01 00:00"), 2, "week", rewards={"Crown": 1, "Medal": "40%"})
    cup.add_season("Holidays", at("12-20 00:00"), at("01-09 00:00", 2026), rewards={"Star": 2})
    for days in (1, 8, 15, 22, 29, 35):
        clock.move_to(at("12-01 12:00") + timedelta(days))
        cup.end_seasons()
        for number in random.sample(range(10), 8):
            clock.shift(1)
            attributes = {"clan": ["Owls", "Foxes", "Älgar"][number % 3], "country": ["SE", "NO"][number % 2]}
            cup.submit(
                f"c{number}", random.randrange(1, 9) * 10, name=f"Player {number}", attributes=attributes
            )
        if days == 1:
            cup.add_teams("clan")
            cup.add_teams("country", best=2)
    cup.update_player("c2", attributes={"clan": "Owls"})
    cup.ban("c8")
    erase_player("c9")
