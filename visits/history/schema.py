"""The stored tables. Every column is declared here, or is a dimension. NULL means "not recorded".

Empty text means that there is no value. Times are in Unix milliseconds. A `link` names a visit within one
reading of history, and joins the tables. It is a place in a file, so it costs almost no room.
"""

from collections.abc import Iterable

from tallyboard.periods import HOUR_SECONDS, MOST_HOURS
from visits.dimensions import GATHERED, LABELS
from visits.history.sql import Sql, name, sql

# Files are sorted by these, so that the most common filters read little. Hits carry them too.
SORTED_BY = ("source", "device")

VISIT_COLUMNS = {
    "link": "BIGINT",
    "day": "DATE",
    "visit": "BIGINT",  # With the day, its lasting id.
    "midnight": "BIGINT",  # When its day began.
    "time": "BIGINT",
    "seconds": "INTEGER",
    "pageviews": "INTEGER",
    "bounced": "BOOLEAN",
    "engaged_seconds": "INTEGER",
    "opened": "BOOLEAN",  # False while it has only had a redirect or the like. It is then no visit yet.
    "ordered": "BOOLEAN",  # False if the order and times of some of its hits were not recorded.
    "signs": "INTEGER",  # The `HitFlag`s of all its hits.
    "bot_signs": "INTEGER",  # The `BotSign`s that it shows.
    "mark": "INTEGER",
    "signed_in": "BOOLEAN",
    "user_id": "VARCHAR",
}
HIT_COLUMNS = {
    "link": "BIGINT",
    "day": "DATE",
    **dict.fromkeys(SORTED_BY, "VARCHAR"),
    "step": "INTEGER",
    "delay_ms": "INTEGER",  # Since its visit's start. NULL stands for 0, which halves the column's size.
    "signs": "INTEGER",  # 0 if its order and time were not recorded.
    "engaged_ms": "BIGINT",
    "report_delay": "INTEGER",  # The seconds until its script reported, if that took long.
    "event_number": "BIGINT",  # With its link, names its row of `events`, if the log has it.
}
TABLES = {
    "visits": VISIT_COLUMNS | {one: "VARCHAR" for one in LABELS if one not in GATHERED},
    "hits": HIT_COLUMNS | dict.fromkeys(GATHERED, "VARCHAR"),
    # The event log. It is edited and pruned apart from the hits, which are what goals count.
    "events": {
        "link": "BIGINT",
        "day": "DATE",
        "time": "BIGINT",
        "event_number": "BIGINT",  # It orders the events of one millisecond.
        "event": "VARCHAR",
        "user_id": "VARCHAR",
        "properties": "MAP(VARCHAR, VARCHAR)",  # The values are JSON.
        "revenue": "DECIMAL(20, 9)",
        "currency": "VARCHAR",  # NULL if it has no revenue. Set beside a NULL revenue, that was no amount.
    },
    # Tallies of what was served or left out, by the quarter hour.
    "requests": {
        "day": "DATE",
        "time": "BIGINT",
        "kind": "VARCHAR",
        "name": "VARCHAR",
        "detail": "VARCHAR",
        "count": "BIGINT",
    },
}

# For a hit that has been joined to its visit.
HIT_TIME = Sql("(time + coalesce(delay_ms, 0))")


def hour_of(time: Sql) -> Sql:
    """Return the hour of its day, counted from 0, for a row that has `midnight`."""
    return sql(
        "least(({time} - midnight) // {hour}, {last})",
        time=time,
        hour=HOUR_SECONDS * 1000,
        last=MOST_HOURS - 1,
    )


def no_rows(table: str, more_dimensions: Iterable[str] = ()) -> Sql:
    """Return a query that has the table's columns and nothing in them."""
    kinds = dict.fromkeys(more_dimensions, "VARCHAR") | TABLES[table]
    columns = ", ".join(f"NULL::{kind} AS {name(column).text}" for column, kind in kinds.items())
    return Sql(f"SELECT {columns} WHERE false")
