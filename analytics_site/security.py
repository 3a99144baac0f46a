from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"

Handler = Callable[[HttpRequest], HttpResponseBase]


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        # Django's debug pages are all inline styles and scripts.
        if response.status_code not in (404, 500):
            response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware
