"""A player's single results: reading, amending and voiding them."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from leaderboard.calls.base import BoardCalls
from leaderboard.details import Details, decode_details, encode_details
from leaderboard.players import PlayerId, player_id, search_term
from leaderboard.rules import Rules
from leaderboard.scores import Score, ScoreInput
from leaderboard.store.records import (
    PART,
    VOID,
    VOID_CORRECTION,
    Record,
    decode_records,
    decode_scores,
    encode_score,
    totals_by_time,
)
from leaderboard.store.replay import Replay, out_of_reach
from leaderboard.store.runner import DESCRIBE, EDIT
from tallyboard.errors import InvalidInput, NotFound, TallyboardError
from tallyboard.timeline import milliseconds

_TRIES = 20


class Moment(NamedTuple):
    when: datetime
    submitted: Score | None  # None for a correction.
    score: Score  # The all-time score that resulted.


class PastResult(NamedTuple):
    id: str
    when: datetime
    score: Score
    second: Score | None
    details: dict[str, Any]
    original: Score | None  # The score before it was amended, or the one that a correction replaced.
    is_void: bool
    is_correction: bool


class ResultCalls(BoardCalls):
    def results(self, player: PlayerId) -> list[PastResult]:
        """Those that the history holds, the oldest first, with the void ones."""
        records, rules = self._records(player), self.rules
        return [
            PastResult(
                one.id,
                _time_of(one),
                rules.scale.score(one.value),
                None if one.second is None else rules.second_score(one.second),
                decode_details(one.details),
                None if one.original is None else rules.scale.score(one.original),
                one.is_void,
                one.is_correction,
            )
            for one in records
        ]

    def has_details(self) -> bool:
        """Whether any score has ever had them."""
        return bool(self._store.ask(DESCRIBE, "has_details"))

    def history(self, player: PlayerId) -> list[Moment]:
        """Oldest first, without void results."""
        return [moment for moment, _ in self.progress(player)]

    def progress(self, player: PlayerId) -> list[tuple[Moment, Score]]:
        """The history, each with the all-time score as of its time. That differs after backdating."""
        records = [one for one in self._records(player) if not one.is_void and one.total is not None]
        score = self.rules.scale.score
        return [
            (
                Moment(_time_of(one), None if one.is_correction else score(one.value), score(one.total or 0)),
                score(then),
            )
            for one, then in zip(records, totals_by_time(self.board.operator, records), strict=True)
        ]

    def correct(self, player: PlayerId, score: ScoreInput) -> None:
        """Replace a player's all-time score, there and in each period that shows it."""
        now = milliseconds(time.time())

        def work(rules: Rules) -> None:
            if not self._send(
                rules, EDIT, "correct", player, value=rules.total_scale.value(score), milliseconds=now
            ):
                raise NotFound(f"{player!r} has no score to correct, or is banned.")

        self._store.attempt(work)

    def amend(
        self,
        player: PlayerId,
        result: str | int,
        score: ScoreInput,
        *,
        second: ScoreInput | None = None,
        details: Details | None = None,
    ) -> list[str]:
        """Give one result another score, as if it had come so. Returns the periods whose score changed."""

        def amended(rules: Rules, record: Record) -> Record:
            if record.is_correction:
                raise InvalidInput("That is a correction. Void it, or correct the score again.")
            value, first = (
                rules.scale.value(score),
                record.value if record.original is None else record.original,
            )
            return replace(
                record,
                value=value,
                second=record.second if second is None else rules.second_value(second),
                details=record.details if details is None else encode_details(details),
                original=None if value == first else first,
                state="",
            )

        return self._revise(player, result, amended)

    def void(self, player: PlayerId, result: str | int) -> list[str]:
        """Take one result back, as if it had never come. Returns the periods whose score changed."""

        def voided(rules: Rules, record: Record) -> Record:
            return replace(record, state=VOID_CORRECTION if record.is_correction else VOID)

        return self._revise(player, result, voided)

    def _records(self, player: PlayerId) -> list[Record]:
        id_ = player_id(player)
        reply = self._store.ask(DESCRIBE, "results", player=id_, term=search_term(id_)) or []
        return sorted(decode_records(self.rules, reply), key=lambda one: one.milliseconds)

    def _revise(
        self, player: PlayerId, result: str | int, change: Callable[[Rules, Record], Record]
    ) -> list[str]:
        for _ in range(_TRIES):
            changed = self._store.attempt(partial(self._try_revising, player_id(player), str(result), change))
            if changed is not None:
                return changed
        raise TallyboardError("The player's scores keep changing, so nothing was changed. Try again.")

    def _try_revising(
        self, player: str, result: str, change: Callable[[Rules, Record], Record], rules: Rules
    ) -> list[str] | None:
        request = {"player": player, "term": search_term(player), "first_day": rules.first_day()}
        reply = self._store.run(DESCRIBE, rules, {"action": "results", "with_scores": True, **request})
        if reply is None:
            raise NotFound(f"There is no player {player!r}.")
        listed, version, stored, parts, live, first_day, gap = reply
        records = decode_records(rules, listed)
        target = next((one for one in records if one.id == result), None)
        if target is None:
            raise NotFound(
                f"{player!r} has no result {result[:40]!r}, or the history no longer reaches it: "
                f"it keeps the last {rules.board.history_length:,}. Nothing was changed."
            )
        if gap and (gap == b"open" or target.number <= int(gap)):
            raise out_of_reach("it was switched off after that result")
        scores = decode_scores(stored, parts)
        replay, open_periods = Replay(rules, records, change(rules, target)), set(map(bytes.decode, live))
        changes = {}
        for period in replay.periods():
            is_part, old = period.startswith(PART), scores.get(period)
            is_open = int(period[len(PART) :]) >= first_day if is_part else period in open_periods
            if is_open and (score := replay.run(period, old)) != old:
                changes[period] = encode_score(score)
        revised = [new for old, new in zip(records, replay.after, strict=True) if new != old]
        is_written = self._send(
            rules,
            EDIT,
            "revise",
            player,
            version=version.decode(),
            records=[[one.position, one.as_list(rules)] for one in revised],
            parts={
                period[len(PART) :]: score for period, score in changes.items() if period.startswith(PART)
            },
            scores={period: score for period, score in changes.items() if not period.startswith(PART)},
        )
        names = ("rolling" if period.startswith(PART) else rules.public_name(period) for period in changes)
        return list(dict.fromkeys(filter(None, names))) if is_written else None


def _time_of(record: Record) -> datetime:
    return datetime.fromtimestamp(record.milliseconds / 1000, UTC)
