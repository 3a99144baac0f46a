"""Where formats 1 and 2 kept a day, and deleting it from there."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import chain

from more_itertools import chunked

from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from tallyboard.redis.connection import STEP, get_redis, pipeline, scan
from tallyboard.redis.keys import PREFIX
from tallyboard.timeline import Timeline, id_bounds
from visits.counters.event_names import event_names
from visits.counters.keys import SiteKeys, split_key
from visits.counters.sites import Site
from visits.history.catalogue import VALUES_A_QUERY, delete, rows_of
from visits.models import ArchivedPart

FORMAT_1_DIMENSIONS = (
    *("page", "entry_page", "route", "source", "channel", "utm_source", "utm_medium", "utm_campaign"),
    *("country", "device", "browser", "os", "event"),
)
EVENT_TOPIC, USER_TOPIC = "event:", "user:"
IS_PASSING = re.compile(
    rf"{PREFIX}(writers|\{{[^}}]*\}}:(live:.*|folding:.*|pending))", re.DOTALL
)  # Not worth a backup.


def record_key(site: Site, day: date) -> str:
    """A day is in an earlier format for as long as this key exists."""
    return site.keys(f"day:{day}")


def journal_key(site: Site, day: date) -> str:
    return site.keys(f"journal:{day}")


def parts_key(site: Site, day: date) -> str:
    return site.keys(f"parts:{day}")


def index_keys(site: Site, day: date) -> list[str]:
    """Return format 1's lists, its measures, and the bitmaps of each dimension."""
    indexes = (f"index:{day}:{dimension}" for dimension in FORMAT_1_DIMENSIONS)
    return [site.keys(name) for name in (f"lists:{day}", f"measures:{day}", *indexes)]


def event_log(site: Site) -> Timeline:
    """Format 1 kept each event as an item of a timeline, under its name and under its user."""
    return Timeline(site.keys("events:log:"))


def old_days(site: Site, first: date, last: date) -> list[date]:
    found = []
    for days in chunked(site.recorded_days(first, last), STEP):
        if get_redis().exists(*(record_key(site, day) for day in days)):
            reads = pipeline()
            for day in days:
                reads.exists(record_key(site, day))
            found += [day for day, exists in zip(days, reads.execute(), strict=True) if exists]
    return found


def keys_of_old_days(site: Site) -> Iterator[str]:
    """Yield all but those of format 1's event log. Some may not exist."""
    for day in old_days(site, EARLIEST_DAY, LATEST_DAY):
        yield from _keys_of(site, day)


def list_old_days() -> None:
    """After a restore, enter the days of earlier formats in their sites' lists of days."""
    for key in chain.from_iterable(scan(SiteKeys("*")("day:*"))):
        if (parts := split_key(key)) and (found := re.fullmatch(r"day:([\d-]{10})", parts[1])):
            get_redis().zadd(parts[0].days, {found[1]: 0})


def logged_names(site: Site, start: datetime, end: datetime) -> list[str]:
    log, reads, names = event_log(site), pipeline(), event_names(site)
    for name in names:
        reads.zlexcount(log.topic_key(EVENT_TOPIC + name), *id_bounds(start, end))
    return [name for name, count in zip(names, reads.execute(), strict=True) if count]


def delete_old_days(site: Site, days: Sequence[date]) -> None:
    """A day's record goes last, so that what was cut short is found and done again."""
    rows = rows_of(ArchivedPart, site.name)
    for some in chunked(days, VALUES_A_QUERY // 2):
        delete(rows.filter(day__in=some))
        delete(rows.filter(day__in={day.replace(day=1) for day in some}, name__startswith="month:"))
    for day in days:
        for name in logged_names(site, *site.span(day, day)):
            event_log(site).clear(EVENT_TOPIC + name, *site.span(day, day))
        get_redis().srem(site.keys("pending"), str(day))
        get_redis().unlink(*_keys_of(site, day))


def delete_archive(site: Site, first: date, last: date) -> None:
    """Delete whatever earlier formats have of these days, also if Redis no longer knows them."""
    delete_old_days(site, old_days(site, first, last))
    delete(rows_of(ArchivedPart, site.name).filter(day__range=(first, last)))


def _keys_of(site: Site, day: date) -> list[str]:
    return [*index_keys(site, day), parts_key(site, day), journal_key(site, day), record_key(site, day)]
