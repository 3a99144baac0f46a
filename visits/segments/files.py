"""Reads a segment's members from CSV."""

import re
from datetime import date, datetime, time
from typing import IO

from django.utils.dateparse import parse_date, parse_datetime

from tallyboard.errors import InvalidInput
from tallyboard.periods import DAY, Calendar
from tallyboard.sheets import Row, fold, read_sheet
from visits.recording.calls import timestamp_of, user_text

MAX_ROWS = 1_000_000

_ID_COLUMNS = ("user_id", "userid", "user", "id", "user_ids", "users", "ids")
_EXPIRY_COLUMNS = ("expires", "expires_at", "expiry", "until")
_OTHER_COLUMNS = ("email", "e_mail", "email_address", "username", "user_name", "name")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


def read_members(file: IO[bytes], calendar: Calendar) -> dict[str, datetime | None]:
    """Each user id, and its expiry if the row has one. The whole file is checked before any of it is used."""
    sheet = read_sheet(file, _ID_COLUMNS, bare_column=True)
    id_at, expiry_at = sheet.column(*_ID_COLUMNS) or 0, sheet.column(*_EXPIRY_COLUMNS)
    members: dict[str, datetime | None] = {}
    for count, row in enumerate(sheet, 1):
        try:
            if count > MAX_ROWS:
                raise InvalidInput(f"A file has at most {MAX_ROWS:,} rows. Split it.")
            user_id = _user_id(row, id_at, len(sheet.header))
            members[user_id] = None if expiry_at is None else _expiry(row.cells[expiry_at], calendar)
        except InvalidInput as error:
            raise InvalidInput(f"Line {row.line}: {error}") from None
    if not members:
        raise InvalidInput("The file has no rows below its header.")
    return members


def _user_id(row: Row, at: int, columns: int) -> str:
    text = row.cells[at]
    if len(row.cells) > max(columns, 1):
        raise InvalidInput("The row has more cells than the header.")
    if not columns and fold(text) in _OTHER_COLUMNS:
        raise InvalidInput(
            f"The column is named {text!r}, but a segment needs ids: a column named 'user_id'."
        )
    if _ROUNDED.fullmatch(text):
        raise InvalidInput(f"A spreadsheet has rounded the id {text!r}. Format the column as text.")
    return user_text(text)


def _expiry(text: str, calendar: Calendar) -> datetime | None:
    """A date is the member's last day. A time without a zone is the site's."""
    if not text:
        return None
    spelt = re.sub(r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-", text)
    try:
        day: date | None = parse_date(spelt)
        when = datetime.combine(day + DAY, time()) if day else parse_datetime(spelt)
    except (ValueError, OverflowError):
        when = None
    if when is None:
        raise InvalidInput(f"{text[:40]!r} is not a date. Write it as YYYY-MM-DD, with a time if you like.")
    when = when if when.tzinfo else when.replace(tzinfo=calendar.zone)
    timestamp_of(when, "expires")
    return when
