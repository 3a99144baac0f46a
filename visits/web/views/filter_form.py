"""The form that adds a filter, and what it suggests as one types."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpResponse, QueryDict

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.web.suggestions import Suggesting, suggestions_response
from visits.dimensions import LABELS
from visits.history.snapshot import History
from visits.models import SavedAudience, SavedPageGroup
from visits.queries.events import property_names, property_values
from visits.reports.filters import OTHER_LABELS, PROPERTY, Filter, as_parameters, as_texts, read_filters
from visits.reports.labels import value_label
from visits.reports.query_form import parse_query
from visits.reports.saved_filters import require_saved_names
from visits.reports.tables import RankedTable
from visits.reports.traffic import Traffic
from visits.web.views.viewer import Viewer

_SUGGESTIONS = 20
_TESTS = {
    "is": "is",
    "any": "is any of",
    "not": "is not",
    "matches": "matches",
    "not_matches": "does not match",
}


class FilterForm(forms.Form):
    dimension = forms.ChoiceField(label="Filter by")
    property = forms.CharField(label="Its name", required=False)
    test = forms.ChoiceField(label="That", choices=_TESTS)
    values = forms.CharField(
        label="Value",
        help_text="With “matches”, * stands for any text. For several values, add each with “is any of”.",
    )

    def __init__(self, viewer: Viewer, given: QueryDict) -> None:
        super().__init__(given if "dimension" in given else None)
        self._site = viewer.site.name
        self.fields["dimension"] = forms.ChoiceField(label="Filter by", choices=_subjects(viewer))

    def suggest_from(self, url: str) -> None:
        self.fields["property"].widget = Suggesting(ask=f"{url}&dimension=property_name")
        self.fields["values"].widget = Suggesting(ask=url, depends_on="dimension property")

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("dimension") == "property" and not given.get("property"):
            self.add_error("property", "Name the property, such as plan.")
        if given.get("dimension") in OTHER_LABELS and given.get("test", "").endswith("matches"):
            self.add_error("test", f"{OTHER_LABELS[given['dimension']]} takes no pattern.")
        if not self.errors:
            try:
                require_saved_names(
                    self._site, read_filters(self._site, as_parameters(as_texts([self.result()])))
                )
            except (InvalidInput, NotFound) as error:
                self.add_error("values", str(error))
        return given

    def result(self) -> Filter:
        given = self.cleaned_data
        return Filter(
            PROPERTY + given["property"] if given["dimension"] == "property" else given["dimension"],
            tuple(line.strip() for line in given["values"].splitlines() if line.strip()),
            negated=given["test"].startswith("not"),
            is_pattern=given["test"].endswith("matches"),
        )


def filter_suggestions(viewer: Viewer) -> HttpResponse:
    """The most visited values that contain what has been typed into the filter form."""
    given, subjects = viewer.request.GET, _subjects(viewer)
    subject, typed = given.get("dimension", ""), given.get("suggest", "").strip()
    if subject.replace("property_name", "property") not in subjects:
        raise InvalidInput(f"`dimension` must be one of {', '.join(subjects)}.")
    query = parse_query(viewer.site, given, viewer.clearance)
    if subject in LABELS:
        rows = RankedTable(Traffic(query), subject, typed).leaders(_SUGGESTIONS)
        found = [value_label(subject, row["value"]) for row in rows]
    else:
        every = _values_of(viewer, subject, History(viewer.site, query.first, query.last))
        found = [value for value in every if typed.casefold() in value.casefold()]
    return suggestions_response((value, "") for value in found[:_SUGGESTIONS])


def _values_of(viewer: Viewer, subject: str, history: History) -> Iterable[str]:
    if subject == "signed_in":
        return ["yes", "no"]
    if subject == "property_name":
        return property_names(history)
    if subject == "property":
        name, typed = (viewer.request.GET.get(one, "").strip() for one in ("property", "suggest"))
        return property_values(history, name, typed, not viewer.may_see_users, _SUGGESTIONS)
    saved = SavedAudience if subject == "audience" else SavedPageGroup
    return saved.of_site(viewer.site.name).values_list("name", flat=True)


def _subjects(viewer: Viewer) -> dict[str, str]:
    hidden = {"audience": not viewer.may_see_users, "property": bool(viewer.share_token)}
    every = LABELS | {"property": "An event's property"} | OTHER_LABELS
    return {name: label for name, label in every.items() if not hidden.get(name)}
