"""A funnel as an address spells it: `step1`, `with1`, `step2` and so on."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from django import forms
from django.http import QueryDict

from tallyboard.did_you_mean import no_such
from tallyboard.errors import InvalidInput
from tallyboard.web.suggestions import Suggesting
from visits.dimensions import LABELS
from visits.events import EventLog
from visits.funnels import EventWith, Funnel, Page
from visits.funnels.funnel import MAX_STEPS, USUAL_BY, WINDOW_UNITS, in_units, valid_split
from visits.funnels.steps import Step, event_of
from visits.reports.fields import require_valid
from visits.reports.filters import PROPERTY

NOUNS = {"person": "People", "user": "Users", "visit": "Visits"}

_NUMBERS = range(1, MAX_STEPS + 2)
PARAMETERS = ("within", "unit", "by", "split", *(f"{name}{n}" for n in _NUMBERS for name in ("step", "with")))


class FunnelForm(forms.Form):
    """There is always one more step to fill in."""

    within = forms.IntegerField(label="Within", min_value=1, max_value=10**8)
    unit = forms.ChoiceField(label="Unit", choices={unit: unit for unit in WINDOW_UNITS})
    by = forms.ChoiceField(label="Count", choices={"": "Automatic", **NOUNS}, required=False)
    split = forms.CharField(label="Split by", required=False, strip=False, widget=forms.Select)

    funnel: Funnel | None = None

    def __init__(self, site: str, given: QueryDict, saved: Funnel | None) -> None:
        values: dict[str, Any] = {"within": 7, "unit": "days", "by": "", "split": ""}
        typed = [(given.get(f"step{number}", ""), given.get(f"with{number}", "")) for number in _NUMBERS]
        self._typed = [one for one in typed if one[0].strip()]
        # A saved step may name an event that has not happened yet, or one that looks like a page.
        self._saved = dict(enumerate(saved.steps if saved else (), 1))
        if saved and "step1" not in given:
            within, unit = in_units(saved.window)
            by = "" if saved.by == Funnel(saved.steps).by else saved.by
            values = {"within": within, "unit": unit, "by": by, "split": saved.split}
            self._typed = list(map(_spelt, saved.steps))
        values = {name: given.get(name) or value for name, value in values.items()}
        values["split"] = given.get("split", values["split"])
        for number, (step, having) in enumerate(self._typed, 1):
            values |= {f"step{number}": step, f"with{number}": having}
        super().__init__({name: value for name, value in values.items() if value})
        self._site, self._events = site, EventLog(site).names()
        self._numbers = range(1, min(MAX_STEPS, max(2, len(self._typed) + 1)) + 1)
        for number in self._numbers:
            self.fields[f"step{number}"] = forms.CharField(label=f"Step {number}", required=False)
            self.fields[f"with{number}"] = forms.CharField(label=f"Property of step {number}", required=False)
            self.fields[f"with{number}"].widget.attrs["placeholder"] = "property=value"
        self.suggest([], [])

    def suggest(self, pages: Sequence[str], properties: Sequence[str]) -> None:
        for number in self._numbers:
            widget = self.fields[f"step{number}"].widget = Suggesting([*self._events, *pages])
            widget.attrs["placeholder"] = "Event or /page"
        splits = [*(PROPERTY + name for name in properties), self.data.get("split", "")]
        named = {one: one.removeprefix(PROPERTY) for one in splits if one.startswith(PROPERTY)}
        choices: Any = {"": "Nothing", **({"Properties": named} if named else {}), "Dimensions": LABELS}
        self.fields["split"].widget = forms.Select(choices=choices)

    def step_fields(self) -> Iterator[tuple[forms.BoundField, forms.BoundField | None]]:
        """A page has no properties."""
        for number in self._numbers:
            step, having = self[f"step{number}"], self[f"with{number}"]
            is_page = (step.data or "").startswith("/") and step.data not in self._events
            yield step, None if is_page and not having.data else having

    def other_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.base_fields]

    def required_funnel(self) -> Funnel:
        require_valid(self)
        if self.funnel is None:
            raise InvalidInput("A funnel needs at least two steps.")
        return self.funnel

    def clean(self) -> dict[str, Any]:
        given, steps = self.cleaned_data, []
        if len(self._typed) > MAX_STEPS:
            raise forms.ValidationError({f"step{MAX_STEPS}": f"A funnel has at most {MAX_STEPS} steps."})
        for number, typed in enumerate(self._typed, 1):
            try:
                saved = self._saved.get(number)
                steps.append(saved if saved and _spelt(saved) == typed else self._step(*typed))
            except InvalidInput as error:
                self.add_error(f"step{number}", str(error))
        try:
            valid_split(given.get("split", ""))
        except InvalidInput as error:
            self.add_error("split", str(error))
        if not self.errors and len(steps) > 1:
            window = timedelta(seconds=given["within"] * WINDOW_UNITS[given["unit"]])
            try:
                self.funnel = Funnel(
                    steps, window, given["by"] or USUAL_BY, site=self._site, split=given["split"]
                )
            except InvalidInput as error:
                raise forms.ValidationError({"within": str(error)}) from None
        return given

    def _step(self, text: str, having: str) -> Step:
        events = [*self._events, *filter(None, map(event_of, self._saved.values()))]
        text = text if text in events else text.strip()
        if text not in events:
            if not text.startswith(("/", "*")):
                raise InvalidInput(f"{no_such('event', text, events)} A page begins with a slash.")
            if having.strip():
                raise InvalidInput("A page has no properties. Empty that field, or use a filter.")
            return Page(text)
        if not having.strip():
            return text
        name, _, value = map(str.strip, having.partition("="))
        if not (name and value):
            raise InvalidInput("Write a property as NAME=VALUE, such as plan=pro.")
        return EventWith(text, name, value)


def _spelt(step: Step) -> tuple[str, str]:
    return (step.event, f"{step.property}={step.value}") if isinstance(step, EventWith) else (str(step), "")
