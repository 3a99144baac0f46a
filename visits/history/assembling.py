"""Turns entries of the journal into a part. The result does not depend on the order in which hits arrived.

A report does this with the hits that are not sealed yet, and sealing does the same and stores the part. A
sealed visit that gets more hits is taken over whole by the new part, and marked as replaced in its old one.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from visits.counters.journal import Entry, day_of
from visits.dimensions import FIXED_AT_ENTRY, GATHERED
from visits.history import folder, measuring, pieces
from visits.history.catalogue import Change, with_replaced
from visits.history.duckdb_engine import Session, session
from visits.history.edits import Edits, edited
from visits.history.parts import Part, tables_of, write_part
from visits.history.schema import TABLES, no_rows
from visits.history.script_reports import join_script_reports
from visits.history.sql import Sql, joined, literal, name, numbers, sql
from visits.history.summaries import DaySummary, add_summaries, summarize
from visits.history.tables import Table, with_tables
from visits.hits import HitFlag

_NUMBERS = "visits seconds starts marks runs times signs engaged event_hits tally_times tally_counts"
_FIELDS = {
    "line": "BIGINT",
    "day": "DATE",
    "midnight": "BIGINT",
    "sequence": "BIGINT",
    "links_users": "BOOLEAN",
    **dict.fromkeys(_NUMBERS.split(), "BIGINT[]"),
    **dict.fromkeys(["unlogged", "users", "tally_kinds", "tally_names", "tally_details"], "VARCHAR[]"),
    **dict.fromkeys(["at_entry", "gathered"], "MAP(VARCHAR, VARCHAR[])"),
    "joined": "BIGINT[][]",
    "event_properties": "MAP(VARCHAR, VARCHAR)[]",
}

# `moves` has each visit that turned out to be part of an earlier one.
_RUNS = """
SELECT runs.* REPLACE (coalesce(survivor, visit) AS visit) FROM (
    SELECT line, day, midnight, links_users, unnest(range(len(visits))) AS run, unnest(visits) AS visit,
        unnest(seconds) AS seconds, midnight + unnest(starts) AS time, unnest(marks) AS mark,
        unnest(users) AS user_id, {at_entry}
    FROM lines
) AS runs LEFT JOIN moves USING (day, visit) WHERE visit >= 0
"""
_ARRIVALS = """
SELECT * FROM (
    SELECT line, unnest(range(len(runs))) AS place, unnest(runs) AS run, midnight + unnest(times) AS time,
        unnest(signs) AS signs, unnest(engaged) AS engaged_ms, {gathered}
    FROM lines
) JOIN (SELECT line, run, day, visit, links_users, mark, user_id FROM runs) USING (line, run)
LEFT JOIN (
    SELECT line, unnest(event_hits) AS place, sequence + 1 + unnest(range(len(event_hits))) AS event_number,
        unnest(event_properties) AS properties, unlogged
    FROM lines
) USING (line, place)
"""
_REOPENED = """
SELECT * FROM visits SEMI JOIN (SELECT day, visit FROM runs UNION SELECT day, visit FROM moves)
USING (day, visit)
"""
_EARLIER = """
SELECT old_visits.* REPLACE (coalesce(survivor, visit) AS visit)
FROM old_visits LEFT JOIN moves USING (day, visit)
"""
# A visit takes its dimensions from its earliest run. Whoever signs in is its one visitor, with their mark.
_ENTRIES = """
WITH beginnings AS (
    SELECT line, run, day, midnight, visit, time, seconds, {at_entry} FROM runs WHERE seconds >= 0
    UNION ALL BY NAME SELECT -1 AS line, link AS run, day, midnight, visit, time, seconds, {at_entry}
    FROM earlier
), sightings AS (
    SELECT day, visit, signs, signs & {pre_visit} = 0 AS opened, mark, user_id <> '' AS signed_in,
        CASE WHEN links_users OR user_id = '' THEN user_id END AS user_id
    FROM arrivals
    UNION ALL SELECT day, visit, signs, opened, mark, signed_in, user_id FROM earlier
), people AS (
    SELECT day, visit, bit_or(signs) AS signs, max(struct_pack(
        certainty := CASE WHEN user_id <> '' THEN 3 WHEN signed_in THEN 2
        WHEN signed_in IS NULL THEN 1 ELSE 0 END,
        opened, order_of_mark := coalesce(mark, 0), mark, signed_in, user_id
    )) AS who
    FROM sightings GROUP BY ALL
)
SELECT row_number() OVER () AS link, * EXCLUDE (line, run, who), who.mark, who.signed_in, who.user_id FROM (
    SELECT * REPLACE (max(seconds) OVER (PARTITION BY day, visit) AS seconds) FROM beginnings
    QUALIFY row_number() OVER (PARTITION BY day, visit ORDER BY time, line, run) = 1
) JOIN people USING (day, visit)
"""
_STEPS = """
SELECT link, found.* EXCLUDE (day, visit) FROM (
    SELECT day, visit, time, (line << 20) + place AS arrival, signs, engaged_ms, 0 AS report_delay,
        event_number,
        {gathered}
    FROM arrivals WHERE signs & {pre_visit} = 0
    UNION ALL
    SELECT day, visit, time + coalesce(delay_ms, 0), -(1 << 30) + row_number() OVER (ORDER BY link, step),
        signs,
        engaged_ms, report_delay, event_number, {gathered}
    FROM old_hits JOIN (SELECT link, visit, time FROM earlier) USING (link)
) AS found JOIN entries USING (day, visit)
"""
_LOGGED = """
SELECT link, found.* FROM (
    SELECT day, visit, time, event_number, event, user_id, properties FROM arrivals
    WHERE properties IS NOT NULL AND NOT list_contains(unlogged, event)
    UNION ALL
    SELECT day, visit, time, event_number, event, user_id, properties
    FROM old_events JOIN (SELECT link, visit FROM earlier) USING (link)
) AS found JOIN entries USING (day, visit)
"""
_REQUESTS = """
SELECT day, midnight + unnest(tally_times) AS time, unnest(tally_kinds) AS kind, unnest(tally_names) AS name,
    unnest(tally_details) AS detail, unnest(tally_counts) AS count
