import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connections

from leaderboard.ranking import Leaderboard, Submission
from leaderboard.scores import LIMIT
from leaderboard.signals import score_submitted
from tallyboard.errors import InvalidInput
from tests.leaderboard.conftest import NOON


def test_a_submit_reports_the_old_and_new_standing(arcade):
    assert arcade.submit("KC", 75) == ("KC", 20, 7, 75, 2, True, False, False)
    assert arcade.submit("Zoe", 1) == ("Zoe", None, None, 1, 9, True, False, False)


def test_a_score_that_is_no_better_changes_nothing_and_keeps_its_time(make_board, clock):
    board = make_board({"Zoe": 1337, "Ana": 1337}, ties="first", rolling_days=7)
    results = [board.submit("Zoe", score) for score in (1336, 1337)]
    assert [(result.score, result.rank, result.changed) for result in results] == [(1337, 1, False)] * 2
    assert board.submit("Zoe", 1338)[3:6] == (1338, 1, True)


def test_zero_and_negative_scores_are_real_and_leave_no_ghost_rank(make_board):
    board = make_board({"zero": 0, "minus": -5}, ties="dense", operator="sum")
    assert board.submit("new", 0).changed
    assert not board.submit("zero", -0.0).changed
    assert board.top() == [("new", 0, 1), ("zero", 0, 1), ("minus", -5, 2)]
    board.remove("zero")
    board.remove("new")
    assert board.entry("minus") == ("minus", -5, 1)


@pytest.mark.parametrize(
    "score",
    [
        float("nan"),
        float("inf"),
        Decimal("sNaN"),
        True,
        None,
        LIMIT + 2,
        10**5000,
        "1e999",
        "ten",
        "1:75",
        0.5,
    ],
    ids=lambda score: type(score).__name__,
)
def test_a_bad_score_is_refused_and_nothing_is_written(make_board, board_keys, score):
    with pytest.raises(InvalidInput):
        make_board().submit("Ana", score, name="Ana")
    assert board_keys() <= {"meta"}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sum_is_exact_up_to_the_limit_and_refused_past_it(make_board, sign):
    board = make_board({"Ana": sign * (LIMIT - 1)}, operator="sum", ties="dense", rolling_days=2)
    assert board.submit("Ana", sign).score == sign * LIMIT
    with pytest.raises(InvalidInput, match="total of 'Ana' would be too large"):
        board.submit("Ana", sign, name="Renamed")
    board.ban("Ana")
    board.unban("Ana")
    assert board.top() == board.select("rolling").top() == [("Ana", sign * LIMIT, 1)]
    assert (board.player("Ana").name, board.history("Ana")[-1].score) == ("Ana", sign * LIMIT)


def test_decimals_add_up_exactly(make_board):
    board = make_board({"Ana": 0.1, "KC": "0.30"}, operator="sum", decimals=2)
    board.submit("Ana", 0.2)
    assert board.top() == [("Ana", Decimal("0.30"), 1), ("KC", Decimal("0.30"), 1)]


def test_times_are_read_and_shown(make_board):
    board = make_board(["1:37:35.5", "2:05", 9], order="low", decimals=1, display="time")
    assert [board.rules.scale.text(entry.score) for entry in board] == ["0:09.0", "2:05.0", "1:37:35.5"]


def test_the_allowed_range_includes_its_ends(make_board):
    board = make_board([0, 100], min_score=0, max_score=100)
    for score, message in [(-1, "below this board's lowest score, 0"), (101, "highest score, 100")]:
        with pytest.raises(InvalidInput, match=message):
            board.submit("Ana", score)


def test_an_idempotency_key_counts_once_for_a_day(make_board, clock, redis):
    board = make_board(operator="sum")
    first = board.submit("Ana", 5, idempotency_key="match-1")
    assert board.submit("Ana", 5, idempotency_key="match-1") == first._replace(duplicate=True)
    assert board.submit_many(
        [Submission(name, 5, idempotency_key="match-1") for name in ("Ana", "KC", "KC")]
    ) == (
        1,
        0,
        0,
        2,
    )
    assert board.submit("KC", 5, idempotency_key="match-1") == ("KC", 5, 1, 5, 1, False, False, True)
    with pytest.raises(InvalidInput, match="came with another score"):
        board.submit("Ana", 6, idempotency_key="match-1")
    clock.shift(timedelta(days=1))
    assert board.submit("Ana", 5, idempotency_key="match-1").score == 10
    assert redis.hlen("tally:{board:arcade}:receipts") == 1


