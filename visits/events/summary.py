"""Counts of events, and what their properties hold."""

import heapq
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import orjson

from tallyboard.periods import Period, Unit
from visits.audiences import Audience
from visits.events.log import EventLog, Span, user_in
from visits.recording.calls import PROPERTY_PREFIX

TOP_VALUES = 10
MAX_PROPERTIES_SHOWN = 100
# A value may be someone's address or order number. It counts as a total once this many people share it.
CROWD = 3


@dataclass(frozen=True)
class EventCount:
    name: str
    events: int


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
    sum: float | None  # Of the values that are numbers. None if there are none.
    mean: float | None


@dataclass(frozen=True)
class EventSummary:
    name: str
    events: int
    users: int
    properties: list[PropertySummary]


def count_events(log: EventLog, first: date, last: date) -> list[EventCount]:
    names, span = log.names(), log.span(first, last)
    counts = map(EventCount, names, log.counts([(name, span) for name in names]))
    return sorted(counts, key=lambda count: -count.events)


def count_by_period(log: EventLog, name: str, first: date, last: date, unit: Unit) -> dict[Period, int]:
    periods = list(Period.covering(first, last, unit))
    spans = (log.span(max(period.first, first), min(period.last, last)) for period in periods)
    return dict(zip(periods, log.counts([(name, span) for span in spans]), strict=True))


def summarize(log: EventLog, name: str, first: date, last: date, *, rare_values: bool = True) -> EventSummary:
    """Without `rare_values`, a value is listed only if several people share it."""
    span = log.span(first, last)
    users = len(Audience.did(name, first, last, site=log.site.name))
    return EventSummary(name, log.count(name, *span), users, _properties(log, name, span, rare_values))


def _properties(log: EventLog, name: str, span: Span, rare_values: bool) -> list[PropertySummary]:
    log.require_readable([(name, span)])
    # Values stay JSON text until the end. That is fast, keeps `true` apart from 1, and sums exactly.
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    people: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for _, flat in log.rows(name, span):
        fields = dict(zip(flat[::2], flat[1::2], strict=True))
        topics, visit = fields.pop(""), fields.pop("visit")
        for field, value in fields.items():
            counts[field][value] += 1
            if not rare_values and len(sharing := people[field, value]) < CROWD:
                sharing.add(user_in(orjson.loads(topics)) or visit)

    summaries = []
    for field in sorted(counts, key=lambda field: (-counts[field].total(), field))[:MAX_PROPERTIES_SHOWN]:
        values = counts[field]
        listed = (value for value in values if rare_values or len(people[field, value]) == CROWD)
        top = heapq.nsmallest(TOP_VALUES, ((-values[value], value) for value in listed))
        numbers = {value: count for value, count in values.items() if value[0] in "-0123456789"}
        total = sum(Decimal(value) * count for value, count in numbers.items())
        summaries.append(
            PropertySummary(
                field.removeprefix(PROPERTY_PREFIX),
                values.total(),
                len(values),
                [ValueCount(json.loads(value), -count) for count, value in top],
                float(total) if numbers else None,
                float(total / sum(numbers.values())) if numbers else None,
            )
        )
    return summaries
