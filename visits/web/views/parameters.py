"""The URL parameters that each page applies. Any other is named, so that it does not seem to have worked."""

from django.http import QueryDict

from tallyboard.did_you_mean import some_of
from tallyboard.errors import InvalidInput
from visits.dimensions import DIMENSIONS
from visits.reports.filters import filter_named
from visits.reports.server_tables import SERVER_TABLES
from visits.web.views import funnel_form

_PANEL_ORDER = ("sources", "pages", "places", "software", "goals")
_LEADING = ("source", "channel", "utm_campaign", "browser", "os")  # People look for these first.
_TABLES = sorted(DIMENSIONS, key=lambda one: (*_LEADING, one.name).index(one.name))

# Each panel of the overview shows one of its tables. The panel's name is the parameter that says which.
PANELS = {
    **{panel: tuple(one.name for one in _TABLES if one.panel == panel) for panel in _PANEL_ORDER},
    "server": tuple(SERVER_TABLES),
}

_DAYS = {"period", "from", "to"}
_FILTERS = {"dimension", "property", "test", "values"}  # Those of the form. A page with them takes filters.
_OVERVIEW = {
    *_DAYS,
    *_FILTERS,
    *PANELS,
    "interval",
    "compare",
    "metric",
    "include_suspected",
    "goal",
    "attribution",
}

_OF_PAGE = {
    "overview": _OVERVIEW,
    "table": {*_OVERVIEW, "search", "sort", "order", "p"},  # It keeps the overview's for the way back.
    "map": _OVERVIEW,
    "flow": {*_DAYS, *_FILTERS, "include_suspected", "path"},
    "live": set(),
    "day": {"date", "p"},
    "combine": {"day", "hour", "at", "around", "mode", "p"},
    "events": {*_DAYS, *_FILTERS, "interval", "name", "cursor"},
    "funnels": {*_DAYS, *_FILTERS, *funnel_form.PARAMETERS, "name", "then"},
    "engagement": {*_DAYS, "interval"},
    "retention": {"start", "back", "unit", "periods", "last", "split", "event", "property", "group"},
}


def applied(page: str, given: QueryDict) -> QueryDict:
    kept = QueryDict(mutable=True)
    for name, values in given.lists():
        if _applies(page, name):
            kept.setlist(name, values)
    return kept


def range_and_filters(given: QueryDict) -> dict[str, list[str]]:
    """The parameters that select visits, to carry to a page that takes no others."""
    return {name: values for name, values in given.lists() if name in _DAYS or filter_named(name)}


def ignored_notices(page: str, given: QueryDict) -> list[str]:
    names = [name for name in given if name != "site" and not _applies(page, name)]
    filters = [f"{name}={given[name]}" for name in names if filter_named(name)]
    others = [name for name in names if not filter_named(name)]
    found = []
    if filters:
        found.append(f"Filters do not apply to this page, so it ignores {some_of(filters)}.")
    if others:
        found.append(f"This page ignores {some_of(others)} in its address: it has no such parameter.")
    return found


def require_applied(page: str, given: QueryDict) -> None:
    """For the page's file. It has no place for a notice, so a misspelt filter would seem to have worked."""
    if names := [name for name in given if name != "site" and not _applies(page, name)]:
        raise InvalidInput(f"This file has no parameter {some_of(names)}.")


def _applies(page: str, name: str) -> bool:
    return name in _OF_PAGE[page] or (_OF_PAGE[page] >= _FILTERS and filter_named(name) is not None)
