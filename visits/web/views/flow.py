"""The pages before and after a path. A click on one makes the path longer."""

from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

from django.http import HttpResponse, HttpResponseBase

from tallyboard.errors import NotFound
from tallyboard.files.csv_export import csv_response
from visits.reports.conditions import as_goal
from visits.reports.flow import MAX_STOPS, build_flow
from visits.reports.overview import TOP_ROWS
from visits.reports.results import Flow, Neighbour
from visits.reports.tables import RankedTable
from visits.reports.traffic import Traffic
from visits.web.views.controls import Controls
from visits.web.views.parameters import require_applied
from visits.web.views.section_pages import render_page
from visits.web.views.viewer import Viewer, site_page

_SUGGESTED = 50
# In pixels. flow.css gives each row the same height.
_ROW, _WIDEST_RIBBON, _ALL_RIBBONS = 36, 28, 120


class Branch(NamedTuple):
    label: str
    times: int
    share: float
    link: str = ""
    is_end: bool = False


@site_page()
def flow(viewer: Viewer) -> HttpResponse:
    controls = Controls(viewer, "flow")
    if redirect := controls.added_filter():
        return redirect
    context = controls.context()
    if "query" not in context:
        return render_page(viewer, "flow", "flow", context, 400)
    traffic = Traffic(replace(context["query"], compare=None))
    starts = [
        as_goal(row["value"])
        for name in ("page", "event")
        for row in RankedTable(traffic, name).leaders(_SUGGESTED)
    ]
    context |= {"starts": starts, "kept_by_start": controls.hidden_fields("path")}
    if path := _path(viewer) or starts[:1]:
        found = build_flow(traffic, path, TOP_ROWS)
        context |= {"flow": found, "notices": found.notices, **_diagram(controls, found)}
        context["csv"] = controls.link({"path": path}, "flow-csv")
    return render_page(viewer, "flow", "flow", context)


@site_page()
def flow_csv(viewer: Viewer) -> HttpResponseBase:
    require_applied("flow", viewer.request.GET)
    query = viewer.query()
    found = build_flow(Traffic(query), _path(viewer))
    if found.times is None:
        raise NotFound(" ".join(["The flow is not known for these days.", *found.notices]))
    sides = (("before", found.before), ("after", found.after))
    rows = ([side, one.page, one.times, one.share] for side, neighbours in sides for one in neighbours)
    return csv_response(query.file_name("flow"), ["side", "page", "times", "share"], rows)


def _path(viewer: Viewer) -> list[str]:
    return [stop.strip() for stop in viewer.request.GET.getlist("path") if stop.strip()]


def _diagram(controls: Controls, found: Flow) -> dict[str, Any]:
    path = found.path

    def branches(neighbours: list[Neighbour], is_after: bool) -> list[Branch]:
        listed = [
            Branch(one.page, one.times, one.share, longer(as_goal(one.page), is_after))
            for one in neighbours
            if one.page
        ]
        if others := (found.times or 0) - sum(one.times for one in neighbours):
            listed.append(Branch("Other pages", others, others / (found.times or 1)))
        end = "Left the site" if is_after else "Began here"
        return listed + [Branch(end, one.times, one.share, is_end=True) for one in neighbours if not one.page]

    def longer(stop: str, is_after: bool) -> str:
        return link([*path, stop] if is_after else [stop, *path])

    def link(stops: list[str]) -> str:
        return controls.link({"path": stops}) if 1 <= len(stops) <= MAX_STOPS else ""

    before, after = branches(found.before, False), branches(found.after, True)
    height = max(_ROW * max(len(before), len(after)), _ALL_RIBBONS)
    shorter = {0: link(path[1:]), len(path) - 1: link(path[:-1])}
    return {
        "stops": [(stop, shorter.get(at, "")) for at, stop in enumerate(path)],
        "height": height,
        "sides": [
            {"name": name, "title": title, "branches": listed, "ribbons": _ribbons(listed, height)}
            for name, title, listed in (("before", "Came from", before), ("after", "Went on to", after))
        ],
    }


def _ribbons(branches: list[Branch], height: int) -> list[tuple[str, bool]]:
    """Outlines that run from the path, at x = 0, to the middle of each row, at x = 100."""
    first_row, ribbons = (height - _ROW * len(branches)) / 2, []
    tops = accumulate((one.share * _ALL_RIBBONS for one in branches), initial=(height - _ALL_RIBBONS) / 2)
    for at, (branch, a) in enumerate(zip(branches, tops, strict=False)):
        width = max(branch.share * _ALL_RIBBONS, 1)
        middle, half = first_row + _ROW * (at + 0.5), min(width, _WIDEST_RIBBON) / 2
        b, c, d = middle - half, middle + half, a + width
        outline = f"M0 {a:.1f}C50 {a:.1f} 50 {b:.1f} 100 {b:.1f}V{c:.1f}C50 {c:.1f} 50 {d:.1f} 0 {d:.1f}Z"
        ribbons.append((outline, branch.is_end))
    return ribbons
