"""A small shop behind the real middleware, so that hits have a route, a browser and a country."""

from contextlib import suppress

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpResponse
from django.test import RequestFactory
from django.urls import Resolver404, path, resolve

from tests.releases.scene import AGENTS
from visits.middleware import VisitMiddleware
from visits.tracking import track

urlpatterns = [path(route, HttpResponse) for route in ("", "pricing/", "café/", "product/<int:id>/")]


def browse(url, address, agent="firefox", *, user=None, status=200, event=None, during=None, **headers):
    """One request, at the time on the clock. `event` is a name and properties; `during` runs in the view."""
    headers = {"user-agent": AGENTS[agent], **headers}
    request = RequestFactory().get(url, REMOTE_ADDR=address, headers=headers, secure=url.startswith("https:"))
    request.user = User(pk=user) if user else AnonymousUser()
    with suppress(Resolver404):
        request.resolver_match = resolve(request.path, __name__)

    def view(request):
        if event:
            track(event[0], request=request, **event[1])
        if during:
            during()
        return HttpResponse(status=status, content_type="text/plain" if url.endswith(".txt") else None)

    VisitMiddleware(view)(request)
