from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Query, Schema
from pydantic import Field

from tallyboard.models import Scope
from tallyboard.web.api import TokenAuth
from visits.counters.sites import Site
from visits.limits import LONGEST_NOTE
from visits.notes import add_note, notes_between
from visits.web.api.schemas import Body, Days, make_router

MAX_NOTES = 10_000

router = make_router("Notes")


class NewNote(Body):
    text: str = Field(description=f"Up to {LONGEST_NOTE} characters.")
    when: str | None = Field(
        None, description="An ISO day or time, by default now. Without a zone, the site's."
    )


class Note(Schema):
    id: int
    when: datetime
    text: str


@router.get("/{site}/notes", response=list[Note])
def notes(request: HttpRequest, site: str, days: Query[Days]) -> Any:
    """The notes of a range, oldest first. Of more than 10,000, the latest."""
    return list(notes_between(Site.open(site), *days.of(site)).reverse()[:MAX_NOTES])[::-1]


@router.post("/{site}/notes", response=Note, auth=TokenAuth(Scope.NOTES, "site"))
def create_note(request: HttpRequest, site: str, body: NewNote) -> Any:
    """Put a note on the chart. The same text with the same `when` is one note."""
    return add_note(body.text, body.when, site=site, author=f"Token {request.auth}")  # type: ignore[attr-defined]
