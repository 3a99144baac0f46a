"""Synthetic boards of every kind."""

from decimal import Decimal
from random import Random

from leaderboard.ranking import Leaderboard
from tests.release1.generator.questions import KINDS
from tests.releases.vocabulary import at
from visits.tracking import flush

# They tie under every operator and order, and whoever is first by id is not first by time.
SCORES = [
    ("10-20 12:00", [("g", 10), ("b", 20)]),  # Before the rolling window.
    ("10-31 12:00", [("d", 10), ("c", 30), ("b", 20), ("a", 10)]),
    ("11-03 12:00", [("d", 30), ("c", 10), ("a", 30), ("e", 5), ("f", 50)]),
]
NAMES = ["Åke", "ake two", "Bo", "=1+1", "Çelik", None, "Dee", "Eve"]


def fill(clock):
    for slug, rules in KINDS.items():
        board = Leaderboard.create(slug, **rules, weekly=False, daily=False, rolling_days=7)
        for moment, scores in SCORES:
            clock.move_to(at(moment))
            for player, score in scores:
                board.submit(player, score)
                clock.shift(1)
    _arcade(clock)

    clock.move_to(at("11-02 23:30"))  # Monday in Stockholm, and still Sunday in New York.
    laps = Leaderboard.create(
        "laps", order="low", display="time", decimals=3, time_zone="America/New_York", public=True
    )
    laps.submit_many([("p1", "1:37:35.5"), ("p2", "59.999"), ("p3", Decimal("5855.5"))])
    private = Leaderboard.create("private", operator="sum", decimals=2, min_score=-5, max_score=100)
    private.submit_many([("p1", "0.10"), ("p1", "0.20"), ("p2", "-4.99"), ("007", 100), (7, 1)])
    Leaderboard.create("huge", history_length=0).submit_many([("p1", 2**53 - 1), ("p2", 1 - 2**53)])
    Leaderboard.create("members", players_are_users=True).submit_many([(1, 70), (2, 90)])
    Leaderboard.create("empty")
    flush()


def _arcade(clock):
    random = Random(1)
    board = Leaderboard.create(
        "arcade",
        name="The Arcade",
        operator="sum",
        public=True,
        rolling_days=7,
        keep_days=8,
        history_length=4,
    )
    for moment in ("10-20 12:00", "10-26 22:30", "10-28 12:00", "10-31 12:00", "11-02 12:00", "11-03 20:00"):
        clock.move_to(at(moment))
        for number in random.sample(range(8), 6):
            attributes = {
                "country": ["SE", "NO", "BR"][number % 3],
                "platform": ["pc", "phone"] if number % 4 == 0 else "pc" if number % 2 else None,
                "level": number * 2.5,
            }
            board.submit(f"p{number}", random.randrange(1, 9) * 10, name=NAMES[number], attributes=attributes)
    board.submit("p1", 15, idempotency_key="match-1")
    board.correct("p2", 333)
    board.update_player("p3", attributes={"country": "NO"})
    board.ban("p4")
    board.remove("p7")
