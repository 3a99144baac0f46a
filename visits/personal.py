"""All that a site holds about one user: to show, to export and to erase."""

import time
from dataclasses import asdict
from datetime import date, datetime
from itertools import chain, compress
from pathlib import Path
from typing import Any

from more_itertools import chunked

from tallyboard.connection import STEP, get_redis, pipeline
from tallyboard.scripts import Script
from visits.bitmaps import bits_at
from visits.campaigns import Campaign, Delivery
from visits.events import EventLog
from visits.hits import user_visitor
from visits.months import month_keys
from visits.recording.calls import user_text
from visits.recording.payload import LIVE_MINUTES
from visits.segments import Segment
from visits.sites import Site
from visits.users import number_of

_step = Script(Path(__file__).with_name("personal.lua"))


def active_days(site: Site, user_id: object, event: str | None = None) -> list[date]:
    """The days on which the user was active, or did the event."""
    number, days, keys = number_of(site, user_id), site.recorded_days(), site.keys
    bitmaps = (keys.event_users(day, event) if event else keys.users(day) for day in days)
    return [] if number is None else list(compress(days, bits_at(bitmaps, number)))


def segments_of(site: Site, user_id: str) -> dict[str, datetime | None]:
    """The user's segments, and when they leave each."""
    segments = (segment for segment in Segment.all(site.name) if user_id in segment)
    return {segment.name: segment.expiries([user_id]).get(user_id) for segment in segments}


def campaigns_of(site: Site, user_id: str) -> dict[str, Delivery]:
    return {one.name: delivery for one in Campaign.all(site.name) if (delivery := one.delivery(user_id))}


def export_user(site: Site, user_id: object) -> dict[str, Any]:
    """Made of plain JSON values. `known` is false, and the lists are empty, for a stranger."""
    user, log = user_text(user_id), EventLog(site.name)
    event_days = {name: active_days(site, user, name) for name in log.names()}
    return {
        "site": site.name,
        "synthetic": site.is_synthetic,
        "user_id": user,
        "known": number_of(site, user) is not None,
        "active_days": [day.isoformat() for day in active_days(site, user)],
        "event_days": {name: [day.isoformat() for day in days] for name, days in event_days.items() if days},
        "events": [{**asdict(event), "when": event.when.isoformat()} for event in log.of_user(user)],
        "segments": [
            {"name": name, "expires": expires and expires.isoformat()}
            for name, expires in segments_of(site, user).items()
        ],
        "campaigns": [
            {"name": name, "state": one.state, "when": one.when.isoformat(), "reason": one.reason}
            for name, one in campaigns_of(site, user).items()
        ],
    }


def erase_user(site: Site, user_id: object) -> bool:
    """Forget the user, in steps that are short for Redis, and say whether the site knew them.

    Opt-outs and campaign entries go too: if the id comes back, it is a stranger's, who may be sent anything.
    Totals and HyperLogLogs hold no id, and do not change. If it is cut short, call it again.
    """
    user, keys, log = user_text(user_id), site.keys, EventLog(site.name)
    was_known = number_of(site, user) is not None
    _step([keys.user_numbers, keys.user_ids, keys.known_users, keys.erasing_users], ["detach", user])
    log.delete_user(user)
    _forget_presence(site, user_visitor(user))
    for number in get_redis().smembers(keys.erasing_users):
        _clear_number(site, int(number), log.names())
        get_redis().srem(keys.erasing_users, number)
    return was_known


def _clear_number(site: Site, number: int, events: list[str]) -> None:
    keys, days = site.keys, site.recorded_days()
    of_events = (keys.event_users(day, name) for day in days for name in events)
    # Days come first, since the last two are made from them.
    for bitmaps in chunked(
        chain(map(keys.users, days), of_events, month_keys(site), [keys.earlier_users]), STEP
    ):
        _step(bitmaps, ["clear", number])
    for segment in Segment.all(site.name):
        segment.remove_numbers(site, [number])
    for campaign in Campaign.all(site.name):
        campaign.settle_number(site, number, "")


def _forget_presence(site: Site, visitor: str) -> None:
    """Open visits and the live view, which would otherwise name the user for another half hour."""
    writes, minute = pipeline().zrem(site.keys.online, visitor), int(time.time() // 60)
    for day in site.recorded_days():
        writes.unlink(site.keys.open_visits(day, visitor))
    for past in range(minute - LIVE_MINUTES, minute + 2):
        writes.hdel(site.keys.live_pages(past), visitor)
    writes.execute()
