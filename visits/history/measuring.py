"""Works out each visit's measures from its hits, and gives the rows the columns that are stored.

It starts from three temporary tables:
- `entries`, a row for each visit, with what is fixed at its entry, its length, its signs and who made it;
- `steps`, a row for each hit, with its `link`, its `time`, and an `arrival` that orders equal times;
- `logged`, a row for each event of the log, with its properties but not yet its money.
"""

from collections.abc import Sequence

from visits.history import numbers
from visits.history.bots import BOT_SIGNS
from visits.history.duckdb_engine import Session
from visits.history.schema import HIT_COLUMNS, SORTED_BY, TABLES, VISIT_COLUMNS
from visits.history.sql import Sql, joined, name, sql
from visits.history.tables import Table
from visits.hits import HitFlag

_HITS = """
SELECT steps.* EXCLUDE (time, arrival), day, {sorted_by},
    row_number() OVER (PARTITION BY link ORDER BY steps.time, arrival) AS step,
    nullif(steps.time - entries.time, 0) AS delay_ms
FROM steps JOIN entries USING (link)
"""

# A hit without signs was recorded without its order, so it names no entry or exit page.
_VISITS = """
SELECT *, {bot_signs} AS bot_signs FROM (
    SELECT entries.* REPLACE (coalesce(first_page, entry_page) AS entry_page),
        hits IS NOT NULL AS opened,
        coalesce(is_ordered, true) AS ordered,
        coalesce(views, 0) AS pageviews,
        coalesce(pages, 0) AS pages,
        coalesce(hits > views, false) AS has_events,
        coalesce(views = 1 AND actions = 1, false) AS bounced,
        (coalesce(engaged, 0) + 500) // 1000 AS engaged_seconds,
        CASE WHEN any_is_ordered THEN coalesce(last_page, '') END AS exit_page
    FROM entries LEFT JOIN (
        SELECT link, count(*) AS hits, count_if(event = '') AS views, count(DISTINCT page) AS pages,
            count_if(signs & {passive} = 0) AS actions, sum(engaged_ms) AS engaged,
            bool_and(signs <> 0) AS is_ordered, bool_or(signs <> 0) AS any_is_ordered,
            max(page) FILTER (step = 1 AND signs <> 0) AS first_page,
            arg_max(page, step) FILTER (page <> '' AND signs <> 0) AS last_page
        FROM new_hits GROUP BY link
    ) USING (link)
)
"""


def measure_visits(session: Session, at_entry: Sequence[str], gathered: Sequence[str]) -> dict[str, Table]:
    """Return the tables `visits` and `hits`, which have these dimensions."""
    of_hits = HIT_COLUMNS | dict.fromkeys(gathered, "")
    of_visits = VISIT_COLUMNS | dict.fromkeys([*at_entry, "exit_page"], "")
    hits = sql(_HITS, sorted_by=joined(", ", map(name, SORTED_BY)))
    visits = sql(_VISITS, bot_signs=BOT_SIGNS, passive=HitFlag.PASSIVE)
    return {
        "hits": stored(session, "new_hits", of_hits, hits),
        "visits": stored(session, "new_visits", of_visits, visits),
    }


def measure_events(session: Session) -> Table:
    properties = Sql("properties")
    events = sql(
        "SELECT *, {revenue} AS revenue, {currency} AS currency FROM logged",
        revenue=numbers.revenue_of(properties),
        currency=numbers.currency_of(properties),
    )
    return stored(session, "new_events", TABLES["events"], events)


def stored(session: Session, table: str, columns: dict[str, str], rows: Sql) -> Table:
    """Keep these columns of the rows in a temporary table. Those that have a type are given it."""
    listed = (
        sql("{name}::{kind} AS {name}", name=name(column), kind=Sql(kind)) if kind else name(column)
        for column, kind in columns.items()
    )
    session.store(table, sql("SELECT {listed} FROM ({rows})", listed=joined(", ", listed), rows=rows))
    return Table(Sql(f"SELECT * FROM {table}"), tuple(columns))
