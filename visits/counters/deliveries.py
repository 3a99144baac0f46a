"""Who got a campaign, and how each delivery went."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, get_args

from more_itertools import chunked

from tallyboard.periods import DAY, LATEST_DAY
from tallyboard.redis.connection import STEP, get_redis, pipeline
from tallyboard.redis.scripts import Script
from visits.counters import users
from visits.counters.active_users import bitmap_keys
from visits.counters.bitmaps import Bitmap, SetAlgebra, has_bit
from visits.counters.expressions import Computed, Stored
from visits.counters.keys import CampaignKeys
from visits.counters.sites import Site
from visits.counters.user_lists import UserList
from visits.values import printable, timestamp_of, user_text

State = Literal["received", "unconfirmed", "failed"]
STATES: tuple[State, ...] = get_args(State)

_LONGEST_REASON = 200
_STEP = 2000

_claim = Script("visits/counters/lua/campaign_claim.lua")
_settle = Script("visits/counters/lua/campaign_settle.lua")


@dataclass(frozen=True)
class Delivery:
    user_id: str
    state: State
    when: datetime
    reason: str = ""


class Deliveries(UserList):
    """A campaign's ledger."""

    noun = "campaign"

    def claim(self, user_id: object, *, confirmed: bool = True, when: datetime | None = None) -> bool:
        """True for the one caller who may give it to this user, however many ask at once.

        Without `confirmed`, the user is unconfirmed until `confirm` or `fail` says how it went.
        """
        state: State = "received" if confirmed else "unconfirmed"
        arguments = [self.name, user_text(user_id), state, repr(timestamp_of(when))]
        site = Site.open(self.site)
        has_won, is_new = _claim(
            [*users.numbering_keys(site), self._index(site), *self.keys(site)], arguments
        )
        if is_new:
            self.create()
        return bool(has_won)

    def confirm(self, user_id: object) -> bool:
        """Say that it arrived. This and the next three return whether the user was in the ledger."""
        return self._settle(user_id, "received")

    def fail(self, user_id: object, reason: str) -> bool:
        """Say that it surely did not arrive. The user can then be claimed again."""
        return self._settle(user_id, "failed", reason)

    def doubt(self, user_id: object, reason: str) -> bool:
        """Say why it is not known whether it arrived. The user stays claimed."""
        return self._settle(user_id, "unconfirmed", reason)

    def release(self, user_id: object) -> bool:
        """Take the user out of the ledger."""
        return self._settle(user_id, "")

    def in_state(self, state: State) -> Stored:
        return Stored(lambda site: [getattr(self.keys(site), state)])

    def active_on_a_later_day(self) -> Computed:
        return Computed(self._active_later)

    def counts(self) -> dict[str, int]:
        reads, keys = pipeline(), self.keys(Site.open(self.site))
        for state in STATES:
            reads.bitcount(getattr(keys, state))
        return dict(zip(STATES, reads.execute(), strict=True))

    def delivery(self, user_id: object) -> Delivery | None:
        return next(self.deliveries([user_id]), None)

    def deliveries(self, user_ids: Iterable[object]) -> Iterator[Delivery]:
        """The entries of those of these users who have one."""
        site = Site.open(self.site)
        keys = self.keys(site)
        for page in chunked(map(user_text, user_ids), STEP):
            if not (numbers := users.numbers_by_id(site, page)):
                continue
            reads = (
                pipeline().zmscore(keys.times, [*numbers.values()]).hmget(keys.reasons, [*numbers.values()])
            )
            for number in numbers.values():
                reads.getbit(keys.received, number).getbit(keys.failed, number)
            times, reasons, *bits = reads.execute()
            for user_id, time, reason, received, failed in zip(
                numbers, times, reasons, bits[::2], bits[1::2], strict=True
            ):
                if time is not None:
                    state: State = "received" if received else "failed" if failed else "unconfirmed"
                    yield Delivery(
                        user_id, state, datetime.fromtimestamp(time, UTC), (reason or b"").decode()
                    )

    def settle_number(self, site: Site, number: int, state: State | Literal[""], reason: str = "") -> bool:
        return bool(_settle(self.keys(site), [number, state, printable(reason, _LONGEST_REASON)]))

    def keys(self, site: Site) -> CampaignKeys:
        return site.keys.campaign(self.name)

    @staticmethod
    def _index(site: Site) -> str:
        return site.keys.campaign_names

    def _settle(self, user_id: object, state: State | Literal[""], reason: str = "") -> bool:
        site = Site.open(self.site)
        number = users.number_of(site, user_text(user_id))
        return number is not None and self.settle_number(site, number, state, reason)

    def _active_later(self, site: Site, work: SetAlgebra) -> Bitmap:
        """Goes back through the days that have entries, with a growing union of the days after."""
        redis, times, came_back = get_redis(), self.keys(site).times, array("L")
        end, until = redis.zcard(times), LATEST_DAY
        with SetAlgebra(site) as steps:
            later = steps.empty
            while end and (newest := redis.zrange(times, end - 1, end - 1, withscores=True)):
                day = site.calendar.day_of(newest[0][1])
                later = steps.union([later, *steps.stored(bitmap_keys(site, day + DAY, until))])
                steps.keep_only(later)
                start = min(end - 1, redis.zcount(times, "-inf", f"({site.calendar.start_of(day)}"))
                active = steps.read(later)
                for rank in range(start, end, _STEP):
                    numbers = map(int, redis.zrange(times, rank, min(rank + _STEP, end) - 1))
                    came_back.extend(number for number in numbers if has_bit(active, number))
                end, until = start, day
        return work.from_numbers(came_back)
