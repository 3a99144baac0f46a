import os
from collections.abc import Callable
from urllib.parse import urlsplit
from zlib import crc32

import bitmapist
from django.http import HttpRequest, HttpResponse

bitmapist.setup_redis("default", "127.0.0.1", urlsplit(os.environ["REDIS_URL"]).port, db=1)

Handler = Callable[[HttpRequest], HttpResponse]


def middleware(get_response: Handler) -> Handler:
    """One `mark_event` a pageview. It is spared the cost of finding out who is signed in."""

    def mark(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        bitmapist.mark_event("active", crc32(request.META["HTTP_X_FORWARDED_FOR"].encode()) % 100_000)
        return response

    return mark
