"""Which site a post is for, if any takes it."""

from functools import lru_cache

from django.conf import settings
from django.http.request import validate_host
from ninja.errors import HttpError

from tallyboard.conf import Config
from visits.host_names import bare_host, host_name
from visits.ingest.site_by_host import SiteByHost

_FRESH_SECONDS = 1
_FRESH_SECONDS_AFTER_A_MISS = 0.1
_WHILE_DEBUGGING = (".localhost", "127.0.0.1", "[::1]")  # What Django allows if ALLOWED_HOSTS is empty.


class ListedHosts:
    def __init__(self, config: Config) -> None:
        self._own_site = config.site
        self._directory = SiteByHost(config)

    def site_for(self, host: str, domains: list[str], origin: str) -> str:
        """Raises HttpError unless the page's host, the domains and the origin all belong to one site."""
        self._refresh(_FRESH_SECONDS)
        try:
            return self._agreed_site(host, domains, origin)
        except HttpError:
            self._refresh(_FRESH_SECONDS_AFTER_A_MISS)  # It may have been listed just now.
        if not self._directory.is_known:
            raise HttpError(503, "The sites' host names cannot be read, because Redis is not answering.")
        return self._agreed_site(host, domains, origin)

    def _refresh(self, seconds: float) -> None:
        # A thread must not go on with nothing while another makes the first read.
        self._directory.refresh(if_older_than=seconds if self._directory.is_known else 0)

    def _agreed_site(self, host: str, domains: list[str], origin: str) -> str:
        site = self._site_of(host)
        if site is None:
            raise HttpError(403, f"No site lists the host {host_name(host)!r}. Add it to a site's hosts.")
        for domain in domains:
            if domain not in (host, site) and self._site_of(domain) != site:
                raise HttpError(403, f"`domain` names {domain[:100]!r}, which the page's site does not list.")
        # A browser says "null" where the page's referrer policy hides its origin.
        sender = origin.rpartition("://")[2]
        if sender not in (host, "", "null") and self._site_of(sender) != site:
            raise HttpError(403, f"The origin is {origin[:100]!r}, which the page's site does not list.")
        return site

    def _site_of(self, host: str) -> str | None:
        return self._directory.site_of(host) or (self._own_site if _is_allowed(host) else None)


def allowed_hosts() -> list[str]:
    """The site of the settings has these too."""
    allowed = settings.ALLOWED_HOSTS or (_WHILE_DEBUGGING if settings.DEBUG else ())
    return [pattern for pattern in allowed if pattern != "*"]


def _is_allowed(host: str) -> bool:
    bare = bare_host(host)
    return bool(bare) and _matches(bare, *allowed_hosts())


@lru_cache(maxsize=256)
def _matches(bare: str, *patterns: str) -> bool:
    return validate_host(bare, patterns) or validate_host(f"www.{bare}", patterns)
