"""Recording from your own code."""

import logging
from datetime import datetime
from time import time
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput
from tallyboard.site_names import valid_site_name
from visits.ingest import calls, snapshot, view_hints
from visits.ingest.writer import writer
from visits.values import encode_properties, timestamp_of, user_text, valid_name

__all__ = ["count_as_pageview", "flush", "record_visit", "track"]

logger = logging.getLogger("tallyboard")


class _Default(str):
    """So that a path that was not given can be told from "/"."""


_NO_PATH = _Default("/")


def record_visit(
    *,
    user_id: object = None,
    visitor: str | None = None,
    when: datetime | None = None,
    path: str = _NO_PATH,
    referrer: str = "",
    site: str | None = None,
    request: HttpRequest | None = None,
) -> None:
    """Count a pageview by a user, by a visitor named by any string, or by whoever made the request.

    `path` may carry UTM tags. With a request, it and `referrer` are by default the request's own, and the
    middleware does not count that request again.

    Raises InvalidInput, a ValueError, for a bad argument.
    """
    if not isinstance(path, str) or not isinstance(referrer, str):
        raise InvalidInput("`path` and `referrer` must be text.")
    request = _unwrapped(request)
    path = "" if request is not None and path is _NO_PATH else str(path) or "/"
    call = _call(user_id, visitor, request, when, site)._replace(path=path, referrer=referrer)
    if request is not None:
        view_hints.add(request, False)
    if get_config().enabled:
        _queue(call, request)


def count_as_pageview(request: HttpRequest, is_pageview: bool = True) -> None:
    """Overrule the middleware's guess at whether this request opened a page."""
    view_hints.add(_unwrapped(request), bool(is_pageview))


def track(
    name: str,
    /,
    *,
    request: HttpRequest | None = None,
    user_id: object = None,
    visitor: str | None = None,
    when: datetime | None = None,
    site: str | None = None,
    **properties: object,
) -> None:
    """Count an event by whoever made the request, by a user, or by a visitor.

    An invalid event is logged and counted as left out. It raises InvalidInput only under DEBUG.
    """
    try:
        enabled = get_config().enabled
    except ImproperlyConfigured:
        return  # The middleware and the system checks report it.
    request = _unwrapped(request)
    try:
        call = _call(user_id, visitor, request, when, site)
        call = call._replace(event=valid_name(name), properties=encode_properties(properties))
    except Exception as error:
        if settings.DEBUG:
            raise
        logger.warning("The event %.80r was left out. %s", name, error)
        if enabled:
            (writer.put_waiting if request is None else writer.put)(calls.Rejected(time()))
        return
    if enabled:
        _queue(call, request)


def flush() -> None:
    """Return when all that this process has recorded is in Redis, or in the spool."""
    writer.flush()


def _unwrapped(request: Any) -> Any:
    """Django REST framework wraps it."""
    return getattr(request, "_request", request)


def _queue(call: calls.Call, request: HttpRequest | None) -> None:
    if request is None or call.request is None:
        writer.put_waiting(call)
    # A sign-up is often tracked just before its sign-in, so the call waits for the end of the request.
    elif view_hints.is_signed_in(call.request[3]) or not view_hints.add(request, call):
        writer.put(call)


def _call(
    user_id: object, visitor: str | None, request: HttpRequest | None, when: datetime | None, site: str | None
) -> calls.Call:
    if user_id is None and visitor in (None, "") and request is None:
        raise InvalidInput("Say who it was: pass `user_id`, `visitor` or `request`.")
    return calls.Call(
        site and valid_site_name(site),
        timestamp_of(when),
        "" if user_id is None else user_text(user_id),
        "" if visitor is None else str(visitor),
        None if request is None else snapshot.take(request, snapshot.header_names(get_config())),
    )
