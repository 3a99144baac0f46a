"""A player's results as they are stored.

In Redis a record is [number, milliseconds, value, total, steps, second, details, original, state, id], where
the last five may be missing. The id is otherwise the number. `steps` lists in turn each period that the
result went into, and the score that it replaced there. A period is a name, or a number for one that follows
from the time.

Most have the short form [number, seconds, milliseconds left over, value, total, digits, *replaced values].
`digits` has one in base 4 for each numbered period, the first lowest: the result did not go into it (0), was
the first there (1), changed nothing (2), or replaced the next of the values (3).
"""

from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from leaderboard.rules import ALL_TIME, UNIT_CODES, Rules
from tallyboard.periods import Period

VOID, CORRECTION, VOID_CORRECTION = "void", "correction", "void correction"
PART = "part:"  # And a day's ordinal: that day's share of the rolling ranking.

# This stamp marks a replaced score that is not known. Where the best counts, it was no better than the value.
UNKNOWN = "unknown"

_SAME_DETAILS = 0


class StoredScore(NamedTuple):
    value: int
    stamp: str = ""
    details: str | None = None


UNCHANGED = StoredScore(0, "unchanged")  # In place of the earlier score, where a result changed nothing.


@dataclass
class Record:
    id: str
    number: int
    milliseconds: int
    value: int
    total: int | None  # The all-time value that resulted.
    second: int | None = None
    details: str | None = None
    original: int | None = None  # The value before it was amended, or the one that a correction replaced.
    state: str = ""
    position: int = 0  # In the list, which is in the order of arrival.
    steps: dict[str, StoredScore | None] = field(default_factory=dict)

    @property
    def is_correction(self) -> bool:
        return self.state in (CORRECTION, VOID_CORRECTION)

    @property
    def is_void(self) -> bool:
        return self.state in (VOID, VOID_CORRECTION)

    def day(self, rules: Rules) -> date:
        return rules.calendar.day_of(self.milliseconds / 1000)

    def periods_by_code(self, rules: Rules) -> dict[int, str]:
        day = self.day(rules)
        units = {code: Period.containing(day, unit).name for unit, code in UNIT_CODES.items()}
        return {1: ALL_TIME, **units, 5: f"{PART}{day.toordinal()}"}

    def as_list(self, rules: Rules) -> list[Any]:
        codes = {period: code for code, period in self.periods_by_code(rules).items()}
        steps: list[Any] = []
        for period, before in self.steps.items():
            is_bare = before and not (before.stamp or before.details)
            kept = "" if before is UNCHANGED else before.value if before and is_bare else encode_score(before)
            steps += codes.get(period, period), kept
        own_id = None if self.id == str(self.number) else self.id
        rest = [self.second, self.details, self.original, self.state or None, own_id]
        while rest and rest[-1] is None:
            rest.pop()
        stored = (self.number, self.milliseconds, self.value, self.total, steps, *rest)
        return [False if one is None else one for one in stored]


def totals_by_time(operator: str, records: list[Record]) -> list[int]:
    """The all-time value after each of these, which are in order of time, had they also arrived so."""
    if not records or all(one.position < later.position for one, later in pairwise(records)):
        return [one.total or 0 for one in records]
    first, totals = min(records, key=lambda one: one.position), list[int]()
    for one in records:
        # What the history has lost is taken to come just before the first that it kept.
        value, before = (one.total or 0) if one is first else one.value, totals[-1] if totals else None
        if one.is_correction and operator == "sum" and one is not first and one.original is not None:
            value = (before or 0) + one.value - one.original
        elif before is not None and not one.is_correction:
            value = {"best": min(before, value), "latest": value, "sum": before + value}[operator]
        totals.append(value)
    return totals


def encode_score(score: StoredScore | None) -> Any:
    return [part for part in score if part is not None] if score else False


def decode_score(value: int, stamp: bytes, details: bytes | None = None) -> StoredScore:
    return StoredScore(value, stamp.decode(), details.decode() if details else None)


def decode_scores(scores: list[Any], parts: list[Any]) -> dict[str, StoredScore]:
    """Return a player's scores by period, with each day's part of the rolling ranking."""
    by_period = {period.decode(): decode_score(*score) for period, score in scores}
    return by_period | {f"{PART}{day}": decode_score(*score) for day, *score in parts}


def decode_records(rules: Rules, listed: list[Any]) -> list[Record]:
    """Return the records in the order of their arrival."""
    return [_decode_record(rules, position, one) for position, one in enumerate(listed)]


def _decode_record(rules: Rules, position: int, stored: list[Any]) -> Record:
    stored = [*(stored if isinstance(stored[4], list) else _lengthened(*stored)), *[None] * 5]
    number, milliseconds, value, total, steps, second, details, original, state, own_id = stored[:10]
    id_ = own_id.decode() if own_id else str(number)
    record = Record(id_, number, milliseconds, value, total, second, details and details.decode(), original)
    record.state, record.position = (state or b"").decode(), position
    periods, last_details = record.periods_by_code(rules), None
    for period, before in zip(steps[::2], steps[1::2], strict=True):
        if isinstance(before, list):
            if before[2:]:
                before[2] = last_details = last_details if before[2] == _SAME_DETAILS else before[2]
            before = decode_score(*before)
        elif before is not None:
            before = UNCHANGED if before == b"" else StoredScore(before)
        record.steps[periods[period] if isinstance(period, int) else period.decode()] = before
    return record


def _lengthened(
    number: int, seconds: int, rest: int, value: int, total: int, digits: int, *replaced: int
) -> list[Any]:
    steps, values = list[Any](), iter(replaced)
    for period in range(1, 6):
        digits, digit = divmod(digits, 4)
        if digit:
            steps += period, None if digit == 1 else b"" if digit == 2 else next(values)
    return [number, 1000 * seconds + rest, value, total, steps]
