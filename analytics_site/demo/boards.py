"""Synthetic boards for the demo."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, NamedTuple

from leaderboard.models import Board
from leaderboard.ranking import Leaderboard, Submission

DAYS = 40

_STARTS = (
    "Amber Brisk Cosmic Dusty Electric Frosty Golden Hidden Iron Jolly Lucky Misty Neon Quiet Rapid Solar"
)
_ENDS = "Badger Comet Falcon Gecko Heron Koala Lynx Mantis Newt Otter Panda Quokka Raven Tapir Viper Walrus"
_COUNTRIES = {"US": 6, "JP": 4, "DE": 3, "BR": 3, "IN": 3, "GB": 2, "SE": 1, "KR": 2}
_PLATFORMS = {"pc": 4, "console": 3, "mobile": 5}
_CLANS = ["Night Owls", "Pixel Pushers", "Red Shift", "Slow and Steady"]


class Game(NamedTuple):
    rules: dict[str, Any]
    players: int
    plays_a_day: int
    play: Callable[[Random, float], int | str]  # From a skill between 0 and 1.


GAMES = {
    "demo-arcade": Game(
        {"name": "Asteroid Arcade", "description": "Each player's best run.", "rolling_days": 7},
        players=240,
        plays_a_day=70,
        play=lambda random, skill: 10 * round((800 + 9000 * skill**1.5) * random.uniform(0.45, 1.1)),
    ),
    "demo-time-trial": Game(
        {
            "name": "Harbour Time Trial",
            "description": "The fastest lap. Whoever set a time first keeps the place.",
            "order": "low",
            "ties": "first",
            "display": "time",
            "decimals": 3,
            "min_score": 30,
        },
        players=120,
        plays_a_day=35,
        play=lambda random, skill: f"{104 - 32 * skill + random.expovariate(1 / 4):.3f}",
    ),
    "demo-quiz": Game(
        {
            "name": "Daily Quiz League",
            "description": "Up to ten points a round, added up.",
            "operator": "sum",
            "ties": "dense",
            "max_score": 10,
            "rolling_days": 30,
        },
        players=80,
        plays_a_day=30,
        play=lambda random, skill: sum(random.random() < 0.25 + 0.7 * skill for _ in range(10)),
    ),
}


def fill_boards() -> None:
    """Make the demo boards. One that has players already is left as it is."""
    for slug, game in GAMES.items():
        if Board.objects.filter(slug=slug).exists():
            board = Leaderboard.open(slug)
        else:
            description = f"Synthetic demo data. {game.rules['description']}"
            board = Leaderboard.create(slug, **{**game.rules, "description": description}, public=True)
        if not board.count():
            _play(board, game, Random(slug))


def _play(board: Leaderboard, game: Game, random: Random) -> None:
    names = random.sample([start + end for start in _STARTS.split() for end in _ENDS.split()], game.players)
    skills = [random.betavariate(2.5, 3) for _ in names]
    profiles = [_attributes(random, skill) for skill in skills]
    now = datetime.now(UTC)
    for days_ago in range(DAYS, -1, -1):
        practice = 1 - 0.25 * days_ago / DAYS
        playing = random.choices(range(game.players), skills, k=game.plays_a_day)
        board.submit_many(
            (
                Submission(f"p{n}", game.play(random, skills[n] * practice), names[n], profiles[n])
                for n in playing
            ),
            when=now - timedelta(days=days_ago, minutes=random.randrange(300) * bool(days_ago)),
            notify=False,
        )


def _attributes(random: Random, skill: float) -> dict[str, Any]:
    return {
        "country": random.choices(list(_COUNTRIES), list(_COUNTRIES.values()))[0],
        "platform": random.choices(list(_PLATFORMS), list(_PLATFORMS.values()))[0],
        "clan": random.choice(_CLANS) if random.random() < 0.5 else None,
        "level": max(1, round(50 * skill + random.gauss(0, 5))),
    }
