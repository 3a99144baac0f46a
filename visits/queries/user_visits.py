"""The visits that name one user."""

from datetime import UTC, datetime
from typing import NamedTuple

from more_itertools import map_reduce

from visits.dimensions import FIXED_AT_ENTRY, GATHERED
from visits.history.schema import HIT_TIME
from visits.history.snapshot import History
from visits.history.sql import joined, name, sql
from visits.queries.selection import Selection


class Step(NamedTuple):
    when: datetime
    values: dict[str, str]  # By dimension.


class Visit(NamedTuple):
    entry: Step
    hits: list[Step]


def visits_of_user(history: History, user_id: str) -> list[Visit]:
    """Return them oldest first."""
    query = sql(
        """SELECT link, time, [{at_entry}], {hit_time}, [{gathered}] FROM {hits} WHERE user_id = {user}
        ORDER BY time, visit, step""",
        at_entry=joined(", ", map(name, FIXED_AT_ENTRY)),
        hit_time=HIT_TIME,
        gathered=joined(", ", map(name, GATHERED)),
        hits=Selection(history).hits,
        user=user_id,
    )
    return [
        Visit(
            _step(hits[0][1], hits[0][2], FIXED_AT_ENTRY), [_step(hit[3], hit[4], GATHERED) for hit in hits]
        )
        for hits in map_reduce(history.rows(query), lambda row: row[0]).values()
    ]


def _step(time: int, values: list[str | None], dimensions: tuple[str, ...]) -> Step:
    named = {dimension: value for dimension, value in zip(dimensions, values, strict=True) if value}
    return Step(datetime.fromtimestamp(time / 1000, UTC), named)
