"""Adding a site, and its host names. They lie in its `meta`, so a backup has them and deletion takes them."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from zoneinfo import available_timezones

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput, TallyboardError
from tallyboard.periods import WEEKDAYS
from tallyboard.redis.connection import get_redis, pipeline
from tallyboard.redis.keys import namespace
from tallyboard.redis.scripts import Script
from tallyboard.site_names import valid_site_name
from visits.counters.keys import SITES, SiteKeys
from visits.counters.sites import FIRST_WEEKDAY, Site, site_names
from visits.host_lists import parse_hosts, within_limit

HOSTS = "hosts"  # A field of `meta`, with spaces between the names.

_LOCK = namespace("sites:all") + "scratch:lock"
_LOCK_SECONDS = 10

_set_hosts = Script("visits/counters/lua/set_hosts.lua")


@dataclass(frozen=True)
class SavedSite:
    site: Site
    hosts: tuple[str, ...]
    is_new: bool
    is_changed: bool
    refused_zone: str | None  # It was asked for, but the site has data in another.

    @property
    def summary(self) -> str:
        name = self.site.name
        if self.is_new:
            done = f"Added the site {name}."
        else:
            done = f"Changed the site {name}." if self.is_changed else f"The site {name} is unchanged."
        calendar = self.site.calendar
        week = f" Weeks begin on {calendar.first_weekday_name}." if calendar.first_weekday else ""
        return f"{done} Host names: {', '.join(self.hosts) or 'none'}. Time zone: {calendar.zone}.{week}"

    @property
    def warning(self) -> str | None:
        return self.refused_zone and (
            f"The site {self.site.name} has data, so it stays in {self.site.calendar.zone} and its days do "
            f"not mix. To count in {self.refused_zone}, add a site with a new name."
        )


def hosts_by_site() -> dict[str, tuple[str, ...]]:
    """Only the sites that list any."""
    names, reads = site_names(), pipeline()
    for name in names:
        reads.hget(SiteKeys(name).meta, HOSTS)
    found = zip(names, reads.execute(), strict=True)
    return {name: tuple(hosts.decode().split()) for name, hosts in found if hosts}


def hosts_of(name: str) -> tuple[str, ...]:
    return tuple((get_redis().hget(SiteKeys(name).meta, HOSTS) or b"").decode().split())


def add_site(
    name: str, hosts: str | Iterable[str], zone: str | None = None, first_day_of_week: str | None = None
) -> SavedSite:
    """A site that exists gains these hosts, and keeps those that it has."""
    name, wanted, zone = typed_site_name(name), parse_hosts(hosts), _valid_zone(zone)
    weekday = _valid_weekday(first_day_of_week)
    if not wanted:
        raise InvalidInput("Give at least one host name, such as example.com.")
    with _one_change_at_a_time():
        if name in (names := site_names()):
            return _save(name, within_limit([*hosts_of(name), *wanted]), zone, weekday)
        for other in names:
            if other.lower() == name.lower():
                raise InvalidInput(f"There is a site {other!r} already. Spell it so, or choose another name.")
        return _save(name, wanted, zone or get_config().time_zone.key, weekday, is_new=True)


def change_site(
    name: str,
    hosts: str | Iterable[str],
    zone: str | None,
    first_day_of_week: str | None = None,
    *,
    seen: Iterable[str],
) -> SavedSite:
    """Replaces the hosts that someone has `seen`. What others added or removed meanwhile stays so."""
    wanted, zone, seen = parse_hosts(hosts), _valid_zone(zone), set(seen)
    weekday = _valid_weekday(first_day_of_week)
    with _one_change_at_a_time():
        now = hosts_of(Site.existing(name).name)
        kept = [host for host in wanted if host in now or host not in seen]
        return _save(name, within_limit([*kept, *(host for host in now if host not in seen)]), zone, weekday)


def typed_site_name(typed: str) -> str:
    name = typed.strip()
    if len(words := name.split()) > 1:
        raise InvalidInput(f"A site's name has no spaces. Try {'-'.join(words)[:100]!r}.")
    return valid_site_name(name)


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def _valid_zone(typed: str | None) -> str | None:
    if not typed:
        return None
    for name in (*zone_names(), get_config().time_zone.key):
        if name.lower() == typed.strip().replace(" ", "_").lower():
            return name
    raise InvalidInput(f"{typed[:100]!r} is not a time zone. Write it like Europe/Berlin or UTC.")


def _valid_weekday(typed: str | None) -> int | None:
    if not typed:
        return None
    if (name := typed.strip().capitalize()) not in WEEKDAYS:
        raise InvalidInput(f"{typed[:100]!r} is not a day of the week. Write it like Monday or Sunday.")
    return WEEKDAYS.index(name)


def _save(
    name: str, hosts: tuple[str, ...], zone: str | None, weekday: int | None, *, is_new: bool = False
) -> SavedSite:
    before, listed = Site.open(name), hosts_by_site()
    for other, theirs in listed.items():
        if other != name and (taken := [host for host in hosts if host in theirs]):
            raise InvalidInput(f"{taken[0]} belongs to the site {other!r}. Remove it there first.")
    _set_hosts([before.keys.meta, before.keys.days], [" ".join(hosts), zone or ""])
    if weekday is not None:
        get_redis().hset(before.keys.meta, FIRST_WEEKDAY, weekday)
    get_redis().sadd(SITES, name)  # Last, so that a site is never listed without its hosts.
    site = Site.open(name)
    is_changed = is_new or hosts != listed.get(name, ()) or site.calendar != before.calendar
    return SavedSite(site, hosts, is_new, is_changed, None if zone == site.calendar.zone.key else zone)


@contextmanager
def _one_change_at_a_time() -> Iterator[None]:
    """In a cluster each site has a slot of its own, so no script can check all their hosts."""
    redis, deadline = get_redis(), time.monotonic() + _LOCK_SECONDS + 1
    while not redis.set(_LOCK, 1, nx=True, ex=_LOCK_SECONDS):
        if time.monotonic() > deadline:
            raise TallyboardError("Someone else is changing the sites, so nothing was saved. Try again.")
        time.sleep(0.02)
    expiry = time.monotonic() + _LOCK_SECONDS - 1
    try:
        yield
    finally:
        if time.monotonic() < expiry:  # Later it may be someone else's.
            redis.unlink(_LOCK)
