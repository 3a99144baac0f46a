from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from typing import Any

from django.http import HttpResponse, HttpResponseBase

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput, NotFound
from tallyboard.files.csv_export import csv_response
from visits.audience_rules import Kind, Part
from visits.dimensions import LABELS
from visits.events import EventLog
from visits.funnels import Funnel, FunnelAnalysis
from visits.funnels.funnel import window_text
from visits.funnels.results import FunnelGroup, FunnelSplit
from visits.funnels.verdict import is_behind
from visits.history.snapshot import History
from visits.models import SavedFunnel
from visits.queries.events import property_names
from visits.queries.lists import count_values
from visits.queries.matching import as_pattern
from visits.queries.selection import Selection
from visits.reports.filters import PROPERTY
from visits.reports.labels import value_label
from visits.reports.query import Query
from visits.web.views.builder_links import builder_url
from visits.web.views.controls import Controls
from visits.web.views.event_log import reach_context
from visits.web.views.funnel_form import NOUNS, PARAMETERS, FunnelForm
from visits.web.views.parameters import range_and_filters, require_applied
from visits.web.views.saving import Saving
from visits.web.views.section_pages import render_page, site_action
from visits.web.views.viewer import Viewer, site_page

SAVE_FUNNELS = ("visits.add_savedfunnel", "visits.change_savedfunnel")

_SUGGESTED_PAGES, _SUGGESTING_DAYS = 50, 7


@site_page()
def funnels(viewer: Viewer) -> HttpResponse:
    name, saved = _saved(viewer)
    form, kept, may_save = (
        _form(viewer, saved),
        range_and_filters(viewer.request.GET),
        viewer.may(*SAVE_FUNNELS),
    )
    if viewer.request.GET.get("then") == "save" and may_save and form.is_valid():
        if form.funnel:
            return _saving(viewer, form, form.funnel, name).ask()
        form.add_error("step2", "A funnel needs at least two steps.")
    controls = Controls(viewer, "funnels")
    if redirect := controls.added_filter():
        return redirect
    context = controls.context() | reach_context(EventLog(viewer.site.name))
    context |= {
        "name": name,
        "funnel_form": form,
        "may_save": may_save,
        "kept_by_steps": [*controls.hidden_fields("name", *PARAMETERS), ("name", name)],
        "saved_funnels": [
            (one.name, viewer.url("funnels", name=one.name, **kept))
            for one in SavedFunnel.of_site(viewer.site.name)
        ],
        "new_url": viewer.url("funnels", step1="", **kept),
    }
    if query := context.get("query"):
        _suggest(form, query)
    if form.is_valid() and (funnel := form.funnel) and query:
        context |= {"funnel": funnel, "is_saved": funnel == saved, "noun": NOUNS[funnel.by]}
        context["csv"] = controls.link({"name": name}, "funnel-csv")
        context["no_users"] = no_users = _why_no_users(funnel, saved, query)
        try:
            found = funnel.analysis_for(query)
        except InvalidInput as error:
            context["problem"] = str(error)
        else:
            context |= {
                "analysis": found,
                "steps": list(_steps(viewer, found, "" if no_users else name, query)),
            }
            context |= _split(found.split) if found.split else {}
    is_valid = form.is_valid() and query and "problem" not in context
    return render_page(viewer, "funnels", "funnels", context, 200 if is_valid else 400)


@site_page()
def funnel_csv(viewer: Viewer) -> HttpResponseBase:
    require_applied("funnels", viewer.request.GET)
    funnel = _form(viewer, _saved(viewer)[1]).required_funnel()
    query = viewer.query()
    found = funnel.analysis_for(query)
    if found.steps[0].reached is None:
        raise NotFound(" ".join(["The funnel is not known for these days.", *found.notices]))
    header = [
        "group",
        "step",
        "name",
        "reached",
        "dropped",
        "share",
        "median_seconds",
        "low",
        "high",
        "p_value",
        "on_their_way",
    ]
    return csv_response(query.file_name("funnel"), header, _csv_rows(found))


@site_action(*SAVE_FUNNELS)
def save(viewer: Viewer) -> HttpResponse:
    name, saved = _saved(viewer)
    form = _form(viewer, saved)
    return _saving(viewer, form, form.required_funnel(), name).answer()


def _form(viewer: Viewer, saved: Funnel | None) -> FunnelForm:
    return FunnelForm(viewer.site.name, viewer.request.GET, saved)


def _suggest(form: FunnelForm, query: Query) -> None:
    history = History(query.site, query.first, query.last)
    pages, properties = count_values(Selection(history), "page").visits, property_names(history)
    leaders = nlargest(_SUGGESTED_PAGES, (page for page in pages if page[0] == "/"), key=pages.__getitem__)
    form.suggest(list(map(as_pattern, leaders)), properties)


