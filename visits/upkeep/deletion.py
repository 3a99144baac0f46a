"""Deleting days or a site, in steps that are short for Redis. What was cut short can be done again."""

import time
from datetime import date, datetime
from itertools import chain
from pathlib import Path

import orjson
from django.apps import apps
from django.db.models import QuerySet

from tallyboard.connection import get_redis, pipeline, scan
from tallyboard.models import ApiToken, Scope
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from tallyboard.scripts import Script
from tallyboard.timeline import Timeline
from visits import months
from visits.campaigns import Campaign
from visits.events import EventLog
from visits.index.fold import catch_up
from visits.index.measures import Totals
from visits.keys import SITES
from visits.recording.payload import EVENT_TOPIC, LIVE_MINUTES
from visits.segments import Segment
from visits.sites import Site
from visits.upkeep.day_keys import day_keys
from visits.users import numbering_keys

_delete_day = Script(Path(__file__).with_name("delete_day.lua"), months.LIBRARY)


def preview_days(site: Site, first: date = EARLIEST_DAY, last: date = LATEST_DAY) -> dict[str, int]:
    catch_up(site, first, last)
    days, log, reads = site.recorded_days(first, last), EventLog(site.name), pipeline()
    for day in days:
        reads.hget(site.keys.day(day), "hours")
    hours = [Totals(*hour) for stored in reads.execute() for hour in orjson.loads(stored or b"[]")]
    return {
        "Days": len(days),
        "Visits": sum(hour.visits for hour in hours),
        "Pageviews": sum(hour.pageviews for hour in hours),
        "Logged events": sum(log.counts([(name, log.span(first, last)) for name in log.names()])),
    }


def preview_site(site: Site) -> dict[str, int]:
    rows = {str(some.model._meta.verbose_name_plural): some.count() for some in _rows_of(site)}
    return {
        **preview_days(site),
        "Known users": get_redis().hlen(site.keys.user_numbers),
        **{name[0].upper() + name[1:]: count for name, count in rows.items()},
        "Segments": len(Segment.all(site.name)),
        "Campaigns": len(Campaign.all(site.name)),
    }


def delete_days(site: Site, first: date, last: date, *, remember_users: bool = False) -> int:
    """Returns how many there were. With `remember_users`, their users will not seem new if they return."""
    keys, log, days = site.keys, EventLog(site.name), site.recorded_days(first, last)
    if days:
        delete_events(site, *log.span(first, last))
    names = log.names()
    for day in days:
        shared = [keys.days, keys.pending_days, keys.earlier_users, keys.users(day), keys.folding(day)]
        own = chain.from_iterable(day_keys(keys, day, names).values())
        _delete_day([*shared, *own], [str(day), int(remember_users), keys.month_users(day)])
    if site.calendar.today() in days:
        now = int(time.time() // 60)
        minutes = range(now - LIVE_MINUTES, now + 2)
        get_redis().unlink(keys.online, *map(keys.live_views, minutes), *map(keys.live_pages, minutes))
    return len(days)


def delete_events(site: Site, start: datetime | None, end: datetime | None) -> int:
    log = Timeline(site.keys.event_log)
    return sum(log.clear(EVENT_TOPIC + name, start, end) for name in EventLog(site.name).names())


def delete_site(site: Site) -> None:
    for rows in _rows_of(site):
        rows.delete()
    delete_days(site, EARLIEST_DAY, LATEST_DAY)
    # These go together and last, so that live traffic meanwhile cannot give two users one number.
    keys = site.keys
    last = [*numbering_keys(site), keys.event_names, keys.days, keys.pending_days]
    for found in scan(keys("*")):
        if others := set(found).difference(last):
            get_redis().unlink(*others)
    delete_days(site, EARLIEST_DAY, LATEST_DAY)
    get_redis().unlink(*last)
    get_redis().srem(SITES, site.name)


def _rows_of(site: Site) -> list[QuerySet]:
    models = apps.get_app_config("visits").get_models()
    return [
        *(model._default_manager.filter(site=site.name) for model in models if model._meta.managed),
        ApiToken.objects.filter(target=site.name, scope__in=[Scope.TRAFFIC, Scope.USERS, Scope.USERS_WRITE]),
    ]
