"""Engagement and retention."""

from datetime import date
from typing import Any, cast

from django import forms
from django.http import HttpResponse

from tallyboard.errors import InvalidInput
from tallyboard.periods import Period, Unit
from visits.audiences import engagement as measures
from visits.audiences.recipes import Kind, Part
from visits.audiences.retention import MAX_COHORTS, Cohort
from visits.audiences.retention import retention as build_cohorts
from visits.events import EventLog
from visits.forms import DayField
from visits.reports.query import Query
from visits.views.audiences import builder_url
from visits.views.controls import Controls
from visits.views.frames import render_page, unit_of
from visits.views.site_pages import Viewer, site_page

UNITS = {"day": "Days", "week": "Weeks", "month": "Months"}


@site_page()
def engagement(viewer: Viewer) -> HttpResponse:
    controls = Controls(viewer, "engagement")
    context = controls.context()
    if query := context.get("query"):
        context["units"] = [
            (label, controls.link({"interval": unit}), unit == unit_of(query))
            for unit, label in UNITS.items()
        ]
        try:
            context |= _engagement(viewer, query)
        except InvalidInput as error:
            context["problem"] = str(error)
    return render_page(
        viewer, "engagement", "engagement", context, 200 if query and "problem" not in context else 400
    )


def _engagement(viewer: Viewer, query: Query) -> dict[str, Any]:
    unit = unit_of(query)
    found = measures.engagement(query.first, query.last, unit, site=viewer.site.name)
    if not any(point.monthly for point in found.activity):
        return {}

    def series(points: list[Any], **labels: str) -> list[dict[str, Any]]:
        return [
            {"label": label, "values": [getattr(one, name) for one in points]}
            for name, label in labels.items()
        ]

    lapsed = [one.lapsed for one in found.lifecycle]
    periods = [Period(one.first, unit) for one in found.lifecycle]
    unfinished = found.lifecycle[-1].unfinished
    return {
        "unit": unit,
        "latest": found.activity[-1],
        "is_today": found.activity[-1].day == query.today,
        "activity": {
            "title": "Day",
            "labels": [Period(one.day, "day").label for one in found.activity],
            "unfinished": found.activity[-1].day == query.today,
            "series": series(found.activity, daily="That day", weekly="In 7 days", monthly="In 30 days"),
        },
        "lifecycle": {
            "title": unit.capitalize(),
            "type": "bar",
            "stacked": True,
            "labels": [period.label for period in periods],
            "unfinished": unfinished,
            "links": [
                builder_url(viewer, _during("active", period), _during("active", period.shifted(-1)))
                for period in periods
            ],
            "series": [
                *series(found.lifecycle, returning="Returning", new="New", resurrected="Resurrected"),
                {
                    "label": "Lapsed",
                    "values": [-count for count in lapsed],
                    "texts": [f"{count:,}" for count in lapsed],
                },
            ],
        },
    }


class RetentionForm(forms.Form):
    start = forms.ChoiceField(label="Users who")
    back = forms.ChoiceField(label="Came back and")
    unit = forms.ChoiceField(label="By", choices=UNITS)
    periods = forms.IntegerField(label="How many", min_value=1, max_value=MAX_COHORTS)
    last = DayField(label="Up to")

    def __init__(self, viewer: Viewer) -> None:
        defaults = {
            "start": "first_seen",
            "back": "active",
            "unit": "week",
            "periods": 12,
            "last": viewer.site.calendar.today(),
        }
        super().__init__({name: viewer.request.GET.get(name) or value for name, value in defaults.items()})
        events = EventLog(viewer.site.name).names()
        did = {f"did:{name}": f"did {name}" for name in events}
        first_did = {f"first_did:{name}": f"first did {name}" for name in events}
        fields: Any = self.fields
        fields["start"].choices = {
            "first_seen": "were first seen",
            "active": "were active",
            **did,
            **first_did,
        }
        fields["back"].choices = {"active": "did anything", **did}


@site_page()
def retention(viewer: Viewer) -> HttpResponse:
    form = RetentionForm(viewer)
    if not form.is_valid():
        return render_page(viewer, "retention", "retention", {"form": form}, 400)
    start, back, unit, periods, last = form.cleaned_data.values()
    cohorts = build_cohorts(
        unit,
        periods,
        last,
        start=start.partition(":")[2] or None,
        back=back.partition(":")[2] or None,
        first_time=start.startswith("first_"),
        site=viewer.site.name,
    )
    today = viewer.site.calendar.today()
    rows = [_cohort_row(viewer, cohort, unit, start, back, today) for cohort in cohorts]
    # The first column is often 100%, and would leave the rest pale.
    largest = max((cell["share"] or 0 for row in rows for cell in row["cells"][1:]), default=0) or 1
    for cell in (cell for row in rows for cell in row["cells"]):
        cell["shade"] = min(1, 0.8 * (cell["share"] or 0) / largest)
    context = {
        "form": form,
        "unit": unit,
        "offsets": range(periods),
        "rows": rows if any(cohort.users for cohort in cohorts) else [],
        "means": [_mean(cohorts, offset) for offset in range(periods)],
    }
    return render_page(viewer, "retention", "retention", context)


def _cohort_row(
    viewer: Viewer, cohort: Cohort, unit: Unit, start: str, back: str, today: date
) -> dict[str, Any]:
    period = Period(cohort.first, unit)
    started = _during(start, period)
    cells = [
        {
            "users": users,
            "share": users / cohort.users if cohort.users else None,
            "url": builder_url(viewer, started, _during(back, period.shifted(offset))),
            "unfinished": period.shifted(offset).last >= today,
        }
        for offset, users in enumerate(cohort.returned)
    ]
    return {
        "label": period.label.removeprefix("Week of "),
        "users": cohort.users,
        "url": builder_url(viewer, started),
        "cells": cells,
    }


def _mean(cohorts: list[Cohort], offset: int) -> float | None:
    """Over the cohorts for which that period is finished, weighted by their size."""
    finished = [one for one in cohorts if offset < len(one.returned) - one.unfinished]
    users = sum(one.users for one in finished)
    return sum(one.returned[offset] for one in finished) / users if users else None


def _during(who: str, period: Period) -> Part:
    kind, _, name = who.partition(":")
    return Part.model_construct(
        kind=cast(Kind, kind), name=name, period="dates", first=period.first, last=period.last
    )