def _saving(viewer: Viewer, form: FunnelForm, funnel: Funnel, opened_as: str) -> Saving:
    def summary_of(name: str) -> tuple[str, Any]:
        saved = Funnel.open(name, site=viewer.site.name)
        return _describe(saved), saved

    kept = range_and_filters(viewer.request.GET)
    return Saving(
        viewer,
        "funnel",
        _describe(funnel),
        opened_as,
        names=[one.name for one in SavedFunnel.of_site(viewer.site.name)],
        summary_of=summary_of,
        store=funnel.save,
        action=viewer.url("funnel-save", name=opened_as, **kept, **form.data),
        back=viewer.url("funnels", name=opened_as, **kept, **form.data),
        page_of=lambda name: viewer.url("funnels", name=name, **kept),
    )


def _describe(funnel: Funnel) -> str:
    path, noun = " → ".join(map(str, funnel.steps)), NOUNS[funnel.by].lower()
    split = f", split by {_split_label(funnel.split).lower()}" if funnel.split else ""
    return f"{path}, within {window_text(funnel.window)}, counting {noun}{split}"


def _split_label(split: str) -> str:
    return LABELS.get(split) or split.removeprefix(PROPERTY)


def _saved(viewer: Viewer) -> tuple[str, Funnel | None]:
    """The funnel that the URL names or, if it says nothing, the first."""
    given, site = viewer.request.GET, viewer.site.name
    name = given.get("name", "")
    if not name and "step1" not in given:
        name = SavedFunnel.of_site(site).values_list("name", flat=True).first() or ""
    return name, Funnel.open(name, site=site) if name else None


def _why_no_users(funnel: Funnel, saved: Funnel | None, query: Query) -> str:
    if funnel.has_pages and not get_config().link_visits_to_users:
        return "A funnel that has pages does not name its users while LINK_VISITS_TO_USERS is off."
    if saved is None or funnel != replace(saved, split=funnel.split):
        return "Save this funnel to open the users who dropped as an audience."
    return "Remove the filters to open the users who dropped as an audience." if query.filters else ""


def _steps(viewer: Viewer, found: FunnelAnalysis, name: str, query: Query) -> Iterator[dict[str, Any]]:
    def users_url(kind: Kind, step: int) -> str:
        part = Part(kind=kind, name=name, step=step, period="dates", first=query.first, last=query.last)
        return builder_url(viewer, part)

    for number, (step, following) in enumerate(zip(found.steps, [*found.steps[1:], None], strict=True), 1):
        yield {
            "step": step,
            "drop": (step.dropped or 0) / step.reached if step.reached else None,
            "wait": following and following.median_seconds,
            "reached_url": name and users_url("reached", number),
            "dropped_url": name and users_url("dropped", number),
        }


def _split(split: FunnelSplit) -> dict[str, Any]:
    # One tiny group's wide interval must not squeeze the others.
    widest = min(
        1, 1.25 * max(one.high for one in split.groups if 10 * one.reached[0] >= split.groups[0].reached[0])
    )

    def standing(group: FunnelGroup) -> str:
        if group.is_value and group.value == split.leader:
            return "Best" if split.winner else "Highest"
        return "" if group.p_value is None else "Lower" if is_behind(group) else "May be chance"

    def place(rate: float) -> str:
        return f"{min(100, 100 * rate / widest):.1f}%"

    return {
        "split_label": _split_label(split.name),
        "groups": [
            {
                "group": one,
                "label": value_label(split.name, one.value) if one.is_value else one.value,
                "standing": standing(one),
                "places": list(map(place, (one.low, one.rate, one.high))),
            }
            for one in split.groups
        ],
    }


def _csv_rows(found: FunnelAnalysis) -> Iterator[list[Any]]:
    """The rows without a group are of everyone."""
    for number, step in enumerate(found.steps, 1):
        yield [
            None,
            number,
            step.event,
            step.reached,
            step.dropped,
            step.share,
            step.median_seconds,
            *[None] * 3,
            step.on_their_way,
        ]
    for group in found.split.groups if found.split else ():
        for number, (step, count) in enumerate(zip(found.steps, group.reached, strict=True), 1):
            is_last = number == len(found.steps)
            going = group.on_their_way[number - 1]
            dropped = 0 if is_last else count - group.reached[number] - going
            tested = [group.low, group.high, group.p_value] if is_last else [None] * 3
            yield [
                group.value,
                number,
                step.event,
                count,
                dropped,
                count / group.reached[0],
                None,
                *tested,
                going,
            ]
