"""One table in full: searchable and paged, or as a file."""

from django.http import HttpResponse, HttpResponseBase

from tallyboard.errors import NotFound
from tallyboard.files.csv_export import csv_response
from visits.reports.comparison import ComparedRange
from visits.reports.notices import notices
from visits.reports.server_tables import SERVER_TABLES
from visits.reports.tables import LISTS, RankedTable, is_pruned
from visits.reports.traffic import Traffic
from visits.web.views.controls import Controls, range_label
from visits.web.views.listing import PRUNED, TITLES, full_listing
from visits.web.views.members import page_of
from visits.web.views.viewer import Viewer


def table(viewer: Viewer, name: str) -> HttpResponse:
    _require_visible(viewer, name)
    if name not in TITLES:
        raise NotFound(f"There is no table {name[:40]!r}.")
    controls = Controls(viewer, "table", name)
    if redirect := controls.added_filter():
        return redirect
    search, sort, order = _search_sort_and_order(viewer)
    context = {"title": TITLES[name], "search": search, **controls.context()}
    if not controls.form.is_valid():
        return viewer.render("visits/table.html", "overview", context, status=400)
    traffic = Traffic(controls.form.query)
    found = RankedTable(traffic, name, search)
    # Another range, filter or comparison can take away the column that it was sorted by.
    unsorted = []
    if sort and sort not in found.columns:
        unsorted.append(f"This table has no column “{sort[:40]}” here, so it is in its usual order.")
    else:
        found.sort_by(sort, order)
    page, page_error = page_of(viewer, found.rows)
    context |= controls.goal_context(traffic) if name in LISTS else {}
    context |= {
        "listing": full_listing(controls, traffic, found, list(page)),
        "compared_with": traffic.like_earlier and compared_label(traffic.like_earlier, found),
        "is_by_size": found.sort == "change" and not found.order,
        "page": page,
        "page_error": page_error,
        "notices": [*notices(traffic, of_figures=False, of_list=name), *found.notices(), *unsorted],
        "is_pruned": is_pruned(traffic, name),
        "kept_by_search": controls.hidden_fields("search"),
        "back": controls.link({}, "overview"),
        "csv": found.is_known and controls.csv_link(name, search=search, sort=found.sort, order=found.order),
    }
    return viewer.render("visits/table.html", "overview", context)


def table_csv(viewer: Viewer, name: str) -> HttpResponseBase:
    _require_visible(viewer, name)
    query = viewer.query()
    traffic = Traffic(query)
    if is_pruned(traffic, name):
        raise NotFound(PRUNED)
    found = RankedTable(traffic, name, *_search_sort_and_order(viewer)).part()
    if found.rows is None:
        raise NotFound("This table is not known for these days, or under this filter.")
    return csv_response(query.file_name(name), found.columns, found.rows)


def _search_sort_and_order(viewer: Viewer) -> list[str]:
    return [viewer.request.GET.get(one, "").strip() for one in ("search", "sort", "order")]


def compared_label(earlier: ComparedRange, table: RankedTable) -> str:
    days = range_label(earlier.traffic.query)
    if table.name in LISTS:
        is_known = earlier.knows(table.name)
    else:
        is_known = any(row.get("change") is not None for row in table.rows)
    if not is_known:
        return f"Nothing to compare with in {days}."
    return f"Changes are against {days}{', up to this time on its last day' * earlier.is_cut}."


def _require_visible(viewer: Viewer, name: str) -> None:
    if viewer.share_token and name in SERVER_TABLES:
        raise NotFound("A share link does not show what only the server sees.")
