"""The events of a query's days that pass its filters."""

from collections import Counter
from datetime import date
from functools import cached_property

from tallyboard.errors import InvalidInput
from visits.audiences import Audience
from visits.events.log import EventLog
from visits.events.summary import TOP_VALUES, EventCount, EventSummary, count_events
from visits.history.snapshot import History
from visits.limits import MAX_LISTED
from visits.queries.events import PropertySummary, count_users, summarize_properties, unanswered_events
from visits.queries.selection import Selection
from visits.reports.filter_notices import filter_notices
from visits.reports.imported import imported_days, imported_notice
from visits.reports.labels import days_label
from visits.reports.pruned import pruned_days, pruned_notice
from visits.reports.query import Query
from visits.reports.traffic import Traffic


class SelectedEvents:
    """An event passes if its visit does, unless it has another value of a property than a filter asks for."""

    def __init__(self, query: Query) -> None:
        self.query, log = query, EventLog(query.site.name)
        self._traffic = Traffic(query) if query.filters else None
        self._selection = (
            self._traffic.selection
            if self._traffic
            else Selection(History(query.site, query.first, query.last))
        )
        self.log = log.passing(self._selection)
        self.span = log.span(query.first, query.last)
        self._hides_few = query.may_see != "users"

    @cached_property
    def unanswered(self) -> dict[date, Counter[str]]:
        return unanswered_events(self._selection) if self._traffic else {}

    def counts(self) -> list[EventCount]:
        counts = count_events(self.log, self.query.first, self.query.last)
        return [
            EventCount(one.name, self._if_known(one.name, one.events), self.unknown[one.name])
            for one in counts
        ]

    @cached_property
    def pruned(self) -> list[date]:
        return pruned_days(self.query.site, "events", self.query.first, self.query.last)

    @cached_property
    def imported(self) -> list[date]:
        return imported_days(self.query.site, self.query.first, self.query.last)

    @cached_property
    def without_users(self) -> list[date]:
        return pruned_days(self.query.site, "users", self.query.first, self.query.last)

    def total(self, name: str) -> int | None:
        return self._if_known(name, self.log.counts([(name, self.span)])[0])

    def _if_known(self, name: str, count: int | None) -> int | None:
        """What is left of a pruned log is worth showing, but none left does not mean that there were none."""
        return None if not count and (self.pruned or self.imported or self.unknown[name]) else count

    @cached_property
    def unknown(self) -> Counter[str]:
        return sum(self.unanswered.values(), Counter[str]())

    def summary(self, name: str) -> EventSummary:
        self.log.require_name(name)
        query = self.query
        if self._traffic:
            users = self._if_known(name, count_users(self._selection, name))
        else:
            users = Audience.did(name, query.first, query.last, site=query.site.name).count()
        if not users and (self.without_users or self.imported):
            users = None
        properties = summarize_properties(self._selection, name, self._hides_few, TOP_VALUES)
        gaps = [
            pruned_notice("events", self.pruned, "Counts and properties leave those days out."),
            pruned_notice("users", self.without_users, "The users who did it then are left out."),
            imported_notice(self.imported, "Their events are not known."),
        ]
        notices = [*self.notices(), *filter(None, gaps)]
        return EventSummary(name, self.total(name), users, properties, self.unknown[name], notices)

    def every_value(self, name: str) -> list[PropertySummary]:
        """Return each property with all its values. More than can be listed are refused."""
        self.log.require_name(name)
        properties = summarize_properties(self._selection, name, self._hides_few, MAX_LISTED + 1)
        for one in (one for one in properties if len(one.top) > MAX_LISTED):
            raise InvalidInput(
                f"The property {one.name!r} has more than {MAX_LISTED:,} values. Choose fewer days, or use "
                "export_hits."
            )
        return properties

    def notices(self) -> list[str]:
        if not self._traffic:
            return []
        pruned = self.unanswered.keys() & self._traffic.days_without("breakdowns")
        outcome = "A filter cannot say which of those days' events pass, so they are left out."
        found = [pruned_notice("breakdowns", pruned, outcome), *filter_notices(self._traffic)]
        if days := self.unanswered.keys() - pruned - self._traffic.unanswered_days.keys():
            found.append(
                f"Some visits of {days_label(days)} do not say who made them, so this filter "
                "leaves their events out."
            )
        return list(filter(None, found))
