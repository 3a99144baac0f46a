"""Checks the times, ids, names and properties that callers give, and spells them as they are stored."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from math import isfinite
from time import time
from urllib.parse import quote
from uuid import UUID

from tallyboard.errors import InvalidInput
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.limits import LONGEST_NAME, LONGEST_PROPERTY, LONGEST_USER_ID, MAX_PROPERTIES

_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def timestamp_of(when: datetime | None, argument: str = "when") -> float:
    if when is None:
        return time()
    if not isinstance(when, datetime) or when.utcoffset() is None:
        raise InvalidInput(f"`{argument}` must be a datetime with a time zone, not {when!r}.")
    if not EARLIEST_DAY < when.date() < LATEST_DAY:
        raise InvalidInput(f"`{argument}` must lie in the years {EARLIEST_DAY.year} to {LATEST_DAY.year}.")
    return when.timestamp()


def user_text(user_id: object) -> str:
    """A user, or a primary key of any type, as it is stored."""
    if not (isinstance(user_id, str | bytes) or hasattr(user_id, "pk")) and isinstance(
        user_id, Iterable | float | bool
    ):
        # As text, `[1, 2]`, `(1,)` or `1.0` would silently be some other user.
        raise InvalidInput(f"Give one user or primary key, not a {type(user_id).__name__}.")
    key = getattr(user_id, "pk", user_id)
    text = "" if key is None else str(key)
    if not 0 < len(text) <= LONGEST_USER_ID or _CONTROL.search(text):
        raise InvalidInput(f"A user id has 1 to {LONGEST_USER_ID} printable characters.")
    return text


def valid_name(name: object, what: str = "An event's name") -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > LONGEST_NAME or _CONTROL.search(name):
        raise InvalidInput(f"{what} is text of 1 to {LONGEST_NAME} printable characters.")
    return name


def encode_properties(properties: Mapping[str, object]) -> dict[str, str]:
    """Return them with their values as JSON."""
    if len(properties) > MAX_PROPERTIES:
        raise InvalidInput(f"An event has at most {MAX_PROPERTIES} properties, not {len(properties)}.")
    return {
        valid_name(name, "A property's name"): json.dumps(_property_value(name, value))
        for name, value in properties.items()
        if value is not None
    }


def _property_value(name: str, value: object) -> object:
    if isinstance(value, UUID | date):
        return str(value)
    if isinstance(value, str) and len(value) <= LONGEST_PROPERTY:
        return value.encode(errors="replace").decode()
    if isinstance(value, int) and abs(value) < 2**63:
        return value
    if isinstance(value, float | Decimal) and isfinite(value):
        return float(value)
    raise InvalidInput(
        f"The property {name!r} must be a finite number, a boolean, a date, a UUID, "
        f"or text of at most {LONGEST_PROPERTY} characters."
    )


_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str, longest: int) -> str:
    """Trimmed, with control characters and lone surrogates percent-encoded."""
    return _UNPRINTABLE.sub(lambda found: quote(found[0], errors="surrogatepass"), text[:longest])[:longest]