def submit_from_another_process(worker):
    board = Leaderboard.open("arcade")
    for turn in range(20):
        board.submit("shared", 1, idempotency_key=f"turn-{turn}")
        board.submit(f"p{turn % 4}", 1, attributes={"side": "ab"[(worker + turn) % 2]})


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_eight_processes_at_once_leave_every_index_in_agreement(make_board, clock):
    board = make_board(operator="sum", ties="dense", rolling_days=3)
    connections.close_all()
    with multiprocessing.get_context("fork").Pool(8) as pool:
        pool.map(submit_from_another_process, range(8), chunksize=1)
    regulars = [(f"p{n}", 40, 1) for n in range(4)]
    for period in ("all", "month", "week", "day", "rolling"):
        assert board.select(period).top() == [*regulars, ("shared", 20, 2)]
        assert sorted(entry for side in "ab" for entry in board.select(period, {"side": side})) == regulars


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (Submission("late", "x"), "Score 302: 'x' is not a number"),
        (Submission("big", LIMIT - 1), "total of 'big'"),
        (Submission("Ana", 9, idempotency_key="k"), "another score"),
        (Submission("late", 1, attributes={"level": "high"}), "'level' is a number, not a tag"),
    ],
)
def test_a_bulk_submit_with_a_bad_last_score_writes_nothing(make_board, last, message):
    board = make_board(operator="sum")
    board.submit("Ana", 1, attributes={"level": 3}, idempotency_key="k")
    with pytest.raises(InvalidInput, match=message):
        board.submit_many([("big", 2), *((n, 1) for n in range(300)), last])
    assert board.top() == [("Ana", 1, 1)]


def test_a_bulk_submit_applies_repeats_in_order(make_board):
    board = make_board(operator="latest", history_length=3)
    assert board.submit_many(("Ana", n // 2) for n in range(250)) == (125, 125, 0, 0)
    assert [moment.score for moment in board.history("Ana")] == [123, 124, 124]


@pytest.mark.parametrize("when", [NOON.replace(tzinfo=None), NOON + timedelta(hours=1), NOON.replace(year=1)])
def test_a_time_needs_a_zone_and_must_have_passed(arcade, clock, when):
    with pytest.raises(InvalidInput, match="time"):
        arcade.submit("Ana", 1, when=when)


def test_the_signal_tells_of_scores_that_count_and_cannot_fail_a_submit(make_board, clock):
    board, heard = make_board(players_are_users=True), []

    def listen(board, submissions, when, **kwargs):
        heard.extend((board.players_are_users, one.player, one.score, when) for one in submissions)
        raise RuntimeError("a broken receiver")

    score_submitted.connect(listen)
    try:
        board.ban(9)
        for _ in range(2):
            assert board.submit(7, "5", idempotency_key="k").rank == 1
        board.submit_many([(8, 1), (9, 1)])
        board.submit_many([(10, 1)], notify=False)
    finally:
        score_submitted.disconnect(listen)
    assert heard == [(True, "7", 5, NOON), (True, "8", 1, NOON)]


@pytest.mark.own_servers
def test_hundreds_of_threads_can_wait_for_redis_at_once(make_board, redis):
    board = make_board({"first": 0})
    redis.client_pause(500, all=False)
    with ThreadPoolExecutor(200) as pool:
        list(pool.map(board.submit, range(200), range(200)))
    assert board.count() == 201


def test_create_can_open_a_board_that_exists(arcade):
    with pytest.raises(InvalidInput, match="already a board"):
        Leaderboard.create("arcade")
    again = Leaderboard.create("arcade", exist_ok=True, order="low")
    assert (again.board.order, "Ana" in again, "Nobody" in again) == ("high", True, False)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda board: board.submit("Ana", 1, when=NOON.date()), "must be a datetime"),
        (lambda board: board.select(NOON.date()), "A period is text"),
        (lambda board: Leaderboard.create("new", tie="dense"), "no rule 'tie'"),
        (lambda board: Leaderboard.create("new", exist_ok=True, order="up"), "order"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(arcade, mistake, cause):
    with pytest.raises(InvalidInput, match=cause):
        mistake(arcade)
