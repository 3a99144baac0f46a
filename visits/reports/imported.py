"""The days of a range that came from another tool: what they add to a report, and what they cannot answer."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date
from typing import TYPE_CHECKING

from more_itertools import map_reduce

from tallyboard.periods import each_day
from visits.counters.sites import Site
from visits.dimensions import LABELS
from visits.history.imported_days import Counts, SummedList, imported_totals, reaches, summed_list
from visits.history.snapshot import History
from visits.history.summaries import Totals
from visits.queries.matching import in_usual_spelling, row_key
from visits.reports.labels import days_label, span_label

if TYPE_CHECKING:
    from visits.reports.traffic import Traffic


class Imported:
    """Unless `is_listed`, the lists leave these days out."""

    def __init__(self, recorded: History, is_listed: bool) -> None:
        self.days, self.is_listed, self._site = imported_totals(recorded), is_listed, recorded.site
        self._lists: dict[str, SummedList] = {}

    def has_any(self, first: date, last: date) -> bool:
        return bool(self.days) and any(day in self.days for day in each_day(first, last))

    def totals(self, day: date) -> Totals:
        one = self.days[day]
        return Totals(visits=one.visits, pageviews=one.pageviews, bounces=one.bounces, seconds=one.seconds)

    def rows(self, name: str) -> dict[str, Counts]:
        """Return them by their keys."""
        rows = self._list(name).rows
        alike = map_reduce(rows, lambda value: row_key(name, value), rows.__getitem__)
        return {key: Counts(*map(sum, zip(*some, strict=True))) for key, some in alike.items()}

    def added_to(self, counts: dict[str, int], name: str) -> dict[str, int]:
        """Each value's visits, with those of the imported days."""
        if not (rows := self._list(name).rows):
            return counts
        summed = Counter(counts)
        summed.update({value: one.visits for value, one in rows.items()})
        return in_usual_spelling(name, summed)

    def listed_visits(self, name: str) -> int:
        return sum(self.days[day].visits for day in self._list(name).days)

    def without_list(self, name: str) -> set[date]:
        return self.days.keys() - self._list(name).days

    def _list(self, name: str) -> SummedList:
        if not (self.days and self.is_listed and name in LABELS):
            return SummedList({}, set())
        if name not in self._lists:
            self._lists[name] = summed_list(self._site, name, self.days)
        return self._lists[name]


def imported_days(site: Site, first: date, last: date) -> list[date]:
    return list(imported_totals(History(site, first, last))) if reaches(site, first) else []


def imported_among(site: Site, days: Collection[date]) -> set[date]:
    """The same for days that need not follow one another."""
    return set(days).intersection(imported_days(site, min(days), max(days))) if days else set()


def imported_notice(days: Collection[date], outcome: str) -> str:
    """Empty if there are no such days."""
    if not days:
        return ""
    span = days_label(days)
    return f"{f'{len(days):,} days of {span} were' if len(days) > 1 else f'{span} was'} imported. {outcome}"


def imported_notices(traffic: "Traffic", of_figures: bool, of_list: str) -> Iterator[str]:
    query, days = traffic.query, traffic.imported.days
    if query.filters:
        yield imported_notice(
            days, "No filter can answer for an imported day, so totals are unknown, and lists leave it out."
        )
    elif days:
        yield imported_notice(days, " ".join(_outcomes(traffic, of_figures, of_list)))
    if not query.compare or query.filters:
        return
    if of_figures:
        is_alike = traffic.visitors_are_like(traffic.earlier)
        if earlier := traffic.earlier.imported.days:
            yield f"The comparison has imported days, in {days_label(earlier)}."
            yield "Their visitors are a sum, so they show no change." * (not is_alike)
    if traffic.like_earlier and (day := traffic.like_earlier.left_out):
        yield (
            f"An imported day has no hours, so changes leave out {span_label(day, day)}, and today with it."
        )


def _outcomes(traffic: "Traffic", of_figures: bool, of_list: str) -> Iterator[str]:
    query, imported = traffic.query, traffic.imported
    if query.goal:
        yield "An imported day's conversions are unknown."
        if not imported.is_listed:
            yield "The goal and the lists leave it out."
    if of_list and of_list != "series" and imported.is_listed and (days := imported.without_list(of_list)):
        yield f"This table is unknown for {days_label(days)}, and leaves that out."
        return
    if query.first != query.last:
        yield "Visitors are a sum of each day's, so someone who came on two imported days counts twice."
    yield "Users and hours are unknown there." if of_figures else "Users are unknown there."
