"""The main screen: headline figures, one chart, and ranked lists that filter it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.http import HttpResponse

from tallyboard.templatetags.tallyboard import duration, number, percent
from visits.history.imported_days import imported_span
from visits.models import SavedPageGroup
from visits.queries.live import count_online
from visits.reports.breakdowns import PAGE_GROUP
from visits.reports.changes import change_of
from visits.reports.labels import part_label
from visits.reports.overview import build_report
from visits.reports.plain_tables import WEEKDAYS
from visits.reports.query import MAX_DAYS_BY_HOUR, Query
from visits.reports.query_form import INTERVALS
from visits.reports.results import Point, Report
from visits.reports.tables import RankedTable, build_table
from visits.reports.traffic import Traffic
from visits.web.views.controls import Controls, range_label
from visits.web.views.filter_form import filter_suggestions
from visits.web.views.listing import TITLES, panel_listing
from visits.web.views.notes import ChartNotes
from visits.web.views.parameters import PANELS
from visits.web.views.section_pages import unit_of
from visits.web.views.viewer import Viewer


class Metric(NamedTuple):
    label: str
    meaning: str
    spell: Callable[[Any], str] = number


METRICS = {
    "visitors": Metric("Visitors", "Different people in the whole range. An estimate, usually within 1%."),
    "users": Metric("Users", "Different signed-in accounts, counted exactly."),
    "visits": Metric("Visits", "One visitor's activity, until 30 idle minutes pass or the day ends."),
    "pageviews": Metric("Pageviews", "Pages that people opened. Bots and prefetches are left out."),
    "bounce_rate": Metric("Bounce rate", "The share of visits with one pageview and no event.", percent),
    "visit_seconds": Metric("Visit length", "The mean time from a visit's first hit to its last.", duration),
}
_SUMMED_VISITORS = Metric(
    "Visitors, summed", "Each imported day's visitors, added up, plus the different people of the other days."
)


def overview(viewer: Viewer) -> HttpResponse:
    if "suggest" in viewer.request.GET:
        return filter_suggestions(viewer)
    controls = Controls(viewer, "overview")
    if redirect := controls.added_filter():
        return redirect
    context = controls.context()
    if not controls.form.is_valid():
        return viewer.render("visits/overview.html", "overview", context, status=400)
    query = controls.form.query
    traffic = Traffic(query)
    report = build_report(traffic, dimensions=())
    metric = _charted_metric(viewer.request.GET.get("metric", ""), report)
    days, notes = (query.last - query.first).days + 1, ChartNotes(controls, query)
    context |= controls.goal_context(traffic)
    context |= {
        "report": report,
        "notices": report.notices,
        "online": count_online(viewer.site),
        "live_url": viewer.url("live"),
        "figures": [_figure(controls, report, name, name == metric) for name in METRICS],
        "compared_with": query.compare and range_label(query.earlier()),
        "compares_with_import": query.compare and traffic.earlier.imported.days,
        "chart": _chart(controls, report, metric) | {"notes": notes.by_point(report.series)},
        "notes": notes,
        "chart_csv": controls.csv_link("series"),
        "intervals": [
            (label, controls.link({"interval": name}), name == query.interval)
            for name, label in INTERVALS.items()
            if name != "hour" or days <= MAX_DAYS_BY_HOUR
        ],
        "panels": [
            _panel(controls, traffic, name) for name in PANELS if name != "server" or not viewer.share_token
        ],
        "heat_map": [(WEEKDAYS[day], report.heat_map[day]) for day in viewer.site.calendar.weekdays]
        if report.heat_map
        else [],
        "hottest": max(map(max, report.heat_map or [[0]])),
        "heat_map_csv": controls.link({}, "table-csv", "heat_map"),
        "suspected_switch": (query.with_suspected or traffic.history.with_suspected())
        and controls.link({"include_suspected": None if query.with_suspected else "1"}),
        "has_part_period": any(point.partial and not point.unfinished for point in report.series),
        "no_visits": report.visits == 0 and _why_no_visits(controls, traffic),
    }
    return viewer.render("visits/overview.html", "overview", context)


def _why_no_visits(controls: Controls, traffic: Traffic) -> dict[str, Any]:
    if not traffic.days:
        if traffic.site.recorded_days() or imported_span(traffic.site):
            return {"all_time": controls.range_link(period="all"), "is_deleted": traffic.lacks_lists}
        return {} if traffic.lacks_lists else {"is_new": True}
    if traffic.query.filters:
        return {}
    left_out = [] if controls.viewer.share_token else build_table(traffic, "left_out").rows or []
    return {"left_out": sum(row[1] for row in left_out), "link": controls.link({}, "table", "left_out")}


def _can_chart(report: Report, name: str) -> bool:
    return any(getattr(point, name) is not None for point in report.series)


def _charted_metric(asked: str, report: Report) -> str:
    known = [name for name in METRICS if _can_chart(report, name)]
    return asked if asked in known else next(iter(known), "visits")


def _figure(controls: Controls, report: Report, name: str, is_charted: bool) -> dict[str, Any]:
    metric, value = METRICS[name], getattr(report, name)
    is_estimate, change = name == "visitors" and bool(value), change_of(report.comparison, name)
    if name == "visitors" and value and report.imported_days and report.first != report.last:
        metric = _SUMMED_VISITORS
    return {
        "metric": metric,
        "text": metric.spell(value),
        "is_estimate": is_estimate,
        "link": _can_chart(report, name) and controls.link({"metric": name}),
        "is_charted": is_charted,
        "change": change.text,
        "verdict": change.verdict,
    }


def _chart(controls: Controls, report: Report, name: str) -> dict[str, Any]:
    points, query = report.series, controls.form.query
    series: list[dict[str, Any]] = [
        {"label": METRICS[name].label, "values": [getattr(one, name) for one in points]}
    ]
    if report.comparison and (report.comparison.previous.visits or report.comparison.recorded_from):
        pairs = report.comparison.paired
        values = [one and getattr(one, name) for one in pairs]
        labels = [one and one.label for one in pairs]
        series.append(
            {"label": range_label(query.earlier()), "values": values, "labels": labels, "muted": True}
        )
    is_hourly = query.interval == "hour"
    return {
        "title": query.interval.capitalize(),
        "format": {"bounce_rate": "percent", "visit_seconds": "duration"}.get(name),
        "labels": [_label(point, query) for point in points],
        "partial": [point.partial for point in points],
        "shaded": ["imported" * point.imported for point in points],
        "ticks": [_tick(point, report, query.interval) for point in points],
        "unfinished": points[-1].unfinished,
        "series": series,
        "links": not is_hourly
        and [controls.range_link(**{"from": one.first, "to": one.last}) for one in points],
    }


def _label(point: Point, query: Query) -> str:
    if not point.partial:
        return point.label
    last = query.today if point.unfinished else point.last
    return part_label(query.site.calendar.period_of(point.first, unit_of(query)), point.first, last)


def _tick(point: Point, report: Report, interval: str) -> str:
    day = f"{point.first.day} {point.first:%b}"
    if interval == "hour":
        clock = point.label.partition(", ")[2]
        return clock if report.first == report.last else f"{day} {clock}"
    return point.label if interval == "month" else day


def _panel(controls: Controls, traffic: Traffic, panel: str) -> dict[str, Any]:
    names = PANELS[panel]
    if panel == "pages" and SavedPageGroup.of_site(traffic.site.name).exists():
        names = (names[0], PAGE_GROUP, *names[1:])
    asked = controls.viewer.request.GET.get(panel, "")
    name = asked if asked in names else names[0]
    return {
        "name": panel,
        "title": TITLES[name],
        "tabs": [(TITLES[one], f"{controls.link({panel: one})}#{panel}", one == name) for one in names],
        "listing": panel_listing(controls, traffic, RankedTable(traffic, name)),
        "all": controls.link({}, "table", name),
        "csv": controls.csv_link(name),
        "map": name == "country" and controls.link({}, "map"),
    }
