"""Small parts are joined into a few large ones."""

from collections import Counter
from datetime import timedelta

import pytest
from more_itertools import consume

from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from tests.history.scene import MAY_1, MAY_2, all_rows, assert_tidy, fill, late_hit, parts_in_use, seal
from visits.counters import journal
from visits.counters.sites import Site
from visits.history import catalogue, sealing
from visits.history.duckdb_engine import session
from visits.history.parts import Part, tables_of, write_part
from visits.history.schema import TABLES
from visits.history.snapshot import History
from visits.history.sql import Sql
from visits.history.tables import Table

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_june")]


def join():
    consume(sealing.join_parts(Site.open()))


@pytest.mark.parametrize(
    ("rows_a_seal", "seals", "most_parts"), [(10, 3650, 22), (800, 3650, 29), (100_000, 1000, 60)]
)
def test_no_row_is_rewritten_more_than_three_times_and_parts_stay_few(rows_a_seal, seals, most_parts):
    def part(number, rows, joins):
        return Part("default", str(number), MAY_1, MAY_1, 0, {"hits": {"rows": rows}}, joins)

    parts, rewrites = [], Counter()
    for number in range(seals):
        parts.append(part(number, rows_a_seal, 0))
        while some := sealing._to_join(parts):
            whole = part(f"{number}+{len(parts)}", sum(one.rows for one in some), sealing._joins_after(some))
            rewrites[whole.name] = max(rewrites[one.name] for one in some) + (whole.rows >= 3000)
            parts = [*(one for one in parts if one not in some), whole]
            assert whole.rows <= sealing.FULL_ROWS
        assert len(parts) <= most_parts
    assert 0 < max(rewrites.values()) <= 3


def test_joined_parts_have_the_same_rows_and_stop_being_joined(monkeypatch):
    monkeypatch.setattr(sealing, "PARTS_A_JOIN", 2)
    monkeypatch.setattr(sealing, "MOST_JOINS", 2)
    monkeypatch.setattr(sealing, "_FEWEST_ROWS_THAT_COUNT", 0)
    for ago in range(8):
        fill(MAY_1 - timedelta(ago))
        late_hit()
        seal()
        rows = all_rows()
        join()
        assert all_rows() == rows
    assert (len(rows), [part.joins for part in parts_in_use()]) == (40, [2, 2])
    assert_tidy()


def test_a_dimension_that_only_another_host_has_declared_is_carried_along(monkeypatch, redis):
    fill(MAY_1)
    key = Site.open().keys.journal
    entry = redis.lpop(key).replace(b'"at_entry":{', b'"at_entry":{"plan":["free","free"],')
    redis.rpush(key, entry.replace(b'"gathered":{', b'"gathered":{"shelf":["top","top","top","top"],'))
    assert len(next(journal.pages(Site.open()))) == 1
    seal()
    fill(MAY_2)
    late_hit()
    seal()
    monkeypatch.setattr(sealing, "PARTS_A_JOIN", 2)
    join()

    history = History(Site.open())
    assert len(catalogue.read_parts("default", EARLIEST_DAY, LATEST_DAY)) == 1
    assert dict(history.rows(Sql("SELECT plan, count(*) FROM visits GROUP BY 1"))) == {"free": 2, None: 2}
    assert dict(history.rows(Sql("SELECT shelf, count(*) FROM hits GROUP BY 1"))) == {"top": 4, None: 5}


def test_a_week_of_a_busy_site_is_joined_within_the_memory_limit():
    """The first part is the smallest, so DuckDB underestimates the visits, and holds them all for a join."""
    columns, values = TABLES["visits"], {"DATE": "'2024-05-01'", "VARCHAR": "'a long label ' || n % 7"}
    listed = ", ".join(f'({values.get(kind, "n")})::{kind} AS "{one}"' for one, kind in columns.items())
    with session() as work:
        days = (Sql(f"SELECT {listed} FROM range({count}) AS numbers(n)") for count in [1000, *[100_000] * 7])
        parts = [write_part(work, "default", {"visits": Table(rows, tuple(columns))}) for rows in days]
        assert write_part(work, "default", tables_of(parts)).rows == 701_000
