"""What a day's rows add up to. Summaries are added and subtracted as rows come and go."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

import orjson

from tallyboard.periods import HOURS
from visits.dimensions import GATHERED, OTHER
from visits.history import bots
from visits.history.duckdb_engine import Session
from visits.history.schema import HIT_TIME, hour_of
from visits.history.sql import Sql, is_among, joined, name, sql
from visits.history.tables import Tables, with_tables
from visits.hits import DROPPED, LEFT_OUT, UNREADABLE, HitFlag

LOSSES = (DROPPED, UNREADABLE)  # A summary counts these, so that the metrics need no query.


class Totals(NamedTuple):
    visits: int = 0
    pageviews: int = 0
    bounces: int = 0
    seconds: int = 0
    scripted: int = 0  # Visits in which a script reported.
    engaged: int = 0  # Seconds.

    @classmethod
    def sum(cls, totals: Iterable[Iterable[int]]) -> "Totals":
        return cls(*map(sum, zip(*totals, strict=True)))


# The fields of `Totals`, for a group of visits.
TOTALS = sql(
    """count(*), sum(pageviews), count_if(bounced), sum(seconds), count_if(signs & {script} <> 0),
    sum(engaged_seconds)""",
    script=HitFlag.SCRIPT,
)

Hours = list[list[int]]  # For each hour, the fields of `Totals`.


def no_hours() -> Hours:
    return [list(Totals()) for _ in HOURS]


def add_hours(one: Hours, other: Hours, sign: int = 1) -> Hours:
    return [[a + sign * b for a, b in zip(*pair, strict=True)] for pair in zip(one, other, strict=True)]


@dataclass(frozen=True)
class DaySummary:
    # By the bot signs that the visits show. A pageview belongs to its own hour, and not to its visit's.
    by_bot_signs: Mapping[int, Hours] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)  # Of rows, by the names that `summarize` gives.
    pruned: tuple[str, ...] = ()  # The kinds of data that retention has deleted.

    @classmethod
    def decode(cls, stored: str, pruned: str = "") -> "DaySummary":
        hours, counts = orjson.loads(stored)
        return cls(
            {int(signs): some for signs, some in hours.items()}, Counter(counts), tuple(pruned.split())
        )

    def encode(self) -> str:
        return orjson.dumps([self.by_bot_signs, self.counts], option=orjson.OPT_NON_STR_KEYS).decode()

    def plus(self, other: "DaySummary", sign: int = 1) -> "DaySummary":
        hours, counts = dict(self.by_bot_signs), self.counts.copy()
        for signs, more in other.by_bot_signs.items():
            hours[signs] = add_hours(hours.get(signs) or no_hours(), more, sign)
        counts.update({what: sign * count for what, count in other.counts.items()})
        return replace(
            self,
            by_bot_signs={signs: some for signs, some in hours.items() if any(map(any, some))},
            counts=Counter({what: count for what, count in counts.items() if count}),
        )

    def without_suspected(self) -> "DaySummary":
        return replace(self, by_bot_signs={0: self.hours()})

    @cached_property
    def signs_that_count(self) -> int:
        """Return the bot signs that make a visit of this day a suspect, as far as any visit shows them.

        A visitor can be taken out of the day's HyperLogLogs only if they can be made again from its rows.
        On any other day nobody is suspected, so that its figures agree with one another.
        """
        if not self.has_every_mark:
            return 0
        counting = bots.signs_that_count(bool(self.counts["headers"]), bool(self.counts["people"]))
        return counting if any(signs & counting for signs in self.by_bot_signs) else 0

    def hours(self, with_suspected: bool = False) -> Hours:
        left_out = 0 if with_suspected else self.signs_that_count
        first, *others = [some for signs, some in self.by_bot_signs.items() if not signs & left_out] or [
            no_hours()
        ]
        for more in others:
            first = add_hours(first, more)
        return first

    @cached_property
    def totals(self) -> Totals:
        """Return those of the visits that are not suspected."""
        return Totals.sum(self.hours())

    def suspected_pageviews(self) -> Counter[str]:
        """Return them by the reason."""
        found = Counter[str]()
        for signs, hours in self.by_bot_signs.items():
            if against := signs & self.signs_that_count:
                found[bots.reason_for(against)] += Totals.sum(hours).pageviews
        return found

    @property
    def has_visits(self) -> bool:
        """Return whether it has rows of visits. A day that has only its totals left does not."""
        return self.counts["visits"] > 0

    @property
    def has_every_mark(self) -> bool:
        return "breakdowns" not in self.pruned and not self.partly_lacks("mark")

    def records(self, column: str) -> bool:
        """Return whether any of its rows says."""
        return self.counts[f"has {column}"] > 0

    def partly_lacks(self, column: str) -> bool:
        """Return whether any of its rows does not say."""
        return self.counts[f"has {column}"] < self.counts["hits" if column in GATHERED else "visits"]

    def lumps(self, dimension: str) -> bool:
        """Return whether some values were stored only as "(other)"."""
        return self.counts[f"other {dimension}"] > 0

    @cached_property
    def logged(self) -> dict[str, int]:
        """Return the number of events in the log, by their name."""
        return {what[7:]: count for what, count in self.counts.items() if what.startswith("logged ")}


Summaries = dict[date, DaySummary]


def add_summaries(one: Summaries, other: Summaries, sign: int = 1) -> Summaries:
    return one | {day: one.get(day, DaySummary()).plus(more, sign) for day, more in other.items()}


def summarize(session: Session, tables: Tables) -> Summaries:
    """Add up the rows of these tables."""
    hours: defaultdict[date, defaultdict[int, Hours]] = defaultdict(lambda: defaultdict(no_hours))
    counts: defaultdict[date, Counter[str]] = defaultdict(Counter)

    def count(source: str, keys: str, tests: Mapping[str, Sql], more: Sql) -> Iterable[tuple]:
        """Add to the day's count for each test, and yield each group's keys and `more`."""
        query = sql(
            "SELECT {tests}, day, {keys}, {more} FROM {source} GROUP BY ALL",
            tests=joined(", ", (sql("count(*) FILTER ({test})", test=test) for test in tests.values())),
            keys=Sql(keys),
            more=more,
            source=Sql(source),
        )
        for row in session.rows(with_tables(tables, query)):
            counts[row[len(tests)]].update(dict(zip(tests, row, strict=False)))
            yield row[len(tests) :]

    if "visits" in tables:
        tests = {"visits": Sql("opened"), "headers": bots.HAS_HEADERS, "people": bots.IS_LIKE_A_PERSON}
        tests |= _tests_of_columns([*tables["visits"].dimensions, "mark", "signed_in", "user_id"], "opened")
        keys = f"opened, bot_signs, {hour_of(Sql('time')).text}"
        for day, is_opened, signs, hour, *totals in count("visits", keys, tests, TOTALS):
            if is_opened:
                hours[day][signs][hour] = list(Totals(*totals)._replace(pageviews=0))
    if "hits" in tables:
        tests = {"hits": Sql("true"), "event hits": Sql("event <> ''")}
        tests |= _tests_of_columns(tables["hits"].dimensions, "true")
        source = "hits JOIN (SELECT link, time, midnight, bot_signs FROM visits) USING (link)"
        keys = f"bot_signs, {hour_of(HIT_TIME).text}"
        for day, signs, hour, views in count(source, keys, tests, Sql("count_if(event = '')")):
            hours[day][signs][hour][1] = views
    for table, column, prefix in (("events", "event", "logged"), ("requests", "kind", "requests")):
        query = Sql(f"SELECT day, {column}, count(*) FROM {table} GROUP BY ALL")
        for day, what, rows in session.rows(with_tables(tables, query)) if table in tables else ():
            counts[day][f"{prefix} {what}"] = rows
    if "requests" in tables:
        template = "SELECT day, name, sum(count) FROM requests WHERE kind = {kind} AND {is_loss} GROUP BY ALL"
        query = sql(template, kind=LEFT_OUT, is_loss=is_among("name", LOSSES))
        for day, reason, hits in session.rows(with_tables(tables, query)):
            counts[day][f"lost {reason}"] = hits
    return {day: DaySummary(dict(hours[day]), +some) for day, some in counts.items()}


def _tests_of_columns(columns: Iterable[str], row_counts: str) -> dict[str, Sql]:
    tests = {}
    for column in columns:
        values: dict[str, Sql | str] = {"counts": Sql(row_counts), "column": name(column), "other": OTHER}
        tests[f"has {column}"] = sql("{counts} AND {column} IS NOT NULL", **values)
        if column not in ("mark", "signed_in", "user_id"):
            tests[f"other {column}"] = sql("{counts} AND {column} = {other}", **values)
    return tests
