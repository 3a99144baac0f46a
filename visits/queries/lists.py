"""What the rows of a list add up to among the selected visits."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from visits.dimensions import CASE_SENSITIVE, GATHERED
from visits.history.schema import HIT_TIME
from visits.history.sql import name, sql
from visits.hits import REPEATED_VIEWS
from visits.limits import MAX_LISTED
from visits.queries.groups import Groups, visits_in
from visits.queries.matching import in_usual_spelling, key_of
from visits.queries.selection import Selection


class Counted(NamedTuple):
    """Both are by value."""

    visits: dict[str, int]
    hits: dict[str, int]


class VisitSums(NamedTuple):
    visits: int = 0
    bounces: int = 0
    seconds: int = 0


class ViewSums(NamedTuple):
    """These are of the pageviews whose order was recorded."""

    views: int = 0
    timed: int = 0  # Those whose length is known.
    milliseconds: int = 0


_OF_VISITS = "SELECT {column} AS value, count(*) AS size, 0 FROM {rows} WHERE {column} <> '' GROUP BY value"
_OF_PATHS = """
SELECT {column} AS value, count(DISTINCT link) AS size, count(*)
FROM {rows} WHERE {column} <> '' GROUP BY value
"""
# A visit that has a value in two spellings counts once.
_OF_HITS = """
SELECT value, count(*) AS size, sum(times) FROM (
    SELECT max({column}) AS value, count(*) AS times FROM {rows} WHERE {column} <> '' GROUP BY link, {key}
) GROUP BY value
"""
# A view lasts as long as the script says that it was looked at, or else until the visit's next view.
_VIEWS = """(
SELECT page,
    coalesce(nullif(engaged_ms, 0), lead({time}) OVER (PARTITION BY link ORDER BY step) - {time}) AS length
FROM {hits} WHERE page <> '' AND hit_signs <> 0
)"""


def count_values(selection: Selection, dimension: str) -> Counted:
    """Count each value's visits and hits. Past MAX_LISTED values, the rarest may be missing or too low."""
    column = name(dimension)
    template = (
        _OF_VISITS if dimension not in GATHERED else _OF_PATHS if dimension in CASE_SENSITIVE else _OF_HITS
    )
    query = sql(
        template + " ORDER BY size DESC, value LIMIT {most}",
        column=column,
        key=key_of("text", column),
        rows=selection.having(dimension),
        most=MAX_LISTED,
    )
    visits, hits = Counter[str](), Counter[str]()
    for value, size, times in selection.partial_rows(query) if _has_any(selection, dimension) else ():
        visits[value] += size
        hits[value] += times
        if len(visits) > 3 * MAX_LISTED:
            visits = Counter(dict(visits.most_common(MAX_LISTED)))
            hits = Counter({one: hits[one] for one in visits})
    if dimension == "page" and not selection.conditions:
        hits.update(_repeated_views(selection))
    return Counted(in_usual_spelling(dimension, visits), hits)


def visit_sums(selection: Selection, groups: Groups) -> list[VisitSums]:
    query = sql(
        "SELECT place, count(*), count_if(bounced), sum(seconds) FROM {visits} GROUP BY place",
        visits=visits_in(selection, groups, "bounced, seconds"),
    )
    return [VisitSums(*sums) for sums in _added_up(selection.partial_rows(query), len(groups))]


def view_sums(selection: Selection, pages: Groups) -> list[ViewSums]:
    query = sql(
        "SELECT place, count(*), count(length), coalesce(sum(length), 0) FROM {views} GROUP BY place",
        views=pages.of(sql(_VIEWS, time=HIT_TIME, hits=selection.hits)),
    )
    return [ViewSums(*sums) for sums in _added_up(selection.partial_rows(query), len(pages))]


def _has_any(selection: Selection, dimension: str) -> bool:
    """The days' summaries tell some lists that are empty, which then need no query."""
    days = selection.history.days.values()
    return any(one.counts["event hits"] if dimension == "event" else one.records(dimension) for one in days)


def _repeated_views(selection: Selection) -> Counter[str]:
    views = Counter[str]()
    if selection.history.without_dimension("mark"):
        query = sql(
            "SELECT name, sum(count) FROM requests WHERE kind = {kind} GROUP BY name", kind=REPEATED_VIEWS
        )
        views.update(dict(selection.rows(query)))
    return views


def _added_up(rows: Iterable[tuple], size: int) -> list[list[int]]:
    """Each row is a group's place and three sums."""
    sums = [[0, 0, 0] for _ in range(size)]
    for place, *more in rows:
        sums[place] = [so_far + amount for so_far, amount in zip(sums[place], more, strict=True)]
    return sums
