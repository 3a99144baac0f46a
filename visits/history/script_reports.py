"""Joins what a page's script reported to the pageviews that it is about, in the temporary table `steps`.

It goes by the visit, the page and the time, and needs no token in the page, which may therefore be cached.
"""

from visits.history.duckdb_engine import Session
from visits.history.sql import sql
from visits.hits import HitFlag

# The script reports after the server has answered, but the two may be heard by hosts whose clocks differ.
_CLOCK_ALLOWANCE_MS = 2000

_FLAGS = {
    "server": HitFlag.SERVER,
    "script": HitFlag.SCRIPT,
    "engagement": HitFlag.ENGAGEMENT,
    "allowance": _CLOCK_ALLOWANCE_MS,
}

# A report that came long after its answer may belong to an answer that had not yet been heard of.
_LATE_REPORTS_APART = """
SELECT * REPLACE (CASE WHEN report_delay > 0 THEN signs & ~{script} ELSE signs END AS signs, 0 AS
    report_delay)
FROM steps
UNION ALL
SELECT * REPLACE (
    time + 1000 * report_delay AS time, signs & ~{server} AS signs, 0 AS engaged_ms, 0 AS report_delay,
    arrival + (1 << 29) AS arrival
) FROM steps WHERE report_delay > 0
"""

# Answers and reports pair as brackets do: a report closes an answer that is still open. The server never
# sees a fragment.
_WITHOUT_DOUBLES = """
WITH sightings AS (
    SELECT link, arrival, time, page, signs, engaged_ms, split_part(page, '#', 1) AS path,
        signs & {script} <> 0 AS is_report, time + is_report::INTEGER * {allowance} AS moment,
        CASE WHEN is_report THEN -1 ELSE 1 END AS change
    FROM steps WHERE page <> '' AND signs & ({server} | {script} | {engagement}) IN ({server}, {script})
), levels AS (
    SELECT *, sum(change) OVER (turn ROWS UNBOUNDED PRECEDING) AS level,
        -sum(change) OVER (turn ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS level_from_end
    FROM sightings WINDOW turn AS (PARTITION BY link, path ORDER BY moment, time, arrival)
), paired AS (
    SELECT * FROM levels WINDOW turn AS (PARTITION BY link, path ORDER BY moment, time, arrival)
    QUALIFY CASE WHEN is_report
        THEN level >= least(0, min(level) OVER (turn ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
        ELSE level_from_end
            >= least(0, min(level_from_end) OVER (turn ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING))
    END
), numbered AS (
    SELECT *, row_number() OVER (PARTITION BY link, path, is_report ORDER BY moment, time, arrival) AS pair
    FROM paired
), pairs AS (
    SELECT link, answers.arrival, reports.arrival AS report, reports.page AS reported_page,
        reports.signs AS reported_signs, reports.engaged_ms AS reported_ms,
            reports.time - answers.time AS wait
    FROM numbered AS answers JOIN numbered AS reports USING (link, path, pair)
    WHERE reports.is_report AND NOT answers.is_report
)
SELECT steps.* REPLACE (
    coalesce(reported_page, page) AS page,
    signs | coalesce(reported_signs, 0) AS signs,
    engaged_ms + coalesce(reported_ms, 0) AS engaged_ms,
    CASE WHEN wait > {allowance} THEN (wait + 999) // 1000 ELSE 0 END AS report_delay
)
FROM steps LEFT JOIN pairs USING (link, arrival)
ANTI JOIN pairs AS closing ON closing.link = steps.link AND closing.report = steps.arrival
"""

# A report of engagement is added to the visit's latest view of its page, and is no hit itself.
_WITH_ENGAGED_TIME = """
SELECT * EXCLUDE (is_report, view) REPLACE (sum(engaged_ms) OVER (PARTITION BY link, page, view) AS
    engaged_ms)
FROM (
    SELECT *, signs & {engagement} <> 0 AS is_report,
        count_if(signs & {engagement} = 0) OVER (PARTITION BY link, page ORDER BY time, arrival) AS view
    FROM steps
)
QUALIFY NOT is_report
"""


def join_script_reports(session: Session) -> None:
    """Make one hit of a pageview that the server and the script both saw, with the signs of both."""
    [(signs, has_late)] = session.rows(sql("SELECT coalesce(bit_or(signs), 0), max(report_delay) FROM steps"))
    for statement, is_needed in (
        (_LATE_REPORTS_APART, has_late),
        (_WITHOUT_DOUBLES, signs & HitFlag.SCRIPT and signs & HitFlag.SERVER),
        (_WITH_ENGAGED_TIME, signs & HitFlag.ENGAGEMENT),
    ):
        if is_needed:
            session.store("steps", sql(statement, **_FLAGS))
