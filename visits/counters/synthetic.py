"""How far a site of made-up traffic has been filled."""

from datetime import date
from typing import NamedTuple

from tallyboard.redis.connection import get_redis
from visits.counters.sites import SYNTHETIC, Site

_FILLED_UNTIL = "synthetic_until"


class Filled(NamedTuple):
    first_day: date
    until: float


def mark_synthetic(site: Site, first_day: date) -> Filled:
    """A site that is marked already keeps its first day."""
    get_redis().hsetnx(site.keys.meta, SYNTHETIC, str(first_day))
    first, until = get_redis().hmget(site.keys.meta, SYNTHETIC, _FILLED_UNTIL)
    return Filled(date.fromisoformat(first.decode()), float(until or 0))


def note_filled(site: Site, until: float) -> None:
    get_redis().hset(site.keys.meta, _FILLED_UNTIL, until)
