"""Ends a season, in steps that may each be killed, repeated or raced.

1. Close it in Redis, after which no submit, ban or amendment reaches it.
2. Copy its standings to SQL, and mark it as frozen. Reads then go to SQL.
3. Drop it from Redis.
4. Mark it as announced and send the signal, in one transaction.
"""

import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from math import inf

from django import db

from leaderboard.models import Board, Season
from leaderboard.rules import Rules
from leaderboard.seasons import freezing
from leaderboard.seasons.schedule import make_due_seasons
from leaderboard.signals import season_ended
from leaderboard.store import claims, whole_board
from leaderboard.store.runner import UPKEEP, Store
from tallyboard import datetimes
from tallyboard.databases import after_commit, atomic, database_of
from tallyboard.errors import unless_writes_are_refused
from tallyboard.redis.clock import agreed_now

logger = logging.getLogger("tallyboard")

SECONDS_IN_A_CALL = 0.25  # That a submit or a read gives to the copying.
RETRY_SECONDS = 60

_CLAIM = "ending"


def in_passing(caller: Store) -> None:
    """For a submit or a read that finds something due. A failure in SQL or in a receiver does not fail it."""
    store = caller.copy()
    with unless_writes_are_refused():
        try:
            _keep_schedule(store)
        except db.Error:
            logger.exception("The next season of %s could not be made. It is tried again.", store.slug)
        if close_due(store):
            # A rollback by the caller would take the standings after Redis had dropped them.
            after_commit(partial(_finish_in_passing, store), database_of(Season))
    caller.rules = store.rules


def end_seasons(caller: Store, is_asked_for: bool = True) -> list[Season]:
    """Ends all that are due, and returns those that this call announced. A receiver's error is raised."""
    store, announced = caller.copy(), list[Season]()
    store.reload()
    _keep_schedule(store)
    for season in close_due(store, is_asked_for):
        after_commit(partial(_finish, store, season, inf, announced), database_of(Season))
    caller.reload()
    return announced


def freeze_due(caller: Store) -> None:
    """Before an erasure, or a change to leagues or teams. Redis keeps its copy until the next call."""
    store = caller.copy()
    for season in close_due(store):
        for _ in () if season.frozen_at else freezing.copy_steps(store, season):
            pass


def drop_frozen(store: Store) -> None:
    """After a restore. A season that ended during the backup may be in both SQL and Redis."""
    stored = whole_board.periods(store.slug)
    for season in Season.objects.filter(board=store.rules.board, frozen_at__isnull=False):
        if season.key in stored:
            store.ask(UPKEEP, "end_season", period=season.key)
            start = 0
            while rows := freezing.read_step(store, season, "", start):  # For the promotions.
                start += len(rows)
            whole_board.drop_period(store.slug, season.key)


def close_due(store: Store, is_asked_for: bool = False) -> list[Season]:
    def close(rules: Rules) -> list[Season]:
        now = datetime.fromtimestamp(agreed_now(), UTC)
        due = [
            one for one in rules.seasons if one.frozen_at or (one.end if is_asked_for else one.closes) <= now
        ]
        for season in due:
            if not season.frozen_at:
                store.run(UPKEEP, rules, {"action": "end_season", "period": season.key})
        return sorted(due, key=lambda one: one.end)

    return store.attempt(close)


def _keep_schedule(store: Store) -> None:
    if time.time() >= store.rules.next_season_due:
        make_due_seasons(store.reload().board)
        store.reload()


def _finish_in_passing(store: Store) -> None:
    try:
        if claims.claim(store.slug, _CLAIM, RETRY_SECONDS):
            deadline = time.monotonic() + SECONDS_IN_A_CALL
            for season in close_due(store):
                if time.monotonic() < deadline:
                    _finish(store, season, deadline, [])
            claims.release(store.slug, _CLAIM)
            store.reload()
    except Exception:
        logger.exception("A season of %s could not be ended. It is tried again in a minute.", store.slug)


def _finish(store: Store, season: Season, deadline: float, announced: list[Season]) -> None:
    for _ in steps(store, season, announced):
        if time.monotonic() > deadline:
            return


def steps(store: Store, season: Season, announced: list[Season]) -> Iterator[None]:
    """For a season that is closed."""
    board, row = store.rules.board, Season.objects.using(database_of(Season)).filter(pk=season.pk)
    if row.filter(frozen_at=None).exists():
        yield from freezing.copy_steps(store, season)
        row.filter(frozen_at=None).update(frozen_at=datetimes.now())
    board.retract_rules()
    whole_board.drop_period(board.slug, season.key)
    with atomic(Season):
        if is_first := row.filter(announced_at=None).update(announced_at=datetimes.now()):
            season = row.get()
            rewards = {one.name: season.standings().filter(reward=one.name) for one in season.reward_tiers}
            season_ended.send(Board, board=board, season=season, rewards=rewards)
    board.retract_rules()
    if is_first:
        announced.append(season)
