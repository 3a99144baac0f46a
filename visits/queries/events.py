"""The event log: counts, single events, and what their properties hold."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import isfinite
from typing import NamedTuple

from more_itertools import map_reduce

from visits.history import numbers
from visits.history.snapshot import History
from visits.history.sql import FALSE, TRUE, Sql, is_among, sql, texts
from visits.history.sql import numbers as listed
from visits.money import AMOUNT_LIMIT
from visits.queries.matching import key_of, property_label, property_value
from visits.queries.min_people import with_enough_people
from visits.queries.selection import Selection

MAX_PROPERTIES_SHOWN = 100
_ID = re.compile(r"([0-9]{13})-([0-9]{12})")

# Sums are exact, but for numbers too large to be amounts. Taking the listed values from a sum leaves the
# sum of the rare ones, so those must stand for enough people too.
_PROPERTIES = """
WITH chosen AS NOT MATERIALIZED (SELECT * FROM {events} WHERE event = {event}), pairs AS NOT MATERIALIZED (
    SELECT unnest(map_keys(properties)) AS name, unnest(map_values(properties)) AS json, user_id, day,
        link, time
    FROM chosen
), spellings AS (
    SELECT *, {key} AS key, {rough} AS rough, CASE WHEN abs(rough) < {limit} THEN {exact} END AS exact,
        exact IS NOT NULL OR (rough IS NOT NULL AND name <> 'revenue') AS is_number
    FROM (SELECT *, {text} AS text FROM (SELECT name, json, count(*) AS size FROM pairs GROUP BY ALL))
), sightings AS NOT MATERIALIZED (SELECT * FROM pairs JOIN spellings USING (name, json)),
listed AS ({listed}), rare AS NOT MATERIALIZED (
    SELECT * FROM sightings WHERE is_number AND {hides_few} AND struct_pack(name, key) NOT IN (FROM listed)
), sums AS (
    SELECT name, sum(size) AS total, count(DISTINCT key) AS different,
        sum(size) FILTER (is_number) AS numbers,
        sum(exact * size) AS exact, sum(rough * size) FILTER (is_number AND exact IS NULL) AS rough
    FROM spellings GROUP BY name ORDER BY total DESC, name LIMIT {most}
), top AS (
    SELECT name, arg_max(json, (size, json)) AS usual, sum(size) AS events FROM spellings
    WHERE NOT {hides_few} OR struct_pack(name, key) IN (FROM listed) GROUP BY name, key
    QUALIFY row_number() OVER (PARTITION BY name ORDER BY events DESC, usual) <= {top}
)
SELECT name, total, different, numbers, exact, rough,
    (name NOT IN (SELECT name FROM rare) OR name IN ({rare_are_many}))
        AND (name <> 'revenue' OR (SELECT count(DISTINCT currency) FROM chosen) < 2),
    usual, events
FROM sums LEFT JOIN top USING (name) ORDER BY total DESC, name, events DESC, usual
"""


class EventId(NamedTuple):
    """Ids sort by time, and then by arrival."""

    time: int  # Unix milliseconds.
    number: int

    @classmethod
    def parse(cls, text: str) -> "EventId | None":
        return cls(*map(int, match.groups())) if (match := _ID.fullmatch(text)) else None

    def __str__(self) -> str:
        return f"{self.time:013d}-{self.number:012d}"


class EventIdRange(NamedTuple):
    """The ids from `low` up to, but not including, `high`."""

    low: EventId
    high: EventId

    @property
    def test(self) -> Sql:
        return sql(
            """time BETWEEN {first} AND {last} AND (time > {first} OR event_number >= {low})
            AND (time < {last} OR event_number < {high})""",
            first=self.low.time,
            low=self.low.number,
            last=self.high.time,
            high=self.high.number,
        )


@dataclass(frozen=True)
class ValueCount:
    value: bool | int | float | str
    events: int


@dataclass(frozen=True)
class PropertySummary:
    name: str
    events: int
    distinct: int
    top: list[ValueCount]
    # Of the values that are numbers. None if there are none, or if it would single someone out, add different
    # currencies, or be too large for a number.
    sum: float | None
    mean: float | None


def has_id(ids: Sequence[EventId]) -> Sql:
    return sql(
        "(time, event_number) IN (SELECT (unnest({times}), unnest({numbers})))",
        times=listed(one.time for one in ids),
        numbers=listed(one.number for one in ids),
    )


def count_events(selection: Selection, questions: Sequence[tuple[str, EventIdRange]]) -> list[int]:
    """Count the events of each name within the range beside it. A range is of whole milliseconds."""
    query = sql(
        """SELECT place, count(*) FROM {events} JOIN (
            SELECT unnest(range({size})) AS place, unnest({names}) AS event, unnest({lows}) AS low,
                unnest({highs}) AS high
        ) USING (event) WHERE time >= low AND time < high GROUP BY place""",
        events=selection.events,
        size=len(questions),
        names=texts(name for name, _ in questions),
        lows=listed(one.low.time for _, one in questions),
        highs=listed(one.high.time for _, one in questions),
    )
    counts = dict(selection.rows(query))
    return [counts.get(place, 0) for place in range(len(questions))]


def count_users(selection: Selection, event: str) -> int:
    template = "SELECT count(DISTINCT user_id) FROM {events} WHERE event = {event} AND user_id <> ''"
    return selection.rows(sql(template, events=selection.events, event=event))[0][0]


def list_events(selection: Selection, test: Sql, limit: int, newest_first: bool) -> list[tuple]:
    """Return each one's time, number, name, user and properties, whose values are JSON."""
    query = sql(
        """SELECT time, event_number, event, user_id, properties FROM {events} WHERE {test}
        ORDER BY time {order}, event_number {order} LIMIT {limit}""",
        events=selection.events,
        test=test,
        order=Sql("DESC" if newest_first else "ASC"),
        limit=limit,
    )
    return selection.rows(query)


