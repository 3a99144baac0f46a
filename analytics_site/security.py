import logging
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"

Handler = Callable[[HttpRequest], HttpResponseBase]


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        # Django's debug pages are all inline styles and scripts.
        if not (settings.DEBUG and response.status_code in (404, 500)):
            response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def hide_malformed_requests(record: logging.LogRecord) -> bool:
    """For gunicorn's log, which would name the address and quote the offending header."""
    if str(record.msg).startswith("Invalid request from"):
        record.msg, record.args = "A malformed request was refused.", ()
    return True
