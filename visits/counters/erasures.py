"""Takes a user out of Redis. An erasure is noted there until history has obeyed it too."""

import secrets
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from more_itertools import chunked

from tallyboard.redis.connection import STEP, get_redis
from tallyboard.redis.scripts import Script
from visits.counters.active_users import month_keys
from visits.counters.bitmaps import SetAlgebra
from visits.counters.deliveries import STATES, Deliveries
from visits.counters.event_names import event_names
from visits.counters.marks import mark_of_erased
from visits.counters.segments import Segment
from visits.counters.sites import Site
from visits.counters.users import UserSet
from visits.hits import user_visitor

_step = Script("visits/counters/lua/erase_user.lua")


class Note(NamedTuple):
    text: bytes
    number: int | None  # None if Redis did not know the user.
    digest: str  # Of their id. Empty if only their bits are left to clear.

    @property
    def mark(self) -> int:
        """Return the one that their visits get."""
        return mark_of_erased(secrets.randbits(64) if self.number is None else self.number)


def detach_user(site: Site, user: str, digest: str) -> None:
    """Part the user from their number and their open visits, and note the erasure."""
    keys = site.keys
    _step([keys.user_numbers, keys.user_ids, keys.known_users, keys.erasing_users], ["detach", user, digest])
    for days in chunked(site.recorded_days(), STEP):
        get_redis().unlink(*(keys.open_visits(day, user_visitor(user)) for day in days))


def noted_erasures(site: Site) -> list[Note]:
    found = []
    for text in get_redis().smembers(site.keys.erasing_users):
        number, _, digest = text.decode().partition(":")
        found.append(Note(text, int(number.split()[0]) if number else None, digest))
    return found


def leave_lists(site: Site, numbers: list[int]) -> None:
    for segment in Segment.all(site.name):
        segment.remove_numbers(site, numbers)
    for campaign in Deliveries.all(site.name):
        for number in numbers:
            campaign.settle_number(site, number, "")


def clear_number(site: Site, number: int) -> None:
    keys, days, names = site.keys, site.recorded_days(), event_names(site)
    of_events = (keys.event_users(day, name) for day in days for name in names)
    # Days come first, since the last two are made from them.
    for bitmaps in chunked(
        chain(map(keys.users, days), of_events, month_keys(site), [keys.earlier_users]), STEP
    ):
        _step(bitmaps, ["clear", number])


def forget_notes(site: Site, notes: Iterable[Note]) -> None:
    for some in chunked(notes, STEP):
        get_redis().srem(site.keys.erasing_users, *(note.text for note in some))


def note_erasures_from_bitmaps(site: Site) -> None:
    """Note the numbers that have no id. A backup has those if it copied a user's days before an erasure."""
    keys = site.keys
    bitmaps = [
        *map(keys.users, site.recorded_days()),
        *(segment.keys(site).members for segment in Segment.all(site.name)),
        *(getattr(one.keys(site), state) for one in Deliveries.all(site.name) for state in STATES),
    ]
    with SetAlgebra(site) as work:
        [known] = work.stored([keys.known_users])
        without_id = UserSet(site, work.read(work.difference(work.union(work.stored(bitmaps)), known)))
    for numbers in chunked(without_id.numbers(), STEP):
        get_redis().sadd(keys.erasing_users, *numbers)
