"""Unions, intersections and differences of days and hours that the viewer picks."""

import time
from datetime import date
from typing import Any, Literal

from django import forms
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect

from tallyboard.errors import InvalidInput
from tallyboard.periods import WEEKDAYS, Period
from visits.audiences import Audience
from visits.counters.sites import Site
from visits.counters.unions import Span
from visits.reports.fields import DayField, parse_day, require_valid
from visits.reports.imported import imported_among, imported_notice
from visits.reports.pruned import pruned_among, pruned_notice
from visits.reports.query import Query
from visits.reports.traffic import Traffic
from visits.web.views.members import members_context, members_csv, require_known_users, unknown_users
from visits.web.views.parameters import ignored_notices
from visits.web.views.viewer import VIEW_USERS, Viewer, site_page

MAX_PICKS = 400  # So many hours still fit in the 8 KB that servers allow an address.
_TOO_MANY = f"Pick at most {MAX_PICKS} days or hours."

Mode = Literal["any", "all", "first"]
MODES: dict[Mode, str] = {"any": "Came on any", "all": "Came on all", "first": "Came only on the first"}


class PicksField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[str]:
        if len(value or ()) > MAX_PICKS:
            raise forms.ValidationError(_TOO_MANY)
        return list(value or ())


class CombineForm(forms.Form):
    day = PicksField(required=False)
    hour = PicksField(required=False)  # 2025-10-26.3 is that day's hour number 3.
    at = PicksField(required=False)  # Times on the clock to add as hours of `around`, whichever day that is.
    mode = forms.ChoiceField(choices=MODES, required=False)
    around = DayField(label="Day", help_text="The calendar ends with its month.", required=False)

    def __init__(self, site: Site, parameters: QueryDict) -> None:
        super().__init__(parameters)
        self._calendar = site.calendar

    def clean_day(self) -> list[date]:
        return sorted({_day(text) for text in self.cleaned_data["day"]})

    def clean_hour(self) -> list[tuple[date, int]]:
        hours = set()
        for text, _, number in (text.partition(".") for text in self.cleaned_data["hour"]):
            day = _day(text)
            if number not in map(str, range(self._calendar.hours_in(day))):
                raise forms.ValidationError(f"{day} has no hour number {number[:10]!r}.")
            hours.add((day, int(number)))
        return sorted(hours)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors or not given["at"]:
            return given
        if not (day := given["around"]):
            raise forms.ValidationError({"around": "Choose the day that the ticked hours are of."})
        numbers = {self._calendar.hour_label(day, hour): hour for hour in range(self._calendar.hours_in(day))}
        if missing := [clock[:20] for clock in given["at"] if clock not in numbers]:
            raise forms.ValidationError({"at": f"{day} has no hour {missing[0]}."})
        hours = {*given["hour"], *((day, numbers[clock]) for clock in given["at"])}
        if len(hours) > MAX_PICKS:
            raise forms.ValidationError({"at": _TOO_MANY})
        return {**given, "hour": sorted(hours)}


@site_page()
def combine(viewer: Viewer) -> HttpResponse:
    site, form = viewer.site, CombineForm(viewer.site, viewer.request.GET)
    is_valid, given = form.is_valid(), form.cleaned_data
    days, hours = given.get("day", []), given.get("hour", [])
    mode: Mode = given.get("mode") or "any"
    recorded = site.recorded_days()
    around = given.get("around") or (recorded or [site.calendar.today()])[-1]
    state = {"day": days, "hour": [f"{day}.{hour}" for day, hour in hours], "around": around}
    if is_valid and given["at"]:
        return redirect(viewer.url("combine", **state, mode=mode))
    if "around" not in form.errors:
        form.data = {"around": around}
    context = {
        "form": form,
        "mode": mode,
        "errors": [error for name in ("day", "hour", "at", "mode") for error in form.errors.get(name, ())],
        "ticked": viewer.request.GET.getlist("at"),
        "notices": ignored_notices("combine", viewer.request.GET),
        **_pickers(site, around, set(recorded), days, hours),
    }
    if is_valid and (days or hours):
        context |= _visitors(site, days, hours)
    if is_valid and days:
        context |= _users_context(viewer, days, mode, state)
    return viewer.render("visits/combine.html", "combine", context, 200 if is_valid else 400)


