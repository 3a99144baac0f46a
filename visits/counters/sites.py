"""The sites in this Redis."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.conf import settings

from tallyboard import formats
from tallyboard.conf import KeepDays, get_config
from tallyboard.errors import NotFound
from tallyboard.periods import DAY, EARLIEST_DAY, LATEST_DAY, Calendar
from tallyboard.redis.connection import get_redis
from tallyboard.redis.scripts import Script
from tallyboard.redis.windows import is_first_in_window
from tallyboard.redis.writable import require_writable
from tallyboard.site_names import valid_site_name
from visits.counters.keys import SITES, SiteKeys

SYNTHETIC, KEEP_DAYS, FIRST_WEEKDAY = "synthetic", "keep_days", "first_weekday"  # Fields of `meta`.
_ZONE_CHOSEN = "zone_chosen"  # By a person, and not by the settings.

_raise_format = Script("visits/counters/lua/raise_format.lua")
_set_field = Script("visits/counters/lua/set_field.lua")


class LastChanges(NamedTuple):
    write: int | None
    visitor_key: int | None


@dataclass(frozen=True)
class Site:
    name: str
    calendar: Calendar
    is_synthetic: bool = False  # Made-up traffic, whose users are nobody's accounts.

    @classmethod
    def open(cls, name: str | None = None) -> "Site":
        """The site by that name, or the one in settings. It need not have data yet.

        Its days follow the zone stored with its data, whatever the settings say by now.
        """
        config = get_config()
        name = valid_site_name(name or config.site)
        fields = "format", "zone", SYNTHETIC, FIRST_WEEKDAY
        version, zone, synthetic, weekday = get_redis().hmget(SiteKeys(name).meta, *fields)
        formats.SITE.require_readable(int(version or 1), f"The site {name!r}")
        calendar = Calendar(
            ZoneInfo(zone.decode()) if zone else config.time_zone,
            int(weekday) if weekday else usual_first_weekday(),
        )
        return cls(name, calendar, bool(synthetic))

    @classmethod
    def existing(cls, name: str | None = None) -> "Site":
        """Like `open`, for a name that someone typed."""
        if name and name not in (names := site_names()):
            raise NotFound(f"There is no site {name[:100]!r}. The sites are: {', '.join(names)}.")
        return cls.open(name)

    @property
    def keys(self) -> SiteKeys:
        return SiteKeys(self.name)

    def recorded_days(self, first: date = EARLIEST_DAY, last: date = LATEST_DAY) -> list[date]:
        found = get_redis().zrangebylex(self.keys.days, f"[{first}", f"[{last}")
        return [date.fromisoformat(day.decode()) for day in found]

    def span(self, first: date, last: date) -> tuple[datetime, datetime]:
        """The start and end of these days."""
        start, end = (datetime.fromtimestamp(self.calendar.start_of(day), UTC) for day in (first, last + DAY))
        return start, end

    def has_data(self) -> bool:
        """From then on it keeps its time zone. set_hosts.lua decides the same."""
        return bool(self.last_changes().write or get_redis().exists(self.keys.days))

    def noted(self, name: str) -> str:
        """Return a field of its `meta`, or empty text."""
        return (get_redis().hget(self.keys.meta, name) or b"").decode()

    def note(self, name: str, text: str) -> None:
        if self.noted(name) != text:
            _set_field([self.keys.meta], [name, text])

    def is_looked_after_here(self) -> bool:
        """Projects may share a Redis. A site belongs to the one that counts into it, or else to any."""
        return self.name == get_config().site or not self.noted(KEEP_DAYS)

    def raise_format(self, number: int) -> None:
        _raise_format([self.keys.meta], [number])

    def require_writable(self) -> None:
        require_writable(self.keys.meta)

    def last_changes(self) -> LastChanges:
        times = get_redis().hmget(self.keys.meta, "last_write", "visitor_key_changed")
        return LastChanges(*(int(time) if time else None for time in times))

    def zone_notice(self) -> str | None:
        wanted, stored = get_config().time_zone.key, self.calendar.zone.key
        if wanted == stored or self.noted(_ZONE_CHOSEN):
            return None
        return (
            f"The settings say {wanted}, but the site {self.name!r} was first counted in {stored} and stays "
            f"in it, so that its days do not mix. To count in {wanted}, use a new site name."
        )


def usual_first_weekday() -> int:
    """Return the host's choice, or else Monday. Django counts from Sunday, which is also its default."""
    is_chosen = settings.is_overridden("FIRST_DAY_OF_WEEK")  # type: ignore[misc]
    return (int(settings.FIRST_DAY_OF_WEEK) - 1) % 7 if is_chosen else 0


def site_names() -> list[str]:
    return sorted({get_config().site, *(name.decode() for name in get_redis().smembers(SITES))})


def policy_of(site: Site) -> KeepDays:
    """Projects may share a Redis. A site follows the one that counts into it, or else this one."""
    config = get_config()
    stored = "" if site.name == config.site else site.noted(KEEP_DAYS)
    return KeepDays.model_validate_json(stored) if stored else config.keep_days


def publish_policy() -> None:
    meta, wanted = Site.open().keys.meta, get_config().keep_days.model_dump_json().encode()
    zone, stored = get_redis().hmget(meta, "zone", KEEP_DAYS)
    if zone and stored != wanted:
        get_redis().hset(meta, KEEP_DAYS, wanted)


def claim_housekeeping(name: str, seconds: int, work: str = "") -> bool:
    """True for one process in that many seconds."""
    return is_first_in_window(SiteKeys(name).housekeeping + (work and f":{work}"), seconds)
