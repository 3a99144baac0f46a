"""A site's own page: its host names, what to paste, and whether anything has been counted."""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse

from tallyboard.conf import get_config
from tallyboard.mounts import reverse_ours
from visits.counters.hosts import hosts_by_site
from visits.host_lists import readable
from visits.host_names import bare_host
from visits.queries.totals import has_counted_a_hit
from visits.web.collect.listed_hosts import allowed_hosts
from visits.web.views.site_forms import CHANGE_SITES
from visits.web.views.viewer import Viewer, site_page

_LOCAL_HOSTS = {"localhost", "127.0.0.1", "[::1]", "0.0.0.0"}


@site_page()
def site(viewer: Viewer) -> HttpResponse:
    name, script_url = viewer.site.name, _absolute_url(viewer.request, "visits:script")
    has_days, listed = bool(viewer.site.recorded_days()), hosts_by_site()
    hosts, is_default = listed.get(name, ()), name == get_config().site
    taken = set().union(*listed.values())
    allowed = [host for host in allowed_hosts() if is_default and bare_host(host) not in taken]
    context = {
        "hosts": [readable(host) for host in hosts],
        "allowed_hosts": allowed,
        "is_default": is_default,
        "is_counting": has_counted_a_hit(viewer.site),
        "left_out_url": has_days and viewer.url("table", "left_out", period="all"),
        "script_url": script_url,
        "event_url": _absolute_url(viewer.request, "visits:event"),
        "is_out_of_reach": _is_local(urlsplit(script_url).netloc) and not all(map(_is_local, hosts)),
        "own_url": viewer.url("site"),
        "overview_url": viewer.url("overview"),
        "edit_url": viewer.may(CHANGE_SITES) and viewer.url("site-edit"),
    }
    return viewer.render("visits/site.html", "site", context)


def _is_local(host: str) -> bool:
    return bare_host(host) in _LOCAL_HOSTS or bare_host(host).endswith(".localhost")


def _absolute_url(request: HttpRequest, name: str) -> str:
    path = reverse_ours(name)
    if not (configured := get_config().public_url):
        return request.build_absolute_uri(path)
    base = urlsplit(configured.rstrip("/"))
    prefix = "" if path.startswith(f"{base.path}/") else base.path
    return f"{base.scheme}://{base.netloc}{prefix}{path}"
