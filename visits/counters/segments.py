"""Segments, as they are stored."""

import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

import orjson
from more_itertools import chunked

from tallyboard.errors import InvalidInput, unless_writes_are_refused
from tallyboard.redis.clock import agreed_now
from tallyboard.redis.connection import STEP, get_redis, pipeline
from tallyboard.redis.scripts import Script
from visits.counters import users
from visits.counters.bitmaps import Bitmap, SetAlgebra
from visits.counters.keys import SegmentKeys
from visits.counters.sites import Site
from visits.counters.user_lists import UserList
from visits.values import timestamp_of, user_text

MAX_DAYS = 36_500

Expiry = datetime | timedelta | None

_add = Script("visits/counters/lua/segment_add.lua")
_remove = Script("visits/counters/lua/segment_remove.lua")


class Segment(UserList):
    """A named set of users, each of whom may expire. It is a bitmap, and a sorted set of the expiries."""

    noun = "segment"

    def add(self, *user_ids: object, expires: Expiry = None) -> int:
        """Add users, or replace their expiry. Returns how many were not members before."""
        return self.update(user_ids, expires=expires)

    def update(self, user_ids: Iterable[object], *, expires: Expiry = None) -> int:
        """Like `add`, for any number of users, such as an audience. A list is checked whole first."""
        if isinstance(user_ids, str):
            raise InvalidInput("`update` takes several user ids. For one, use `add`.")
        checked = map(user_text, user_ids)
        ids = list(checked) if isinstance(user_ids, list | tuple | set | frozenset) else checked
        score = _score(expires)
        return self._write((user_id, score) for user_id in ids)

    def update_each(self, members: Iterable[tuple[object, Expiry]]) -> int:
        """Like `update`, with an expiry for each user."""
        return self._write([(user_text(user_id), _score(expires)) for user_id, expires in members])

    def remove(self, *user_ids: object) -> int:
        """Returns how many were members."""
        site = Site.open(self.site)
        self.prune(site)
        return self.remove_numbers(site, users.numbers_of(site, list(map(user_text, user_ids))))

    def expiries(self, user_ids: Sequence[object]) -> dict[str, datetime]:
        """When these members leave. Those who stay for good are left out."""
        return {user: end for user, end in self.memberships(user_ids).items() if end}

    def memberships(self, user_ids: Iterable[object]) -> dict[str, datetime | None]:
        """Those of these users who are members, and when each leaves."""
        site, now = Site.open(self.site), time.time()
        keys = self.keys(site)
        found: dict[str, datetime | None] = {}
        for page in chunked(map(user_text, user_ids), STEP):
            if numbers := users.numbers_by_id(site, page):
                reads = pipeline().zmscore(keys.expiries, [*numbers.values()])
                for number in numbers.values():
                    reads.getbit(keys.members, number)
                ends, *are_listed = reads.execute()
                for user, end, is_listed in zip(numbers, ends, are_listed, strict=True):
                    if is_listed and (end is None or end > now):
                        found[user] = end and datetime.fromtimestamp(end, UTC)
        return found

    def __contains__(self, user_id: object) -> bool:
        site = Site.open(self.site)
        number = users.number_of(site, user_id)
        return number is not None and self.has_number(site, number)

    def __len__(self) -> int:
        site = Site.open(self.site)
        with SetAlgebra(site) as work:
            return work.count(self.bitmap(site, work))

    def __iter__(self) -> Iterator[str]:
        site = Site.open(self.site)
        with SetAlgebra(site) as work:
            return iter(users.UserSet(site, work.read(self.bitmap(site, work))))

    def bitmap(self, site: Site, work: SetAlgebra) -> Bitmap:
        """The members as of now, also where the expired cannot be dropped yet."""
        keys = self.keys(site)
        with unless_writes_are_refused():
            self.prune(site)
        expired = get_redis().zrangebyscore(keys.expiries, "-inf", time.time())
        [listed] = work.stored([keys.members])
        return work.difference(listed, work.from_numbers(map(int, expired))) if expired else listed

    def has_number(self, site: Site, number: int) -> bool:
        keys = self.keys(site)
        # In this order, a member who is pruned between the two reads is not taken for one without expiry.
        expires, is_listed = pipeline().zscore(keys.expiries, number).getbit(keys.members, number).execute()
        return bool(is_listed) and (expires is None or expires > time.time())

    def remove_numbers(self, site: Site, numbers: Iterable[int]) -> int:
        return sum(_remove(self.keys(site), [0, 0, *page]) for page in chunked(numbers, STEP))

    def prune(self, site: Site) -> None:
        """Drop the members who have expired."""
        while _remove(self.keys(site), [agreed_now(), STEP]) == STEP:
            pass

    def keys(self, site: Site) -> SegmentKeys:
        return site.keys.segment(self.name)

    @staticmethod
    def _index(site: Site) -> str:
        return site.keys.segment_names

    def _write(self, members: Iterable[tuple[str, str]]) -> int:
        site, total = Site.open(self.site), 0
        keys = [*users.numbering_keys(site), self._index(site), *self.keys(site)]
        for page in chunked(members, STEP):
            entries = orjson.dumps([text for member in page for text in member])
            added, is_new = _add(keys, [self.name, time.time(), entries])
            total += added
            if is_new:
                self.create()
        return total


def _score(expires: Expiry) -> str:
    if expires is None:
        return ""
    if not isinstance(expires, timedelta):
        return repr(timestamp_of(expires, "expires"))
    if not timedelta() < expires <= timedelta(days=MAX_DAYS):
        raise InvalidInput(f"`expires` must be longer than nothing, and at most {MAX_DAYS:,} days.")
    return repr(time.time() + expires.total_seconds())
