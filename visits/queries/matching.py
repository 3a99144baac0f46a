"""Which stored values a filter, a goal or a step finds. A list has one row for all that one filter finds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

from more_itertools import map_reduce

from visits.dimensions import CASE_SENSITIVE
from visits.history import numbers
from visits.history.snapshot import History
from visits.history.sql import Sql, any_of, joined, literal, sql, texts

# Paths are compared as they are, and other text in any letter case. A property is also one number however
# that is spelt.
Kind = Literal["path", "text", "property"]

MOST_SPELLINGS = 100
# What lower case alone leaves apart. The last is the dot that Python keeps of a capital İ.
_SAME_LETTERS = {"ß": "ss", "ς": "σ", "i\u0307": "i"}
_STAR = re.compile(r"(?<!\\)\*")


def kind_of(dimension: str) -> Kind:
    return "path" if dimension in CASE_SENSITIVE else "text"


def key_of(kind: Kind, value: Sql | str) -> Sql:
    """Return what two values have in common if they are the same."""
    text = sql("{value}", value=value)
    if kind == "path":
        return text
    return _folded(numbers.one_spelling(text) if kind == "property" else text)


def row_key(dimension: str, value: str) -> str:
    """Return the same as `key_of`, for a value that is already in Python."""
    if dimension in CASE_SENSITIVE:
        return value
    return reduce(lambda text, pair: text.replace(*pair), _SAME_LETTERS.items(), value.lower())


def in_usual_spelling(dimension: str, counts: Mapping[str, int]) -> dict[str, int]:
    """Add up the counts of each value's spellings, under the most common one."""
    if dimension in CASE_SENSITIVE:
        return dict(counts)
    alike = map_reduce(counts, lambda value: row_key(dimension, value)).values()
    return {
        max(some, key=lambda one: (counts[one], one)): sum(map(counts.__getitem__, some)) for some in alike
    }


def by_row_key(dimension: str, counts: Mapping[str, int]) -> Counter[str]:
    return Counter(
        {row_key(dimension, one): count for one, count in in_usual_spelling(dimension, counts).items()}
    )


def property_value(name: str) -> Sql:
    """Return an event's value of the property as text, which is empty if it has none."""
    return sql("coalesce({text}, '')", text=numbers.text_of(sql("properties[{name}]", name=name)))


def property_label(json: Sql) -> Sql:
    """Return how a property's value is shown: text as it was given, and a number in its plain spelling."""
    return sql(
        "CASE WHEN starts_with({json}, '\"') THEN {text} ELSE {number} END",
        json=json,
        text=numbers.text_of(json),
        number=numbers.one_spelling(json),
    )


def as_pattern(value: str) -> str:
    """Return the pattern that finds just this value."""
    return value.replace("*", r"\*")


@dataclass(frozen=True)
class ValueMatcher:
    r"""Some values, or some patterns in which `*` is any text and `\*` is a star."""

    values: Sequence[str]
    kind: Kind
    is_pattern: bool = False
    names: Mapping[str, str] = field(default_factory=dict)  # A code among these also matches by its name.

    def matches(self, value: Sql) -> Sql:
        """Return the test. Empty text is no value and matches nothing, and for NULL the answer is NULL."""
        if self.is_pattern:
            found = any_of(self._matches_one(typed, value) for typed in self.values)
        else:
            keys = joined(", ", (key_of(self.kind, typed) for typed in self.values))
            found = sql("{key} IN ({keys})", key=key_of(self.kind, value), keys=keys)
        return sql("({value} <> '' AND {found})", value=value, found=found)

    def spellings(self, history: History, rows: Sql, value: Sql) -> dict[str, list[str]]:
        """Return up to MOST_SPELLINGS of the stored values that each of ours finds among the rows."""
        places = (
            sql("CASE WHEN {test} THEN {at} END", test=self._matches_one(typed, Sql("value")), at=at)
            for at, typed in enumerate(self.values)
        )
        query = sql(
            """SELECT place, min(value, {most}) FROM (
                SELECT value, unnest([{places}]) AS place
                FROM (SELECT DISTINCT {value} AS value FROM {rows} WHERE {matches})
            ) WHERE place IS NOT NULL GROUP BY place""",
            most=MOST_SPELLINGS,
            places=joined(", ", places),
            value=value,
            rows=rows,
            matches=self.matches(value),
        )
        found = dict(history.rows(query))
        return {typed: found.get(at, []) for at, typed in enumerate(self.values)}

    def _matches_one(self, typed: str, value: Sql) -> Sql:
        pieces = [piece.replace(r"\*", "*") for piece in _STAR.split(typed)] if self.is_pattern else [typed]

        def test(text: Sql) -> Sql:
            if len(pieces) == 1:
                return sql("{key} = {typed}", key=key_of(self.kind, text), typed=key_of(self.kind, pieces[0]))
            # Unlike LIKE, a regular expression never backtracks here, however many stars there are.
            kind: Kind = "path" if self.kind == "path" else "text"
            expression = key_of(kind, "(?s)" + ".*".join(map(re.escape, pieces)))
            return sql(
                "regexp_full_match({key}, {expression})", key=key_of(kind, text), expression=expression
            )

        if not self.names:
            return test(value)
        return sql(
            """({by_code} OR {value} IN (
                SELECT code FROM (SELECT unnest({codes}) AS code, unnest({names}) AS label) WHERE {by_name}
            ))""",
            by_code=test(value),
            value=value,
            codes=texts(self.names),
            names=texts(self.names.values()),
            by_name=test(Sql("label")),
        )


def _folded(text: Sql) -> Sql:
    folded = sql("lower({text})", text=text)
    for old, new in _SAME_LETTERS.items():
        folded = sql("replace({text}, {old}, {new})", text=folded, old=literal(old), new=literal(new))
    return folded
