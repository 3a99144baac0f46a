"""Adding members to a segment, or removing them: as typed, or from a file after its preview."""

from collections.abc import Mapping
from datetime import datetime
from io import BytesIO
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from tallyboard.did_you_mean import some_of
from tallyboard.errors import InvalidInput
from tallyboard.files.sheets import MAX_BYTES
from tallyboard.web.once import announce
from visits.counters.uploads import fetch_upload, forget_upload, keep_upload
from visits.segments import Segment
from visits.segments.changes import Change
from visits.segments.files import Columns, MemberFile
from visits.segments.matching import Matches, match_users, split_typed
from visits.web.views.section_pages import Question, site_action
from visits.web.views.segment_forms import CHANGE_SEGMENTS, ColumnsForm, MembersForm
from visits.web.views.segments import chosen_segment
from visits.web.views.viewer import VIEW_USERS, Viewer


@site_action(VIEW_USERS, CHANGE_SEGMENTS)
def change(viewer: Viewer) -> HttpResponse:
    segment, given = chosen_segment(viewer), viewer.request.POST
    form = MembersForm(viewer, given, viewer.request.FILES)
    try:
        if "upload" in given:
            file = _open(viewer, fetch_upload(viewer.site, given["upload"]))
            return _preview(viewer, segment, file, given.dict())
        if form.is_valid():
            return (
                _uploaded(viewer, segment, form)
                if form.cleaned_data["file"]
                else _typed(viewer, segment, form)
            )
    except InvalidInput as error:
        form.add_error("file" if viewer.request.FILES or "upload" in given else "ids", str(error))
    question = Question(
        f"Change the segment “{segment.name}”",
        form,
        viewer.url("segment-change", name=segment.name),
        "Add them",
        viewer.url("segment", name=segment.name),
        note="Nothing has changed.",
        other_buttons={"remove": "Remove them"},
    )
    return question.render(viewer, "segments", 400)


def report(viewer: Viewer, change: Change, notes: list[str]) -> HttpResponse:
    """Makes the change, and goes to the segment's page to say what it was."""
    change.apply()
    done = "; ".join(change.describe(is_done=True))
    summary = f"{done}." if change.changes_anything else f"Nothing changed{f': {done}' if done else ''}."
    announce(
        viewer.request,
        " ".join([summary, *notes]).strip(),
        messages.SUCCESS if change.changes_anything else messages.WARNING,
    )
    return redirect(viewer.url("segment", name=change.segment.name))


def _typed(viewer: Viewer, segment: Segment, form: MembersForm) -> HttpResponse:
    given = form.cleaned_data
    texts = split_typed(viewer.site, f"{given['ids']}\n{given['account']}")
    if not texts:
        raise InvalidInput("Type some ids, or choose a file.")
    matches = match_users(viewer.site, dict.fromkeys(texts))
    if matches.unmatched and not given["unmatched_too"]:
        raise InvalidInput(f"No account has the id, username or address {some_of(matches.unmatched)}.")
    members = dict.fromkeys(texts, form.expiry())
    change = _change(segment, members, matches, given["unmatched_too"], "remove" in viewer.request.POST)
    return report(viewer, change, _notes(matches, given["unmatched_too"], len(texts) - len(members)))


def _uploaded(viewer: Viewer, segment: Segment, form: MembersForm) -> HttpResponse:
    given, is_removing = form.cleaned_data, "remove" in viewer.request.POST
    if given["ids"] or given["account"]:
        raise InvalidInput("Type users or choose a file, but not both at once.")
    file = _open(viewer, content := given["file"].read(MAX_BYTES + 1))
    candidates = [] if is_removing else file.expiry_candidates()
    choices = {
        "upload": keep_upload(viewer.site, content),
        "removing": is_removing or "",
        "id_column": file.likely_id_column(),
        "expiry_column": "" if candidates[1:] else next(iter(candidates), ColumnsForm.NO_COLUMN),
        "days": given["days"],
        "for_good": given["for_good"],
    }
    return _preview(viewer, segment, file, choices)


def _preview(viewer: Viewer, segment: Segment, file: MemberFile, choices: dict[str, Any]) -> HttpResponse:
    """Makes the change only if it is confirmed, and the choices are still those that were previewed."""
    form, facts, verb = ColumnsForm(viewer, choices, file.header), {}, ""
    if form.is_valid():
        given = form.cleaned_data
        has_expiry = given["expiry_column"] != form.NO_COLUMN
        columns = Columns(given["id_column"], given["expiry_column"] if has_expiry else None)
        facts = file.describe(columns)
        try:
            members, repeated = file.read(columns)
        except InvalidInput as error:
            form.add_error(None, str(error))
        else:
            matches, default = match_users(viewer.site, members), form.expiry()
            dated = {text: expiry or default for text, expiry in members.items()}
            change = _change(segment, dated, matches, given["unmatched_too"], given["removing"])
            notes = _notes(matches, given["unmatched_too"], repeated)
            shown = repr([value for name, value in given.items() if name != "shown"])
            if "preview" not in choices and given["shown"] == shown:
                response = report(viewer, change, notes)
                forget_upload(viewer.site, given["upload"])
                return response
            choices["shown"], verb = shown, "Make these changes"
            facts["Changes"] = " ".join(["; ".join(change.describe(is_done=False) or ["None"]) + ".", *notes])
    question = Question(
        f"Preview: what this file does to “{segment.name}”",
        form,
        viewer.url("segment-change", name=segment.name),
        verb or "Preview again",
        viewer.url("segment", name=segment.name),
        facts=facts,
        note="Nothing has changed yet.",
        other_buttons={"preview": "Preview again"} if verb else {},
    )
    return question.render(viewer, "segments", 400 if form.errors else 200)


def _open(viewer: Viewer, content: bytes) -> MemberFile:
    return MemberFile(BytesIO(content), viewer.site.calendar, has_accounts=not viewer.site.is_synthetic)


def _change(
    segment: Segment,
    members: Mapping[str, datetime | None],
    matches: Matches,
    unmatched_too: bool,
    is_removing: bool,
) -> Change:
    ids = matches.ids | ({text: [text] for text in matches.unmatched} if unmatched_too else {})
    users = {user: members[text] for text, found in ids.items() for user in found}
    if is_removing:
        # An earlier release stored whatever was typed, so a username may itself be a member.
        return Change.removing(segment, users | segment.memberships(ids.keys() - users.keys()))
    return Change.adding(segment, users.items())


def _notes(matches: Matches, unmatched_too: bool, repeated: int) -> list[str]:
    def listed(texts: list[str]) -> str:
        return f"{len(texts):,} ({some_of(texts)})" if texts else ""

    notes = {
        "Found by username or address": matches.by_name and f"{matches.by_name:,}",
        "Ids with no account": listed(matches.without_account),
        f"{'Taken as ids' if unmatched_too else 'Skipped'}, matching no account": listed(matches.unmatched),
        "Repeats, of which the last counts": repeated and f"{repeated:,}",
    }
    return [f"{label}: {figure}." for label, figure in notes.items() if figure]
