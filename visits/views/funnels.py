from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from tallyboard.errors import InvalidInput
from visits.audiences.recipes import Kind, Part
from visits.events import EventLog
from visits.forms import NameForm, require_valid
from visits.funnels import MAX_STEPS, Funnel
from visits.models import SavedFunnel
from visits.reports.query import Query
from visits.views.audiences import builder_url
from visits.views.controls import Controls
from visits.views.events import reach
from visits.views.frames import render_page, site_action
from visits.views.site_pages import Viewer, site_page

SAVE_FUNNELS = ("visits.add_savedfunnel", "visits.change_savedfunnel")

_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


class FunnelForm(forms.Form):
    """Steps are `step1`, `step2` and so on. There is always one more to fill in."""

    within = forms.IntegerField(label="Within", min_value=1, max_value=10**8)
    unit = forms.ChoiceField(label="Unit", choices={unit: unit for unit in _UNITS})
    by = forms.ChoiceField(label="Count", choices={"user": "Users", "visit": "Visits"})

    funnel: Funnel | None = None

    def __init__(self, viewer: Viewer, saved: Funnel | None) -> None:
        given, self._site = viewer.request.GET, viewer.site.name
        values: dict[str, Any] = {"within": 7, "unit": "days", "by": "user"}
        steps = [step for number in range(1, MAX_STEPS + 2) if (step := given.get(f"step{number}"))]
        if saved and "step1" not in given:
            seconds = max(1, round(saved.window.total_seconds()))
            unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
            values, steps = (
                {"within": seconds // _UNITS[unit], "unit": unit, "by": saved.by},
                list(saved.steps),
            )
        values = {name: given.get(name) or value for name, value in values.items()}
        super().__init__(values | {f"step{number}": step for number, step in enumerate(steps, 1)})
        self._steps = steps
        # A saved step may name an event that has not happened yet.
        names = sorted({*EventLog(self._site).names(), *(saved.steps if saved else ())})
        for number in range(1, min(MAX_STEPS, max(2, len(steps) + 1)) + 1):
            choices = [
                ("", "(remove)" if number <= len(steps) else "Add a step…"),
                *zip(names, names, strict=True),
            ]
            self.fields[f"step{number}"] = forms.ChoiceField(
                label=f"Step {number}", choices=choices, required=False
            )
        self.order_fields([name for name in self.fields if name.startswith("step")])

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not self.errors and len(self._steps) > 1:
            window = timedelta(seconds=given["within"] * _UNITS[given["unit"]])
            try:
                self.funnel = Funnel(self._steps, window, given["by"], site=self._site)
            except InvalidInput as error:
                raise forms.ValidationError({"within": str(error)}) from None
        return given


@site_page()
def funnels(viewer: Viewer) -> HttpResponse:
    name, saved = _saved(viewer)
    controls, form = Controls(viewer, "funnels"), FunnelForm(viewer, saved)
    kept = _range(viewer)
    context = controls.context() | reach(EventLog(viewer.site.name))
    context |= {
        "name": name,
        "funnel_form": form,
        "kept_by_steps": [*controls.hidden_fields("name", *form.fields), ("name", name)],
        "saved_funnels": [
            (one.name, viewer.url("funnels", name=one.name, **kept))
            for one in SavedFunnel.of_site(viewer.site.name)
        ],
        "new_url": viewer.url("funnels", step1="", **kept),
    }
    if form.is_valid() and form.funnel and "query" in context:
        context["save_url"] = viewer.may(*SAVE_FUNNELS) and viewer.url(
            "funnel-save", name=name, **kept, **form.data
        )
        context |= {
            "name_form": NameForm(initial={"name": name}),
            "funnel": form.funnel,
            "is_saved": form.funnel == saved,
        }
        try:
            context["steps"] = list(
                _steps(viewer, form.funnel, name if form.funnel == saved else "", context["query"])
            )
        except InvalidInput as error:
            context["problem"] = str(error)
    is_valid = form.is_valid() and "query" in context and "problem" not in context
    return render_page(viewer, "funnels", "funnels", context, 200 if is_valid else 400)


@site_action(*SAVE_FUNNELS)
def save(viewer: Viewer) -> HttpResponse:
    require_valid(form := FunnelForm(viewer, _saved(viewer)[1]))
    require_valid(name_form := NameForm(viewer.request.POST))
    if form.funnel is None:
        raise InvalidInput("A funnel needs at least two steps.")
    kept = _range(viewer)
    return redirect(viewer.url("funnels", name=form.funnel.save(name_form.cleaned_data["name"]).name, **kept))


def _range(viewer: Viewer) -> dict[str, Any]:
    return {key: viewer.request.GET[key] for key in ("period", "from", "to") if key in viewer.request.GET}


def _saved(viewer: Viewer) -> tuple[str, Funnel | None]:
    """The funnel that the URL names or, if it says nothing, the first."""
    given, site = viewer.request.GET, viewer.site.name
    name = given.get("name", "")
    if not name and "step1" not in given:
        name = SavedFunnel.of_site(site).values_list("name", flat=True).first() or ""
    return name, Funnel.open(name, site=site) if name else None


def _steps(viewer: Viewer, funnel: Funnel, name: str, query: Query) -> Iterator[dict[str, Any]]:
    def users_url(kind: Kind, step: int) -> str:
        part = Part(kind=kind, name=name, step=step, period="dates", first=query.first, last=query.last)
        return builder_url(viewer, part)

    for number, step in enumerate(funnel.report(query.first, query.last), 1):
        yield {
            "step": step,
            "drop": step.dropped / step.reached if step.reached else None,
            "reached_url": name and users_url("reached", number),
            "dropped_url": name and users_url("dropped", number),
        }
