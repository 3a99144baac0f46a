"""The dashboard's answers, for Python."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any

from django.http import QueryDict

from tallyboard.errors import InvalidInput
from visits.counters.sites import Site
from visits.events import Event
from visits.events.selected import SelectedEvents
from visits.events.summary import EventCount, EventSummary
from visits.history.snapshot import History
from visits.queries.public_tables import answer
from visits.reports import saved_filters
from visits.reports.filters import as_parameters
from visits.reports.flow import build_flow
from visits.reports.notices import notices
from visits.reports.overview import TOP_ROWS, build_report
from visits.reports.query_form import parse_query
from visits.reports.results import Flow, Report, Table
from visits.reports.tables import RankedTable
from visits.reports.traffic import Traffic


class Stats:
    """Some days of a site, by default the last 30. Its arguments are those of the `report` command."""

    def __init__(
        self,
        first: date | None = None,
        last: date | None = None,
        *,
        period: str = "",
        filters: Iterable[str] | str = (),
        goal: str = "",
        attribution: str = "",
        compare: str = "",
        interval: str = "",
        include_suspected: bool = False,
        site: str | None = None,
    ) -> None:
        parameters: QueryDict = as_parameters(filters)
        given = {"from": first, "to": last, "period": period, "compare": compare, "interval": interval}
        given |= {"goal": goal, "attribution": attribution, "include_suspected": "1" * include_suspected}
        parameters.update({name: str(value or "") for name, value in given.items()})
        self._query = parse_query(Site.existing(site), parameters, may_see="users")

    def report(self, limit: int | None = TOP_ROWS) -> Report:
        return build_report(Traffic(self._query), limit=_valid_limit(limit))

    def table(
        self, name: str, *, search: str = "", sort: str = "", order: str = "", limit: int | None = None
    ) -> Table:
        traffic = Traffic(self._query)
        table = RankedTable(traffic, name, search, sort, order).part(limit=_valid_limit(limit))
        table.notices[:0] = notices(traffic, of_figures=name == "series", of_list=name)
        return table

    def flow(self, *path: str, limit: int | None = TOP_ROWS) -> Flow:
        return build_flow(Traffic(self._query), path, _valid_limit(limit))

    def events(self) -> list[EventCount]:
        return SelectedEvents(self._query).counts()

    def event(self, name: str) -> EventSummary:
        return SelectedEvents(self._query).summary(name)

    def event_log(self, name: str) -> Iterator[Event]:
        """Oldest first."""
        selected = SelectedEvents(self._query)
        return selected.log.between(name, *selected.span)


def sql(text: str, site: str | None = None) -> list[dict[str, Any]]:
    """Answer one query on the tables `visits`, `hits` and `events`, with a dictionary for each row."""
    columns, rows = answer(History(Site.existing(site)), text)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def save_filter(name: str, filters: Sequence[str] | str, *, site: str | None = None) -> None:
    saved_filters.save_filter(Site.existing(site).name, name, filters)


def save_page_group(name: str, patterns: Sequence[str] | str, *, site: str | None = None) -> None:
    saved_filters.save_page_group(Site.existing(site).name, name, patterns)


def _valid_limit(limit: int | None) -> int | None:
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise InvalidInput("A limit must be at least 1.")
    return limit
