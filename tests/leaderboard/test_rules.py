import pytest
from django.core.exceptions import ValidationError
from redis.exceptions import OutOfMemoryError

from leaderboard.models import Board
from leaderboard.ranking import Leaderboard, Submission
from leaderboard.store import whole_board
from tallyboard.errors import InvalidInput, NewerFormat, NotFound, TallyboardError
from tallyboard.models import ApiToken, Scope
from tallyboard.redis.connection import primaries


def edit(**rules):
    board = Board.objects.get()
    for rule, value in rules.items():
        setattr(board, rule, value)
    board.save()


@pytest.mark.parametrize(
    "rule",
    [{"order": "low"}, {"operator": "sum"}, {"ties": "dense"}, {"decimals": 1}, {"time_zone": "Asia/Tokyo"}],
)
def test_a_rule_that_scores_depend_on_changes_only_on_an_empty_board(arcade, rule):
    with pytest.raises(ValidationError, match="Clear the board first"):
        edit(**rule)
    arcade.clear()
    edit(**rule)
    assert arcade.submit("Ana", 1).score == 1
    assert {name: getattr(arcade.board, name) for name in rule} == rule


def test_a_rule_changed_behind_the_models_back_is_reported(arcade):
    Board.objects.update(order="low")
    with pytest.raises(TallyboardError, match="stored under other rules"):
        Leaderboard.open("arcade").top()


def test_an_instance_that_was_kept_follows_new_rules(arcade):
    edit(max_score=100)
    with pytest.raises(InvalidInput, match="above"):
        arcade.submit_many([("Ana", 101)])
    edit(max_score=200, rolling_days=2)
    assert arcade.submit("Ana", 101).rank == 1
    assert arcade.select("rolling").top() == [("Ana", 101, 1)]


def test_reads_and_submits_need_no_sql(arcade, django_assert_num_queries):
    with django_assert_num_queries(0):
        arcade.submit("Ana", 1)
        arcade.top()


@pytest.mark.parametrize(
    ("slug", "rules", "message"),
    [
        ("arcade", {}, "already a board"),
        ("a}b", {}, "slug"),
        ("new", {"order": "up"}, "order"),
        ("new", {"decimals": 7}, "decimals"),
        ("new", {"time_zone": "../Mars"}, "time_zone"),
        ("new", {"min_score": 2, "max_score": 1}, "below the lowest"),
    ],
)
def test_bad_rules_are_refused(arcade, slug, rules, message):
    with pytest.raises(InvalidInput, match=message):
        Leaderboard.create(slug, **rules)


def test_data_of_a_newer_format_is_neither_read_nor_changed(arcade, redis):
    redis.hset("tally:{board:arcade}:meta", "format", 4)
    for use in (arcade.top, arcade.clear, lambda: arcade.submit("Ana", 1)):
        with pytest.raises(NewerFormat, match="format 4"):
            use()


def test_deleting_a_board_leaves_no_key_and_no_working_token(make_board, board_keys):
    board = make_board(ties="first", rolling_days=2)
    board.submit_many(Submission(n, n, f"N{n}", {"clan": f"c{n % 150}"}, "key") for n in range(600))
    board.ban(1)
    secret = ApiToken(name="game", scope=Scope.BOARD_WRITE, target="arcade").issue()
    Leaderboard.open("arcade").delete()
    with pytest.raises(NotFound):
        board.submit("Ana", 1)
    assert (board_keys(), ApiToken.find(secret)) == (set(), None)


def test_a_clearing_that_was_cut_short_keeps_the_board_closed_until_it_is_finished(arcade):
    whole_board.manage("arcade", "clear")
    with pytest.raises(TallyboardError, match="being cleared"):
        arcade.submit("Ana", 1)
    arcade.clear()
    assert arcade.top() == []


def test_a_full_redis_refuses_a_submit_whole_and_still_reads_and_removes(arcade):
    try:
        for server in primaries():
            server.config_set("maxmemory", 1)
        with pytest.raises(OutOfMemoryError):
            arcade.submit("Ana", 99)
        assert arcade.remove("Hugo")
        assert arcade.select("day").top(2) == [("Arthur", 70, 1), ("Ana", 60, 2)]
    finally:
        for server in primaries():
            server.config_set("maxmemory", 0)
