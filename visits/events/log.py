"""The event log: listing, counting, changing and deleting events."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.timeline import id_bounds
from visits.counters.event_names import count_unlogged, event_names, forget_event_name, require_event_name
from visits.counters.sites import Site
from visits.history import numbers
from visits.history.edits import Edit
from visits.history.rewriting import edit_history
from visits.history.snapshot import History
from visits.history.sql import TRUE, Sql, all_of, sql, texts
from visits.history.summaries import Summaries
from visits.queries.events import EventId, EventIdRange, count_events, has_id, list_events
from visits.queries.selection import Selection
from visits.reports.pruned import pruned_days
from visits.values import encode_properties, user_text, valid_name

Span = tuple[datetime | None, datetime | None]

_EVENTS_A_READ = 20_000
_END_OF_TIME = 10**13


@dataclass(frozen=True)
class Event:
    id: str
    name: str
    when: datetime
    user_id: str | None
    properties: dict[str, Any]


class EventLog:
    """One site's events, by name or by user. A range of time includes `start` and excludes `end`."""

    def __init__(self, site: str | None = None) -> None:
        self.site = Site.open(site)
        self._selection: Selection | None = None

    def passing(self, selection: Selection) -> "EventLog":
        """Return the same log, but with only the selection's events."""
        log = copy(self)
        log._selection = selection
        return log

    def names(self) -> list[str]:
        return event_names(self.site)

    def require_name(self, name: str) -> None:
        require_event_name(self.site, name)

    def span(self, first: date, last: date) -> tuple[datetime, datetime]:
        """The start and end of these days of the site."""
        return self.site.span(first, last)

    def count(self, name: str, start: datetime | None = None, end: datetime | None = None) -> int | None:
        """Return None if the range has a start, and none is left of days whose log retention has deleted."""
        [count] = self.counts([(name, (start, end))])
        if count or start is None:
            return count
        low, high = _ids_in(start, end)
        days = self._day_of(low), self._day_of(EventId(max(high.time - 1, 0), 0))
        return None if low < high and pruned_days(self.site, "events", *days) else 0

    def counts(self, questions: Sequence[tuple[str, Span]]) -> list[int]:
        if not (asked := [(valid_name(name), _ids_in(*span)) for name, span in questions]):
            return []
        whole = EventIdRange(min(one.low for _, one in asked), max(one.high for _, one in asked))
        return count_events(self._select(whole), asked)

    def between(
        self, name: str, start: datetime | None = None, end: datetime | None = None
    ) -> Iterator[Event]:
        """Oldest first, fetched in pages."""
        return self._oldest_first(_whose(name, None), _ids_in(start, end))

    def of_user(self, user_id: object) -> Iterator[Event]:
        return self._oldest_first(_whose(None, user_id), _ids_in())

    def page(
        self,
        name: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        user_id: object = None,
        cursor: str | None = None,
        size: int = 50,
    ) -> tuple[list[Event], str | None]:
        """Events of one name or of one user, newest first, and the cursor of the next page or None."""
        if size < 1:
            raise InvalidInput("A page holds at least one item.")
        ids = _ids_in(start, end)
        if cursor:
            if (after := EventId.parse(cursor)) is None:
                raise InvalidInput("That is not a cursor. Use the one that came with the previous page.")
            ids = ids._replace(high=min(ids.high, after))
        test = all_of([_whose(name, user_id), ids.test])
        events = _listed(self._select(ids), test, size + 1, newest_first=True)
        return events[:size], events[size - 1].id if events[size:] else None

    def get(self, event_id: str) -> Event:
        if wanted := EventId.parse(event_id):
            ids = EventIdRange(wanted, wanted._replace(number=wanted.number + 1))
            for event in _listed(self._select(ids), ids.test, 1):
                return event
        raise _no_such(event_id)

    def update(self, event_id: str, properties: Mapping[str, object]) -> None:
        """Set properties, and remove those given as None. The event keeps its place."""
        encode_properties({**self.get(event_id).properties, **properties})  # It refuses too many.
        given = encode_properties(properties)
        changed = sql(
            """map_from_entries(list_filter(
                map_entries(map_concat(properties, map({names}, {values}))),
                lambda one: NOT list_contains({removed}, one.key)
            ))""",
            names=texts(given),
            values=texts(given.values()),
            removed=texts(name for name, value in properties.items() if value is None),
        )
        money = {"revenue": numbers.revenue_of(changed), "currency": numbers.currency_of(changed)}
        if not self._edit([event_id], {"properties": changed, **money}):
            raise _no_such(event_id)

    def delete(self, *event_ids: str) -> int:
        """Take events out of the log. Goals and audiences, which are counted apart, do not change."""
        return count_deleted(self._edit(event_ids, None))

    def delete_name(self, name: str) -> int:
        """Delete the log of this event and who did it, which frees its name. Goals do not change."""
        changes = edit_history(self.site, {"events": Edit(_whose(name, None))})
        forget_event_name(self.site, name)
        return count_deleted(changes)

    def oldest(self) -> datetime | None:
        """How far back the log reaches."""
        days = History(self.site).days if self.names() else {}
        for day in (day for day, one in days.items() if one.logged):
            for event in _listed(Selection(History(self.site, day, day)), TRUE, 1):
                return event.when
        return None

    def unlogged(self) -> tuple[int, str]:
        """How many events were not logged because the site had too many names, and the last one's name."""
        return count_unlogged(self.site)

    def _select(self, ids: EventIdRange) -> Selection:
        return self._selection or Selection(History(self.site, self._day_of(ids.low), self._day_of(ids.high)))

    def _day_of(self, event: EventId) -> date:
        return self.site.calendar.day_of(event.time // 1000)

    def _oldest_first(self, whose: Sql, ids: EventIdRange) -> Iterator[Event]:
        selection = self._select(ids)
        while events := _listed(selection, all_of([whose, ids.test]), _EVENTS_A_READ):
            yield from events
            if len(events) < _EVENTS_A_READ or not (last := EventId.parse(events[-1].id)):
                return
            ids = ids._replace(low=last._replace(number=last.number + 1))

    def _edit(self, event_ids: Sequence[str], values: Mapping[str, Sql] | None) -> Summaries:
        if not (ids := list(filter(None, map(EventId.parse, event_ids)))):
            return {}
        edit = Edit(has_id(ids), values)
        return edit_history(self.site, {"events": edit}, self._day_of(min(ids)), self._day_of(max(ids)))


def count_deleted(changes: Summaries) -> int:
    """Return how many events an edit took out of the log."""
    return -sum(count for one in changes.values() for count in one.logged.values())


def _ids_in(start: datetime | None = None, end: datetime | None = None) -> EventIdRange:
    low, high = (bound[1:] for bound in id_bounds(start, end))
    return EventIdRange(
        EventId(min(int(low), _END_OF_TIME), 0), EventId(int(high) if end else _END_OF_TIME, 0)
    )


def _whose(name: str | None, user_id: object) -> Sql:
    if (name is None) == (user_id is None):
        raise InvalidInput("Give either an event's name or a user id.")
    if name is None:
        return sql("user_id = {user}", user=user_text(user_id))
    return sql("event = {name}", name=valid_name(name))


def _listed(selection: Selection, test: Sql, limit: int, newest_first: bool = False) -> list[Event]:
    return [
        Event(
            str(EventId(time, number)),
            name,
            _moment(time),
            user or None,
            {key: json.loads(value) for key, value in properties.items()},
        )
        for time, number, name, user, properties in list_events(selection, test, limit, newest_first)
    ]


def _moment(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def _no_such(event_id: str) -> NotFound:
    return NotFound(f"There is no event {event_id[:40]!r}.")
