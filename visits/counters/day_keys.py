"""Every key of one day, found without a scan, and deleting them."""

from collections.abc import Collection, Iterable
from datetime import date
from itertools import chain

from tallyboard.periods import HOURS
from tallyboard.redis.connection import get_redis, scan
from tallyboard.redis.scripts import Script
from visits.counters.keys import SiteKeys

_delete = Script("visits/counters/lua/delete_day.lua")
_prune = Script("visits/counters/lua/prune_day.lua")


def day_keys(keys: SiteKeys, day: date, event_names: Iterable[str]) -> dict[str, list[str]]:
    """Return them by kind. Some may not exist. KEEP_DAYS has the kinds "hours" and "users" too."""
    return {
        "visitors": [keys.visitors(day)],
        "hours": [keys.visitors(day, hour) for hour in HOURS],
        "users": [keys.users(day), *(keys.event_users(day, name) for name in event_names)],
        "imported": [keys.imported(day, hour) for hour in HOURS],
    }


def delete_day(keys: SiteKeys, day: date, event_names: Iterable[str], remember_users: bool) -> None:
    """With `remember_users`, its users will not seem new if they return."""
    shared = [keys.days, keys.unsettled_days, keys.earlier_users, keys.users(day)]
    own = chain.from_iterable(day_keys(keys, day, event_names).values())
    _delete([*shared, *own], [str(day), int(remember_users), keys.month_users(day)])


def prune_day(keys: SiteKeys, day: date, event_names: Iterable[str], kinds: Collection[str]) -> None:
    by_kind = day_keys(keys, day, event_names)
    if going := [key for kind in kinds for key in by_kind.get(kind, ())]:
        _prune([keys.earlier_users, keys.users(day), *going], [int("users" in kinds), keys.month_users(day)])


def close_visits(keys: SiteKeys, days: Collection[date]) -> None:
    """Make the next hit of anyone on these days begin a new visit."""
    beginnings = tuple(keys.open_visits(day, "") for day in days)
    for found in scan(keys("visit:*")) if days else ():
        if going := [key for key in found if key.startswith(beginnings)]:
            get_redis().unlink(*going)
