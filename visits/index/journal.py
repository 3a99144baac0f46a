"""Reads journal entries, which apply.lua appends, into the changes that they make to a day."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from visits.dimensions import FIXED_AT_ENTRY, GATHERED

# Pageviews by page are one more table of tallies.
PAGEVIEWS = "pageviews"


class Changes:
    def __init__(self, entries: Iterable[bytes]) -> None:
        self.size = 0
        self.entered: dict[int, tuple[int, list[str]]] = {}  # A visit's first hour, and its entry values.
        self.seconds: dict[int, int] = {}
        self.absorbed: list[tuple[int, int]] = []  # A visit, and the earlier one that it turned out to be.
        self.viewers: defaultdict[int, list[int]] = defaultdict(list)  # By hour, a visit for each pageview.
        self.visits: dict[str, defaultdict[str, list[int]]] = {
            dimension: defaultdict(list) for dimension in (*FIXED_AT_ENTRY, *GATHERED)
        }
        self.tallies: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for entry in entries:
            from_script, _, from_writer = entry.partition(b"\n")
            self._add(*orjson.loads(from_script), *orjson.loads(from_writer))
        self._group_entry_values()

    def _add(self, outcomes: Any, absorbed: Any, size: int, runs: Any, tallies: Any) -> None:
        self.size += size
        self.absorbed += map(tuple, absorbed)
        pages, routes, events = (self.visits[dimension] for dimension in GATHERED)
        entered, seconds, viewers = self.entered, self.seconds, self.viewers
        outcome = iter(outcomes)
        for (hour, values, views, names), visit, enters, length in zip(runs, *[outcome] * 3, strict=True):
            seconds[visit] = length
            if enters:
                entered[visit] = hour, values
            for view_hour, page, route in views:
                viewers[view_hour].append(visit)
                pages[page].append(visit)
                routes[route].append(visit)
            for name in names:
                events[name].append(visit)
        for table, row, column, count in tallies:
            self.tallies[table][row, column] += count

    def _group_entry_values(self) -> None:
        columns = zip(*(values for _, values in self.entered.values()), strict=True)
        for dimension, column in zip(FIXED_AT_ENTRY, columns, strict=False):
            by_value = self.visits[dimension]
            for visit, value in zip(self.entered, column, strict=True):
                by_value[value].append(visit)
        for by_value in self.visits.values():
            by_value.pop("", None)
