"""Fills a store of this release or of release 2, each through its own `stocked_days`."""

import pickle
from decimal import Decimal
from itertools import chain
from operator import itemgetter

import time_machine
from django.core.management import call_command

from benchmarks import stocked_days
from benchmarks.stocked_days import WRITTEN_DAYS, archive_with_copies, send_visits, visits_of
from tallyboard.conf import get_config
from tallyboard.redis.connection import get_redis, scan
from visits.hits import Hit
from visits.stats import Site  # type: ignore[attr-defined]  # Its own module differs between releases.
from visits.values import encode_properties

_DAYS_A_JOIN = 8
_CONTINUED_VISITS = 20
_CONTINUED_WITHIN_SECONDS = 25 * 60


def migrate() -> None:
    call_command("migrate", verbosity=0)


def written_days(count: int) -> None:
    site = Site.open()
    for day in range(WRITTEN_DAYS):
        send_visits(site, visits_with_purchases(site, day, count))
    archive_with_copies(site, 0)


def copied_days(days: int) -> None:
    archive_with_copies(Site.open(), days)


def day_after_day(days: int, count: int) -> None:
    """Write every day, with housekeeping as often as there can be parts to join."""
    site = Site.open()
    for day in range(days):
        send_visits(site, visits_with_purchases(site, day, count))
        if (day + 1) % _DAYS_A_JOIN == 0 or day + 1 == days:
            archive_with_copies(site, 0)


def open_day(count: int) -> None:
    """Write a day until its last visit begins, and keep the hits with which some of its visits go on."""
    site = Site.open()
    made = visits_with_purchases(site, 0, count)
    now = made[-1][0].time
    recent = [hits[0] for hits in made if now - hits[0].time < _CONTINUED_WITHIN_SECONDS]
    spread = (recent[len(recent) * at // _CONTINUED_VISITS] for at in range(_CONTINUED_VISITS))
    next_hits = [hit._replace(time=now + 1, page="/one-more/") for hit in spread]
    (get_config().data_dir / "next-hits.pickle").write_bytes(pickle.dumps(next_hits))
    # Release 2 keeps an open day in one piece, however its hits arrived.
    send = getattr(stocked_days, "send_live", stocked_days.send)
    with time_machine.travel(now, tick=False):
        send(site, sorted((hit for hit in chain(*made) if hit.time <= now), key=itemgetter(0)))
    for keys in scan(site.keys("visit:*")):
        for key in keys:
            get_redis().persist(key)  # The store may be used long after they would have expired.


def visits_with_purchases(site: Site, day: int, count: int) -> list[list[Hit]]:
    """Return the day's visits, of which one in 48 ends with a purchase."""
    made = visits_of(site, day, count)
    for number, hits in enumerate(made):
        if hits[0].user and number % 16 == 0:
            hits.append(_purchase(hits[-1], number))
    return made


def _purchase(last: Hit, number: int) -> Hit:
    paid = {"revenue": Decimal(990 + number % 97 * 100) / 100, "currency": "EUR" if number % 3 else "USD"}
    return last._replace(
        time=last.time + 5, page="", route="", event="purchase", properties=encode_properties(paid)
    )
