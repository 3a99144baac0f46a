"""The tallies of what the server answered or left out, which belong to no visit."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date

from visits.dimensions import OTHER
from visits.history.snapshot import History
from visits.history.sql import TRUE, sql
from visits.hits import ERRORS, LEFT_OUT, SUSPECTED
from visits.limits import MAX_REQUEST_DETAILS, MAX_REQUEST_ROWS
from visits.queries.selection import Selection

Tallies = dict[str, Counter[str]]

# Past a limit, the rarest go under "(other)", so the sums stay right.
_TALLIES = """
WITH cells AS (
    SELECT name, detail, sum(count) AS count
    FROM requests WHERE kind = {kind} AND name IS NOT NULL AND {in_time} GROUP BY ALL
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


def tallies(history: History, kind: str, with_suspected: bool = False, end: float | None = None) -> Tallies:
    """Return a count of each detail for each name, such as of each status for each route.

    With `end`, they stop with the quarter hour that holds it.
    """
    in_time = TRUE if end is None else sql("coalesce(time, 0) <= {end}", end=round(end * 1000))
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    if any(one.counts[f"requests {kind}"] for one in history.days.values()):
        query = sql(
            _TALLIES,
            kind=kind,
            other=OTHER,
            rows=MAX_REQUEST_ROWS,
            details=MAX_REQUEST_DETAILS,
            in_time=in_time,
        )
        # A moment is not asked about twice, so its sums are not worth keeping.
        for name, detail, count in (
            Selection(history).partial_rows(query) if end is None else history.rows(query)
        ):
            found[name][detail] += count
    if kind == LEFT_OUT and not with_suspected:
        for day in history.with_suspected():
            summary = history.days[day]
            if end is not None and day == (last := history.site.calendar.hour_of(end))[0]:
                so_far = {signs: hours[: last[1] + 1] for signs, hours in summary.by_bot_signs.items()}
                summary = replace(summary, by_bot_signs=so_far)
            found[SUSPECTED] += summary.suspected_pageviews()
    return dict(found)


def has_times(history: History, kind: str, day: date) -> bool:
    """Return whether all of the day's tallies of that kind say when they were."""
    if not (day in history.days and history.days[day].counts[f"requests {kind}"]):
        return True
    template = "SELECT 1 FROM requests WHERE kind = {kind} AND day = {day} AND coalesce(time, 0) = 0 LIMIT 1"
    return not history.rows(sql(template, kind=kind, day=day))


def errors_by_hour(history: History) -> dict[date, Counter[int] | None]:
    """Return them for each day that had any. None says that it did not keep when they were."""
    query = sql("SELECT day, time, sum(count) FROM requests WHERE kind = {kind} GROUP BY ALL", kind=ERRORS)
    found: defaultdict[date, Counter[int]] = defaultdict(Counter)
    has_errors = any(one.counts[f"requests {ERRORS}"] for one in history.days.values())
    for day, time, count in history.rows(query) if has_errors else ():
        found[day].update({history.site.calendar.hour_of(time / 1000)[1]: count} if time else {})
    return {day: hours or None for day, hours in found.items()}
