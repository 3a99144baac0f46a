"""The range and the filters that a route is asked about, and how much its token may see."""

from typing import Any

from django.http import HttpRequest

from tallyboard.errors import InvalidInput
from tallyboard.models import Scope
from visits.counters.sites import Site
from visits.dimensions import LABELS
from visits.reports.filters import SAVED, filter_named
from visits.reports.query import Clearance, Query
from visits.reports.query_form import ATTRIBUTIONS, COMPARISONS, INTERVALS, PRESETS, parse_query


def _parameter(name: str, description: str, **schema: Any) -> dict[str, Any]:
    return {"name": name, "in": "query", "description": description, "schema": {"type": "string", **schema}}


# The dashboard's own form reads these, so they are only described here.
_FILTERS = [
    *(
        _parameter(
            name,
            f"A filter. Repeat it for any of several. {name}! is 'is not', and {name}~ takes a pattern. "
            f"and.{name}, and2.{name} and so on must hold as well.",
        )
        for name in LABELS
    ),
    _parameter("page_group", "Visits to a saved group of pages."),
    _parameter("signed_in", "Whether the visit had a user.", enum=["yes", "no"]),
    _parameter("audience", "Visits of a saved audience's users. It needs the scope 'users'."),
    _parameter(SAVED, "Filters that were saved by name. property.NAME filters by an event's property."),
]
_QUERY = [
    _parameter("from", "The first day.", format="date"),
    _parameter("to", "The last day, included.", format="date"),
    _parameter("period", "Instead of dates. The default is 30d.", enum=list(PRESETS)),
    _parameter("interval", "The step of the series.", enum=list(INTERVALS)),
    _parameter("compare", "What to compare with.", enum=list(COMPARISONS)),
    _parameter("include_suspected", "Also count visits suspected of being bots.", enum=["true", "false"]),
    _parameter("goal", "An event, or a pattern of pages. Rows gain conversions and revenue."),
    _parameter("attribution", "Credit the converting visit, or the user's first.", enum=list(ATTRIBUTIONS)),
    *_FILTERS,
]

# For a route's `openapi_extra`.
WITH_FILTERS, WITH_QUERY = {"parameters": _FILTERS}, {"parameters": _QUERY}
QUERY_PARAMETERS = [parameter["name"] for parameter in _QUERY]


def clearance(request: Any, site: str) -> Clearance:
    return "users" if request.auth.allows(Scope.USERS, site) else "totals"


def query_of(request: HttpRequest, site: str) -> Query:
    return parse_query(Site.open(site), request.GET, clearance(request, site))


def refuse_other_parameters(request: HttpRequest, *known: str, filters: bool = True) -> None:
    """Ignoring a misspelt filter would pass off the unfiltered figures as filtered."""
    for name in request.GET:
        if name not in known and not (filters and filter_named(name)):
            raise InvalidInput(f"There is no parameter {name[:40]!r}.")
