"""Works out a player's periods again after one of their results has been amended or voided.

Each result notes the scores that it replaced. So a period is wound back to just before the result, and played
forward from there.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

from leaderboard.rules import ALL_TIME, SECOND_LIMIT, SECOND_ZERO, Rules
from leaderboard.scores import LIMIT
from leaderboard.store.records import PART, UNCHANGED, UNKNOWN, VOID_CORRECTION, Record, StoredScore
from tallyboard.errors import InvalidInput

Maybe = StoredScore | None


@dataclass
class Scoring:
    """Works out the score that a result leads to, under a board's rules."""

    rules: Rules

    def after(self, score: Maybe, record: Record) -> Maybe:
        """Return the next score, which is `score` itself if the result changes nothing."""
        operator = self.rules.board.operator
        if record.is_correction:
            if _is_unknown(score):
                raise out_of_reach("it lacks the score that a later correction replaced")
            if not score or (operator != "sum" and score.value != record.original):
                return score
            value = score.value + record.value - (record.original or 0)
            return StoredScore(value, self.stamp(self._second(score), record.number), score.details)
        if record.is_void:
            return score
        details = None if operator == "sum" else record.details
        new = StoredScore(record.value, self.stamp(record.second or 0, record.number), details)
        if score and _is_unknown(score):
            return score if operator == "best" and new.value > score.value else new
        # The rest is `combine` of moves.lua.
        if score is None:
            return new
        if operator == "best":
            return new if self._key(new) < self._key(score) else score
        if operator == "latest":
            if not self.is_level(score, new):
                return new
            return score if score.details == details else score._replace(details=details)
        if self._key(new) == (0, 0):
            return score
        second = max(-SECOND_LIMIT, min(SECOND_LIMIT, self._second(score) + self._second(new)))
        return StoredScore(score.value + new.value, self.stamp(second, record.number))

    def play(self, score: Maybe, records: Iterable[Record]) -> Maybe:
        return reduce(self.after, records, score)

    def is_level(self, one: Maybe, other: Maybe) -> bool:
        return (one and self._key(one)) == (other and self._key(other))

    def stamp(self, second: int, number: int) -> str:
        text = str(second + SECOND_ZERO) if self.rules.second_scale else ""
        return text + (f"{number:012x}" if self.rules.board.ties == "first" else "")

    def _second(self, score: StoredScore) -> int:
        return self.rules.second_in(score.stamp)

    def _key(self, score: StoredScore) -> tuple[int, int]:
        return score.value, self._second(score)


@dataclass
class Replay:
    rules: Rules
    records: list[Record]  # As they were.
    revised: Record

    def __post_init__(self) -> None:
        self.scoring, self.at = Scoring(self.rules), self.revised.position
        listed = [*self.records[: self.at], self.revised, *self.records[self.at + 1 :]]
        self.after = [replace(one, steps=dict(one.steps)) for one in listed]
        if not self.revised.steps and self.records[self.at].state != VOID_CORRECTION:
            raise out_of_reach("it lacks the scores that this result replaced")
        for later in self.records[self.at + 1 :]:
            if later.is_correction and not later.is_void and self.rules.board.operator == "sum":
                raise InvalidInput("The total was corrected after that result. Void the correction first.")

    def periods(self) -> list[str]:
        return list(self.revised.steps)

    def run(self, period: str, current: Maybe) -> Maybe:
        """Return the period's new score, and note the new steps and totals in `after`."""
        chain = [one for one in self.records[self.at :] if period in one.steps]
        score = score_before(chain, period, current)
        unrevised = self.scoring.play(score, chain)
        if not self.scoring.is_level(unrevised, current):
            raise out_of_reach(f"its results do not add up to the score in {self._label(period)}")
        known = None  # What the results alone give, while the score before them is not known.
        for record in (self.after[one.position] for one in chain):
            before = score
            if not (record.is_correction and record.position == self.at):
                score = self.scoring.after(score, record)
            if not record.is_correction or score is not before:
                record.steps[period] = UNCHANGED if score is before else before
            else:
                del record.steps[period]  # The score that it corrected is no longer there.
                record.state = VOID_CORRECTION if period == ALL_TIME else record.state
            known = self.scoring.after(known, record) if _is_unknown(score) else score
            if period == ALL_TIME:
                record.total = known.value if known else None
            if score and abs(score.value) > LIMIT:
                raise InvalidInput("The total would be too large to keep exactly.")
        if _is_unknown(score):
            raise out_of_reach(f"it lacks earlier results of {self._label(period)}")
        return current if score == unrevised else score

    def _label(self, period: str) -> str:
        if period.startswith(PART):
            return "the rolling ranking"
        return repr(self.rules.period_label(self.rules.public_name(period) or period))


def score_before(records: list[Record], period: str, current: Maybe) -> Maybe:
    """Return the period's score before these records, which are the player's latest."""
    steps = (one.steps.get(period, UNCHANGED) for one in records)
    return next((before for before in steps if before is not UNCHANGED), current)


def _is_unknown(score: Maybe) -> bool:
    return score is not None and score.stamp == UNKNOWN


def out_of_reach(cause: str) -> InvalidInput:
    return InvalidInput(f"The player's history no longer reaches far enough: {cause}. Nothing was changed.")