def unanswered_events(selection: Selection) -> dict[date, Counter[str]]:
    """Count, by day and name, the events of which their visits cannot say whether they pass."""
    history, blind = selection.history, selection.blind_visits
    days = [day for day, one in history.days.items() if one.logged and not selection.can_answer(day)]
    if not (days or blind):
        return {}
    query = sql(
        "SELECT day, event, count(*) FROM events WHERE {on_days} OR {is_blind} GROUP BY ALL",
        on_days=is_among("day", days),
        is_blind=sql("link IN (SELECT link FROM {visits})", visits=blind) if blind else FALSE,
    )
    return map_reduce(
        history.rows(query), lambda row: row[0], lambda row: row[1:], lambda rows: Counter(dict(rows))
    )


def summarize_properties(
    selection: Selection, event: str, hides_few: bool, top: int
) -> list[PropertySummary]:
    """With `hides_few`, no value, sum or mean is given that may stand for too few people."""
    text, nothing = Sql("text"), Sql("SELECT struct_pack(name := '', key := '') WHERE false")
    query = sql(
        _PROPERTIES,
        events=selection.events,
        event=event,
        text=numbers.text_of(Sql("json")),
        key=key_of("property", text),
        exact=numbers.as_number(text, "DECIMAL(29, 18)"),
        rough=numbers.as_number(text, "DOUBLE"),
        limit=AMOUNT_LIMIT,
        hides_few=hides_few,
        listed=with_enough_people(Sql("struct_pack(name, key)"), Sql("sightings")) if hides_few else nothing,
        rare_are_many=with_enough_people(Sql("name"), Sql("rare")),
        most=MAX_PROPERTIES_SHOWN,
        top=top,
    )
    summaries = []
    for facts, values in map_reduce(
        selection.rows(query), lambda row: row[:-2], lambda row: row[-2:]
    ).items():
        name, events, different, count, exact, rough, may_add = facts
        total = (exact or 0) if rough is None else float(exact or 0) + rough
        has_sum = count and may_add and isfinite(total)
        shown = [ValueCount(json.loads(value), times) for value, times in values if times]
        sums = (float(total), float(total / count)) if has_sum else (None, None)
        summaries.append(PropertySummary(name, events, different, shown, *sums))
    return summaries


def property_names(history: History) -> list[str]:
    query = Sql("SELECT DISTINCT unnest(map_keys(properties)) FROM events")
    return sorted({name for (name,) in Selection(history).partial_rows(query)})


def property_values(history: History, name: str, containing: str, hides_few: bool, limit: int) -> list[str]:
    """Return the most common values that contain the text."""
    rows = sql(
        "(SELECT *, {key} AS key, {label} AS label FROM events WHERE {value} <> '')",
        key=key_of("property", property_value(name)),
        label=property_label(sql("properties[{name}]", name=name)),
        value=property_value(name),
    )
    query = sql(
        """SELECT mode(label) AS usual FROM {rows} WHERE contains({label}, {typed}) AND {is_shown}
        GROUP BY key ORDER BY count(*) DESC, usual LIMIT {limit}""",
        rows=rows,
        label=key_of("text", Sql("label")),
        typed=key_of("text", containing),
        is_shown=sql("key IN ({shared})", shared=with_enough_people(Sql("key"), rows)) if hides_few else TRUE,
        limit=limit,
    )
    return [value for (value,) in history.rows(query)]
