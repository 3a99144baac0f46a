from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from more_itertools import chunked

from tallyboard.connection import STEP
from tallyboard.csv_export import csv_response
from tallyboard.errors import InvalidInput
from visits.audiences import Audience
from visits.forms import NameField, NameForm, require_valid
from visits.models import SavedSegment
from visits.segments import Segment
from visits.segments.files import read_members
from visits.segments.segment import MAX_DAYS
from visits.users import with_accounts
from visits.views.frames import render_page, site_action
from visits.views.members import members_context, page_of
from visits.views.site_pages import VIEW_USERS, Viewer, site_page

ADD_SEGMENTS, CHANGE_SEGMENTS = "visits.add_savedsegment", "visits.change_savedsegment"


class _ExpiryForm(forms.Form):
    days = forms.IntegerField(
        label="For how many days",
        min_value=1,
        max_value=MAX_DAYS,
        required=False,
        help_text="Empty is for good.",
    )

    def clean_days(self) -> timedelta | None:
        return self.cleaned_data["days"] and timedelta(days=self.cleaned_data["days"])


class IntoSegmentForm(_ExpiryForm):
    segment = NameField(label="Segment, new or existing")
    field_order = ["segment"]


class MembersForm(_ExpiryForm):
    ids = forms.CharField(
        label="User ids, one on each line", required=False, widget=forms.Textarea({"rows": 3})
    )
    file = forms.FileField(
        label="Or a CSV file", required=False, help_text="Columns: user_id and, if you like, expires."
    )
    field_order = ["ids", "file"]

    def clean_ids(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["ids"].splitlines() if line.strip()]


@site_page()
def segments(viewer: Viewer) -> HttpResponse:
    page, page_error = page_of(viewer, Segment.all(viewer.site.name))
    notes = dict(SavedSegment.of_site(viewer.site.name).values_list("name", "description"))
    context = {
        "page": page,
        "page_error": page_error,
        "rows": [
            (one.name, viewer.url("segment", name=one.name), notes.get(one.name), len(one)) for one in page
        ],
        "create_url": viewer.may(ADD_SEGMENTS) and viewer.url("segment-create"),
        "name_form": NameForm(),
    }
    return render_page(viewer, "segments", "segments", context)


@site_page()
def segment(viewer: Viewer) -> HttpResponse:
    return _segment_page(viewer, MembersForm())


@site_page(VIEW_USERS)
def users_csv(viewer: Viewer) -> HttpResponseBase:
    chosen = _chosen(viewer)
    rows = (
        (one.id, one.username, expiries[one.id].isoformat() if one.id in expiries else "")
        for page in chunked(chosen, STEP)
        for expiries in [chosen.expiries(page)]
        for one in with_accounts(viewer.site, page)
    )
    return csv_response(chosen.name, ["user_id", "username", "expires"], rows)


@site_action(ADD_SEGMENTS)
def create(viewer: Viewer) -> HttpResponse:
    require_valid(form := NameForm(viewer.request.POST))
    created = Segment(form.cleaned_data["name"], site=viewer.site.name).create()
    return redirect(viewer.url("segment", name=created.name))


@site_action(VIEW_USERS, CHANGE_SEGMENTS)
def change(viewer: Viewer) -> HttpResponse:
    chosen, form = _chosen(viewer), MembersForm(viewer.request.POST, viewer.request.FILES)
    if form.is_valid():
        ids, file, days = (form.cleaned_data[name] for name in ("ids", "file", "days"))
        try:
            members = dict.fromkeys(ids) | (read_members(file, viewer.site.calendar) if file else {})
            if not members:
                raise InvalidInput("Type some ids, or choose a file.")
            if "remove" in viewer.request.POST:
                done = {"removed": chosen.remove(*members)}
            else:
                done = {"added": chosen.update_each((user, end or days) for user, end in members.items())}
            return redirect(viewer.url("segment", name=chosen.name, **done))
        except InvalidInput as error:
            form.add_error("file" if file else "ids", str(error))
    return _segment_page(viewer, form)


def _chosen(viewer: Viewer) -> Segment:
    return Segment.existing(viewer.request.GET.get("name", ""), site=viewer.site.name)


def _segment_page(viewer: Viewer, form: MembersForm) -> HttpResponse:
    chosen, given = _chosen(viewer), viewer.request.GET
    users = Audience.segment(chosen.name, site=chosen.site).snapshot()
    context: dict[str, Any] = {
        "name": chosen.name,
        "size": len(users),
        "form": form,
        "change_url": viewer.may(VIEW_USERS, CHANGE_SEGMENTS)
        and viewer.url("segment-change", name=chosen.name),
        "builder": viewer.url("audience", **{"1-who": f"segment:{chosen.name}"}),
        "done": [(verb, given[verb]) for verb in ("added", "removed") if given.get(verb, "").isdecimal()],
        **members_context(viewer, users, viewer.url("segment-csv", name=chosen.name)),
    }
    listed = context.get("members", [])
    expiries = chosen.expiries([member.id for member in listed])
    context["rows"] = [(member, expiries.get(member.id)) for member in listed]
    return render_page(viewer, "segment", "segments", context, 400 if form.errors else 200)
