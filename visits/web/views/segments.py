"""The list of segments, and the page of one."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from more_itertools import chunked

from tallyboard.files.csv_export import csv_response
from tallyboard.web.once import announce
from visits.audiences import Audience
from visits.counters.users import IDS_A_PAGE, with_accounts
from visits.models import SavedSegment
from visits.segments import Segment
from visits.segments.files import last_moment_text
from visits.web.views.members import members_context, page_of
from visits.web.views.section_pages import Question, render_page, site_action
from visits.web.views.segment_forms import (
    ADD_SEGMENTS,
    CHANGE_SEGMENTS,
    MembersForm,
    NewSegmentForm,
    near_opt_out,
)
from visits.web.views.viewer import VIEW_USERS, Viewer, site_page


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
        "name_form": NewSegmentForm(viewer),
    }
    return render_page(viewer, "segments", "segments", context)


@site_page()
def segment(viewer: Viewer) -> HttpResponse:
    chosen = chosen_segment(viewer)
    users = Audience.segment(chosen.name, site=chosen.site).snapshot()
    context: dict[str, Any] = {
        "name": chosen.name,
        "size": len(users),
        "form": MembersForm(viewer),
        "change_url": viewer.may(VIEW_USERS, CHANGE_SEGMENTS)
        and viewer.url("segment-change", name=chosen.name),
        "builder": viewer.url("audience", **{"1-who": f"segment:{chosen.name}"}),
        **members_context(viewer, users, viewer.url("segment-csv", name=chosen.name)),
    }
    listed = context.get("members", [])
    expiries = chosen.expiries([member.id for member in listed])
    context["rows"] = [(one, last_moment_text(expiries.get(one.id), viewer.site.calendar)) for one in listed]
    return render_page(viewer, "segment", "segments", context)


@site_page(VIEW_USERS)
def users_csv(viewer: Viewer) -> HttpResponseBase:
    chosen = chosen_segment(viewer)
    rows = (
        (one.id, one.username, expiries[one.id].isoformat() if one.id in expiries else "")
        for page in chunked(chosen, IDS_A_PAGE)
        for expiries in [chosen.expiries(page)]
        for one in with_accounts(viewer.site, page)
    )
    return csv_response(chosen.name, ["user_id", "username", "expires"], rows)


@site_action(ADD_SEGMENTS)
def create(viewer: Viewer) -> HttpResponse:
    form = NewSegmentForm(viewer, viewer.request.POST)
    if not form.is_valid():
        question = Question(
            "New segment", form, viewer.url("segment-create"), "Create", viewer.url("segments")
        )
        return question.render(viewer, "segments", 400)
    created = Segment(form.cleaned_data["name"], site=viewer.site.name).create()
    announce(viewer.request, f"Made the segment “{created.name}”.")
    if warning := near_opt_out(created.name):
        announce(viewer.request, warning, messages.WARNING)
    return redirect(viewer.url("segment", name=created.name))


def chosen_segment(viewer: Viewer) -> Segment:
    return Segment.existing(viewer.request.GET.get("name", ""), site=viewer.site.name)
