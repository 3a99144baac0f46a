"""What came before and after a path of pages and events, within a visit."""

from collections.abc import Sequence
from typing import NamedTuple

from visits.history.sql import Sql, all_of, any_of, joined, name, sql
from visits.limits import MAX_LISTED
from visits.queries.conditions import HasValue
from visits.queries.selection import Selection

# The trail is a visit's pageviews, and its events that are stops. A reload is no step.
_NEIGHBOURS = """
WITH trail AS (
    SELECT link, step, page, event FROM {hits}
    WHERE ordered AND (page <> '' OR {is_event_stop})
        AND link IN (SELECT link FROM hits WHERE {is_first_stop})
    QUALIFY (page, event) IS DISTINCT FROM lag((page, event)) OVER (PARTITION BY link ORDER BY step)
), taken AS (
    SELECT link,
        coalesce(lag(nullif(page, '') IGNORE NULLS) OVER visit, '') AS before,
        coalesce(first_value(nullif(page, '') IGNORE NULLS)
            OVER (visit ROWS BETWEEN {stops} FOLLOWING AND UNBOUNDED FOLLOWING), '') AS after
    FROM trail WINDOW visit AS (PARTITION BY link ORDER BY step) QUALIFY {is_path}
)
SELECT 'all', '', count(*), count(DISTINCT link) FROM taken UNION ALL {sides}
"""
_SIDE = "(SELECT '{side}', {side}, count(*), 0 FROM taken GROUP BY ALL ORDER BY 3 DESC, 2 LIMIT {most})"


class Neighbours(NamedTuple):
    """The empty text stands for the start or the end of the visit."""

    times: int
    visits: int
    before: dict[str, int]
    after: dict[str, int]


def neighbours(selection: Selection, path: Sequence[HasValue]) -> Neighbours:
    """Each stop of the path is a page or an event."""
    stops = [one.matcher.matches(name(one.dimension)) for one in path]
    query = sql(
        _NEIGHBOURS,
        hits=selection.hits,
        is_event_stop=any_of(stop for one, stop in zip(path, stops, strict=True) if one.dimension == "event"),
        is_first_stop=stops[0],
        stops=len(stops),
        is_path=all_of(
            sql("lead({stop}, {at}) OVER visit", stop=stop, at=at) for at, stop in enumerate(stops)
        ),
        sides=joined(
            " UNION ALL ", (sql(_SIDE, side=Sql(side), most=MAX_LISTED) for side in ("before", "after"))
        ),
    )
    found: dict[str, dict[str, int]] = {"all": {}, "before": {}, "after": {}}
    visits = 0
    for side, page, times, distinct in selection.partial_rows(query):
        found[side][page] = found[side].get(page, 0) + times
        visits += distinct
    return Neighbours(found["all"].get("", 0), visits, found["before"], found["after"])
