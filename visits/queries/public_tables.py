"""The tables that the owner's own SQL and the export read. Unlike the stored ones, these are documented."""

from typing import Any

from more_itertools import duplicates_everseen

from tallyboard.errors import InvalidInput
from visits.dimensions import GATHERED, LABELS
from visits.history.duckdb_engine import StatementFailed, session
from visits.history.parts import Part
from visits.history.schema import HIT_TIME
from visits.history.snapshot import History, query_seconds
from visits.history.sql import Sql, joined, name, sql
from visits.queries.selection import Selection

MAX_OWN_ROWS = 1_000_000

AT_ENTRY = [one for one in LABELS if one not in GATHERED]
_VISIT_ID = Sql("strftime(day, '%Y%m%d') || '-' || visit")
_PROPERTIES = Sql(
    """('{' || coalesce(array_to_string(
        list_transform(map_entries(properties), lambda one: to_json(one.key) || ':' || one.value), ','
    ), '') || '}')::JSON"""
)

_VISITS = """
SELECT day, epoch_ms(time) AS time, {id} AS visit, {dimensions}, pageviews, seconds, bounced, engaged_seconds,
    mark AS visitor_mark, signed_in, nullif(user_id, '') AS user_id, suspected
FROM {visits}
"""
_HITS = """
SELECT day, epoch_ms({time}) AS time, {id} AS visit, step, if(event = '', 'pageview', 'event') AS type,
    {gathered},
    logged.properties, revenue, currency, nullif(engaged_ms, 0) AS engaged_ms, {at_entry},
    seconds AS visit_seconds, bounced, mark AS visitor_mark, signed_in, nullif(user_id, '') AS user_id,
        suspected
FROM {hits} LEFT JOIN (
    SELECT link, event_number, {properties} AS properties, revenue, currency FROM events
) AS logged USING (link, event_number)
"""
_EVENTS = """
SELECT day, epoch_ms(time) AS time, visit, event, {properties} AS properties, revenue, currency,
    nullif(user_id, '') AS user_id
FROM events LEFT JOIN (SELECT link, {id} AS visit FROM visits) USING (link)
"""


def all_hits(history: History) -> Sql:
    """Return the table `hits`, with those of suspected visits and the column that tells them."""
    return sql(
        _HITS,
        time=HIT_TIME,
        id=_VISIT_ID,
        gathered=joined(", ", map(name, GATHERED)),
        at_entry=joined(", ", map(name, AT_ENTRY)),
        hits=Selection(history, with_suspected=True).hits,
        properties=_PROPERTIES,
    )


def answer(history: History, text: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the names of the columns, and the rows, of the owner's own query."""
    everyone = Selection(history, with_suspected=True).visits
    visits = sql(_VISITS, id=_VISIT_ID, dimensions=joined(", ", map(name, AT_ENTRY)), visits=everyone)
    views = {"events": sql(_EVENTS, id=_VISIT_ID, properties=_PROPERTIES)}
    for table, rows in (("visits", visits), ("hits", all_hits(history))):
        template = "SELECT * EXCLUDE (suspected) FROM ({rows}) WHERE suspected = {are}"
        views |= {
            table: sql(template, rows=rows, are=False),
            f"suspected_{table}": sql(template, rows=rows, are=True),
        }

    def ask(parts: list[Part]) -> tuple[list[str], list[tuple[Any, ...]]]:
        reader = history.reader(parts)
        statements = {view: reader.statement(rows) for view, rows in views.items()}
        with session(query_seconds()) as work:
            for view, rows in statements.items():
                work.rows(sql("CREATE TEMP VIEW {view} AS {rows}", view=Sql(view), rows=rows))
            try:
                columns, found = work.named_rows(Sql(text.encode(errors="replace").decode()), MAX_OWN_ROWS)
            except StatementFailed as error:
                raise InvalidInput(str(error)) from None
        if twice := list(duplicates_everseen(columns)):
            raise InvalidInput(f"Two columns are named {twice[0]!r}. Give one another name with AS.")
        return columns, found

    return history.reading(ask)
