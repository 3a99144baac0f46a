"""The filters of the dashboard, asked of an audience's visits or events."""

import time
from dataclasses import dataclass
from datetime import date
from typing import Literal

from visits.counters.bitmaps import Bitmap, SetAlgebra
from visits.counters.expressions import Expression
from visits.counters.sites import Site
from visits.counters.users import UserSet
from visits.history.snapshot import History
from visits.queries.audiences import Passing, by_first_event, by_first_visit, users_who_did, users_who_visited
from visits.queries.selection import Selection
from visits.reports.conditions import conditions_of
from visits.reports.filters import as_parameters, read_filters
from visits.reports.query import Clearance, Query

FilteredKind = Literal["active", "first_seen", "did", "first_did"]

WHY_UNKNOWN = "Their visits were recorded without that detail, or retention has deleted it."


@dataclass(frozen=True)
class Filtered:
    """Those of the users of some days who pass the filters."""

    users: Expression
    kind: FilteredKind
    first: date
    last: date
    filters: tuple[str, ...]
    event: str = ""
    may_see: Clearance = "users"

    def __post_init__(self) -> None:
        as_parameters(self.filters)

    def bitmap(self, site: Site, work: SetAlgebra) -> Bitmap:
        users = self.users.bitmap(site, work)
        return work.intersection([users, work.from_bytes(self._passing(site, work.read(users)).sure)])

    def has(self, site: Site, number: int) -> bool:
        with SetAlgebra(site) as work:
            return self.users.has(site, number) and work.has(self.bitmap(site, work), number)

    def unknown(self, site: Site) -> int:
        """How many are left out because what is stored cannot say whether they pass."""
        with SetAlgebra(site) as work:
            users = self.users.bitmap(site, work)
            sure, doubted = map(work.from_bytes, self._passing(site, work.read(users)))
            return work.count(work.difference(work.intersection([users, doubted]), sure))

    def query(self, site: Site) -> Query:
        # Someone who is first seen by an event may view their first page on any later day.
        last = max(self.last, site.calendar.today()) if self.kind == "first_seen" else self.last
        filters = read_filters(site.name, as_parameters(self.filters))
        return Query(site, self.first, last, time.time(), filters, may_see=self.may_see)

    def _passing(self, site: Site, users: bytes) -> Passing:
        query = self.query(site)
        selection = Selection(History(site, query.first, query.last), conditions_of(query))
        if self.kind == "active":
            return users_who_visited(selection)
        if self.kind == "first_seen":
            return by_first_visit(selection, UserSet(site, users))
        return (users_who_did if self.kind == "did" else by_first_event)(selection, self.event)
