"""Turns the timeline of one player's results into today's records.

A record notes the scores that it replaced, and an item of a timeline does not. So each period's score before
the first item is inferred, and the items are played forward from there.
"""

from dataclasses import dataclass
from datetime import date
from typing import Any

import orjson

from leaderboard.rules import ALL_TIME, Rules
from leaderboard.store.records import (
    CORRECTION,
    PART,
    UNCHANGED,
    UNKNOWN,
    Record,
    StoredScore,
    decode_records,
    decode_scores,
)
from leaderboard.store.replay import Maybe, Scoring, score_before


def upgraded_results(
    rules: Rules,
    open_periods: set[str],
    items: list[Any],
    listed: list[Any],
    scores: list[Any],
    parts: list[Any],
) -> list[Any]:
    """Return all of a player's results as they are stored today, in the order of their arrival."""
    earlier, later = _decode_items(rules, items), decode_records(rules, listed)
    if earlier:
        _Timeline(rules, earlier, later).add_steps(open_periods, decode_scores(scores, parts))
    return [record.as_list(rules) for record in earlier + later]


def _decode_items(rules: Rules, items: list[Any]) -> list[Record]:
    records = []
    for item_id, fields in sorted(items, key=lambda item: int(item[0].partition(b"-")[2])):
        value, total, original, state = (orjson.loads(text or b"null") for text in fields)
        milliseconds, number = map(int, item_id.split(b"-"))
        if value is None:
            value, state = total, CORRECTION
        if rules.board.ties != "first":
            number = 0  # Such a board did not number its results, so its count begins after these.
        if value is not None:  # A backup of a running site may lack an item that its timeline names.
            records.append(
                Record(
                    item_id.decode(), number, milliseconds, value, total, None, None, original, state or ""
                )
            )
    return records


@dataclass
class _Timeline:
    rules: Rules
    items: list[Record]
    later: list[Record]  # These came after the items, and have their steps.

    def __post_init__(self) -> None:
        self.scoring = Scoring(self.rules)
        # A correction did not note what it replaced, so it and all before it are left without steps.
        self.cut = max((at + 1 for at, one in enumerate(self.items) if one.is_correction), default=0)
        self.oldest_day = min(one.day(self.rules) for one in self.items)

    def add_steps(self, open_periods: set[str], scores: dict[str, StoredScore]) -> None:
        chains: dict[str, list[Record]] = {}
        for record in self.items[self.cut :]:
            for period in record.periods_by_code(self.rules).values():
                chains.setdefault(period, []).append(record)
        for period, chain in chains.items():
            is_open = period in scores or period in open_periods or self._is_open_part(period)
            end, shown = score_before(self.later, period, scores.get(period)), self.scoring.play(None, chain)
            if not is_open or (shown and not end):  # The board may not have had such periods at the time.
                continue
            score = self._start(period, chain[0], shown, end) if end else None
            if score and self.cut and period == ALL_TIME:
                corrected = self._known(self.items[self.cut - 1].value, chain[0], end)
                score = (
                    corrected if self.scoring.is_level(self.scoring.play(corrected, chain), end) else score
                )
            for record in chain:
                before, score = score, self.scoring.after(score, record)
                record.steps[period] = UNCHANGED if score is before else before

    def _start(self, period: str, first: Record, shown: Maybe, end: StoredScore) -> Maybe:
        """Return the score before the first item. The items alone give `shown`, and really led to `end`."""
        operator = self.rules.board.operator
        if not shown or (operator == "best" and end.value < shown.value):
            return end
        if self._is_whole(period) and shown.value == end.value:
            return None
        if operator == "sum" and shown.value != end.value:
            return end._replace(value=end.value - shown.value)
        if operator == "best" and period == ALL_TIME and first.total is not None:
            if first.is_void or first.total < first.value:
                return self._known(first.total, first, end)
            if first.original is None:
                return StoredScore(first.total, UNKNOWN)
        return StoredScore(end.value, UNKNOWN)

    def _known(self, value: int, first: Record, end: Maybe) -> StoredScore:
        return end if end and end.value == value else StoredScore(value, self.scoring.stamp(0, first.number))

    def _is_whole(self, period: str) -> bool:
        """Return whether no item of the period is lost. A full timeline dropped its oldest, by their time."""
        if self.cut:
            return False
        first = self.items[0]
        is_short = len(self.items) + len(self.later) < self.rules.board.history_length
        if is_short and first.total == (None if first.is_void else first.value):
            return True
        return period != ALL_TIME and self._first_day(period) > self.oldest_day

    def _is_open_part(self, period: str) -> bool:
        return period.startswith(PART) and self._first_day(period).toordinal() >= self.rules.first_day()

    def _first_day(self, period: str) -> date:
        is_part = period.startswith(PART)
        return date.fromordinal(int(period[len(PART) :])) if is_part else self.rules.period(period).first
