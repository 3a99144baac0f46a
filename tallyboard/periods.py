"""Days, hours, weeks and months in one time zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from math import ceil
from typing import Literal
from zoneinfo import ZoneInfo

Unit = Literal["day", "week", "month"]

DAY = timedelta(days=1)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HOUR_SECONDS = 3600
# A few days at polar stations were longer. Their last hour takes the rest.
MOST_HOURS = 26
HOURS = range(MOST_HOURS)

# Wide enough for any real data, and narrow enough that date arithmetic cannot overflow.
EARLIEST_DAY = date(1971, 1, 1)
LATEST_DAY = date(2199, 12, 31)


def each_day(first: date, last: date) -> list[date]:
    return [first + DAY * offset for offset in range((last - first).days + 1)]


@dataclass(frozen=True, order=True)
class Period:
    """A day, a week or a month. A week begins on Monday, as ISO's does, unless another day is given."""

    first: date
    unit: Unit

    @classmethod
    def containing(cls, day: date, unit: Unit, first_weekday: int = 0) -> "Period":
        days_in = {"day": 0, "week": (day.weekday() - first_weekday) % 7, "month": day.day - 1}[unit]
        return cls(day - DAY * days_in, unit)

    @classmethod
    def covering(cls, first: date, last: date, unit: Unit, first_weekday: int = 0) -> Iterator["Period"]:
        period = cls.containing(first, unit, first_weekday)
        while period.first <= last:
            yield period
            period = period.shifted(1)

    def shifted(self, periods: int) -> "Period":
        if self.unit == "month":
            year, month = divmod(self.first.year * 12 + self.first.month - 1 + periods, 12)
            return Period(date(year, month + 1, 1), "month")
        return Period(self.first + DAY * periods * (7 if self.unit == "week" else 1), self.unit)

    @property
    def last(self) -> date:
        return self.shifted(1).first - DAY

    @property
    def days(self) -> list[date]:
        return each_day(self.first, self.last)

    @property
    def name(self) -> str:
        """2025-12-30, 2026-W01 or 2025-12."""
        return self.first.strftime({"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}[self.unit])

    @property
    def label(self) -> str:
        month = f"{self.first:%b %Y}"
        day = f"{self.first.day} {month}"
        return {"day": day, "week": f"Week of {day}", "month": month}[self.unit]


@dataclass(frozen=True)
class Calendar:
    """Hours are numbered from the day's first instant, so a day may have 23 or 25 of them."""

    zone: ZoneInfo
    first_weekday: int = 0  # Counted from Monday, as `date.weekday` does.

    def period_of(self, day: date, unit: Unit) -> Period:
        return Period.containing(day, unit, self.first_weekday)

    def periods(self, first: date, last: date, unit: Unit) -> Iterator[Period]:
        return Period.covering(first, last, unit, self.first_weekday)

    @property
    def first_weekday_name(self) -> str:
        return WEEKDAYS[self.first_weekday]

    @property
    def weekdays(self) -> list[int]:
        """Return their numbers, in the order of its week."""
        return [(self.first_weekday + offset) % 7 for offset in range(7)]

    def today(self) -> date:
        return self.day_of(datetime.now(UTC).timestamp())

    def day_of(self, timestamp: float) -> date:
        """Days follow one another without overlap, even where the clocks change across midnight."""
        local = datetime.fromtimestamp(timestamp, self.zone)
        day = local.date()
        if local.fold and timestamp >= self.start_of(day + DAY):
            return day + DAY
        return day - DAY if local.hour == 0 and timestamp < self.start_of(day) else day

    def start_of(self, day: date) -> float:
        return datetime.combine(day, time(), self.zone).timestamp()

    def hours_in(self, day: date) -> int:
        return min(MOST_HOURS, ceil((self.start_of(day + DAY) - self.start_of(day)) / HOUR_SECONDS))

    def hour_of(self, timestamp: float) -> tuple[date, int]:
        day = self.day_of(timestamp)
        return day, min(MOST_HOURS - 1, int((timestamp - self.start_of(day)) // HOUR_SECONDS))

    def hour_start(self, day: date, hour: int) -> datetime:
        return datetime.fromtimestamp(self.start_of(day) + hour * HOUR_SECONDS, self.zone)

    def hour_label(self, day: date, hour: int) -> str:
        """The time on the clock. The second of two hours that read the same names its zone."""
        start = self.hour_start(day, hour)
        return f"{start:%H:%M %Z}" if start.fold else f"{start:%H:%M}"
