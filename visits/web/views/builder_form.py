"""The builder's rows: between a rule and the parameters of a URL."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from tallyboard.periods import Period
from visits.audience_rules import (
    FILTERED,
    FIRST_IS_NEEDED,
    MAX_PARTS,
    RANGES,
    UNDATED,
    AudienceRule,
    Part,
    explain,
)
from visits.campaigns import Campaign
from visits.counters.sites import Site
from visits.events import EventLog
from visits.models import SavedAudience, SavedFunnel
from visits.reports.fields import DayField
from visits.reports.query import MAX_DAYS
from visits.reports.query_form import DEFAULT_PRESET
from visits.segments import Segment
from visits.web.views.part_filters import PartFilters, in_words
from visits.web.views.viewer import Viewer

JOINS = {"and": "and", "or": "or", "minus": "but not", "xor": "or, but not both"}
_LABELS = {
    "active": "Active",
    "every_day": "Active every day",
    "first_seen": "First seen",
    "everyone": "Everyone known",
    "did": "Did {name}",
    "first_did": "First did {name}",
    "reached": "Reached step {step} of {name}",
    "dropped": "Dropped after step {step} of {name}",
    "segment": "In the segment {name}",
    "received": "Received {name}",
    "came_back": "Came back after {name}",
    "saved": "In the audience {name}",
}
_OF_FUNNELS = ("reached", "dropped")
_DEFAULTS = {"join": "and", "period": DEFAULT_PRESET}
_ENDS = {"dates": ("first", "last"), "ago": ("first_ago", "last_ago")}


class PartForm(forms.Form):
    join = forms.ChoiceField(label="Joined by", choices=JOINS, required=False)
    who = forms.ChoiceField(
        label="Condition", required=False, error_messages={"invalid_choice": "This site has no “%(value)s”."}
    )
    period = forms.ChoiceField(label="When", choices=RANGES, required=False, initial=DEFAULT_PRESET)
    first = DayField(label="From", required=False)
    last = DayField(label="To", required=False)
    first_ago = forms.IntegerField(label="From days ago", min_value=0, max_value=MAX_DAYS, required=False)
    last_ago = forms.IntegerField(label="To days ago", min_value=0, max_value=MAX_DAYS, required=False)

    part: Part

    def __init__(self, viewer: Viewer, parameters: QueryDict | None, number: int, choices: list[Any]) -> None:
        super().__init__(parameters, prefix=str(number), auto_id="part-%s")
        self.filters = PartFilters(viewer, parameters or QueryDict(), str(number))
        who: Any = self.fields["who"]
        who.choices = [("", "(remove)" if parameters else "Add a condition…"), *choices]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        if not given["who"]:
            raise forms.ValidationError({"who": FIRST_IS_NEEDED})
        kind, _, name = given["who"].partition(":")
        values = {"join": given["join"], "kind": kind, "name": name}
        if kind in _OF_FUNNELS:
            values["step"], _, values["name"] = name.partition(":")
        if kind not in UNDATED:
            values["period"] = given["period"]
            values |= {end: given[end] for end in _ENDS.get(given["period"], ())}
        if self.filters.texts and kind not in FILTERED:
            raise forms.ValidationError({"who": "This condition takes no filters. Untick them to use it."})
        if problem := self.filters.problem():
            raise forms.ValidationError({"who": problem})
        try:
            self.part = Part(**values, filters=self.filters.texts)
        except ValidationError as error:
            raise forms.ValidationError({"period": explain(error)}) from None
        return given


class Builder:
    """A row for each part in the URL, and an empty one to add another."""

    def __init__(self, viewer: Viewer, parameters: QueryDict) -> None:
        choices = _choices(viewer.site)
        numbers = [number for number in range(1, MAX_PARTS + 1) if parameters.get(f"{number}-who")]
        if numbers and numbers[0] > 1 and parameters.get(f"{numbers[0]}-join") == "minus":
            numbers.insert(0, 1)  # The emptied first row stays, with its error.
        # Numbered afresh, so that removing a row leaves no gap.
        renumbered = QueryDict(mutable=True)
        for new, old in enumerate(numbers, 1):
            for field in PartForm.base_fields:
                renumbered[f"{new}-{field}"] = parameters.get(f"{old}-{field}") or _DEFAULTS.get(field, "")
            for field in PartFilters.PARAMETERS:
                renumbered.setlist(f"{new}-{field}", parameters.getlist(f"{old}-{field}"))
        self.rows = [PartForm(viewer, renumbered, number, choices) for number in range(1, len(numbers) + 1)]
        self.empty_row = (
            PartForm(viewer, None, len(numbers) + 1, choices) if len(numbers) < MAX_PARTS else None
        )
        self.has_too_many = bool(parameters.get(f"{MAX_PARTS + 1}-who"))
        self.is_valid = all(row.is_valid() for row in self.rows) and not self.has_too_many
        parts = [row.part for row in self.rows] if self.is_valid else []
        self.rule = AudienceRule(viewer.site, parts, viewer.clearance) if parts else None


def parameters_of(parts: Iterable[Part]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for number, part in enumerate(parts, 1):
        values: dict[str, Any] = {"join": part.join} if number > 1 else {}
        values["who"] = _choice(part.kind, part.name, part.step)[0]
        if part.kind not in UNDATED:
            values |= {name: getattr(part, name) for name in ("period", *_ENDS.get(part.period, ()))}
        parameters |= {f"{number}-{name}": str(value) for name, value in values.items()}
        if part.filters:
            parameters[f"{number}-filter"] = list(part.filters)
    return parameters


def describe(part: Part) -> str:
    if not part.filters:
        return _without_filters(part)
    subject = {"first_seen": "on a first visit where"}.get(part.kind, "where")
    return f"{_without_filters(part)} {subject} {' and '.join(map(' '.join, in_words(part.filters)))}"


def _without_filters(part: Part) -> str:
    label = _choice(part.kind, part.name, part.step)[1]
    if part.kind in UNDATED:
        return label
    if part.first and part.last:
        days = dict.fromkeys(Period(day, "day").label for day in (part.first, part.last))
        return f"{label} ({' – '.join(days)})"
    when = f"{part.first_ago} to {part.last_ago} days ago" if part.period == "ago" else RANGES[part.period]
    return f"{label} ({when.lower()})"


def describe_rule(rule: AudienceRule) -> str:
    first, *rest = rule.parts
    joined = (f"{JOINS[part.join]} {text[0].lower()}{text[1:]}" for part in rest for text in [describe(part)])
    return ", ".join([describe(first), *joined])


def _choice(kind: str, name: str = "", step: int = 1) -> tuple[str, str]:
    value = [kind, str(step) if kind in _OF_FUNNELS else "", name]
    return ":".join(filter(None, value)), _LABELS[kind].format(name=name, step=step)


def _choices(site: Site) -> list[Any]:
    events, campaigns = EventLog(site.name).names(), Campaign.all(site.name)
    groups = {
        "Activity": [_choice(kind) for kind in ("active", "every_day", "first_seen", "everyone")],
        "Events": [_choice(kind, name) for kind in ("did", "first_did") for name in events],
        "Segments": [_choice("segment", segment.name) for segment in Segment.all(site.name)],
        "Campaigns": [_choice(kind, one.name) for kind in ("received", "came_back") for one in campaigns],
        "Funnels": [
            _choice(kind, funnel.name, step)
            for funnel in SavedFunnel.of_site(site.name)
            for kind in _OF_FUNNELS
            for step in range(1, len(funnel.steps) + (kind == "reached"))
        ],
        "Saved audiences": [_choice("saved", saved.name) for saved in SavedAudience.of_site(site.name)],
    }
    return [(group, choices) for group, choices in groups.items() if choices]
