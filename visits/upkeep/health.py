"""The health of recording: each web process's queue, each host's spool, and each site's last write."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

import orjson

from tallyboard.connection import get_redis, pipeline
from tallyboard.errors import REDIS_ERRORS
from tallyboard.keepers import Finding
from tallyboard.periods import DAY
from tallyboard.templatetags.tallyboard import size
from visits.hits import LEFT_OUT
from visits.index.fold import catch_up
from visits.recording.outbox import DROPPED, UNREADABLE
from visits.recording.status import Status, published
from visits.recording.writer import writer
from visits.sites import Site, site_names

_RECENT_DAYS = 7
_FEWEST_SAMPLES = 20
_NEARLY_ALL = 0.95

_SPOOLED = "Hits are waiting on disk. They are replayed when Redis takes them again."
_DROPPED = "Hits were dropped because a queue or a spool was full. Raise QUEUE_SIZE or SPOOL_MEGABYTES."
_SET_ASIDE = "Some batches could not be used. They are in the set-aside folder, and the log says why."
_PROXY = (
    "Nearly all pages seem to be asked for from a proxy's address or a private one, so visitors are told "
    "apart only by their browser. If there is a proxy, set TRUSTED_PROXIES or ADDRESS_HEADER."
)


def recording_findings() -> Iterator[Finding]:
    own = writer.reporter.status(len(writer.queue), writer.dropped)
    try:
        others = [status for status in published() if status.name != own.name]
    except REDIS_ERRORS:
        yield from _host_findings([own])
        raise
    hosts = defaultdict(list)
    for status in (own, *others):
        hosts[status.host, status.site].append(status)
    for statuses in hosts.values():
        yield from _host_findings(statuses)
    for name in site_names():
        yield from _site_findings(Site.open(name))


def _host_findings(statuses: list[Status]) -> Iterator[Finding]:
    newest = max(statuses)
    section = f"Web host {newest.host}, counting {newest.site}"
    queued, dropped, sampled, from_proxy = (
        sum(getattr(status, name) for status in statuses)
        for name in ("queued", "dropped", "sampled", "from_proxy")
    )
    spool = f"{size(newest.spool_bytes)} of {size(newest.spool_capacity)}"
    is_proxied = sampled >= _FEWEST_SAMPLES and from_proxy >= _NEARLY_ALL * sampled
    yield Finding(section, "Processes", str(len(statuses)))
    yield Finding(section, "Requests in the queue", f"{queued:,}")
    yield Finding(section, "Spool", spool, _SPOOLED if newest.spool_bytes else "")
    yield Finding(section, "Drops not yet written", f"{dropped:,}", _DROPPED if dropped else "")
    yield Finding(
        section, "Batches set aside", f"{newest.set_aside:,}", _SET_ASIDE if newest.set_aside else ""
    )
    yield Finding(
        section, "Latest pages from a proxy", f"{from_proxy} of {sampled}", _PROXY if is_proxied else ""
    )


def _site_findings(site: Site) -> Iterator[Finding]:
    section, since = f"Site {site.name}", site.calendar.today() - DAY * (_RECENT_DAYS - 1)
    written = get_redis().hget(site.keys.meta, "last_write")
    when = (
        f"{datetime.fromtimestamp(int(written), site.calendar.zone):%Y-%m-%d %H:%M:%S %Z}" if written else ""
    )
    yield Finding(section, "Last write", when or "Never")
    yield Finding(section, "Time zone", site.calendar.zone.key, site.zone_notice() or "")

    catch_up(site, since)
    reads, left_out = pipeline(), Counter[str]()
    for day in site.recorded_days(since):
        reads.hget(site.keys.lists(day), LEFT_OUT)
    for table in reads.execute():
        left_out.update(
            {reason: sum(counts.values()) for reason, counts in orjson.loads(table or b"{}").items()}
        )
    for reason, warning in ((DROPPED, _DROPPED), (UNREADABLE, "")):
        count = left_out[reason]
        yield Finding(
            section, f"{reason} in the last {_RECENT_DAYS} days", f"{count:,}", warning if count else ""
        )
