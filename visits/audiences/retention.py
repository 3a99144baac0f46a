"""Of the users who started in each period, how many came back in each later one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice

from tallyboard.errors import InvalidInput
from tallyboard.periods import Period, Unit
from visits.audiences.audience import valid_range
from visits.counters.active_users import bitmap_keys, keys_before
from visits.counters.bitmaps import Bitmap, SetAlgebra
from visits.counters.sites import Site
from visits.reports.imported import imported_days
from visits.reports.pruned import pruned_days
from visits.values import valid_name

MAX_COHORTS = 36


@dataclass(frozen=True)
class Cohort:
    first: date
    last: date
    users: int
    returned: list[int]  # In the same period, in the next, and so on as far as today.
    unfinished: bool  # Whether the last of those periods is still going on.
    pruned: bool = False  # Whether retention has deleted users of its period. Its counts are then too low.
    imported: bool = False  # Whether its period has an imported day. Who started on that is not known.


@dataclass(frozen=True)
class CurvePoint:
    users: int
    returned: int
    share: float | None  # None if that period has not ended for anyone.


def retention(
    unit: Unit = "week",
    periods: int = 12,
    last: date | None = None,
    *,
    start: str | None = None,
    back: str | None = None,
    first_time: bool = True,
    site: str | None = None,
) -> list[Cohort]:
    """Cohorts of the periods that end with the one holding `last`, by default today, oldest first.

    `start` and `back` name events; None is any activity. With `first_time`, a user belongs only to the
    period in which they first started; without it, to each in which they did.
    """
    [cohorts] = CohortTable.of(unit, periods, last, start, back, first_time, site).count()
    return cohorts


def curve_of(cohorts: Sequence[Cohort]) -> list[CurvePoint]:
    """For each later period, the sums of the cohorts for which it has ended."""
    points = []
    for offset in range(len(cohorts)):
        finished = [one for one in cohorts if not one.pruned and offset < len(one.returned) - one.unfinished]
        users, returned = sum(one.users for one in finished), sum(one.returned[offset] for one in finished)
        points.append(CurvePoint(users, returned, returned / users if users else None))
    return points


@dataclass(frozen=True)
class CohortTable:
    """The question, which can be asked of everyone and of some groups at once."""

    site: Site
    today: date
    starts: list[Period]
    columns: list[Period]  # Those, and the later periods in which their users may come back.
    start: str | None
    back: str | None
    first_time: bool

    @classmethod
    def of(
        cls,
        unit: Unit,
        periods: int,
        last: date | None,
        start: str | None,
        back: str | None,
        first_time: bool,
        site: str | None,
    ) -> "CohortTable":
        if unit not in ("day", "week", "month") or periods not in range(1, MAX_COHORTS + 1):
            raise InvalidInput(
                f"A retention table has 1 to {MAX_COHORTS} periods of a day, a week or a month."
            )
        start, back = (None if event is None else valid_name(event) for event in (start, back))
        opened = Site.open(site)
        today = opened.calendar.today()
        newest = opened.calendar.period_of(min(valid_range(last or today, None)[0], today), unit)
        columns = list(
            islice(opened.calendar.periods(newest.shifted(1 - periods).first, today, unit), 2 * periods - 1)
        )
        return cls(opened, today, columns[:periods], columns, start, back, first_time)

    def users(self) -> bytes:
        """The bitmap of those who are in any cohort."""
        first, last = self.starts[0].first, self.starts[-1].last
        with SetAlgebra(self.site) as work:
            users = work.union(work.stored(bitmap_keys(self.site, first, last, self.start)))
            return work.read(work.difference(users, work.union(self._earlier(work))))

    def count(self, groups: Sequence[bytes] = ()) -> list[list[Cohort]]:
        """Everyone's cohorts, and then those of each bitmap of users."""
        site, start, back, periods = self.site, self.start, self.back, len(self.starts)
        span = self.starts[0].first, self.starts[-1].last
        pruned, imported = set(pruned_days(site, "users", *span)), set(imported_days(site, *span))
        tables: list[list[Cohort]] = [[] for _ in range(1 + len(groups))]
        with SetAlgebra(site) as work:
            came_back = _unions(site, work, self.columns, back)
            started = came_back if start == back else _unions(site, work, self.starts, start)
            earlier, bitmaps = self._earlier(work), list(map(work.from_bytes, groups))
            for at, period in enumerate(self.starts):
                cohort = started[at]
                if self.first_time:
                    seen = work.union(earlier)
                    cohort, earlier = work.difference(cohort, seen), [seen, cohort]
                if self.first_time or groups:
                    work.keep_only(cohort, *earlier, *started, *came_back, *bitmaps)
                parts = [cohort, *(work.intersection([cohort, group]) for group in bitmaps)]
                gaps = not pruned.isdisjoint(period.days), not imported.isdisjoint(period.days)
                for table, part, users in zip(tables, parts, work.counts(parts), strict=True):
                    # Whoever started by an event was active, and did that event, in the same period.
                    same = [users] if back in (None, start) else []
                    later = came_back[at + len(same) : at + periods]
                    returned = same + (work.overlaps(part, later) if users else [0] * len(later))
                    unfinished = self.columns[at + len(returned) - 1].last >= self.today
                    table.append(Cohort(period.first, period.last, users, returned, unfinished, *gaps))
        return tables

    def _earlier(self, work: SetAlgebra) -> list[Bitmap]:
        keys = keys_before(self.site, self.starts[0].first, self.start) if self.first_time else []
        return work.stored(keys)


def _unions(site: Site, work: SetAlgebra, periods: list[Period], event: str | None) -> list[Bitmap]:
    keys = [bitmap_keys(site, period.first, period.last, event) for period in periods]
    bitmaps = iter(work.stored(list(chain.from_iterable(keys))))
    return [work.union(islice(bitmaps, len(of_period))) for of_period in keys]
