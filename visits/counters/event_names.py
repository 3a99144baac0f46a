"""The names that the event log has room for."""

from more_itertools import chunked

from tallyboard.errors import NotFound
from tallyboard.redis.connection import STEP, get_redis
from visits.counters.sites import Site
from visits.values import valid_name

_UNLOGGED = ("unlogged_events", "last_unlogged_event")  # Fields of `meta`.


def event_names(site: Site) -> list[str]:
    return sorted(name.decode() for name in get_redis().smembers(site.keys.event_names))


def require_event_name(site: Site, name: str) -> None:
    if not get_redis().sismember(site.keys.event_names, valid_name(name)):
        raise NotFound(f"There is no event {name!r}.")


def count_unlogged(site: Site) -> tuple[int, str]:
    """Return how many events found no room for their name, and the last one's name."""
    count, name = get_redis().hmget(site.keys.meta, _UNLOGGED)
    return int(count or 0), (name or b"").decode()


def forget_event_name(site: Site, name: str) -> None:
    """Free the name, and forget who did the event."""
    for days in chunked(site.recorded_days(), STEP):
        get_redis().unlink(*(site.keys.event_users(day, name) for day in days))
    get_redis().srem(site.keys.event_names, name)
    get_redis().hdel(site.keys.meta, *_UNLOGGED)
