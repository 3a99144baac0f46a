from datetime import date
from typing import Any

from django.http import HttpResponse, HttpResponseBase

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.files.csv_export import csv_response
from visits.events import EventLog
from visits.events.selected import SelectedEvents
from visits.events.summary import count_by_period, is_identifier
from visits.queries.min_people import MIN_PEOPLE
from visits.reports.imported import imported_notice
from visits.reports.labels import part_label
from visits.reports.pruned import pruned_notice
from visits.reports.query import Query
from visits.web.views.builder_links import builder_url, filtered_part
from visits.web.views.controls import Controls
from visits.web.views.event_log import log_context, reach_context
from visits.web.views.parameters import require_applied
from visits.web.views.section_pages import render_page, unit_of
from visits.web.views.viewer import Viewer, site_page


@site_page()
def events(viewer: Viewer) -> HttpResponse:
    controls = Controls(viewer, "events")
    if redirect := controls.added_filter():
        return redirect
    context = controls.context() | reach_context(EventLog(viewer.site.name))
    if query := context.get("query"):
        selected = SelectedEvents(query)
        counts = selected.counts()
        name = viewer.request.GET.get("name") or next((one.name for one in counts), "")
        pruned = set(selected.pruned)
        context |= {"name": name, "filter_notices": selected.notices()}
        context["unknown"] = pruned_notice("events", pruned, "Counts and properties leave those days out.")
        pruned.update(selected.imported)
        context["counts"] = [(one.name, one.events, controls.link({"name": one.name})) for one in counts]
        if not (pruned or selected.unanswered):
            context["csv"] = controls.link({"name": None, "interval": None}, "events-csv")
            context["properties_csv"] = controls.link({"name": name, "interval": None}, "properties-csv")
        if name:
            selected.log.require_name(name)
            context |= _one_event(viewer, controls, selected, name, pruned)
    return render_page(viewer, "events", "events", context, 200 if query else 400)


@site_page()
def events_csv(viewer: Viewer) -> HttpResponseBase:
    selected = _wholly_known(viewer)
    rows = ([one.name, one.events] for one in selected.counts())
    return csv_response(selected.query.file_name("events"), ["event", "events"], rows)


@site_page()
def properties_csv(viewer: Viewer) -> HttpResponseBase:
    selected, name = _wholly_known(viewer), viewer.request.GET.get("name", "")
    rows = ([name, one.name, top.value, top.events] for one in selected.every_value(name) for top in one.top)
    return csv_response(
        selected.query.file_name("properties"), ["event", "property", "value", "events"], rows
    )


def _wholly_known(viewer: Viewer) -> SelectedEvents:
    require_applied("events", viewer.request.GET)
    query = viewer.query()
    selected = SelectedEvents(query)
    gaps = [
        pruned_notice("events", selected.pruned),
        imported_notice(selected.imported, "Their events are not known."),
        *(selected.notices() if selected.unanswered else ()),
    ]
    if any(gaps):
        raise NotFound(" ".join([*filter(None, gaps), "A file cannot say so. Choose other days."]))
    return selected


def _chart(controls: Controls, log: EventLog, name: str, query: Query, pruned: set[date]) -> dict[str, Any]:
    first, last, unit = query.first, max(query.first, min(query.last, query.today)), unit_of(query)
    counts = count_by_period(log, name, first, last, unit)
    spans = {period: (max(period.first, first), min(period.last, last)) for period in counts}
    values = [count if pruned.isdisjoint(period.days) else None for period, count in counts.items()]
    return {
        "title": unit.capitalize(),
        "type": "bar",
        "labels": [part_label(period, *span) for period, span in spans.items()],
        "ticks": [period.label for period in counts],
        "partial": [span != (period.first, period.last) for period, span in spans.items()],
        "unfinished": query.is_unfinished,
        "series": [{"label": "Events", "values": values}],
        "links": [controls.range_link(**{"name": name, "from": a, "to": b}) for a, b in spans.values()],
    }


def _one_event(
    viewer: Viewer, controls: Controls, selected: SelectedEvents, name: str, pruned: set[date]
) -> dict[str, Any]:
    query, log = selected.query, selected.log
    lacking = pruned | {day for day, logged in selected.unanswered.items() if name in logged}
    users_url = builder_url(viewer, filtered_part("did", query, viewer.request.GET, name))
    # The overview counts visits, so there the event is one more filter.
    visits = {**controls.filter_state(), **controls.narrowed("event", name)}
    context: dict[str, Any] = {
        "total": selected.total(name),
        "unanswered": selected.unknown[name],
        "crowd": MIN_PEOPLE,
        "unknown_users": pruned_notice(
            "users", selected.without_users, "The users who did it are not known."
        ),
        "users_url": users_url,
        "saving": [*controls.ways_to_save(query), ("Open as an audience", users_url)],
        "goal_url": viewer.url("overview", **visits),
        "credit_url": viewer.url("overview", **controls.filter_state(), goal=name, attribution="first"),
        "chart": _chart(controls, log, name, query, lacking),
    }
    try:
        summary = selected.summary(name)
        amounts = [one for one in summary.properties if one.sum is not None and not is_identifier(one.name)]
        context |= {"summary": summary, "amounts": amounts}
        if any(one.name == "revenue" and one.sum is None for one in summary.properties):
            context["revenue_url"] = viewer.url("overview", **controls.filter_state(), goal=name)
    except InvalidInput as error:
        context["problem"] = str(error)
    if viewer.may_see_users:
        start, end = selected.span
        context |= log_context(viewer, log, name=name, start=start, end=end)
    return context
