"""Runs a board's scripts under its current rules, however long ago this process read them.

A script that needs something done first says so with an error, such as STALE. `run` does it and retries.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import orjson
from more_itertools import chunked
from redis.exceptions import ResponseError

from leaderboard.players import Player, decode_profiles
from leaderboard.rules import Rules
from leaderboard.store import whole_board
from tallyboard.errors import (
    REDIS_ERRORS,
    InvalidInput,
    NotFound,
    TallyboardError,
    describe_outage,
    unless_writes_are_refused,
)
from tallyboard.redis.scripts import Script

logger = logging.getLogger("tallyboard")

T = TypeVar("T")
BoardScript = Script  # One of those below.
# It upgrades the "players" or "indexes" that a request needs, and returns what to add to the request.
Upgrade = Callable[["Store", str, dict[str, Any]], dict[str, Any]]

SUBMIT = Script("leaderboard/store/lua/submit.lua", is_short=True)
EDIT = Script("leaderboard/store/lua/edit.lua")
WITHDRAW = Script("leaderboard/store/lua/withdraw.lua")
READ = Script("leaderboard/store/lua/read.lua", is_short=True)
DESCRIBE = Script("leaderboard/store/lua/describe.lua")
UPKEEP = Script("leaderboard/store/lua/upkeep.lua")
_SUBMIT_PLAIN = Script("leaderboard/store/lua/submit_plain.lua", is_short=True)

_TRIES = 5
_HINDRANCES = 30
_PROFILES_STEP = 200
PAUSE_SECONDS = 0.02  # Between steps in the background, so that Redis is mostly free for others.


class RulesChanged(TallyboardError):
    """Nothing was written, and the request must be built again."""


class Misspelt(TallyboardError):
    """The board has the attribute in another letter case. The arguments are the two spellings."""


class Store:
    def __init__(self, slug: str, rules: Rules, read_rules: Callable[[], Rules], upgrade: Upgrade) -> None:
        self.slug, self.rules, self._read_rules, self._upgrade = slug, rules, read_rules, upgrade
        self._keys = whole_board.script_keys(slug)
        # Is called before any work, once a season is due to end or to be made.
        self.when_due: Callable[[Store], object] | None = None
        # Is told of the players that a read walks through, or with True that it will. It may refuse.
        self.on_walk: Callable[[int, bool], object] = lambda count, is_planned: None

    def copy(self) -> "Store":
        """Without the two callbacks."""
        return Store(self.slug, self.rules, self._read_rules, self._upgrade)

    def attempt(self, work: Callable[[Rules], T]) -> T:
        """Do work that writes at most once. It is done again if the rules turn out to have changed."""
        for _ in range(_TRIES):
            if self.when_due and time.time() >= self.rules.next_due:
                self.when_due(self)
            rules = self.rules
            try:
                return work(rules)
            except RulesChanged:
                continue
            except (InvalidInput, NotFound):
                # The refusal may rest on a rule that has been relaxed since.
                if self.reload().text == rules.text:
                    raise
        raise RulesChanged("The board's rules keep changing. Try again.")

    def run(self, script: Script, rules: Rules, request: dict[str, Any]) -> Any:
        for _ in range(_HINDRANCES):
            try:
                return script(self._keys, [rules.text, orjson.dumps(request)])
            except ResponseError as error:
                code, _space, message = str(error).partition(" ")
                if code == "REFUSED":
                    raise InvalidInput(message) from None
                if code == "SPELT":
                    raise Misspelt(*message.split()[:2]) from None
                if (extra := self._make_way(code, message, rules, request)) is None:
                    raise
                request = {**request, **extra}
        raise RulesChanged("The board is changing too quickly. Try again.")

    def write(self, script: Script, rules: Rules, request: dict[str, Any]) -> Any:
        """For a script that may leave a job."""
        answer, has_jobs = self.run(script, rules, request)
        if has_jobs:
            self.finish_jobs()
        return answer

    def submit_plain(self, rules: Rules, *scores: str | int | bytes) -> Any:
        """None, with nothing written, if it must go the long way."""
        return _SUBMIT_PLAIN(self._keys[:1], [rules.text, rules.board.operator, *scores])

    def ask(self, script: Script, action: str, **request: Any) -> Any:
        """Run a request that reads the same under any rules."""
        return self.attempt(lambda rules: self.run(script, rules, {"action": action, **request}))

    def profiles(self, players: Sequence[str], *, attributes: bool = True) -> list[Player]:
        return [
            player
            for some in chunked(players, _PROFILES_STEP)
            for player in decode_profiles(
                some, self.ask(DESCRIBE, "profiles", players=some, attributes=attributes)
            )
        ]

    def reload(self) -> Rules:
        self.rules = self._read_rules()
        return self.rules

    def finish_jobs(self) -> None:
        store = self.copy()
        while store.ask(UPKEEP, "work", has_helped=True):
            pass

    def catch_up(self) -> None:
        """Does now what the next reads would otherwise have to."""
        self.finish_jobs()
        self.attempt(
            lambda rules: self._upkeep(rules, "start_day", first_day=rules.first_day(), starts_day=True)
        )
        while self.ask(UPKEEP, "roll", ahead=True):
            pass

    def build_teams(self, rules: Rules, attribute: str) -> None:
        for period in map(bytes.decode, self._upkeep(rules, "periods")):
            start = b""
            while start is not None:
                start = self._upkeep(
                    rules, "build_teams", period=period, attribute=attribute, start=start.decode()
                )
        self._upkeep(rules, "mark_built", attribute=attribute)

    def _upkeep(self, rules: Rules, action: str, **request: Any) -> Any:
        return self.run(UPKEEP, rules, {"action": action, "has_helped": True, **request})

    def _make_way(
        self, code: str, message: str, rules: Rules, request: dict[str, Any]
    ) -> dict[str, Any] | None:
        """Returns what to add to the request, or None for a true error. Reads go on if writes are refused."""
        match code:
            case "STALE":
                is_published = self._publish(current := self.reload())
                if current.text != rules.text:
                    raise RulesChanged("The board's rules have just changed. Try again.")
                return {} if is_published else {"from_sql": True}
            case "UNFINISHED":  # Whoever began a job may have been killed, so everyone takes a step of it.
                with unless_writes_are_refused():
                    self._upkeep(rules, "work")
                return {"has_helped": True}
            case "BUSY":
                self.finish_jobs()
            case "NEWDAY":
                with unless_writes_are_refused():
                    if self._upkeep(rules, "start_day", first_day=request["first_day"], starts_day=True):
                        threading.Thread(target=self._prepare_tomorrow, args=[rules], daemon=True).start()
                    return {}
                return {"starts_day": True}
            case "BEHIND":
                while self._upkeep(rules, "roll"):
                    pass
            case "UNBUILT":
                self.build_teams(rules, message.split()[0])
            case "UPGRADING":
                return {"is_upgraded": True, **self._upgrade(self, message.split()[0], request)}
            case _:
                return None
        return {}

    def _publish(self, rules: Rules) -> bool:
        with unless_writes_are_refused():
            whole_board.publish_rules(self.slug, rules.text, rules.layout)
            return True
        whole_board.require_fitting(self.slug, rules.layout)
        return False

    def _prepare_tomorrow(self, rules: Rules) -> None:
        """Needs no SQL, and stops at a hindrance. Submits, housekeeping or tomorrow's read do the rest."""
        request = orjson.dumps({"action": "roll", "ahead": True, "has_helped": True})
        try:
            time.sleep(PAUSE_SECONDS)
            while UPKEEP(self._keys, [rules.text, request]):
                time.sleep(PAUSE_SECONDS)
        except REDIS_ERRORS as error:
            logger.debug(
                "Tomorrow's rolling ranking of %s is not ready. %s", self.slug, describe_outage(error)
            )
