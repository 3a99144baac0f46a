"""The question that a report answers."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Literal

from tallyboard.periods import DAY, Period, Unit
from visits.counters.sites import Site
from visits.reports.filters import Filter

Interval = Literal["hour"] | Unit
Comparison = Literal["period", "year"]
Attribution = Literal["visit", "first"]  # Which visit is credited with a user's conversion.
# Single users; totals alone; or what a share link shows, which is no revenue, property or audience.
Clearance = Literal["users", "totals", "shared"]

MAX_DAYS = 7400
MAX_DAYS_BY_HOUR = 31


@dataclass(frozen=True)
class Query:
    site: Site
    first: date
    last: date
    now: float  # Read once, so that all parts of a report agree on what is finished.
    filters: tuple[Filter, ...] = ()
    interval: Interval = "day"
    compare: Comparison | None = None
    is_all_time: bool = False
    with_suspected: bool = False  # Also the visits that are suspected of being bots.
    goal: str = ""  # An event, or a pattern of pages that begins with a slash.
    attribution: Attribution = "visit"
    may_see: Clearance = "totals"

    @property
    def today(self) -> date:
        return self.site.calendar.day_of(self.now)

    @property
    def is_unfinished(self) -> bool:
        return self.first <= self.today <= self.last

    @property
    def is_whole_months(self) -> bool:
        return self.first.day == 1 and (self.last + DAY).day == 1

    @property
    def months_back(self) -> int:
        """How many months earlier the range to compare with lies, or 0 if that goes by days."""
        months = 12 * (self.last.year - self.first.year) + self.last.month - self.first.month + 1
        return 12 if self.compare == "year" else months * self.is_whole_months

    @property
    def compares_dates(self) -> bool:
        """Return whether it is compared with other years, in which a day's like is the same date."""
        return self.months_back > 0 and self.months_back % 12 == 0

    def earlier_day(self, day: date) -> date:
        """Return the day that this one is compared with or, if there is none, the last one before that."""
        earlier = self.earlier()
        if self.compares_dates:
            return months_before(day, self.months_back)
        return min(earlier.first + (day - self.first), earlier.last)

    def like_day(self, day: date) -> date | None:
        """Return the day that this one is compared with. Most years have none for 29 February."""
        like = self.earlier_day(day)
        is_like = (
            like.day == day.day if self.compares_dates else like - self.earlier().first == day - self.first
        )
        return like if is_like else None

    def same_time_on(self, day: date) -> float:
        """Return the moment of that day at which the clock showed what it shows now."""
        calendar = self.site.calendar
        clock = datetime.fromtimestamp(self.now, calendar.zone).timetz()
        return min(datetime.combine(day, clock).timestamp(), calendar.start_of(day + DAY) - 0.001)

    def file_name(self, subject: str) -> str:
        return f"{self.site.name}-{subject}-{self.first}-{self.last}"

    def earlier(self) -> "Query":
        """The query to compare with. Whole months are compared with whole months."""
        if back := self.months_back:
            first, last = months_before(self.first, back), months_before(self.last, back)
            last = Period.containing(last, "month").last if self.is_whole_months else last
        else:
            first, last = self.first - (self.last + DAY - self.first), self.first - DAY
        return replace(self, first=first, last=last, compare=None, is_all_time=False)


def months_before(day: date, months: int) -> date:
    month = Period.containing(day, "month").shifted(-months)
    return min(month.first + DAY * (day.day - 1), month.last)
