"""Reads a query from URL parameters."""

import time
from datetime import date
from typing import Any

from django import forms
from django.http import QueryDict

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.periods import DAY, Period
from visits.counters.sites import Site
from visits.history.imported_days import imported_span
from visits.reports.fields import DayField, require_valid
from visits.reports.filters import LONGEST_FILTER_VALUE, SAVED, Filter, read_filters
from visits.reports.imported import imported_days
from visits.reports.query import MAX_DAYS, MAX_DAYS_BY_HOUR, Clearance, Interval, Query

PRESETS = {
    "today": "Today",
    "yesterday": "Yesterday",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "90d": "Last 90 days",
    "last-week": "Last week",
    "month": "This month",
    "last-month": "Last month",
    "year": "This year",
    "12m": "Last 12 months",
    "all": "All time",
}
DEFAULT_PRESET = "30d"
INTERVALS = {"hour": "Hours", "day": "Days", "week": "Weeks", "month": "Months"}
COMPARISONS = {"period": "Previous period", "year": "Previous year", "none": "No comparison"}
ATTRIBUTIONS = {"visit": "The visit that converted", "first": "The user's first visit"}

_SWITCH = {"1": "On", "true": "On", "0": "Off", "false": "Off"}


def _choice(choices: dict[str, str]) -> forms.ChoiceField:
    message = f"Choose one of {', '.join(choices)}."
    return forms.ChoiceField(choices=choices, required=False, error_messages={"invalid_choice": message})


class QueryForm(forms.Form):
    """Besides its fields, it reads a filter from each parameter that is named after a dimension."""

    period = _choice(PRESETS)
    interval = _choice(INTERVALS)
    compare = _choice(COMPARISONS)
    include_suspected = _choice(_SWITCH)
    goal = forms.CharField(required=False, max_length=LONGEST_FILTER_VALUE)
    attribution = _choice(ATTRIBUTIONS)

    query: Query

    def __init__(
        self,
        site: Site,
        parameters: QueryDict,
        default_comparison: str = "none",
        may_see: Clearance = "totals",
    ) -> None:
        super().__init__(parameters)
        self.fields["from"] = DayField(label="From", required=False)
        self.fields["to"] = DayField(label="To", required=False)
        self._site, self._parameters, self._default_comparison = site, parameters, default_comparison
        self._may_see = may_see

    def clean(self) -> dict[str, Any]:
        values, now = self.cleaned_data, time.time()
        if self.errors:
            return values
        today = self._site.calendar.day_of(now)
        if values["from"] or values["to"]:
            first = values["from"] or values["to"]
            last = values["to"] or max(first, today)
        else:
            first, last = self._preset(values["period"] or DEFAULT_PRESET, today)
        days = (last - first).days + 1
        if days < 1:
            raise forms.ValidationError({"to": "The last day is before the first."})
        if days > MAX_DAYS:
            raise forms.ValidationError({"to": f"A range has at most {MAX_DAYS:,} days."})
        if values["interval"] == "hour" and days > MAX_DAYS_BY_HOUR:
            raise forms.ValidationError({"interval": f"Hours are shown for at most {MAX_DAYS_BY_HOUR} days."})
        compare: Any = values["compare"] or self._default_comparison
        interval = values["interval"] or _natural_interval(days)
        if interval == "hour" and not values["interval"] and imported_days(self._site, first, last):
            interval = "day"
        compare = None if compare == "none" else compare
        is_all_time = values["period"] == "all" and not (values["from"] or values["to"])
        with_suspected = _SWITCH.get(values["include_suspected"]) == "On"
        if values["attribution"] and not values["goal"]:
            raise forms.ValidationError({"attribution": "Credit is given for a goal, so choose one."})
        self.query = Query(
            self._site,
            first,
            last,
            now,
            filters=self._filters(),
            interval=interval,
            compare=compare,
            is_all_time=is_all_time,
            with_suspected=with_suspected,
            goal=values["goal"],
            attribution=values["attribution"] or "visit",
            may_see=self._may_see,
        )
        return values

    def _preset(self, name: str, today: date) -> tuple[date, date]:
        month = Period.containing(today, "month")
        last_week = self._site.calendar.period_of(today, "week").shifted(-1)
        if name == "all":
            recorded = sorted({*self._site.recorded_days(), *imported_span(self._site)}) or [today]
            if (recorded[-1] - recorded[0]).days >= MAX_DAYS:
                # One hit with a wrong clock must not push the real days out of the range.
                recorded = [day for day in recorded if day <= today] or recorded
            return next(day for day in recorded if (recorded[-1] - day).days < MAX_DAYS), recorded[-1]
        return {
            "today": (today, today),
            "yesterday": (today - DAY, today - DAY),
            "7d": (today - DAY * 6, today),
            "30d": (today - DAY * 29, today),
            "90d": (today - DAY * 89, today),
            "last-week": (last_week.first, last_week.last),
            "month": (month.first, month.last),
            "last-month": (month.shifted(-1).first, month.shifted(-1).last),
            "year": (date(today.year, 1, 1), date(today.year, 12, 31)),
            "12m": (month.shifted(-11).first, month.last),
        }[name]

    def _filters(self) -> tuple[Filter, ...]:
        if self._may_see == "shared" and SAVED in self._parameters:
            raise forms.ValidationError("A share link does not open saved filters.")
        try:
            return read_filters(self._site.name, self._parameters)
        except (InvalidInput, NotFound) as error:
            raise forms.ValidationError(str(error)) from None


def parse_query(site: Site, parameters: QueryDict, may_see: Clearance = "totals") -> Query:
    """Raises InvalidInput."""
    form = QueryForm(site, parameters, may_see=may_see)
    require_valid(form)
    return form.query


def _natural_interval(days: int) -> Interval:
    return "hour" if days <= 2 else "day" if days <= 120 else "week" if days <= 270 else "month"
