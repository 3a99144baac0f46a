"""Judges an hour against the same hour of the clock in earlier weeks.

Chance alone moves a count by about its square root, so counts are compared by their roots, on which scale
chance is the same for a small site and a large one. A median stands for the earlier weeks, so that one
holiday or spike among them changes little.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from math import sqrt
from statistics import median
from typing import Literal, NamedTuple

from tallyboard.periods import DAY, HOUR_SECONDS, each_day
from visits.counters.sites import Site
from visits.queries.hourly import Hour, read_hours, with_earlier_weeks

Kind = Literal["spike", "drop", "silence", "errors"]
KINDS: tuple[Kind, ...] = ("spike", "drop", "silence", "errors")

WEEKS, FEWEST_WEEKS = 6, 3
QUIET_HOURS = 12  # Without a kind, before it is news again.

_SPIKE_FACTOR, _DROP_FACTOR, _ERRORS_FACTOR = 2, 0.5, 3
_DEVIATIONS = 4.5
_FEWEST_MORE_VISITS, _FEWEST_ERRORS = 20, 10
_FEWEST_MISSED_VISITS, _LONGEST_SILENCE_HOURS = 20, 48
_SPREAD_OF_MEDIAN_DEVIATION = 1.4826


class Anomaly(NamedTuple):
    kind: Kind
    start: float
    end: float
    seen: int  # Of visits, or of errors.
    usual: float

    @property
    def hour(self) -> float:
        """The start of the hour that was judged. A silence may have begun earlier."""
        return self.end - HOUR_SECONDS


class Judge:
    """For the hours of these days."""

    def __init__(self, site: Site, first: date, last: date) -> None:
        self._calendar = site.calendar
        days = each_day(first - DAY * (_LONGEST_SILENCE_HOURS // 24), last)
        self._days = read_hours(site, with_earlier_weeks(days, WEEKS))

    def can_judge(self, start: float) -> bool:
        return len(self._earlier(start)) >= FEWEST_WEEKS

    def anomalies(self, start: float) -> Iterator[Anomaly]:
        """Of the hour that begins then."""
        if not self.can_judge(start):
            return
        hour, earlier, end = self._hour(start), self._earlier(start), start + HOUR_SECONDS
        visits = [one.visits for one in earlier]
        usual, deviations = median(visits), _deviations(hour.visits, visits)
        if silence := self._silence(start):
            yield silence
        elif deviations <= -_DEVIATIONS and hour.visits <= _DROP_FACTOR * usual:
            yield Anomaly("drop", start, end, hour.visits, usual)
        elif deviations >= _DEVIATIONS and hour.visits >= max(
            _SPIKE_FACTOR * usual, usual + _FEWEST_MORE_VISITS
        ):
            yield Anomaly("spike", start, end, hour.visits, usual)
        errors = [one.errors for one in earlier if one.errors is not None]
        if hour.errors and hour.errors >= _FEWEST_ERRORS and len(errors) >= FEWEST_WEEKS:
            # Twice the traffic brings twice the errors, and nothing new is broken.
            busier = max(1, hour.pageviews / max(1, median(one.pageviews for one in earlier)))
            expected = [count * busier for count in errors]
            if (
                hour.errors >= _ERRORS_FACTOR * median(expected)
                and _deviations(hour.errors, expected) >= _DEVIATIONS
            ):
                yield Anomaly("errors", start, end, hour.errors, median(errors))

    def _silence(self, last: float) -> Anomaly | None:
        """A small site often has empty hours, so they are added up until too many visits are missing."""
        start, missed = last + HOUR_SECONDS, 0.0
        for _ in range(_LONGEST_SILENCE_HOURS):
            hour, earlier = self._hour(start - HOUR_SECONDS), self._earlier(start - HOUR_SECONDS)
            if hour.visits or hour.pageviews or not earlier:
                break
            start, missed = hour.start, missed + _middle_mean([one.visits for one in earlier])
        return (
            Anomaly("silence", start, last + HOUR_SECONDS, 0, missed)
            if missed >= _FEWEST_MISSED_VISITS
            else None
        )

    def _hour(self, start: float) -> Hour:
        day, at = self._calendar.hour_of(start)
        return next(iter(self._days.get(day, [])[at:]), Hour(start, 0, 0, 0))._replace(start=start)

    def _earlier(self, start: float) -> list[Hour]:
        """A day on which nothing was recorded says nothing of what is usual."""
        day, at = self._calendar.hour_of(start)
        clock, found = self._calendar.hour_start(day, at).hour, []
        for earlier in (day - DAY * 7 * back for back in range(1, WEEKS + 1)):
            hours = self._days.get(earlier, [])
            near = range(
                max(0, at - 2), min(len(hours), at + 3)
            )  # The clocks may have changed on either day.
            found += [hours[one] for one in near if self._calendar.hour_start(earlier, one).hour == clock][:1]
        return found


def news(anomalies: Iterable[Anomaly], last_seen: dict[str, float]) -> list[Anomaly]:
    """Those that begin an episode. It brings `last_seen` up to date."""
    found = []
    for one in anomalies:
        if one.hour - last_seen.get(one.kind, 0) > QUIET_HOURS * HOUR_SECONDS:
            found.append(one)
        last_seen[one.kind] = one.hour
        if one.kind == "silence":
            last_seen["drop"] = one.hour  # Or the first few visits afterwards would be told as one.
    return found


def hours_between(site: Site, after: float, until: float) -> list[float]:
    """The starts of the hours that end after the one time, and by the other."""
    calendar = site.calendar
    starts = (
        calendar.start_of(day) + hour * HOUR_SECONDS
        for day in each_day(calendar.day_of(after), calendar.day_of(until))
        for hour in range(calendar.hours_in(day))
    )
    return [start for start in starts if after < start + HOUR_SECONDS <= until]


def _deviations(count: float, earlier: Sequence[float]) -> float:
    """How far it lies from them, in units of chance, or of their own spread if that is wider."""
    roots = list(map(_root, earlier))
    middle = median(roots)
    spread = _SPREAD_OF_MEDIAN_DEVIATION * median(abs(root - middle) for root in roots)
    return (_root(count) - middle) / max(1, spread)


def _root(count: float) -> float:
    """Anscombe's transform, after which a count of chance events has a standard deviation of about 1."""
    return 2 * sqrt(count + 3 / 8)


def _middle_mean(counts: list[int]) -> float:
    """Without the highest and the lowest. The median of a quiet hour would be 0."""
    middle = sorted(counts)[1:-1] or counts
    return sum(middle) / len(middle)
