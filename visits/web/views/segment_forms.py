from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from tallyboard.did_you_mean import letters_of, nearest, no_such
from tallyboard.web.suggestions import Suggesting
from visits.counters.segments import MAX_DAYS
from visits.models.audiences import OPT_OUT
from visits.segments import Segment
from visits.segments.changes import FOR_GOOD
from visits.web.fields import NameField
from visits.web.views.viewer import Viewer

ADD_SEGMENTS, CHANGE_SEGMENTS = "visits.add_savedsegment", "visits.change_savedsegment"


class _SegmentForm(forms.Form):
    def __init__(self, viewer: Viewer, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.viewer = viewer

    def segment_names(self) -> list[str]:
        return [one.name for one in Segment.all(self.viewer.site.name)]

    def require_distinct(self, name: str) -> None:
        if twin := next((one for one in self.segment_names() if letters_of(one) == letters_of(name)), None):
            raise forms.ValidationError(f"There is a segment “{twin}” already.")


class NewSegmentForm(_SegmentForm):
    name = NameField()

    def clean_name(self) -> str:
        self.require_distinct(self.cleaned_data["name"])
        return self.cleaned_data["name"]


class _ExpiryForm(_SegmentForm):
    days = forms.IntegerField(
        label="For how many days",
        min_value=1,
        max_value=MAX_DAYS,
        required=False,
        help_text="If empty, members keep their date, and newcomers stay for good.",
    )
    for_good = forms.BooleanField(label="Take away the dates of those who are members", required=False)

    def clean_for_good(self) -> bool:
        if self.cleaned_data["for_good"] and self.cleaned_data.get("days"):
            raise forms.ValidationError("Give a number of days or tick this, but not both.")
        return self.cleaned_data["for_good"]

    def expiry(self) -> datetime | None:
        """For those who have none of their own."""
        if days := self.cleaned_data["days"]:
            return timezone.now().astimezone() + timedelta(days=days)
        return FOR_GOOD if self.cleaned_data["for_good"] else None


class IntoSegmentForm(_ExpiryForm):
    segment = NameField(label="Segment")
    field_order = ["segment"]

    def __init__(self, viewer: Viewer, *args: Any) -> None:
        super().__init__(viewer, *args)
        self.fields["segment"].widget = Suggesting(self.segment_names())
        if viewer.may(ADD_SEGMENTS):
            self.fields["segment"].help_text = "Choose one, or type the name of a new one."

    def clean_segment(self) -> str:
        name, names = self.cleaned_data["segment"], self.segment_names()
        if name not in names:
            if not self.viewer.may(ADD_SEGMENTS):
                refusal = (
                    f"{no_such('segment', name, names)} Making one needs the permission “Can add segment”."
                )
                raise forms.ValidationError(refusal, code="forbidden")
            self.require_distinct(name)
        return name


class _UsersForm(_ExpiryForm):
    unmatched_too = forms.BooleanField(label="Also take text that matches nobody, as an id", required=False)


class MembersForm(_UsersForm):
    ids = forms.CharField(
        label="Ids, usernames or e-mail addresses", required=False, widget=forms.Textarea({"rows": 3})
    )
    account = forms.CharField(label="Or find an account", required=False, max_length=255)
    file = forms.FileField(
        label="Or a CSV file",
        required=False,
        help_text="With a column user_id, email or username. You see what it does first.",
    )
    field_order = ["ids", "account", "file"]

    def __init__(self, viewer: Viewer, *args: Any) -> None:
        super().__init__(viewer, *args)
        self.fields["account"].widget = Suggesting(ask=viewer.url("user"))
        if not self.is_bound:
            del self.fields["unmatched_too"]  # It is offered once something has matched nobody.


class ColumnsForm(_UsersForm):
    """The choices on a file's preview. Columns are given by their position."""

    upload = forms.CharField(widget=forms.HiddenInput)
    shown = forms.CharField(widget=forms.HiddenInput, required=False)  # The choices that were previewed.
    removing = forms.BooleanField(widget=forms.HiddenInput, required=False)
    id_column = forms.TypedChoiceField(label="Users are in the column", coerce=int)
    expiry_column = forms.TypedChoiceField(
        label="Their last days are in the column",
        coerce=int,
        error_messages={"required": "More than one column may hold the last day. Choose one, or none."},
    )
    field_order = ["id_column", "expiry_column"]

    NO_COLUMN = -1

    def __init__(self, viewer: Viewer, data: dict[str, Any], header: list[str]) -> None:
        super().__init__(viewer, data)
        columns = [(at, name or f"Column {at + 1}") for at, name in enumerate(header or [""])]
        fields: Any = self.fields
        fields["id_column"].choices = columns
        fields["expiry_column"].choices = [("", "Choose…"), (self.NO_COLUMN, "(none)"), *columns]
        fields["days"].label = "For how many days, where a row has no date"
        if self["removing"].data:
            for name in ("expiry_column", "days", "for_good"):
                fields[name].widget = forms.HiddenInput()


def near_opt_out(name: str) -> str:
    if nearest(name, [OPT_OUT]):
        return f"Campaigns skip the segment “{OPT_OUT}”, spelt just so. To use this one, choose it in each."
    return ""
