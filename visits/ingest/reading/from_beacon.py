"""What a script posted to the event endpoint."""

import json
import re
from urllib.parse import unquote_to_bytes, urlsplit

from django.http.request import split_domain_port
from django.utils.encoding import repercent_broken_unicode

from visits.hits import Batch, HitFlag
from visits.host_names import bare_host
from visits.ingest.calls import Beacon
from visits.ingest.classify.accounts import NOBODY
from visits.ingest.classify.classifier import Classifier
from visits.ingest.classify.paths import LONGEST_PATH, stored_path
from visits.ingest.reading.requests import RequestReader, host_of, routing_of
from visits.ingest.snapshot import as_headers
from visits.limits import LONGEST_PROPERTY

_CLICKS = ("File Download", "Outbound Link: Click")
# A sign-in may leave its token there, as in `#access_token=…` or `#/callback&id_token=…`.
_PARAMETERS = re.compile(r"[?&;#].*|(?<![^/])[^/?&;#=]*+=.*", re.DOTALL)


def add_beacon(reader: RequestReader, batch: Batch, beacon: Beacon) -> None:
    _, _, routed, user, values = beacon.request
    classifier, headers = reader.classifier, as_headers(values)
    path = _decoded(beacon.path) or "/"
    if _is_same_server(beacon.host, host_of(headers)):
        resolved = classifier.resolve(path, routing_of(routed, values))
        if resolved.is_infrastructure:
            return
    else:
        resolved = classifier.resolve_elsewhere(path)
        # Whoever is signed in here, such as the dashboard's owner, is no user of that other site.
        # The browser knows better than the Host header, which a proxy may have replaced.
        user = user if headers.fetch_site == "same-origin" else None
    if route := _route_in(beacon.fragment):
        resolved = resolved._replace(page=f"{resolved.page}#{route}"[:LONGEST_PATH])
    seen = reader.seen(beacon.time, resolved, user, headers, HitFlag.SCRIPT)
    seen = seen._replace(referrer=beacon.referrer, query=beacon.query, host=beacon.host)
    reason = classifier.why_left_out(seen) or reader.why_opted_out(headers)
    if beacon.engaged is not None:
        if not reason:
            hit = classifier.hit(seen._replace(account=NOBODY))
            batch.hits.append(hit._replace(signs=HitFlag.SCRIPT | HitFlag.ENGAGEMENT, engaged=beacon.engaged))
    elif reason or not beacon.event:
        classifier.count_page(batch, seen, reason)
    else:
        hit, properties = classifier.hit(seen), _properties_of(beacon, classifier)
        signs = hit.signs if beacon.is_interactive else hit.signs | HitFlag.PASSIVE
        batch.hits.append(
            hit._replace(page="", route="", event=beacon.event, properties=properties, signs=signs)
        )


def _decoded(path: str) -> str:
    """As Django reads a request's, so that the middleware names the same page."""
    return repercent_broken_unicode(unquote_to_bytes(path)).decode() if "%" in path else path


def _is_same_server(page_host: str, host: str) -> bool:
    """A proxy may drop the port, so only two that differ tell servers apart."""
    if page_host == host:
        return True
    ports = {split_domain_port(one)[1] for one in (page_host, host)} - {""}
    return bare_host(page_host) == bare_host(host) and len(ports) < 2


def _route_in(fragment: str) -> str:
    route = _decoded(_PARAMETERS.sub("", fragment, count=1))
    return stored_path(route) if route.startswith("/") else stored_path(f"/{route}")[1:]


def _properties_of(beacon: Beacon, classifier: Classifier) -> dict[str, str] | None:
    """Trackers note the address of a clicked link by themselves, so it is stored as any other is."""
    if beacon.event not in _CLICKS or not beacon.properties or "url" not in beacon.properties:
        return beacon.properties
    properties = beacon.properties.copy()
    try:
        link = urlsplit(str(json.loads(properties["url"])))
    except ValueError:
        return properties
    if link.netloc:
        host, path = link.netloc.rpartition("@")[2], _decoded(link.path)
        is_own = bare_host(host) == bare_host(beacon.host)
        page = classifier.resolve(path).page if is_own else stored_path(path)
        properties["url"] = json.dumps(f"{link.scheme}://{host}{page}"[:LONGEST_PROPERTY])
    return properties
