"""Reads a segment's members from CSV."""

import re
from collections.abc import Collection
from datetime import date, datetime, time
from typing import IO

from django.utils.dateparse import parse_date, parse_datetime

from tallyboard.errors import InvalidInput
from tallyboard.periods import DAY, Calendar
from tallyboard.sheets import Row, Sheet, fold, read_sheet
from visits.recording.calls import timestamp_of, user_text

_ID_COLUMNS = ("user_id", "userid", "user", "id", "user_ids", "users", "ids")
_OTHER_COLUMNS = ("email", "e_mail", "email_address", "username", "user_name", "name", "expires")
# Loose, because overlooking this column would add the members for good.
_EXPIRY_COLUMN = re.compile(r"expir(?!ed$)|until|^end(s|s_at|_date)?$")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_FORMATTED = re.compile(r"[0-9]+[.,]0+|[1-9][0-9]{0,2}([,.'’\s][0-9]{3})+|[０-９]+")
_NO_ID = re.compile(r"#(N/A|NAME\?|[A-Z/0]+!)|```\w*")  # A formula's error, or the end of pasted Markdown.
_KEY = re.compile(r"[0-9]+|[0-9a-fA-F-]{32,36}")
_DATE_SPELLINGS = [
    (re.compile(r"^(\d{4})[/.](\d\d?)[/.]"), r"\1-\2-"),
    (re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4})"), r"\3-\2-\1"),  # With dots, the day is always first.
]


def read_members(file: IO[bytes], calendar: Calendar) -> dict[str, datetime | None]:
    """Each user id, and its expiry if the row has one. The whole file is checked before any of it is used."""
    sheet = read_sheet(file, _ID_COLUMNS, bare_column=True)
    id_at, expiry_at = sheet.column(*_ID_COLUMNS) or 0, _expiry_column(sheet)
    members: dict[str, datetime | None] = {}
    for row in sheet:
        try:
            user_id = _user_id(row, id_at, len(sheet.header))
            members[user_id] = None if expiry_at is None else _expiry(row.cells[expiry_at], calendar)
        except InvalidInput as error:
            raise InvalidInput(f"Line {row.line}: {error}") from None
    if not members:
        raise InvalidInput("The file has no rows below its header.")
    if not sheet.header:
        _refuse_titles(sheet, members)
    return members


def _expiry_column(sheet: Sheet) -> int | None:
    names = [name for name in sheet.header if _EXPIRY_COLUMN.search(fold(name))]
    if len(names) > 1 and sheet.column("expires") is None:
        raise InvalidInput(f"Either {names[0]!r} or {names[1]!r} may be the expiry. Name one 'expires'.")
    return sheet.column("expires", *names)


def _refuse_titles(sheet: Sheet, ids: Collection[str]) -> None:
    """With no header to go by, words among numbers or UUIDs are a title or an unknown header."""
    if 0 < sum(not _KEY.fullmatch(text) for text in ids) <= len(ids) / 2:
        row = next(row for row in sheet if not _KEY.fullmatch(row.cells[0]))
        raise InvalidInput(
            f"Line {row.line}: {row.cells[0][:40]!r} is unlike the other ids. "
            "Put a line that says user_id just above the first id."
        )


def _user_id(row: Row, at: int, columns: int) -> str:
    text = row.cells[at]
    if len(row.cells) > max(columns, 1):
        raise InvalidInput("The row has more cells than the header.")
    if not columns and fold(text) in _OTHER_COLUMNS:
        raise InvalidInput(
            f"The column is named {text!r}, but a segment needs ids: a column named 'user_id'."
        )
    if not text:
        raise InvalidInput("The user id is missing.")
    text = user_text(text)
    if _ROUNDED.fullmatch(text):
        raise InvalidInput(f"A spreadsheet has rounded the id {text!r}. Format the column as text.")
    if _FORMATTED.fullmatch(text):
        raise InvalidInput(f"The id {text!r} is formatted as a number. Write it in plain digits.")
    if _NO_ID.fullmatch(text):
        raise InvalidInput(f"{text!r} is not a user id.")
    return text


def _expiry(text: str, calendar: Calendar) -> datetime | None:
    """A date is the member's last day. A time without a zone is the site's."""
    if not text:
        return None
    spelt = text
    for pattern, iso in _DATE_SPELLINGS:
        spelt = pattern.sub(iso, spelt)
    try:
        day: date | None = parse_date(spelt)
        when = datetime.combine(day + DAY, time()) if day else parse_datetime(spelt)
    except (ValueError, OverflowError):
        when = None
    if when is None:
        raise InvalidInput(
            f"{text[:40]!r} is not a date in a form that can be read. "
            "Format the column as YYYY-MM-DD, with a time if you like."
        )
    when = when if when.tzinfo else when.replace(tzinfo=calendar.zone)
    timestamp_of(when, "expires")
    return when
