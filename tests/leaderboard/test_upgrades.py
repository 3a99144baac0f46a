"""A board of an earlier format upgrades itself. The frozen releases' own boards are opened elsewhere."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.management import call_command

from leaderboard.ranking import Leaderboard, Submission
from leaderboard.upgrades import boards as upgrades
from tallyboard.errors import InvalidInput
from tallyboard.redis.scripts import Script
from tests.leaderboard.conftest import NOON
from tests.leaderboard.test_bounded_work import commands  # noqa: F401

pytestmark = pytest.mark.usefixtures("clock")

PREFIX = "tally:{board:arcade}:"


@pytest.fixture
def make_old(redis):
    """Rewrite the arcade board, on which high wins, so that its first `count` results are release 1's."""

    def rewrite(board, players, format=1, count=None):
        pipe = redis.pipeline()
        for player in players:
            totals = [moment.score for moment in board.history(player)]
            results = sorted(zip(board.results(player), totals, strict=True), key=lambda one: int(one[0].id))
            for result, total in results[:count]:
                item = f"{int(result.when.timestamp() * 1000):013}-{int(result.id):012}"
                value = "null" if result.is_correction else -result.score
                fields = {"": f'["{player}"]', "value": value, "total": -total}
                pipe.hset(f"{PREFIX}history:item:{item}", mapping=fields)
                pipe.zadd(f"{PREFIX}history:topic:{player}", {item: 0})
                pipe.lpop(f"{PREFIX}history:results:{player}")
        pipe.set(f"{PREFIX}history:sequence", 1)
        pipe.hset(f"{PREFIX}meta", "format", format)
        if format == 1:
            for key in ("words", "tag-terms", "tags:country"):
                pipe.delete(PREFIX + key)
        pipe.execute()

    return rewrite


@pytest.fixture
def crowd(make_board, make_old):
    """Return a board of release 1 with 250 players, each with the results 1, 3 and 2."""
    board, players = make_board(), [f"p{number:03}" for number in range(250)]
    for score in (1, 3, 2):
        board.submit_many(Submission(one, score, f"Ana Berg-{one}", {"country": "SE"}) for one in players)
    make_old(board, players)
    return board


@pytest.fixture
def old_keys(board_keys):
    return lambda: {key for key in board_keys() if key.startswith("history:") and "results" not in key}


def scores_of(board, player):
    return [result.score for result in board.results(player)]


def test_housekeeping_upgrades_a_board_once_and_in_short_scripts(crowd, old_keys, capsys, commands):  # noqa: F811
    call_command("housekeeping")
    call_command("housekeeping")
    assert capsys.readouterr().err.count("Board arcade: upgraded") == 1
    assert (old_keys(), max(commands) < 2500) == (set(), True)
    assert {tuple(scores_of(crowd, f"p{number:03}")) for number in range(250)} == {(1, 3, 2)}


def test_a_submit_upgrades_its_own_player_and_not_the_whole_board(crowd, old_keys):
    crowd.submit("p249", 9, name="Aaron")
    assert {"history:topic:p248", "history:topic:p249"} & old_keys() == {"history:topic:p248"}
    assert scores_of(crowd, "p249") == [1, 3, 2, 9]


def test_requests_alone_finish_the_upgrade(crowd, old_keys, redis):
    for _ in range(15):
        redis.delete(f"{PREFIX}scratch:upgrade")  # This claim lasts for a second.
        crowd.submit("new", 1)
    assert (old_keys(), redis.hexists(f"{PREFIX}meta", "upgrading")) == (set(), False)


def test_later_words_and_tags_are_found(crowd, monkeypatch):
    monkeypatch.setattr(upgrades, "_INDEXING_SECONDS", 60)
    assert [entry.player for entry in crowd.search("p249")] == ["p249"]
    assert [entry.player for entry in crowd.search("berg-p248")] == ["p248"]
    assert "SE" in str(crowd.tags("country", 5))


