"""Upgrades a board in short steps, while it stays in use.

Publishing today's rules marks a board of an earlier format. Its progress is kept in Redis, so any process
may take the next step. Until the last one, a request first upgrades the players that it is about.
"""

import time
from collections.abc import Sequence
from math import inf
from typing import Any

from redis.exceptions import ResponseError

from leaderboard.store import claims, whole_board
from leaderboard.store.runner import PAUSE_SECONDS, Store
from leaderboard.upgrades.results import upgraded_results
from tallyboard.errors import is_write_refused, unless_writes_are_refused
from tallyboard.redis.scripts import Script

_READ = Script("leaderboard/upgrades/lua/read.lua")
_WRITE = Script("leaderboard/upgrades/lua/write.lua")
_DISCARD = Script("leaderboard/upgrades/lua/discard.lua")

_INDEXING_SECONDS = 0.25  # A search waits this long for its index, and then uses as much as there is.
_TURN_SECONDS = 5


def finish(store: Store) -> bool:
    """Upgrade the whole board, and return whether there was anything to do."""
    return _take_steps(store.copy(), inf, 0)


def take_turn(store: Store) -> bool:
    """Upgrade the board for a few seconds, with pauses, and return whether that finished it."""
    return _take_steps(store.copy(), _TURN_SECONDS, PAUSE_SECONDS)


def make_ready(store: Store, needed: str, request: dict[str, Any]) -> dict[str, Any]:
    """Upgrade what a request needs, which is "players" or "indexes". Return what to add to the request."""
    store = store.copy()
    with unless_writes_are_refused():
        # These steps finish the upgrade on a host that runs no housekeeping.
        if claims.claim(store.slug, "upgrade", 1):
            _take_step(store)
    if needed == "players":
        unsaved = _upgrade_players(store, request.get("players") or [request["player"]])
        return {"unsaved_results": unsaved} if unsaved else {}
    deadline = time.monotonic() + _INDEXING_SECONDS
    with unless_writes_are_refused():
        while _ask(store, _WRITE, "index") and time.monotonic() < deadline:
            pass
    return {}


def clear(slug: str) -> None:
    """Delete every key of the board, whichever format it has."""
    whole_board.manage(slug, "start_clearing")
    after = b""
    while after is not None:
        after = _DISCARD(whole_board.script_keys(slug), [after])
    whole_board.clear(slug)


def _upgrade_players(store: Store, players: Sequence[str]) -> dict[str, list[Any]]:
    """Upgrade the players' results. If Redis refuses writes, return them, so that they can still be read."""
    while players:
        count, results = _read_players(store, players)
        try:
            if results:
                _ask(store, _WRITE, "save", results=results)
        except ResponseError as error:
            if not is_write_refused(error):
                raise
            return results
        players = players[count:]
    return {}


def _take_steps(store: Store, seconds: float, pause: float) -> bool:
    if not _ask(store, _READ, "is_upgrading"):
        return False
    deadline = time.monotonic() + seconds
    while _take_step(store):
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def _take_step(store: Store) -> bool:
    """Take the next step, and return whether more may be left."""
    if _ask(store, _WRITE, "index"):
        return True
    entries = [entry.decode() for entry in _ask(store, _READ, "next_players")]
    if not entries:
        _ask(store, _WRITE, "finish")
        return False
    count, results = _read_players(store, [entry.partition("\n")[2] for entry in entries])
    _ask(store, _WRITE, "save", results=results, last_entry=entries[count - 1])
    return True


def _read_players(store: Store, players: Sequence[str]) -> tuple[int, dict[str, list[Any]]]:
    """Return how many of the players one step could read, and all the results of those with a timeline."""
    count, periods, found = _ask(store, _READ, "players", players=players)
    open_periods = set(map(bytes.decode, periods))
    return count, {
        player.decode(): upgraded_results(store.rules, open_periods, *stored) for player, *stored in found
    }


def _ask(store: Store, script: Script, action: str, **request: Any) -> Any:
    """Run a script without first helping with other players' jobs."""
    return store.ask(script, action, has_helped=True, **request)
