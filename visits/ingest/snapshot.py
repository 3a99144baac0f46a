"""What is kept of a request until the writer gets to it. Taking it does no parsing and no I/O."""

from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject, empty

from tallyboard.conf import Config
from visits.hits import fast_maker
from visits.ingest.classify import request_values
from visits.ingest.classify.routes import Match, essentials

# The URL match, unless the request reached no view, and its own URLconf and language if it has them.
Routed = tuple[Match | None, Any, str | None]

# The path, the method, how it was routed, the user or else a session key, and the values of `Headers`.
# Plain tuples, because named ones take several times as long to make.
Snapshot = tuple[str, str | None, Routed, Any, tuple[Any, ...]]

# When it began, how long it took, the status, the content type, the request, and the values of `Extras`.
Served = tuple[float, float, int, str | None, Snapshot, tuple[Any, ...] | None]


class Headers(NamedTuple):
    destination: str | None
    peer: str | None
    forwarded: str | None
    agent: str | None
    referrer: str | None
    query: str | None
    host: str | None
    forwarded_host: str | None
    country: str | None
    region: str | None
    city: str | None
    fetch_site: str | None
    sec_purpose: str | None
    purpose: str | None
    do_not_track: str | None
    privacy_control: str | None
    script_name: str | None


# It keeps the values after its own fields, which are those that dimensions ask for.
as_headers = fast_maker(Headers)

_plain_attribute = object.__getattribute__  # A lazy object's own is written in Python, and slow.


def header_names(config: Config) -> tuple[str, ...]:
    """Those of `Headers`, and then those that dimensions ask for."""
    own = Headers(
        "HTTP_SEC_FETCH_DEST",
        "REMOTE_ADDR",
        _meta_name(config.address_header or "X-Forwarded-For"),
        "HTTP_USER_AGENT",
        "HTTP_REFERER",
        "QUERY_STRING",
        "HTTP_HOST",
        "HTTP_X_FORWARDED_HOST" if settings.USE_X_FORWARDED_HOST else "",
        _meta_name(config.country_header),
        _meta_name(config.region_header),
        _meta_name(config.city_header),
        "HTTP_SEC_FETCH_SITE",
        "HTTP_SEC_PURPOSE",
        "HTTP_PURPOSE",
        "HTTP_DNT",
        "HTTP_SEC_GPC",
        "SCRIPT_NAME",
    )
    return (*map(str, own), *map(_meta_name, request_values.HEADERS))


def take(request: HttpRequest, names: tuple[Any, ...]) -> Snapshot:
    attributes = request.__dict__
    user = attributes.get("user")
    if type(user) is SimpleLazyObject:
        # Evaluating it would cost two queries and add `Vary: Cookie`. The writer can read the session.
        user = _plain_attribute(user, "_wrapped")
        if user is empty:
            user = attributes.get("_acached_user")
    if user is None and "session" in attributes:
        user = attributes["session"].session_key
    match = essentials(request.resolver_match) if request.resolver_match else None
    routed = match, attributes.get("urlconf"), attributes.get("LANGUAGE_CODE")
    return request.path, request.method, routed, user, tuple(map(request.META.get, names))


def _meta_name(header: str | None) -> str:
    return "HTTP_" + header.upper().replace("-", "_").removeprefix("HTTP_") if header else ""
