"""The health of recording: each web process's queue, each host's spool and clock, and each site's writes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from tallyboard.app_data import Finding
from tallyboard.conf import get_config
from tallyboard.errors import REDIS_ERRORS, TallyboardError
from tallyboard.periods import DAY
from tallyboard.redis.clock import describe_skew
from tallyboard.templatetags.tallyboard import size
from visits.counters.processes import keep_days_of_worker
from visits.counters.sites import Site, site_names
from visits.history.snapshot import History
from visits.hits import DROPPED, LEFT_OUT, UNREADABLE
from visits.housekeeping.history_health import history_finding
from visits.ingest.proxy_signs import NEARLY_ALL
from visits.ingest.spool import Spool, size_of
from visits.ingest.status import Status, by_redis_clock, published
from visits.ingest.writer import writer
from visits.queries.requests import tallies

_RECENT_DAYS = 7
_KEY_CHANGE_SECONDS = 3600
_FEWEST_SAMPLES = 20

_SPOOLED = "Hits are waiting on disk. They are replayed when Redis takes them again."
_DROPPED = (
    "Hits were dropped, and the log says why. If a queue or a spool was full, raise QUEUE_SIZE or "
    "SPOOL_MEGABYTES."
)
_SET_ASIDE = "Some batches could not be used. They are in the set-aside folder, and the log says why."
_PROXY = (
    "Nearly all pages seem to be asked for from a proxy's address, a private one, or a few that many "
    "browsers share. So visitors are told apart only by their browser. "
)
_TRUST_MORE = (
    "The requests' forwarding header lists more addresses than are trusted. If your own proxies add them, "
    "set TRUSTED_PROXIES to {proxies}."
)
_FIND_THE_HEADER = (
    "If there is a proxy, have it send X-Forwarded-For and set TRUSTED_PROXIES to count or list every proxy, "
    "or set ADDRESS_HEADER to the header in which it sends the client's address."
)
_UNREAD = "Sessions could not be read in time, so some hits of signed-in users were counted as anonymous."
_KEYS_DIFFER = (
    "In the last hour, hits were counted under more than one secret key or VISITOR_ROTATION, so a visitor "
    "may count twice. Unless you have just changed one, give every host the same SECRET_KEY (or "
    "VISITOR_SECRET) and VISITOR_ROTATION."
)
_NO_WORKER = (
    "HOUSEKEEPING is off, and no worker has finished a round in five minutes. Old data is not deleted, and "
    "new hits stay in Redis. Run the command `housekeeping --forever`."
)
_RETENTION_DIFFERS = "Hosts of one site have different KEEP_DAYS. The shortest deletes for all of them."


def recording_trouble() -> str:
    """What keeps this host's hits from being counted right now, if anything."""
    if writer.is_dropping or writer.has_just_lost_hits:
        return "Hits were dropped or set aside just now. The log says why."
    return _SPOOLED if size_of(Spool(get_config()).folder) else ""


def recording_findings() -> Iterator[Finding]:
    own = writer.status()
    try:
        own = by_redis_clock(own)
        statuses = [own, *(status for status in published() if status.name != own.name)]
    except REDIS_ERRORS:
        yield from _host_findings([own])
        raise
    hosts = defaultdict(list)
    for status in statuses:
        hosts[status.host, status.site].append(status)
    for of_host in hosts.values():
        yield from _host_findings(of_host)
    yield from _worker_findings(own)
    for name in site_names():
        yield from _site_findings(Site.open(name), [status for status in statuses if status.site == name])


def _worker_findings(own: Status) -> Iterator[Finding]:
    if keep_days := keep_days_of_worker(own.site):
        yield Finding("Housekeeping", "Worker", "Running", _RETENTION_DIFFERS * (keep_days != own.keep_days))
    elif not get_config().housekeeping:
        yield Finding("Housekeeping", "Worker", "Not heard from", _NO_WORKER)


def _host_findings(statuses: list[Status]) -> Iterator[Finding]:
    newest = max(statuses, key=lambda status: status.time)
    section = f"Web host {newest.host}, counting {newest.site}"
    queued, dropped, sampled, from_proxy, unread = (
        sum(getattr(status, name) for status in statuses)
        for name in ("queued", "dropped", "sampled", "from_proxy", "unread_sessions")
    )
    spool = f"{size(newest.spool_bytes)} of {size(newest.spool_capacity)}"
    is_proxied = sampled >= _FEWEST_SAMPLES and from_proxy >= NEARLY_ALL * sampled
    proxy_warning = _proxy_warning(statuses) if is_proxied else ""
    skews = (status.clock_ahead for status in statuses if status.clock_ahead is not None)
    yield Finding(section, "Processes", str(len(statuses)))
    yield Finding(section, "Requests in the queue", f"{queued:,}")
    yield Finding(section, "Spool", spool, _SPOOLED if newest.spool_bytes else "")
    yield Finding(section, "Drops not yet written", f"{dropped:,}", _DROPPED if dropped else "")
    yield Finding(
        section, "Batches set aside", f"{newest.set_aside:,}", _SET_ASIDE if newest.set_aside else ""
    )
    yield Finding(section, "Latest hits whose session was not read", f"{unread:,}", _UNREAD if unread else "")
    yield Finding(section, "Latest pages from a proxy", f"{from_proxy} of {sampled}", proxy_warning)
    yield Finding(section, "Clock", *describe_skew(max(skews, key=abs, default=None)))


def _proxy_warning(statuses: list[Status]) -> str:
    proxies = max(statuses, key=lambda status: status.sampled).proxies
    return _PROXY + (_TRUST_MORE.format(proxies=proxies) if proxies else _FIND_THE_HEADER)


def _site_findings(site: Site, statuses: list[Status]) -> Iterator[Finding]:
    def local(timestamp: int | None) -> str:
        when = timestamp and datetime.fromtimestamp(timestamp, site.calendar.zone)
        return f"{when:%Y-%m-%d %H:%M:%S %Z}" if when else "Never"

    section, since = f"Site {site.name}", site.calendar.today() - DAY * (_RECENT_DAYS - 1)
    written, key_changed = site.last_changes()
    keys_differ = abs(time.time() - (key_changed or 0)) < _KEY_CHANGE_SECONDS
    yield Finding(section, "Last write", local(written))
    yield Finding(section, "Time zone", site.calendar.zone.key, site.zone_notice() or "")
    yield Finding(
        section, "Visitor key last changed", local(key_changed), _KEYS_DIFFER if keys_differ else ""
    )
    if len({status.keep_days for status in statuses}) > 1:
        yield Finding(section, "Retention", "Differs between hosts", _RETENTION_DIFFERS)

    yield history_finding(section, site)
    try:
        left_out = tallies(History(site, since), LEFT_OUT)
    except TallyboardError as error:
        yield Finding(section, f"Left out in the last {_RECENT_DAYS} days", "Not known", str(error))
        return
    for reason, warning in ((DROPPED, _DROPPED), (UNREADABLE, "")):
        count = sum(left_out.get(reason, {}).values())
        yield Finding(
            section, f"{reason} in the last {_RECENT_DAYS} days", f"{count:,}", warning if count else ""
        )
