"""Who is looking at which site: the decorators that give a view its viewer, and every page's frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from tallyboard.conf import get_config
from tallyboard.errors import NotFound
from tallyboard.mounts import reverse_ours
from tallyboard.web.access import (
    View,
    granted_places,
    is_permitted,
    is_permitted_everywhere,
    public_page,
    staff_page,
)
from visits.counters.sites import Site, site_names
from visits.history.errors import explaining_sql
from visits.models import ShareLink
from visits.reports.query import Clearance, Query
from visits.reports.query_form import parse_query

VIEW_TRAFFIC, VIEW_USERS = "visits.view_traffic", "visits.view_users"

# The tabs above every page: a URL name and its label.
SECTIONS = {
    "overview": "Overview",
    "live": "Live",
    "day": "Day",
    "combine": "Combine",
    "events": "Events",
    "engagement": "Users",
    "audiences": "Audiences",
}
_SHARED_SECTIONS = ("overview", "live")


@dataclass(frozen=True)
class Viewer:
    """Someone looking at one site: staff, or anyone with a share link."""

    request: HttpRequest
    site: Site
    share_token: str = ""

    @property
    def may_see_users(self) -> bool:
        return self.may(VIEW_USERS)

    @property
    def clearance(self) -> Clearance:
        return "shared" if self.share_token else "users" if self.may_see_users else "totals"

    def query(self) -> Query:
        """What the address asks. Raises InvalidInput."""
        return parse_query(self.site, self.request.GET, self.clearance)

    def may(self, *permissions: str) -> bool:
        return not self.share_token and is_permitted(self.request, *permissions)

    def url(self, name: str, /, *args: object, **parameters: Any) -> str:
        """The address of another page of the same site. A list stands for a repeated parameter."""
        if self.share_token:
            return reverse_ours(f"visits:shared-{name}", args=[self.share_token, *args], query=parameters)
        return reverse_ours(f"visits:{name}", args=args, query={"site": self.site.name, **parameters})

    def render(self, template: str, section: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
        names = _SHARED_SECTIONS if self.share_token else SECTIONS
        sites = [] if self.share_token else visible_sites(self.request)
        frame = {
            "viewer": self,
            "site": self.site,
            "sections": [(SECTIONS[name], self.url(name), name == section) for name in names],
            "other_sites": [(name, self.url(section, site=name)) for name in sites if name != self.site.name],
        }
        return render(self.request, template, {**frame, **context}, status=status)


SiteView = Callable[..., HttpResponseBase]


def visible_sites(request: HttpRequest) -> list[str]:
    if is_permitted_everywhere(request, VIEW_TRAFFIC):
        return site_names()
    return granted_places(request, "site", VIEW_TRAFFIC)


def _asked_site(request: HttpRequest) -> str:
    """Without `?site=`, the one in settings, unless they were given only others."""
    if name := request.GET.get("site"):
        return name
    own = get_config().site
    given = [] if is_permitted_everywhere(request, VIEW_TRAFFIC) else visible_sites(request)
    return given[0] if given and own not in given else own


def site_page(*permissions: str) -> Callable[[SiteView], View]:
    """For `view(viewer, ...)`. It needs the dashboard's permission and these. `?site=` picks the site."""

    def decorate(view: SiteView) -> View:
        @staff_page(VIEW_TRAFFIC, *permissions, place_of=lambda request: f"site:{_asked_site(request)}")
        @wraps(view)
        @explaining_sql()
        def with_site(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            # The refusal of an unknown site names the others.
            find = Site.existing if is_permitted_everywhere(request, VIEW_TRAFFIC) else Site.open
            return view(Viewer(request, find(_asked_site(request))), **kwargs)

        return with_site

    return decorate


def shared_page(view: SiteView) -> View:
    @public_page
    @wraps(view)
    @explaining_sql()
    def with_link(request: HttpRequest, token: str, **kwargs: Any) -> HttpResponseBase:
        link = ShareLink.find(token)
        if link is None:
            raise NotFound("This link does not exist, or has been revoked.")
        response = view(Viewer(request, Site.open(link.site), token), **kwargs)
        response["X-Robots-Tag"] = "noindex"
        return response

    return with_link
