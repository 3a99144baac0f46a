"""Counts of events, and what their properties hold."""

import re
from dataclasses import dataclass, field
from datetime import date

from tallyboard.periods import Period, Unit
from visits.events.log import EventLog
from visits.queries.events import PropertySummary

TOP_VALUES = 10

_THINGS = "user|customer|account|member|order|invoice|product|item|session|transaction|post|plan"
_IDENTIFIER = re.compile(
    rf"id .*|({_THINGS})(id)?|(.* )?(id|uuid|guid|pk|key|ref|reference|number|no|nr|code|sku|ean|isbn|"
    "zip|zipcode|postcode|phone|status|version|year|timestamp)"
)


@dataclass(frozen=True)
class EventCount:
    name: str
    events: int | None  # None if none is found, and some of the days cannot say.
    unknown: int = 0  # Under a filter, the events that are left out because their days cannot answer it.


@dataclass(frozen=True)
class EventSummary:
    name: str
    events: int | None
    users: int | None
    properties: list[PropertySummary]
    unknown: int = 0
    notices: list[str] = field(default_factory=list)


def is_identifier(name: str) -> bool:
    """Whether a property's name, such as order_id or zipCode, says that its numbers are not amounts."""
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)
    return bool(_IDENTIFIER.fullmatch(" ".join(filter(None, words)).lower()))


def count_events(log: EventLog, first: date, last: date) -> list[EventCount]:
    names, span = log.names(), log.span(first, last)
    counts = map(EventCount, names, log.counts([(name, span) for name in names]))
    return sorted(counts, key=lambda count: -(count.events or 0))


def count_by_period(log: EventLog, name: str, first: date, last: date, unit: Unit) -> dict[Period, int]:
    periods = list(log.site.calendar.periods(first, last, unit))
    spans = (log.span(max(period.first, first), min(period.last, last)) for period in periods)
    return dict(zip(periods, log.counts([(name, span) for span in spans]), strict=True))
