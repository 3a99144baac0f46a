import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import reduce
from itertools import islice
from operator import and_, or_
from typing import TYPE_CHECKING, ClassVar

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY, each_day
from visits.counters.active_users import bitmap_keys, daily_keys, keys_before
from visits.counters.bitmaps import SetAlgebra
from visits.counters.expressions import (
    KNOWN_USERS,
    Combined,
    Computed,
    Expression,
    InSegment,
    Operator,
    Stored,
    count_users,
)
from visits.counters.segments import Segment
from visits.counters.sites import Site, policy_of
from visits.counters.users import UserSet, number_of, numbers_of
from visits.values import user_text, valid_name

if TYPE_CHECKING:
    from visits.audiences.filters import FilteredKind
    from visits.reports.pruned import Kind

logger = logging.getLogger("tallyboard")

MAX_PARTS = 1000
MAX_DEPTH = 100

Filters = Iterable[str] | str  # Such as "source=GitHub".


@dataclass(frozen=True, eq=False)
class Audience:
    """An exact set of users. Combine with `&`, `|`, `-`, `^` and `~`; ask with `len`, `in` and `for`.

    Nothing is read until it is asked, and each question reads afresh. Ranges include both days, which are
    those of the site's time zone. Without `last`, a range is one day.
    """

    expression: Expression = field(repr=False)
    site: str | None = None
    _parts: int = field(default=1, repr=False)
    _depth: int = field(default=0, repr=False)
    # The kinds of data that it is made from, each with a first and a last day.
    rests_on: frozenset[tuple["Kind", date, date]] = field(default=frozenset(), repr=False)

    # A saved rule may draw on campaigns and funnels, which are built on this class. So apps.py supplies it.
    open_saved: ClassVar[Callable[[Site, str], "Audience"]]

    @classmethod
    def active(
        cls, first: date, last: date | None = None, *, filters: Filters = (), site: str | None = None
    ) -> "Audience":
        """Users with a pageview or an event on any day of the range, in a visit that passes the filters."""
        days = valid_range(first, last)
        active = cls(Stored(lambda opened: bitmap_keys(opened, *days)), site).resting_on(["users"], *days)
        return active._passing(filters, "active", days)

    @classmethod
    def active_every_day(
        cls, first: date, last: date | None = None, *, site: str | None = None
    ) -> "Audience":
        days = valid_range(first, last)
        every_day = Stored(lambda opened: daily_keys(opened, each_day(*days)), every=True)
        return cls(every_day, site).resting_on(["users"], *days)

    @classmethod
    def first_seen(
        cls, first: date, last: date | None = None, *, filters: Filters = (), site: str | None = None
    ) -> "Audience":
        """Users who were active in the range and never before it, and whose first visit passes."""
        days = valid_range(first, last)
        earlier = cls(Stored(lambda opened: keys_before(opened, days[0])), site)
        return (cls.active(*days, site=site) - earlier)._passing(filters, "first_seen", days)

    @classmethod
    def did(
        cls,
        event: str,
        first: date,
        last: date | None = None,
        *,
        filters: Filters = (),
        site: str | None = None,
    ) -> "Audience":
        name, days = valid_name(event), valid_range(first, last)
        did = cls(Stored(lambda opened: bitmap_keys(opened, *days, name)), site).resting_on(["users"], *days)
        return did._passing(filters, "did", days, name)

    @classmethod
    def first_did(
        cls,
        event: str,
        first: date,
        last: date | None = None,
        *,
        filters: Filters = (),
        site: str | None = None,
    ) -> "Audience":
        """Users who did the event in the range and never before it, and whose first one passes."""
        name, days = valid_name(event), valid_range(first, last)
        earlier = cls(Stored(lambda opened: keys_before(opened, days[0], name)), site)
        return (cls.did(name, *days, site=site) - earlier)._passing(filters, "first_did", days, name)

    @classmethod
    def saved(cls, name: str, *, site: str | None = None) -> "Audience":
        """One that was saved in the builder. This reads it from SQL, and fixes its dates as of today."""
        return cls.open_saved(Site.open(site), name)

    @classmethod
    def segment(cls, name: str, *, site: str | None = None) -> "Audience":
        return cls(InSegment(Segment(name, site=site)), site)

    @classmethod
    def everyone(cls, *, site: str | None = None) -> "Audience":
        """All known users: those who were ever active, put in a segment or entered in a campaign."""
        return cls(KNOWN_USERS, site)

    @classmethod
    def of(cls, *user_ids: object, site: str | None = None) -> "Audience":
        """Those of these users whom the site knows."""
        ids = list(map(user_text, user_ids))
        return cls(Computed(lambda opened, work: work.from_numbers(numbers_of(opened, ids))), site)

    @classmethod
    def any_of(cls, audiences: Iterable["Audience"]) -> "Audience":
        return reduce(or_, _at_least_one(audiences))

    @classmethod
    def all_of(cls, audiences: Iterable["Audience"]) -> "Audience":
        return reduce(and_, _at_least_one(audiences))

    def __and__(self, other: "Audience | Segment") -> "Audience":
        return self.combine("&", other)

    def __or__(self, other: "Audience | Segment") -> "Audience":
        return self.combine("|", other)

    def __xor__(self, other: "Audience | Segment") -> "Audience":
        return self.combine("^", other)

    def __sub__(self, other: "Audience | Segment") -> "Audience":
        return self.combine("-", other)

    def __invert__(self) -> "Audience":
        return self.everyone(site=self.site) - self

    def combine(self, operator: Operator, other: "Audience | Segment") -> "Audience":
        if isinstance(other, Segment):
            other = self.segment(other.name, site=other.site)
        if not isinstance(other, Audience):
            raise TypeError(f"An audience combines with another, not with {type(other).__name__}.")
        if (self.site or get_config().site) != (other.site or get_config().site):
            raise InvalidInput("Audiences of different sites cannot be combined.")
        # A chain of one operator stays flat, however long it is.
        mine = self.expression
        earlier = mine.operands if isinstance(mine, Combined) and mine.operator == operator else (mine,)
        parts, depth = self._parts + other._parts, max(self._depth + (len(earlier) == 1), other._depth + 1)
        if parts > MAX_PARTS or depth > MAX_DEPTH:
            raise InvalidInput(f"An audience has at most {MAX_PARTS:,} parts, nested {MAX_DEPTH} deep.")
        combined = Combined(operator, (*earlier, other.expression))
        return Audience(combined, self.site, parts, depth, self.rests_on | other.rests_on)

    def resting_on(self, kinds: Iterable["Kind"], first: date, last: date) -> "Audience":
        return replace(self, rests_on=self.rests_on | {(kind, first, last) for kind in kinds})

    def count(self) -> int | None:
        """Return how many users it has, or None if none is left of days that retention has pruned."""
        count = count_users(self.expression, Site.open(self.site))
        return None if not count and self.gaps() else count

    def gaps(self) -> list[str]:
        """Say which of its days retention has pruned. Users may then be missing from it, or wrongly in it."""
        from visits.reports.pruned import gap_notices  # It needs the models.

        outcome = "The audience is worked out as if nobody had come then."
        return gap_notices(Site.open(self.site), self.rests_on, outcome)

    def __len__(self) -> int:
        site = Site.open(self.site)
        count = count_users(self.expression, site)
        if not count and self._may_be_pruned(site) and (gaps := self.gaps()):
            # Python allows no other answer than a number.
            logger.warning("An audience's size is not known, and count() gives None. %s", " ".join(gaps))
        return count

    def _may_be_pruned(self, site: Site) -> bool:
        """Judge by the policy alone, which needs no SQL."""
        policy, today = policy_of(site), site.calendar.today()
        return any(
            kept and (today - first).days > kept
            for kind, first, _ in self.rests_on
            for kept in (getattr(policy, kind), policy.days)
        )

    def __contains__(self, user_id: object) -> bool:
        site = Site.open(self.site)
        number = number_of(site, user_id)
        return number is not None and self.expression.has(site, number)

    def __iter__(self) -> Iterator[str]:
        return iter(self.snapshot())

    def frozen(self) -> "Audience":
        """The users as they are now, to combine further without working them out again."""
        bits = self.snapshot().bitmap
        return Audience(Computed(lambda _, work: work.from_bytes(bits)), self.site, rests_on=self.rests_on)

    def snapshot(self) -> UserSet:
        """The users as they are now, to count, slice and iterate without asking again."""
        site = Site.open(self.site)
        with SetAlgebra(site) as work:
            return UserSet(site, work.read(self.expression.bitmap(site, work)))

    def _passing(
        self, filters: Filters, kind: "FilteredKind", days: tuple[date, date], event: str = ""
    ) -> "Audience":
        if not filters or not (texts := (filters,) if isinstance(filters, str) else tuple(filters)):
            return self
        # Filters need the models, and this module may be imported before Django has loaded any.
        from visits.audiences.filters import Filtered

        return replace(self, expression=Filtered(self.expression, kind, *days, texts, event))


def valid_range(first: date, last: date | None) -> tuple[date, date]:
    last = first if last is None else last
    for day in (first, last):
        if not isinstance(day, date) or isinstance(day, datetime):
            raise InvalidInput(f"A range is made of dates, not {day!r}.")
    if last < first:
        raise InvalidInput(f"The last day, {last}, is before the first, {first}.")
    # `date.min` and `date.max` stand for an open end.
    first, last = (min(max(day, EARLIEST_DAY), LATEST_DAY) for day in (first, last))
    return first, last


def _at_least_one(audiences: Iterable[Audience]) -> list[Audience]:
    # One past the limit is enough to be refused.
    if found := list(islice(audiences, MAX_PARTS + 1)):
        return found
    raise InvalidInput("Give at least one audience.")