@site_page(VIEW_USERS)
def users_csv(viewer: Viewer) -> HttpResponseBase:
    form = CombineForm(viewer.site, viewer.request.GET)
    require_valid(form)
    require_known_users(viewer, form.cleaned_data["day"])
    users = _users(viewer.site, form.cleaned_data["day"], form.cleaned_data["mode"] or "any")
    return members_csv(viewer, "users", users)


def _pickers(
    site: Site, around: date, recorded: set[date], days: list[date], hours: list[tuple[date, int]]
) -> dict[str, Any]:
    months = [Period.containing(around, "month").shifted(back) for back in (-1, 0)]
    calendar = site.calendar
    return {
        "around": around,
        "weekday_letters": [WEEKDAYS[number][0] for number in calendar.weekdays],
        "months": [
            (
                month.label,
                range(calendar.weekdays.index(month.first.weekday())),
                [(day, day in days, day in recorded) for day in month.days],
            )
            for month in months
        ],
        "clocks": [calendar.hour_label(around, hour) for hour in range(calendar.hours_in(around))],
        # A picked hour names its day, so that it stays what it is when another day is chosen.
        "other_picks": [
            *(
                ("day", day.isoformat(), Period(day, "day").label)
                for day in days
                if not months[0].first <= day <= months[1].last
            ),
            *(
                ("hour", f"{day}.{hour}", f"{Period(day, 'day').label}, {calendar.hour_label(day, hour)}")
                for day, hour in hours
            ),
        ],
    }


def _visitors(site: Site, days: list[date], hours: list[tuple[date, int]]) -> dict[str, Any]:
    spans: list[Span] = [*((day, None) for day in days), *hours]
    traffic = Traffic(Query(site, min(day for day, _ in spans), max(day for day, _ in spans), time.time()))
    # A day that is picked whole holds its hours' visitors.
    different = [span for span in spans if span[1] is None or span[0] not in days]
    together, *apart = (one.visitors or 0 for one in traffic.figures([different, *([one] for one in spans)]))
    deleted = pruned_among(site, "days", days)
    without_hours = pruned_among(site, "hours", {day for day, _ in hours})
    if imported := imported_among(site, [day for day, _ in spans]):
        return {
            "picks": len(spans),
            "unknown_visitors": imported_notice(imported, "Who came is unknown there."),
            "visitors": None,
            "visitors_apart": None,
        }
    return {
        "picks": len(spans),
        "visitors": None if deleted or without_hours.difference(days) else together,
        "visitors_apart": None if deleted or without_hours else sum(apart),
        "unknown_visitors": pruned_notice("days", deleted)
        or pruned_notice("hours", without_hours, "Pick whole days instead."),
    }


def _users_context(viewer: Viewer, days: list[date], mode: Mode, state: dict[str, Any]) -> dict[str, Any]:
    site, unknown = viewer.site, unknown_users(viewer, days)
    modes = [
        (
            label,
            None if unknown else len(_users(site, days, name)),
            viewer.url("combine", **state, mode=name),
            name == mode,
        )
        for name, label in MODES.items()
    ]
    csv_url = viewer.url("combine-users-csv", day=days, mode=mode)
    members = {} if unknown else members_context(viewer, _users(site, days, mode), csv_url)
    return {"days": days, "modes": modes, "unknown": unknown, **members}


def _users(site: Site, days: list[date], mode: Mode) -> Audience:
    first, *rest = [Audience.active(day, site=site.name) for day in days] or [Audience.of(site=site.name)]
    if mode == "first" and rest:
        return first - Audience.any_of(rest)
    return (Audience.all_of if mode == "all" else Audience.any_of)([first, *rest])


def _day(text: str) -> date:
    try:
        return parse_day(text)
    except InvalidInput as error:
        raise forms.ValidationError(str(error)) from None
