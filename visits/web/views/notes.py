"""Notes on the overview's chart: showing, adding and deleting them."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, time

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from tallyboard.errors import InvalidInput
from tallyboard.periods import HOUR_SECONDS, Period
from tallyboard.web.once import announce
from visits.limits import LONGEST_NOTE
from visits.models import Note
from visits.notes import add_note, notes_between
from visits.reports.fields import DayField
from visits.reports.query import Query
from visits.reports.results import Point
from visits.web.views.controls import Controls
from visits.web.views.section_pages import site_action
from visits.web.views.viewer import Viewer

ADD_NOTE, DELETE_NOTE = "visits.add_note", "visits.delete_note"

_MOST_SHOWN = 200


class NoteForm(forms.Form):
    text = forms.CharField(label="What happened", max_length=LONGEST_NOTE)
    day = DayField(label="Day", required=False)
    time = forms.TimeField(
        label="Time, if it matters", required=False, widget=forms.TimeInput({"type": "time"})
    )


class ChartNotes:
    """For visits/notes.html. A share link has none."""

    def __init__(self, controls: Controls, query: Query) -> None:
        viewer, self._controls = controls.viewer, controls
        found = notes_between(viewer.site, query.first, query.last)
        self._viewer, self._query = viewer, query
        self._notes = [] if viewer.share_token else list(found.reverse()[:_MOST_SHOWN])[::-1]
        self.count = found.count() if len(self._notes) == _MOST_SHOWN else len(self._notes)

    def by_point(self, points: Sequence[Point]) -> list[list[str]]:
        calendar, texts = self._viewer.site.calendar, [list[str]() for _ in points]
        starts = [calendar.start_of(one.first) + (one.hour or 0) * HOUR_SECONDS for one in points]
        for note in self._notes:
            day, hour = calendar.hour_of(note.when.timestamp())
            at = bisect_right(starts, note.when.timestamp()) - 1
            # The chart ends now, and a note may be for later.
            if day <= points[at].last and points[at].hour in (None, hour):
                texts[at].append(note.text)
        return texts

    @property
    def listed(self) -> list[tuple[str, Note]]:
        return [(_when(self._viewer, note), note) for note in reversed(self._notes)]

    @property
    def form(self) -> NoteForm:
        return NoteForm(initial={"day": min(self._query.last, self._query.today)}, auto_id="note_%s")

    @property
    def add_url(self) -> str:
        return self._controls.link({}, "note-add") if self._viewer.may(ADD_NOTE) else ""

    @property
    def delete_url(self) -> str:
        return self._controls.link({}, "note-delete") if self._viewer.may(DELETE_NOTE) else ""


@site_action(ADD_NOTE)
def add(viewer: Viewer) -> HttpResponse:
    form, calendar = NoteForm(viewer.request.POST), viewer.site.calendar
    if form.is_valid():
        day, clock = form.cleaned_data["day"] or calendar.today(), form.cleaned_data["time"]
        is_now = clock is None and day == calendar.today()
        when = None if is_now else datetime.combine(day, clock or time(), calendar.zone)
        try:
            author = viewer.request.user.get_username()
            note = add_note(form.cleaned_data["text"], when, site=viewer.site.name, author=author)
        except InvalidInput as error:
            form.add_error("text", str(error))
        else:
            announce(viewer.request, f"FromRequest for {_when(viewer, note)}: {note.text}")
            return redirect(_url(viewer, "overview"))
    context = {"form": form, "action": _url(viewer, "note-add"), "back": _url(viewer, "overview")}
    return viewer.render("visits/note_refused.html", "overview", context, 400)


@site_action(DELETE_NOTE)
def delete(viewer: Viewer) -> HttpResponse:
    number = viewer.request.POST.get("id", "")
    notes = Note.objects.filter(site=viewer.site.name)
    if note := number.isdecimal() and len(number) < 19 and notes.filter(pk=number).first():
        note.delete()
        announce(viewer.request, f"Deleted the note for {_when(viewer, note)}: {note.text}")
    else:
        announce(
            viewer.request, "That note is not there. It may have been deleted already.", messages.WARNING
        )
    return redirect(_url(viewer, "overview"))


def _url(viewer: Viewer, page: str) -> str:
    """The overview's parameters travel with the form, so that it leads back to the same chart."""
    return viewer.url(page, **dict(viewer.request.GET.lists()) | {"site": viewer.site.name})


def _when(viewer: Viewer, note: Note) -> str:
    local = note.when.astimezone(viewer.site.calendar.zone)
    return Period(local.date(), "day").label + (f", {local:%H:%M}" if local.time() != time() else "")
