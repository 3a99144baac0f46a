"""Turns what a request or a log line says into hits and tallies."""

from collections.abc import Iterable
from typing import NamedTuple

from django.conf import settings

from tallyboard.addresses import is_within, network_of
from tallyboard.conf import Config
from tallyboard.mounts import module_name
from tallyboard.periods import Calendar
from visits.hits import LEFT_OUT, MISSING, Batch, Hit, HitFlag, Location, Software, fast_maker, user_visitor
from visits.host_names import host_name
from visits.ingest.classify import locations
from visits.ingest.classify.accounts import NOBODY, Account
from visits.ingest.classify.agents import LONGEST_AGENT, Agent, classify_agent
from visits.ingest.classify.hosting import networks_at
from visits.ingest.classify.paths import (
    LONGEST_PATH,
    prefix_pattern,
    readable_route,
    stored_path,
    with_slash_rule,
)
from visits.ingest.classify.request_values import notes_of
from visits.ingest.classify.routes import AS_IN_SETTINGS, Match, Routing, match_of
from visits.ingest.classify.sources import arrival_of, is_foreign, is_tagged, linking_page
from visits.ingest.classify.visitor_key import VisitorHash

_BACK_OFFICE = {"visits.urls", "wagtail.admin.urls"}
_MOST_PATHS = 50_000
_NO_AGENT = Agent(Software())
_new_hit = fast_maker(Hit)

Reason = tuple[str, str]  # A row and a column of the "left out" table.


class ResolvedPath(NamedTuple):
    page: str
    route: str
    is_infrastructure: bool  # Admin, the dashboard or a static file.
    ignored_by: str


_new_resolved_path = fast_maker(ResolvedPath)


class SeenRequest(NamedTuple):
    """It holds an address and a user agent, so it never leaves this process."""

    time: float
    path: ResolvedPath
    address: str
    agent: str | None  # None if the source has no such field.
    referrer: str = ""
    query: str = ""
    host: str = ""
    location: Location = locations.NOWHERE  # As a CDN gave it.
    account: Account = NOBODY
    noted_headers: tuple[str | None, ...] = ()
    signs: int = HitFlag.SERVER


