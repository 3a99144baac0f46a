"""Notes on a site's chart."""

from datetime import UTC, date, datetime, time

from django.db.models import QuerySet
from django.utils.dateparse import parse_date, parse_datetime

from tallyboard.errors import InvalidInput
from visits.counters.sites import Site
from visits.limits import LONGEST_NOTE
from visits.models import Note
from visits.values import timestamp_of

__all__ = ["add_note"]


def add_note(text: str, when: date | str | None = None, *, site: str | None = None, author: str = "") -> Note:
    """By default for now. The same text at the same given time is one note, so a deploy may try again."""
    opened = Site.existing(site)
    moment = datetime.fromtimestamp(
        timestamp_of(None if when is None else _parse_when(str(when), opened)), UTC
    )
    same = {"site": opened.name, "when": moment, "text": valid_text(text)}
    return Note.objects.filter(**same).first() or Note.objects.create(**same, author=author[:254])


def valid_text(text: str) -> str:
    """On one line, since a commit's message may have several."""
    text = " ".join(text.split())
    if not 0 < len(text) <= LONGEST_NOTE:
        raise InvalidInput(f"A note has 1 to {LONGEST_NOTE} characters, not {len(text):,}.")
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in text):
        raise InvalidInput("A note cannot have control characters, or bytes that are not text.")
    return text


def _parse_when(text: str, site: Site) -> datetime:
    """A day stands for its start. A time without a zone is the site's."""
    try:
        day = parse_date(text.strip())
        when = datetime.combine(day, time()) if day else parse_datetime(text.strip())
    except ValueError:
        when = None
    if when is None:
        raise InvalidInput(f"{text[:40]!r} is not a time. Write it as 2026-03-01 or 2026-03-01T14:30.")
    return when if when.tzinfo else when.replace(tzinfo=site.calendar.zone)


def notes_between(site: Site, first: date, last: date) -> QuerySet[Note]:
    start, end = site.span(first, last)
    return Note.objects.filter(site=site.name, when__gte=start, when__lt=end)
