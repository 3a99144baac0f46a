import logging
from collections.abc import Callable
from time import time
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.core.exceptions import ImproperlyConfigured, MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase

from tallyboard.conf import get_config
from visits.ingest import snapshot, view_hints
from visits.ingest.page_requests import take_extras
from visits.ingest.view_hints import ATTRIBUTE
from visits.ingest.writer import writer

logger = logging.getLogger("tallyboard")


class VisitMiddleware:
    """Queues a note of each request for the writer's thread. It does no I/O and changes nothing."""

    sync_capable = async_capable = True

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        try:
            self._header_names = snapshot.header_names(get_config())
        except ImproperlyConfigured as error:
            # Production servers run no system checks, and a bad setting must not take the site down.
            logger.error("Nothing is counted, because of %s", error)
            raise MiddlewareNotUsed from None
        self._get_response = get_response
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)

    def __call__(self, request: HttpRequest) -> Any:
        if self._is_async:
            return self._call_async(request)
        request.__dict__[ATTRIBUTE], response, began = [], None, time()
        try:
            response = self._get_response(request)
        finally:
            self._note(request, response, began)
        return response

    async def _call_async(self, request: HttpRequest) -> Any:
        request.__dict__[ATTRIBUTE], response, began = [], None, time()
        try:
            response = await self._get_response(request)
        finally:  # A client that hangs up cancels the view, whose events still happened.
            self._note(request, response, began)
        return response

    def _note(self, request: HttpRequest, response: HttpResponseBase | None, began: float) -> None:
        try:
            is_pageview = None
            if said := request.__dict__.pop(ATTRIBUTE, None):
                is_pageview = view_hints.is_pageview(said)
                for call in view_hints.waiting_calls(said, request):
                    writer.put(call)
            if response is not None and get_config().enabled:
                seen, status = snapshot.take(request, self._header_names), response.status_code
                # `seen[4][0]` is the header Sec-Fetch-Dest.
                is_plain = seen[4][0] == "document" and status == 200 and is_pageview is None
                extras = None if is_plain else take_extras(request, response, is_pageview)
                try:  # A third of the time of `response.get`.
                    content_type = response.headers["Content-Type"]
                except KeyError:
                    content_type = None
                writer.put((began, time() - began, status, content_type, seen, extras))
        except Exception as error:
            logger.error("A request could not be noted (%s).", type(error).__name__)