class Classifier:
    def __init__(self, config: Config, own_hosts: Iterable[str] = (), include_bots: bool = False) -> None:
        self.config = config
        self._include_bots = include_bots
        self.own_hosts = self.no_sources(*settings.ALLOWED_HOSTS, *own_hosts)
        self._ignored = [(prefix, prefix_pattern(prefix)) for prefix in config.ignore_paths]
        # An unset MEDIA_URL reads as the site's root, so it only counts along with a MEDIA_ROOT.
        urls = (settings.STATIC_URL, settings.MEDIA_ROOT and settings.MEDIA_URL)
        self._file_prefixes = tuple(url for url in urls if url and url != "/")
        self._hash = VisitorHash(config)
        self.calendar = Calendar(config.time_zone)  # Visitors rotate by it, so it must be their site's.
        self._resolved: dict[tuple[str, str | Routing], ResolvedPath] = {}
        self._locations = config.country_database and locations.database_at(config.country_database)
        self._networks = config.asn_database and networks_at(config.asn_database)

    def no_sources(self, *own_hosts: str) -> tuple[str, ...]:
        """A value for `own_hosts`."""
        return tuple(host for host in (*own_hosts, *self.config.ignore_referrers) if host != "*")

    def refresh(self) -> None:
        for database in (self._locations, self._networks):
            if database:
                database.refresh()

    def resolve(self, path: str, found_by: Match | Routing = AS_IN_SETTINGS) -> ResolvedPath:
        key = (path, found_by if isinstance(found_by, Routing) else found_by[0])
        resolved = self._resolved.get(key)
        if resolved is None:
            match = masked_by = match_of(path, found_by) if isinstance(found_by, Routing) else found_by
            if isinstance(found_by, Routing) and not (match or path.endswith("/")):
                masked_by = match_of(f"{path}/", found_by)  # Without its last slash it is no less secret.
            resolved = ResolvedPath(
                with_slash_rule(
                    stored_path(path, masked_by[1] if masked_by else None), self.config.trailing_slash
                ),
                readable_route(match[0]) if match else "",
                path.startswith(self._file_prefixes) or bool(match and _is_back_office(match)),
                next((prefix for prefix, pattern in self._ignored if pattern.match(path[:2000])), ""),
            )
            if len(self._resolved) >= _MOST_PATHS:
                self._resolved.clear()
            if len(path) <= LONGEST_PATH:
                self._resolved[key] = resolved
        return resolved

    def resolve_elsewhere(self, path: str) -> ResolvedPath:
        """For a path that this project need not have served. Its own routes only say what is secret in it."""
        page, _, _, ignored_by = self.resolve(path)
        return _new_resolved_path((page, "", path.startswith(self._file_prefixes), ignored_by))

    def why_left_out(self, seen: SeenRequest) -> Reason | None:
        if seen.path.ignored_by:
            return "Ignored paths", seen.path.ignored_by
        if not self._include_bots and (bot := _agent(seen).bot):
            return bot
        return self.why_person_left_out(seen)

    def why_person_left_out(self, seen: SeenRequest) -> Reason | None:
        if self.config.ignore_addresses and is_within(seen.address, self.config.ignore_addresses):
            return "Ignored addresses", ""
        if self.config.ignore_staff and seen.account.is_staff:
            return "Staff", ""
        return None

    def count_page(self, batch: Batch, seen: SeenRequest, reason: Reason | None) -> None:
        if reason:
            batch.tally(seen.time, LEFT_OUT, *reason)
        else:
            batch.hits.append(self.hit(seen))

    def count_redirect(self, batch: Batch, seen: SeenRequest, is_detour: bool = False) -> None:
        """A redirect loses the first address's tags. The referrer is lost only on a detour, as to sign in."""
        if is_tagged(seen.query) or (is_detour and is_foreign(seen.referrer, seen.host, self.own_hosts)):
            self.count_pre_visit_hit(batch, seen)

    def count_pre_visit_hit(self, batch: Batch, seen: SeenRequest, signs: int = 0) -> None:
        if not self.why_left_out(seen):
            hit = self.hit(seen._replace(account=NOBODY))
            batch.hits.append(hit._replace(page="", route="", signs=hit.signs | signs | HitFlag.PRE_VISIT))

    def count_missing(self, batch: Batch, seen: SeenRequest, routing: Routing = AS_IN_SETTINGS) -> None:
        link = linking_page(seen.referrer, lambda path: self.resolve(path, routing).page)
        batch.tally(seen.time, MISSING, seen.path.page, link)

    def hit(self, seen: SeenRequest) -> Hit:
        time, resolved, address, agent, referrer, query, host, location, account, noted_headers, signs = seen
        known, network, user = _agent(seen), network_of(address), account.id
        key_of, calendar = self._hash.of, self.calendar
        browser_key = key_of(f"{network} {agent or ''}", time, calendar)
        visitor = user_visitor(user) if user else key_of(f"{network} {known.unversioned}", time, calendar)
        if self._locations and not location.city:
            found = self._locations.location_of(address)
            location = found if location.country in ("", found.country) and not location.region else location
        if self._networks and self._networks.is_hosting(address):
            signs |= HitFlag.HOSTING
        if signs & HitFlag.LACKS_HEADERS and not known.sends_fetch_metadata:
            signs ^= HitFlag.LACKS_HEADERS
        origin, referring_page = arrival_of(referrer, query, host, self.own_hosts)
        return _new_hit(
            (
                time,
                visitor,
                browser_key,
                user,
                resolved.page,
                resolved.route,
                origin,
                known.software,
                location.country,
                "",
                None,
                notes_of(query, noted_headers),
                host_name(host),
                referring_page,
                location.region,
                location.city,
                signs | HitFlag.REFERRED if referrer else signs,
                0,
            )
        )

    def visitor_key(self, identity: str, time: float) -> str:
        return self._hash.of(identity, time, self.calendar)


def _is_back_office(match: Match) -> bool:
    _, _, apps, includes = match
    return "admin" in apps.split(":") or not _BACK_OFFICE.isdisjoint(map(module_name, includes))


def _agent(seen: SeenRequest) -> Agent:
    return _NO_AGENT if seen.agent is None else classify_agent(seen.agent[:LONGEST_AGENT])
