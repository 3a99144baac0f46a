"""Reads some days of an earlier format, and writes them as one part."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date

import orjson
from more_itertools import chunked

from tallyboard.errors import TallyboardError
from tallyboard.periods import HOUR_SECONDS, MOST_HOURS
from tallyboard.redis.connection import get_redis
from visits.counters.sites import Site
from visits.dimensions import FIXED_AT_ENTRY, GATHERED
from visits.history import measuring
from visits.history.assembling import lines_of
from visits.history.catalogue import Change
from visits.history.duckdb_engine import Session, session
from visits.history.parts import tables_of, write_part
from visits.history.schema import TABLES
from visits.history.sql import Sql, joined, name, sql
from visits.history.summaries import DaySummary, Hours, Totals, add_hours, no_hours, summarize
from visits.upgrades import format1, format2, old_keys
from visits.upgrades.old_journal import journal_lines
from visits.upgrades.old_rows import Columns, OldEvent, OldRows, number_events

_ROWS_A_LINE = 2000
_LINES_AT_ONCE = 25  # DuckDB unpacks the lines of a file together, and cannot put them on disk.
_OF_VISITS = {
    one: TABLES["visits"][one] for one in ("time", "seconds", "signs", "mark", "signed_in", "user_id")
}
_OF_HITS = dict.fromkeys(["time", "signs", "engaged_ms", "report_delay", "event_number"], "BIGINT")
_OF_EVENTS = {one: TABLES["events"][one] for one in OldEvent._fields[1:]}
_OF_REQUESTS = {one: kind for one, kind in TABLES["requests"].items() if one != "day"}


@dataclass
class OldDay:
    day: date
    midnight: int
    rows: OldRows
    hours: Hours  # Its totals, without what was still in its journal.
    pruned: tuple[str, ...]
    journal: list[bytes]

    @property
    def size(self) -> int:
        return sum(len(one["visit"]) for one in self.rows.hits) + len(self.rows.events) + len(self.journal)


def read_day(site: Site, day: date) -> OldDay | None:
    """Return None if someone else has upgraded it."""
    stored = get_redis().hgetall(old_keys.record_key(site, day))
    if not (record := {field.decode(): value.decode() for field, value in stored.items()}):
        return None
    later, midnight, rows = (
        format2.later_record(site, day, record),
        round(site.calendar.start_of(day) * 1000),
        OldRows(),
    )
    record |= later
    rows.tallies.midnight = midnight
    (format2 if "parts" in record else format1).read_rows(site, day, record, rows)
    number_events(rows, midnight)
    hours = [list(Totals(*hour)) for hour in orjson.loads(record.get("hours") or "null") or no_hours()]
    lines = journal_lines(site, day, float(later["folded_until"] or 0) if later else None)
    old = OldDay(day, midnight, rows, hours, tuple(record.get("pruned", "").split()), list(lines))
    _add_visits_for_events(old)
    return old


def _add_visits_for_events(old: OldDay) -> None:
    """Format 1 logged an event at once, so a row must stand in for a visit that is only in the journal."""
    in_journal = {visit for line in old.journal for visit in orjson.loads(line)["visits"]}
    lacking = in_journal & {event.visit for event in old.rows.events}
    if lacking := lacking.difference(*(one["visit"] for one in old.rows.visits)):
        # It begins after any hit, so it fixes nothing of the visit.
        stand_in = {"time": (MOST_HOURS + 1) * HOUR_SECONDS * 1000, "seconds": 0, "signs": 0}
        old.rows.visits.append(
            {"visit": list(lacking)} | {name: [value] * len(lacking) for name, value in stand_in.items()}
        )


def convert(site: Site, days: Sequence[OldDay]) -> Change:
    """Write the part to this machine's folder, and check that it has every row."""
    with session() as work:
        at_entry = _dimensions(
            FIXED_AT_ENTRY, (one for day in days for one in day.rows.visits), set(_OF_VISITS)
        )
        gathered = _dimensions(GATHERED, (one for day in days for one in day.rows.hits), set(_OF_HITS))
        # An event may have no visit, and then keeps this link, so it must be no other part's.
        link = sql(
            "{base} + ((day - DATE '1970-01-01')::BIGINT << 26) + visit", base=2**61 + secrets.randbits(60)
        )

        def store(
            table: str, tables: Iterable[tuple[OldDay, Columns]], kinds: dict[str, str], select: str
        ) -> None:
            _store(work, site, table, tables, {"visit": "BIGINT", **kinds}, sql(select, link=link))

        store(
            "entries",
            ((day, one) for day in days for one in day.rows.visits),
            _OF_VISITS | dict.fromkeys(at_entry, "VARCHAR"),
            "{link} AS link, * REPLACE (midnight + time AS time)",
        )
        store(
            "steps",
            (
                (day, one | {"arrival": list(range(len(one["visit"])))})
                for day in days
                for one in day.rows.hits
            ),
            _OF_HITS | {"arrival": "BIGINT"} | dict.fromkeys(gathered, "VARCHAR"),
            "{link} AS link, * EXCLUDE (day, midnight, visit) REPLACE (midnight + time AS time)",
        )
        store(
            "logged", ((day, _columns_of(day.rows.events)) for day in days), _OF_EVENTS, "{link} AS link, *"
        )
        store(
            "tallies",
            ((day, _requests_of(day)) for day in days),
            _OF_REQUESTS,
            "* REPLACE (midnight + time AS time)",
        )
        tables = measuring.measure_visits(work, at_entry, gathered)
        tables["events"] = measuring.measure_events(work)
        tables["requests"] = measuring.stored(work, "new_requests", TABLES["requests"], Sql("FROM tallies"))
        part = write_part(work, site.name, tables)
        added = [part] if part else []
        written = summarize(work, tables_of(added))
    return Change(
        added, days={one.day: _checked(site, one, written.get(one.day, DaySummary())) for one in days}
    )