@pytest.mark.parametrize("scripts", range(2, 22, 3))
def test_an_upgrade_that_is_cut_short_loses_and_doubles_nothing(crowd, old_keys, monkeypatch, scripts):
    run, left = Script.__call__, iter(range(scripts))

    def dying(*args):
        reply = run(*args)
        if next(left, None) is None:
            raise KeyboardInterrupt
        return reply

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Script, "__call__", dying)
        upgrades.finish(crowd._store)
    call_command("housekeeping")
    assert old_keys() == set()
    assert {tuple(scores_of(crowd, f"p{number:03}")) for number in range(0, 250, 7)} == {(1, 3, 2)}


def test_a_result_keeps_its_id_and_can_be_given_details(crowd):
    best = crowd.results("p007")[1]
    assert best.id.startswith(f"{int(NOON.timestamp())}000-")
    crowd.amend("p007", best.id, 5, details={"car": "fiat"})
    assert crowd.results("p007")[1] == best._replace(score=5, original=3, details={"car": "fiat"})


def test_removing_a_player_and_clearing_leave_nothing_behind(crowd, old_keys, board_keys):
    count = len(old_keys())
    crowd.remove("p249")
    assert (len(old_keys()), [key for key in board_keys() if "p249" in key]) == (count - 4, [])
    crowd.clear()
    assert {key for key in board_keys() if not key.startswith("scratch:")} == set()


def test_a_backup_finishes_the_upgrade_first(crowd, old_keys, tmp_path):
    call_command("backup", tmp_path / "backup")
    assert old_keys() == set()


@pytest.mark.own_servers
@pytest.mark.parametrize(("setting", "value"), [("min-replicas-to-write", 1), ("maxmemory", 1)])
def test_results_are_read_while_redis_refuses_writes(crowd, redis, setting, value):
    redis.config_set(setting, value)
    try:
        assert (scores_of(crowd, "p007"), len(crowd.search("ana", 3))) == ([1, 3, 2], 3)
    finally:
        redis.config_set(setting, 0)


def test_a_change_that_depends_on_lost_results_is_refused(make_board, make_old):
    board = make_board(history_length=2)
    for score in (5, 9, 7):
        board.submit("Ana", score)
    make_old(board, ["Ana"])
    best, last = board.results("Ana")
    with pytest.raises(InvalidInput, match="lacks earlier results"):
        board.void("Ana", best.id)
    board.amend("Ana", last.id, 10)
    board.void("Ana", best.id)
    with pytest.raises(InvalidInput, match="lacks earlier results"):
        board.void("Ana", last.id)
    assert board.entry("Ana").score == 10


def test_only_what_came_after_an_old_correction_can_be_changed(make_board, make_old):
    board = make_board({"Ana": 9}, operator="sum")
    board.correct("Ana", 4)
    board.submit("Ana", 2)
    make_old(board, ["Ana"])
    first, correction, last = board.results("Ana")
    for result in (first, correction):
        with pytest.raises(InvalidInput, match="no longer reaches"):
            board.void("Ana", result.id)
    board.void("Ana", last.id)
    assert board.entry("Ana").score == 4


@pytest.mark.parametrize("operator", ["best", "latest", "sum"])
@pytest.mark.parametrize("ties", ["competition", "first"])
@pytest.mark.parametrize(("length", "format", "count"), [(50, 1, None), (50, 2, 4), (5, 1, None), (5, 2, 3)])
def test_changes_give_the_scores_of_a_board_that_was_never_old(
    make_board, make_old, operator, ties, length, format, count
):
    rng, players = random.Random(1), "abcd"
    rules = {"operator": operator, "ties": ties, "history_length": length, "rolling_days": 7}
    board, twin = make_board(**rules), make_board(slug="twin", **rules)
    for hours in range(240, 0, -30):
        scores = [(player, rng.randrange(6)) for player in players]
        for one in (board, twin):
            one.submit_many(scores, when=NOON - timedelta(hours=hours))
    make_old(board, players, format, count)
    changes = 0
    for _ in range(30):
        player, at, score = rng.choice(players), rng.randrange(min(length, 8)), rng.randrange(-2, 8)
        try:
            for one in (board, twin):
                result = one.results(player)[at].id
                one.void(player, result) if score < 1 else one.amend(player, result, score)
        except InvalidInput:
            assert (length, one) == (5, board)
            continue
        changes += 1
        assert Leaderboard.open("arcade").player(player).scores == twin.player(player).scores
    assert changes > 10
