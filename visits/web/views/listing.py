"""A table, spelt out for visits/listing.html."""

from typing import Any, NamedTuple

from tallyboard.conf import get_config
from visits.dimensions import DIMENSIONS, LABELS
from visits.reports.breakdowns import PAGE_GROUP, Cells, revenue_column
from visits.reports.filters import OTHER_LABELS
from visits.reports.labels import value_label
from visits.reports.overview import TOP_ROWS
from visits.reports.server_tables import SERVER_TABLES
from visits.reports.tables import LISTS, RankedTable, is_pruned
from visits.reports.traffic import Traffic
from visits.web.views.columns import Cell, shown_columns
from visits.web.views.controls import Controls

TITLES = {
    **{one.name: one.title for one in DIMENSIONS},
    PAGE_GROUP: "Page groups",
    "missing": "Missing pages",
    "errors": "Errors",
    "slowest": "Slowest routes",
    "left_out": "Left out",
}

_NO_TAGS = "No visit came by a link with UTM tags, such as ?utm_source=newsletter&utm_campaign=spring."
_WHEN_EMPTY = {
    "utm_campaign": _NO_TAGS,
    "utm_source": _NO_TAGS,
    "utm_medium": _NO_TAGS,
    "utm_content": "No visit came by a link with utm_content.",
    "utm_term": "No visit came by a link with utm_term.",
    "language": "No languages. They come from the browser's Accept-Language; access logs do not have it.",
    "referrer": "No visit came by a link on another site.",
    "hostname": "No host names. They come from the request, or from a log that has them.",
    "region": "No regions. Set REGION_HEADER to your CDN's header, or COUNTRY_DATABASE to a file of cities.",
    "city": "No cities. Set CITY_HEADER to your CDN's header, or COUNTRY_DATABASE to a file of cities.",
    PAGE_GROUP: "No page groups. Filter by a pattern of pages, such as /blog/*, and save it as one.",
    "route": "No routes. They come from the middleware; access logs do not have them.",
    "event": 'No events. Call track("signup", request=request) in a view, and it shows here as a goal.',
    "missing": "Nobody asked for a missing page.",
    "errors": "No request ended in a server error.",
    "slowest": "No request was timed. Times come from the middleware; access logs do not have them.",
    "left_out": "Nothing was left out.",
}
_COUNTRIES_OFF = (
    "Countries are off. To turn them on, set COUNTRY_HEADER in TALLYBOARD to your CDN's header, "
    "such as CF-IPCountry, or COUNTRY_DATABASE to an .mmdb file."
)
PRUNED = "Not known: retention has deleted the lists of these days."
_NOT_FILTERABLE = "Not known under a filter: these are requests, which belong to no visit."
_LAST_IN_PANEL = {"page": "pageviews", "exit_page": "exit_rate"}
_WITH_FLOW = ("page", "entry_page", "exit_page", "event")


class Line(NamedTuple):
    label: str
    link: str
    note: str
    size: float
    cells: list[Cell]
    flow: str


def panel_listing(controls: Controls, traffic: Traffic, table: RankedTable) -> dict[str, Any]:
    """Its first rows, with as few columns as tell the story."""
    rows = table.leaders(TOP_ROWS)
    if table.name in SERVER_TABLES:
        wanted = [column for column in table.columns if not column.startswith("previous_")]
    elif traffic.goal:
        wanted = [
            "visits",
            "conversions",
            "conversion_rate",
            *map(revenue_column, traffic.goal.currencies[:2]),
        ]
    else:
        wanted = ["visits", "change", "visitors", _LAST_IN_PANEL.get(table.name, "share")]
    return _listing(controls, traffic, table, table.filled(rows, wanted), wanted, is_full=False)


def full_listing(
    controls: Controls, traffic: Traffic, table: RankedTable, rows: list[Cells]
) -> dict[str, Any]:
    return _listing(controls, traffic, table, table.filled(rows), table.columns, is_full=True)


def _listing(
    controls: Controls,
    traffic: Traffic,
    table: RankedTable,
    rows: list[Cells],
    wanted: list[str],
    is_full: bool,
) -> dict[str, Any]:
    name, key = table.name, table.columns[0]
    columns = shown_columns(name, [column for column in table.columns if column in wanted], is_full)
    if all(row.get("change") is None for row in rows):
        columns = [one for one in columns if not one.is_compared]
    # A route that only failed or served no page is in no visit, nor is a path from an access log.
    routes = traffic.counts("route") if rows and name != "route" and key == "route" else ()
    measure = "conversions" if "conversions" in table.columns else table.columns[1]
    has_flow = is_full and name in _WITH_FLOW and not controls.viewer.share_token

    def line(row: Cells) -> Line:
        value = row["value"]
        dimension = name if name in LISTS else "route" if value in routes else ""
        note = next((text for column, text in row.items() if isinstance(text, str) and text != value), "")
        return Line(
            value_label(name, value),
            controls.filter_link(dimension, value) if dimension else "",
            f"from {note}" if note and name == "missing" else note,
            row[measure] or 0,
            [column.cell(row) for column in columns],
            controls.flow_link(value) if has_flow else "",
        )

    headings = [
        (key, (LABELS | OTHER_LABELS).get(key, "Name"), ""),
        *((one.name, one.heading, one.meaning) for one in columns),
    ]
    return {
        "headings": [
            {"text": text, "meaning": meaning, **(_sorting(controls, table, column) if is_full else {})}
            for column, text, meaning in headings
        ],
        "lines": list(map(line, rows)),
        "largest": max((row[measure] or 0 for row in (table.rows if is_full else rows)), default=0),
        "is_full": is_full,
        "has_flow": has_flow,
        "when_empty": _when_empty(traffic, name) if table.is_known else _why_unknown(traffic, name),
    }


def _sorting(controls: Controls, table: RankedTable, column: str) -> dict[str, str]:
    """Each click on a heading gives the next order."""
    orders = (
        ["asc", "desc"]
        if column == table.columns[0]
        else ["", "asc", "desc"]
        if column == "change"
        else ["desc", "asc"]
    )
    now = (table.order or orders[0]) if column == table.sort else None
    following = orders[0] if now is None else orders[(orders.index(now) + 1) % len(orders)]
    return {
        "link": controls.link({"sort": column, "order": following or None}),
        "sorted": {"asc": "ascending", "desc": "descending", "": "other", None: ""}[now],
    }


def _why_unknown(traffic: Traffic, name: str) -> str:
    if traffic.is_only_imported and not traffic.query.filters:
        return "Not known: these days were imported without it."
    if name in SERVER_TABLES:
        return _NOT_FILTERABLE
    return (
        "Not known under this filter."
        if traffic.is_unanswered
        else "Not known: it was not yet recorded on these days."
    )


def _when_empty(traffic: Traffic, name: str) -> str:
    if is_pruned(traffic, name):
        return PRUNED
    if traffic.imported.without_list(name):
        return "Nothing in the days that were counted here. It is not known for the imported ones."
    if traffic.days_without("breakdowns"):
        return "Nothing in the days whose lists are still kept."
    if name in LABELS and traffic.history.without_dimension(name):
        return "Nothing in the visits that recorded it. It is not known for the earlier ones."
    has_countries = get_config().country_header or get_config().country_database
    if name == "country" and not (has_countries or traffic.counts(name)):
        return _COUNTRIES_OFF
    if traffic.query.filters:
        return "Nothing under this filter."
    return _WHEN_EMPTY.get(name, "Nothing in this range.")
