"""Tells a page that someone opened from a frame, a fragment or a prefetch, by what the browser says."""

import re
import zlib
from typing import Any, NamedTuple
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponseBase

from visits.hits import HitFlag, fast_maker
from visits.ingest.classify.classifier import Reason
from visits.ingest.classify.paths import looks_like_page
from visits.ingest.snapshot import Headers

_HTML = ("text/html", "application/xhtml+xml")
_FRAMES = ("iframe", "frame", "fencedframe", "embed", "object")
_TURBO_ACCEPTS = "text/html, application/xhtml+xml"  # Before Turbo 8, nothing else gives it away.
_UNPOLY_PAGES = ("body", "html", "main", ":main", "[up-main")
_START_BYTES = 1000  # Enough for gzip's header and tables too.
_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf|\s|<!--.*?-->)*+<(?:!doctype|html)", re.IGNORECASE | re.DOTALL)

PREFETCH, FRAME, FRAGMENT = ("Prefetches", ""), ("Frames", ""), ("Fragments", "")


class Extras(NamedTuple):
    """A browser that opens a page says so in one header. Only other requests pay for noting these."""

    accept: str | None = None
    mode: str | None = None
    upgrade: str | None = None
    requested_with: str | None = None
    turbo_purpose: str | None = None
    turbo_frame: str | None = None
    turbo_request: str | None = None
    unpoly: str | None = None
    unpoly_target: str | None = None
    htmx: str | None = None
    htmx_boosted: str | None = None
    htmx_restores: str | None = None
    htmx_preloads: str | None = None
    htmx_from: str | None = None
    # The rest are no headers of the request.
    htmx_pushes: str | None = None
    body_start: bytes = b""  # Only known for htmx.
    location: str | None = None
    is_secure: bool = False  # Only known without Sec-Fetch-Dest.
    is_pageview: bool | None = None  # If the view has said.


NO_EXTRAS = Extras()
as_extras = fast_maker(Extras)

# The first fields of `Extras`, by the headers that they hold.
EXTRA_HEADERS = {
    "Accept": "accept",
    "Sec-Fetch-Mode": "mode",
    "Upgrade-Insecure-Requests": "upgrade",
    "X-Requested-With": "requested_with",
    "X-Sec-Purpose": "turbo_purpose",
    "Turbo-Frame": "turbo_frame",
    "X-Turbo-Request-Id": "turbo_request",
    "X-Up-Version": "unpoly",
    "X-Up-Target": "unpoly_target",
    "HX-Request": "htmx",
    "HX-Boosted": "htmx_boosted",
    "HX-History-Restore-Request": "htmx_restores",
    "HX-Preloaded": "htmx_preloads",
    "HX-Current-URL": "htmx_from",
}
_NAMES = tuple(
    "HTTP_" + name.upper().replace("-", "_")
    for name in sorted(EXTRA_HEADERS, key=lambda name: Extras._fields.index(EXTRA_HEADERS[name]))
)


def take_extras(
    request: HttpRequest, response: HttpResponseBase, is_pageview: bool | None
) -> tuple[Any, ...]:
    """It runs in the request."""
    meta, pushes, start = request.META, None, b""
    if "HTTP_HX_REQUEST" in meta:
        pushes, start = response.get("HX-Push-Url"), getattr(response, "content", b"")[:_START_BYTES]
    location = response.get("Location") if response.status_code > 300 else None
    is_secure = "HTTP_SEC_FETCH_DEST" not in meta and request.is_secure()
    return (*map(meta.get, _NAMES), pushes, start, location, is_secure, is_pageview)


def is_html(status: int, content_type: str | None, path: str, extras: Extras) -> bool:
    if status == 200:
        return content_type is not None and content_type.lower().startswith(_HTML)
    if status != 304:
        return False
    # A 304 does not say what it stands for, but a browser asks for a page by name, and htmx wants HTML.
    return bool(extras.htmx) or ("text/html" in extras.accept if extras.accept else looks_like_page(path))


def why_not_opened(path: str, headers: Headers, extras: Extras) -> Reason | None:
    purpose = headers.sec_purpose or headers.purpose or extras.turbo_purpose
    if extras.htmx_preloads or (purpose and purpose.lower().startswith(("prefetch", "prerender", "preview"))):
        return PREFETCH
    if headers.destination == "document":
        return None
    if headers.destination in _FRAMES:
        # In another site's frame, it is all that the reader sees of this one.
        return None if headers.fetch_site == "cross-site" else FRAME
    return None if _is_navigation(path, headers, extras) else FRAGMENT


def signs_of(headers: Headers, extras: Extras) -> int:
    if headers.destination or extras.mode:
        # A site may forbid referrers, and the browser still says that a link was followed.
        is_referred = headers.fetch_site not in (None, "", "none")
        return HitFlag.SERVER | HitFlag.BROWSER_HEADERS | HitFlag.REFERRED * is_referred
    return HitFlag.SERVER | HitFlag.LACKS_HEADERS * extras.is_secure


def _is_navigation(path: str, headers: Headers, extras: Extras) -> bool:
    if extras.htmx:
        return _is_htmx_navigation(path, extras)
    if extras.turbo_frame:
        return False
    if extras.unpoly or extras.unpoly_target:
        return (extras.unpoly_target or "").startswith(_UNPOLY_PAGES)
    if extras.turbo_request or (extras.accept or "").endswith(_TURBO_ACCEPTS):
        return True
    if extras.requested_with == "XMLHttpRequest":
        return False
    # A service worker passes a navigation on without its destination. Plain HTTP has none of these.
    is_passed_on = extras.mode == "navigate" or (extras.mode == "same-origin" and bool(extras.upgrade))
    return is_passed_on or not headers.destination


def _is_htmx_navigation(path: str, extras: Extras) -> bool:
    if extras.htmx_pushes:
        return extras.htmx_pushes != "false"
    if extras.htmx_boosted or extras.htmx_restores:
        return True
    # htmx does not tell the server of `hx-push-url`. A whole document for another address is the sign of it.
    if not (extras.htmx_from and _is_whole_document(extras.body_start)):
        return False
    current = extras.htmx_from.partition("#")[0].partition("?")[0].partition("//")[2].partition("/")[2]
    return unquote(f"/{current}") != path


def _is_whole_document(start: bytes) -> bool:
    if start.startswith(b"\x1f\x8b"):  # GZipMiddleware has had it first.
        try:
            start = zlib.decompressobj(wbits=31).decompress(start, _START_BYTES)
        except zlib.error:
            return False
    return bool(_DOCUMENT.match(start))