FROM lines
"""


@dataclass
class Lines:
    """A file of JSON lines, each of which holds lists of equal length."""

    path: Path
    days: set[date] = field(default_factory=set)
    longest: int = 0

    def read(self, fields: Mapping[str, str]) -> Sql:
        """Return a query for the lines. `fields` gives the type of each."""
        return sql(
            """SELECT * FROM read_json({path}, format = 'newline_delimited', hive_partitioning = false,
            columns = struct_pack({columns}), maximum_object_size = {longest})""",
            path=folder.pattern_of(self.path),
            columns=joined(
                ", ",
                (sql("{name} := {kind}", name=name(one), kind=literal(kind)) for one, kind in fields.items()),
            ),
            longest=max(self.longest + 1, 2**20),
        )


@contextmanager
def lines_of(site: str, lines: Iterable[bytes]) -> Iterator[Lines]:
    """Yield a file of these lines, which begin with their day. It numbers them in the field `line`."""
    with folder.scratch_file(site) as path:
        found = Lines(path)
        with path.open("wb") as file:
            for number, line in enumerate(lines):
                found.days.add(day_of(line))
                found.longest = max(found.longest, file.write(b'{"line":%d,%s\n' % (number, line[1:])))
        yield found


def lines_in(entries: Iterable[Entry], first: date = date.min, last: date = date.max) -> Iterator[bytes]:
    return (line for entry in entries for line in entry.lines if first <= day_of(line) <= last)


def assemble(site: str, lines: Lines, parts: list[Part], edits: Edits) -> Change:
    """Write the new part to this machine's folder. `parts` must include those that have the lines' days."""
    parts = [part for part in parts if any(part.overlaps(day, day) for day in lines.days)]
    pieces.bring_here(parts, ["visits", "hits", "events"])
    with session() as work:
        work.store("lines", lines.read(_FIELDS))
        sealed = tables_of(parts)
        at_entry, gathered = _dimensions(work, "at_entry", sealed), _dimensions(work, "gathered", sealed)
        _store_moves(work)
        has_runs = work.store("runs", sql(_RUNS, at_entry=_unnested("at_entry", at_entry)))
        new, old = {}, {}
        if has_runs:
            work.store("arrivals", sql(_ARRIVALS, gathered=_unnested("gathered", gathered)))
            old = _reopen(work, sealed, at_entry, gathered)
            new = edited(_make_visits(work, at_entry, gathered), edits)
        new["requests"] = measuring.stored(work, "new_requests", TABLES["requests"], Sql(_REQUESTS))
        days = add_summaries(dict.fromkeys(lines.days, DaySummary()), summarize(work, new))
        links = [link for (link,) in work.rows(Sql("SELECT link FROM old_visits"))] if old else []
        part = write_part(work, site, new)
        return Change(
            added=[part] if part else [],
            replaced=with_replaced(parts, links),
            days=add_summaries(days, summarize(work, old), -1),
        )


def _dimensions(work: Session, scope: str, sealed: Mapping[str, Table]) -> list[str]:
    """Return our own, and those that only another host has declared."""
    table, declared = ("visits", FIXED_AT_ENTRY) if scope == "at_entry" else ("hits", GATHERED)
    sent = work.rows(Sql(f"SELECT DISTINCT unnest(map_keys({scope})) FROM lines ORDER BY 1"))
    names = [*declared, *(one for (one,) in sent), *(sealed[table].dimensions if table in sealed else ())]
    return [one for one in dict.fromkeys(names) if one != "exit_page"]


def _unnested(scope: str, dimensions: list[str]) -> Sql:
    template = "unnest({scope}[{text}]) AS {name}"
    return joined(
        ", ", (sql(template, scope=Sql(scope), text=literal(one), name=name(one)) for one in dimensions)
    )


def _store_moves(work: Session) -> None:
    earlier: dict[tuple[date, int], int] = {}

    def survivor(day: date, visit: int) -> int:
        while (day, visit) in earlier:
            visit = earlier[day, visit]
        return visit

    for day, pair in work.rows(Sql("SELECT day, unnest(joined) FROM lines ORDER BY line")):
        later, first = (survivor(day, visit) for visit in pair)
        if later != first:
            earlier[day, later] = first
    moves = sql(
        """SELECT DATE '0001-01-01' + (unnest({days}) - 1)::INTEGER AS day, unnest({visits}) AS visit,
        unnest({survivors}) AS survivor""",
        days=numbers(day.toordinal() for day, _ in earlier),
        visits=numbers(visit for _, visit in earlier),
        survivors=numbers(survivor(*moved) for moved in earlier),
    )
    work.store("moves", moves)


def _reopen(
    work: Session, sealed: Mapping[str, Table], at_entry: list[str], gathered: list[str]
) -> dict[str, Table]:
    """Copy the sealed visits that the new hits belong to. Return their tables, or none if there are none."""
    found: dict[str, Table] = {}
    for table, dimensions in (("visits", at_entry), ("hits", gathered), ("events", [])):
        columns = tuple(dict.fromkeys([*TABLES[table], *dimensions]))
        rows = no_rows(table, dimensions)
        if table in sealed and (table == "visits" or found):
            own = (
                _REOPENED if table == "visits" else f"SELECT * FROM {table} SEMI JOIN old_visits USING (link)"
            )
            rows = joined(" UNION ALL BY NAME ", [with_tables(sealed, Sql(own)), rows])
        if work.store(f"old_{table}", rows):
            found[table] = Table(Sql(f"SELECT * FROM old_{table}"), columns)
    return found


def _make_visits(work: Session, at_entry: list[str], gathered: list[str]) -> dict[str, Table]:
    work.store("earlier", Sql(_EARLIER))
    work.store(
        "entries", sql(_ENTRIES, at_entry=joined(", ", map(name, at_entry)), pre_visit=HitFlag.PRE_VISIT)
    )
    work.store("steps", sql(_STEPS, gathered=joined(", ", map(name, gathered)), pre_visit=HitFlag.PRE_VISIT))
    join_script_reports(work)
    tables = measuring.measure_visits(work, at_entry, gathered)
    if work.store("logged", Sql(_LOGGED)):
        tables["events"] = measuring.measure_events(work)
    return tables
