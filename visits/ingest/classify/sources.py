"""Where a visit came from, by its referrer and campaign tags."""

import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from django.http.request import split_domain_port, validate_host

from visits.dimensions import DIRECT, EMAIL, PAID, REFERRAL, SEARCH
from visits.hits import Origin
from visits.ingest.classify import known_sources
from visits.ingest.classify.known_sources import Source
from visits.ingest.classify.paths import stored_path
from visits.ingest.classify.payment_and_login_hosts import is_detour
from visits.ingest.classify.tags import NO_TAGS, Tags, channel_of_medium, channel_of_source, tags_of
from visits.values import printable

LONGEST_URL = 2000
LONGEST_NAME = 100
UNKNOWN = "(unknown)"
NO_ORIGIN = Origin(DIRECT, DIRECT)
REDIRECTS = (301, 302, 303, 307, 308)

_SCHEME_AND_HOST = re.compile(r"[^/?#]*(?://[^/?#]*)?")
_TAG_AS_HOST = re.compile(r"(?:https?://)?(?:www\.)?((?:[a-z0-9-]+\.)+[a-z]{2,})/?")


def arrival_of(referrer: str, query: str, host: str, own_hosts: tuple[str, ...]) -> tuple[Origin, str]:
    """The origin, and the page of another site that linked here, without its query or secrets."""
    # Only what matters goes into the caches' keys, or every search and every click id would miss.
    sender = _sender_of(referrer, host, own_hosts)
    page = _referring_page(referrer[:LONGEST_URL].partition("?")[0]) if sender and sender != UNKNOWN else ""
    return _origin(sender, tags_of(query)) if sender or query else NO_ORIGIN, page


def is_foreign(referrer: str, host: str, own_hosts: tuple[str, ...]) -> bool:
    """Whether the referrer is a page of another site, and one that can be a source."""
    return _sender_of(referrer, host, own_hosts) not in ("", UNKNOWN)


def leads_to_detour(url: str, ignored_hosts: tuple[str, ...]) -> bool:
    """Whether it is a page for paying or signing in, by our list or the owner's."""
    host = _host_of(url[:300])
    return is_detour(host) or _is_own(host, "", ignored_hosts)


def is_tagged(query: str) -> bool:
    """Whether the query names a source, a medium or a campaign, or holds an ad's click id."""
    return tags_of(query) != NO_TAGS


def linking_page(referrer: str, as_stored: Callable[[str], str]) -> str:
    """The referrer without its scheme, query or secrets, to say who links to a missing page."""
    if not referrer:
        return ""
    host = _host_of(referrer[:LONGEST_URL])
    return host if host == UNKNOWN else host + as_stored(unquote(urlsplit(referrer[:LONGEST_URL]).path))


@lru_cache(maxsize=4096)
def _referring_page(referrer: str) -> str:
    return linking_page(referrer, stored_path).removesuffix("/")


@lru_cache(maxsize=8192)
def _origin(sender: str, tags: Tags) -> Origin:
    if tag := tags.source or tags.ref:
        source, channel = _source_tagged(tag.lower())
    elif sender:
        source, channel = known_sources.by_host(sender) or (sender, REFERRAL)
    else:
        source, channel = tags.advertiser or DIRECT, DIRECT
    if channel == REFERRAL and tags.medium.lower() in ("organic", "seo"):
        channel = SEARCH
    channel = PAID if tags.advertiser else channel_of_medium(tags.medium) or channel
    return Origin(source, channel, tags.source, tags.medium, tags.campaign)


def _source_tagged(tag: str) -> Source:
    if as_host := _TAG_AS_HOST.fullmatch(tag):
        # It shares a row with that host as a referrer. The newspaper ad.nl is no ad.
        host = as_host[1]
        is_mail = channel_of_source(host.partition(".")[0]) == EMAIL
        return known_sources.by_host(host) or Source(host, EMAIL if is_mail else REFERRAL)
    return known_sources.by_tag(tag) or Source(tag, channel_of_source(tag) or REFERRAL)


def _sender_of(referrer: str, host: str, own_hosts: tuple[str, ...]) -> str:
    """The referrer's host. Empty if it is none, the site's own, or one for paying or signing in."""
    start = _SCHEME_AND_HOST.match(referrer, 0, 300) if referrer else None
    return _sender(start[0], host[:300], own_hosts) if start and start[0] else ""


@lru_cache(maxsize=8192)
def _sender(referrer: str, host: str, own_hosts: tuple[str, ...]) -> str:
    sender = _host_of(referrer)
    return "" if _is_own(sender, host, own_hosts) or is_detour(sender) else sender


def _host_of(url: str) -> str:
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return UNKNOWN
    return printable((host or "").removeprefix("www.").rstrip("."), LONGEST_NAME) or UNKNOWN


def _is_own(sender: str, host: str, own_hosts: tuple[str, ...]) -> bool:
    domain = split_domain_port(host)[0].strip("[]")
    return sender == domain.removeprefix("www.") or any(
        validate_host(name, own_hosts) for name in (sender, f"www.{sender}")
    )
