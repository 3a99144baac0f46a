"""The tallies of what the server answered or left out, which belong to no visit."""

from collections import Counter, defaultdict
from datetime import date

from visits.dimensions import OTHER
from visits.history.snapshot import History
from visits.history.sql import sql
from visits.hits import ERRORS, LEFT_OUT, SUSPECTED
from visits.limits import MAX_REQUEST_DETAILS, MAX_REQUEST_ROWS
from visits.queries.selection import Selection

Tallies = dict[str, Counter[str]]

# Past a limit, the rarest go under "(other)", so the sums stay right.
_TALLIES = """
WITH cells AS (
    SELECT name, detail, sum(count) AS count
    FROM requests WHERE kind = {kind} AND name IS NOT NULL GROUP BY ALL
), leaders AS (
    SELECT name, name AS kept FROM cells GROUP BY name ORDER BY sum(count) DESC, name LIMIT {rows}
), lumped AS (
    SELECT coalesce(kept, {other}) AS name, detail, sum(count) AS count
    FROM cells LEFT JOIN leaders USING (name) GROUP BY ALL
)
SELECT name, CASE WHEN place <= {details} THEN detail ELSE {other} END, sum(count) FROM (
    SELECT *, row_number() OVER (PARTITION BY name ORDER BY count DESC, detail) AS place FROM lumped
) GROUP BY ALL ORDER BY ALL
"""


def tallies(history: History, kind: str, with_suspected: bool = False) -> Tallies:
    """Return a count of each detail for each name, such as of each status for each route."""
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    if any(one.counts[f"requests {kind}"] for one in history.days.values()):
        query = sql(_TALLIES, kind=kind, other=OTHER, rows=MAX_REQUEST_ROWS, details=MAX_REQUEST_DETAILS)
        for name, detail, count in Selection(history).partial_rows(query):
            found[name][detail] += count
    if kind == LEFT_OUT and not with_suspected:
        for day in history.with_suspected():
            found[SUSPECTED] += history.days[day].suspected_pageviews()
    return dict(found)


def errors_by_hour(history: History) -> dict[date, Counter[int] | None]:
    """Return them for each day that had any. None says that it did not keep when they were."""
    query = sql("SELECT day, time, sum(count) FROM requests WHERE kind = {kind} GROUP BY ALL", kind=ERRORS)
    found: defaultdict[date, Counter[int]] = defaultdict(Counter)
    has_errors = any(one.counts[f"requests {ERRORS}"] for one in history.days.values())
    for day, time, count in history.rows(query) if has_errors else ():
        found[day].update({history.site.calendar.hour_of(time / 1000)[1]: count} if time else {})
    return {day: hours or None for day, hours in found.items()}
