"""Ranked lists of the selected visits."""

import heapq
from collections import Counter
from datetime import date

from django_countries import countries

from tallyboard.connection import pipeline
from visits.index.journal import PAGEVIEWS
from visits.index.sliced import unpack
from visits.reports.results import Row
from visits.reports.traffic import Traffic

_FIRST_STEP = 16
_BITMAPS_A_READ = 2000
_MOST_CANDIDATES = 2000  # Past this, most values are absent from most days, and asking for them is waste.


def breakdown(traffic: Traffic, dimension: str, limit: int | None = None) -> list[Row]:
    """Most visits first, and equal ones by value."""
    if not traffic.query.filters:
        counts = _summed(traffic, dimension)
    else:
        counts = _count_leaders(traffic, dimension, limit) if limit else _count_all(traffic, dimension)
    ranked = heapq.nsmallest(limit or len(counts), ((-count, value) for value, count in counts.items()))
    views = _summed(traffic, PAGEVIEWS) if dimension == "page" and not traffic.query.filters else {}
    # Hits that arrive between two reads can make a count exceed the total.
    total = max(traffic.visits, -ranked[0][0]) if ranked else 0
    return [
        Row(value=value, visits=-count, share=-count / total, pageviews=views.get(value))
        for count, value in ranked
    ]


def value_label(dimension: str, value: str) -> str:
    return str(countries.name(value) or value) if dimension == "country" else value


def _summed(traffic: Traffic, name: str) -> dict[str, int]:
    summed: dict[str, int] = {}
    so_far = summed.get
    for _, counts in traffic.lists(name):
        for value, count in counts.items():
            summed[value] = so_far(value, 0) + count
    return summed


def _count_leaders(traffic: Traffic, dimension: str, limit: int) -> dict[str, int]:
    """A filter only lowers counts, so it stops once `limit` values beat the next unfiltered count."""
    days = [day for day, visits in traffic.selected.items() if visits]
    unfiltered = _summed(traffic, dimension) if days else {}
    candidates = sorted(unfiltered, key=unfiltered.__getitem__, reverse=True)
    counts: Counter[str] = Counter()
    done = 0
    while done < len(candidates):
        if done > _MOST_CANDIDATES:
            return _count_all(traffic, dimension)
        step = max(_FIRST_STEP, done // 2)
        _count(traffic, dimension, days, candidates[done : done + step], counts)
        done += step
        leaders = counts.most_common(limit)
        if len(leaders) == limit and done < len(candidates) and leaders[-1][1] > unfiltered[candidates[done]]:
            break
    return counts


def _count_all(traffic: Traffic, dimension: str) -> dict[str, int]:
    """Asks each day only for its own values, so the work follows what is stored."""
    counts: Counter[str] = Counter()
    for day, values in traffic.lists(dimension):
        if traffic.selected[day]:
            _count(traffic, dimension, [day], list(values), counts)
    return counts


def _count(
    traffic: Traffic, dimension: str, days: list[date], values: list[str], counts: Counter[str]
) -> None:
    days_a_read = max(1, _BITMAPS_A_READ // len(values))
    for start in range(0, len(days), days_a_read):
        some_days, reads = days[start : start + days_a_read], pipeline()
        for day in some_days:
            reads.hmget(traffic.keys.index(day, dimension), values)
        for day, stored in zip(some_days, reads.execute(), strict=True):
            overlap = traffic.selected[day].intersection_cardinality
            for value, packed in zip(values, stored, strict=True):
                if packed and (count := overlap(unpack(packed))):
                    counts[value] += count
