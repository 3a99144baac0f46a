"""Reads the body of a post in Plausible's event API. Each field has a long name and a short one."""

from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

import orjson

from tallyboard.errors import InvalidInput
from visits.host_names import host_name
from visits.limits import IDLE_SECONDS, LONGEST_PROPERTY
from visits.money import valid_money
from visits.values import encode_properties, valid_name

LONGEST_URL = 8000  # The rest is cut off, so that a full queue stays small.
MAX_DOMAINS = 20

Fields = dict[str, Any]


class Body(NamedTuple):
    domains: list[str]
    # The rest are the last fields of a Beacon, in its order.
    host: str
    path: str
    query: str
    fragment: str
    referrer: str
    event: str
    properties: dict[str, str] | None
    is_interactive: bool
    engaged: int | None


def read_body(raw: bytes) -> Body:
    fields = _object(raw, "The body")
    name = valid_name(_field(fields, "n", "name"), "`name`")
    url = _url(_field(fields, "u", "url"))
    event = "" if name in ("pageview", "engagement") else name
    return Body(
        _domains(_text(_field(fields, "d", "domain"), "domain")),
        url.netloc,
        url.path or "/",
        url.query,
        url.fragment if _field(fields, "h", "hashMode") in (1, "1", "true") else "",
        _text(_field(fields, "r", "referrer"), "referrer")[:LONGEST_URL],
        event,
        _properties(fields) if event else None,
        _field(fields, "i", "interactive") not in (False, "false"),
        _engaged(fields) if name == "engagement" else None,
    )


def _field(fields: Fields, *names: str) -> Any:
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def _object(value: object, what: str) -> Fields:
    if isinstance(value, bytes | str):
        try:
            value = orjson.loads(value)
        except orjson.JSONDecodeError as error:
            raise InvalidInput(f"{what} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise InvalidInput(f"{what} must be a JSON object.")
    return value


def _text(value: object, name: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InvalidInput(f"`{name}` must be text.")
    return value


def _url(value: object) -> SplitResult:
    try:
        url = urlsplit(value[:LONGEST_URL]) if isinstance(value, str) else None
    except ValueError:
        url = None
    if url and "@" in url.netloc:
        url = url._replace(netloc=url.netloc.rpartition("@")[2])
    if not url or not host_name(url.netloc):
        raise InvalidInput("`url` must be the page's whole address, such as https://example.com/pricing/.")
    return url


def _domains(text: str) -> list[str]:
    if text.count(",") >= MAX_DOMAINS:
        raise InvalidInput(f"`domain` lists at most {MAX_DOMAINS} names.")
    return [name for part in text.split(",") if (name := part.strip())]


def _properties(fields: Fields) -> dict[str, str]:
    properties = _optional_object(_field(fields, "p", "props", "m", "meta"), "`props`")
    if isinstance(link := properties.get("url"), str):
        # Trackers put a link's address here by themselves, however long it is.
        properties["url"] = link[:LONGEST_PROPERTY]
    if revenue := _optional_object(_field(fields, "$", "revenue"), "`revenue`"):
        properties |= valid_money(revenue.get("amount"), revenue.get("currency"))._asdict()
    return encode_properties(properties)


def _optional_object(value: object, what: str) -> Fields:
    # PHP writes an empty object as a list.
    return {} if value in (None, "", [], "[]", "null") else _object(value, what)


def _engaged(fields: Fields) -> int:
    milliseconds = fields.get("e")
    if milliseconds is None and "sd" in fields:
        return 0  # Older trackers report only how far the page was scrolled.
    if type(milliseconds) not in (int, float) or milliseconds is None or milliseconds < 0:
        raise InvalidInput("An engagement needs `e`, a number of milliseconds that is not negative.")
    return int(min(milliseconds, IDLE_SECONDS * 1000))
