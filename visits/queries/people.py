"""How visitors and users are counted among some visits.

Users are counted exactly. Visitors are estimated from the visits' marks, which give what a HyperLogLog of
them in Redis would: for each register, the highest rank.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from visits.counters.marks import RANK_BITS, RANK_MASK, REGISTERS, estimate
from visits.counters.unions import Span
from visits.history.schema import HIT_TIME, hour_of
from visits.history.snapshot import Reader
from visits.history.sql import Sql, joined, numbers, sql
from visits.queries.groups import ByValue, Groups
from visits.queries.matching import row_key
from visits.queries.selection import Selection

if TYPE_CHECKING:
    from numpy import ndarray

Key = TypeVar("Key", bound=Hashable)

_MOST_KEPT = 100  # Groups whose registers are kept for each part. Each takes 16 KB.
_PAST_SURROGATES = 0xE000
_UNMARKED = REGISTERS  # One more register, which says that some visit has no mark.

_RANKS = """
SELECT place, coalesce(mark >> {bits}, {unmarked}) AS register, max(coalesce(mark & {mask}, 1)) AS rank
FROM {members} GROUP BY place, register
"""
_USERS = """
SELECT place, CASE WHEN count(user_id) = count(*) THEN count(DISTINCT nullif(user_id, '')) END
FROM {members} GROUP BY place
"""


class People(NamedTuple):
    """A figure is None where a visit does not say who made it."""

    visitors: int | None
    users: int | None

    def held_within(self, visits: int) -> "People":
        """Keep the estimate between what is known exactly: the users among the visits, and the visits."""
        if self.visitors is None:
            return self
        return self._replace(visitors=min(max(self.visitors, self.users or 0), visits))


def people_in(selection: Selection, groups: Groups, with_users: bool) -> list[People]:
    members = groups.of(selection.having(groups.dimension))
    if selection.uses_sums and isinstance(groups, ByValue) and len(groups) <= _MOST_KEPT:
        dimension = groups.dimension
        keys = [row_key(dimension, value) for value in groups.values]
        found = registers_of(
            selection, keys, lambda some: ByValue(dimension, some).of(selection.having(dimension))
        )
        visitors = list(map(_estimate_from, found))
    else:
        visitors = _count_visitors(selection, members, len(groups))
    users = _count_users(selection, members, len(groups)) if with_users else [None] * len(groups)
    return list(map(People, visitors, users))


def people_during(selection: Selection, unions: Sequence[Sequence[Span]]) -> list[People]:
    """Someone counts in each hour that they have a hit in."""
    members = members_during(selection, unions)
    visitors, users = (count(selection, members, len(unions)) for count in (_count_visitors, _count_users))
    return list(map(People, visitors, users))


def members_during(selection: Selection, unions: Sequence[Sequence[Span]]) -> Sql:
    """Return a row with a `place`, a `mark` and a `user_id` for each time that a visit is in a union."""
    found: list[Sql] = []
    for rows, by_hour in ((selection.visits, False), (selection.hits, True)):
        spans = [
            (at, *span) for at, union in enumerate(unions) for span in union if by_hour != (span[1] is None)
        ]
        if spans or not (by_hour or found):
            wanted = sql(
                """SELECT unnest({places})::INTEGER AS place, unnest({hours}) AS hour,
                DATE '0001-01-01' + (unnest({days}) - 1)::INTEGER AS wanted_day""",
                places=numbers(at for at, _, _ in spans),
                hours=numbers(hour or 0 for _, _, hour in spans),
                days=numbers(day.toordinal() for _, day, _ in spans),
            )
            template = """SELECT place, mark, user_id FROM {rows} JOIN ({wanted})
                ON day = wanted_day AND hour = {hour}"""
            found.append(sql(template, rows=rows, wanted=wanted, hour=hour_of(HIT_TIME) if by_hour else 0))
    return sql("({members})", members=joined(" UNION ALL ", found))


def registers_of(
    selection: Selection,
    keys: Sequence[Key],
    members_of: Callable[[Sequence[Key]], Sql],
    days: Collection[date] = (),
) -> "list[ndarray]":
    """Return the registers of each key's visitors, from what is kept of each part as far as that goes."""
    import numpy as np

    def add_missing(reader: Reader, kept: "dict[Key, bytes] | None") -> "dict[Key, bytes] | None":
        known = kept or {}
        if not (missing := [key for key in keys if key not in known]):
            return None
        places, registers, ranks = reader.arrays(_ranks(members_of(missing)))
        table = np.zeros((len(missing), REGISTERS + 1), np.uint8)
        table[places, registers] = ranks
        if len(known) >= _MOST_KEPT:
            known = {key: one for key, one in known.items() if key in keys}
        return known | {
            key: row.tobytes() if row.any() else b"" for key, row in zip(missing, table, strict=True)
        }

    every = np.zeros((len(keys), REGISTERS + 1), np.uint8)

    def add_part(reader: Reader) -> None:
        kept = reader.sums(members_of([]), partial(add_missing, reader))
        for row, key in zip(every, keys, strict=True):
            if kept[key]:
                np.maximum(row, np.frombuffer(kept[key], np.uint8), out=row)

    if keys:
        selection.history.by_part(add_part, days)
    return list(every)


def registers_without_numpy(selection: Selection, members: Sql, size: int) -> list[bytearray]:
    """Return the registers of each place, for a web process that only records and must stay small."""
    # As text, a register and its rank take little memory. The offset is past the characters that UTF-8 lacks.
    query = sql(
        """SELECT place, string_agg(chr((register << {bits}) + rank + {offset}), '')
        FROM ({ranks}) WHERE register < {registers} GROUP BY place""",
        ranks=_ranks(members),
        bits=RANK_BITS,
        offset=_PAST_SURROGATES,
        registers=REGISTERS,
    )
    found = [bytearray(REGISTERS) for _ in range(size)]
    for place, text in selection.rows(query):
        for character in text:
            mark = ord(character) - _PAST_SURROGATES
            found[place][mark >> RANK_BITS] = mark & RANK_MASK
    return found


def registers_among(selection: Selection) -> "ndarray":
    """Return the registers of all the selected visits. Nothing is kept, as the question will not recur."""
    import numpy as np

    history, query = (
        selection.history,
        _ranks(sql("(SELECT 0 AS place, mark FROM {rows})", rows=selection.visits)),
    )
    _, registers, ranks = history.reading(lambda parts: history.reader(parts).arrays(query))
    found = np.zeros(REGISTERS + 1, np.uint8)
    found[registers] = ranks
    return found


def _ranks(members: Sql) -> Sql:
    return sql(_RANKS, members=members, bits=RANK_BITS, mask=RANK_MASK, unmarked=_UNMARKED)


def _count_visitors(selection: Selection, members: Sql, size: int) -> list[int | None]:
    query = sql(
        "SELECT place, count(*), sum(pow(0.5, rank)), max(register) FROM ({ranks}) GROUP BY place",
        ranks=_ranks(members),
    )
    found = (
        (at, None if last == _UNMARKED else estimate(*sums)) for at, *sums, last in selection.rows(query)
    )
    return _by_place(found, size)


def _estimate_from(registers: "ndarray") -> int | None:
    ranks = registers[registers > 0]
    return None if registers[_UNMARKED] else estimate(len(ranks), float((0.5**ranks).sum()))


def _count_users(selection: Selection, members: Sql, size: int) -> list[int | None]:
    return _by_place(selection.rows(sql(_USERS, members=members)), size)


def _by_place(rows: Iterable[tuple], size: int) -> list[int | None]:
    found = dict(rows)
    return [found.get(place, 0) for place in range(size)]