def _checked(site: Site, old: OldDay, written: DaySummary) -> DaySummary:
    """Return the day's summary, which also has the totals that none of its rows gave."""
    rows = old.rows
    had = (
        len({visit for one in rows.hits for visit in one["visit"]}),
        sum(len(one["visit"]) for one in rows.hits),
        len(rows.events),
    )
    has = (written.counts["visits"], written.counts["hits"], sum(written.logged.values()))
    if has != had:
        raise TallyboardError(
            f"{old.day} of the site {site.name!r} was not upgraded, and stays as it was: it has {had} "
            f"visits, hits and events, but its new files had {has}."
        )
    beyond_rows = add_hours(old.hours, replace(written, pruned=old.pruned).hours(), -1)
    return written.plus(DaySummary({0: beyond_rows}))


def _dimensions(declared: Sequence[str], tables: Iterable[Columns], others: set[str]) -> list[str]:
    found = (column for table in tables for column in table if column not in {"visit", *others})
    return list(dict.fromkeys([*declared, *found]))


def _columns_of(events: list[OldEvent]) -> Columns:
    return {field: [one[at] for one in events] for at, field in enumerate(OldEvent._fields)}


def _requests_of(day: OldDay) -> Columns:
    return {column: getattr(day.rows.tallies, f"tally_{column}s") for column in _OF_REQUESTS}


def _store(
    work: Session,
    site: Site,
    table: str,
    tables: Iterable[tuple[OldDay, Columns]],
    kinds: dict[str, str],
    select: Sql,
) -> None:
    def lines() -> Iterator[bytes]:
        for day, columns in tables:
            for start in range(0, len(columns["time"]), _ROWS_A_LINE):
                some = {column: values[start : start + _ROWS_A_LINE] for column, values in columns.items()}
                yield orjson.dumps({"day": day.day, "midnight": day.midnight, **some})

    fields = {"day": "DATE", "midnight": "BIGINT"} | {one: f"{kind}[]" for one, kind in kinds.items()}
    unnested = joined(", ", (sql("unnest({column}) AS {column}", column=name(one)) for one in kinds))

    @contextmanager
    def rows_in(some: Iterable[bytes]) -> Iterator[Sql]:
        with lines_of(site.name, some) as file:
            template = "SELECT {select} FROM (SELECT day, midnight, {unnested} FROM ({read}))"
            yield sql(template, select=select, unnested=unnested, read=file.read(fields))

    with rows_in([]) as rows:
        work.store(table, rows)
    for some in chunked(lines(), _LINES_AT_ONCE):
        with rows_in(some) as rows:
            work.rows(sql("INSERT INTO {table} {rows}", table=Sql(table), rows=rows))
