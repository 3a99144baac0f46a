"""The dashboard's first screen from ClickHouse, in MergeTree tables of visits and hits.

Like our files, the tables are sorted by source and device. Each hit repeats those of its visit, and knows
whether it is the first of its page or event in that visit, so nothing is joined.
"""

import json
import os
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

FOLDER = Path(os.environ["TALLYBOARD_DATA_DIR"])
FIRST = "toDate('2024-01-01')"
LISTS = {"source": "visits", "page": "hits", "country": "visits", "browser": "visits", "event": "hits"}

_TEXT = "LowCardinality(String)"
_TYPES = {
    "visit": "UInt32",
    "visitor": "UInt64",
    "user": "UInt32",  # 0 if not signed in.
    "time": "DateTime('UTC')",
    "pageviews": "UInt16",
    "bounced": "UInt8",
    "seconds": "UInt32",
    "is_first": "UInt8",
}
_FIGURES = "count(), sum(pageviews), sum(bounced), sum(seconds), groupBitmapIf(user, user > 0), uniq(visitor)"


def load(days: int) -> None:
    """Make the tables from the CSV files, with a shifted copy of a written day for each later one."""
    for table in ("visits", "hits"):
        files = sorted(FOLDER.glob(f"{table}-*.csv"))
        header = files[0].read_text().partition("\n")[0].split(",")
        columns = ", ".join(f"{name} {_TYPES.get(name, _TEXT)}" for name in header if name != "written")
        _rows(
            f"CREATE TABLE {table} (day Date, {columns}) ENGINE MergeTree "
            "PARTITION BY toYYYYMM(day) ORDER BY (source, device, day, time)"
        )
        read = ", ".join(
            f"{name} {'String' if name == 'visitor' else _TYPES.get(name, _TEXT)}" for name in header[1:]
        )
        for written, file in enumerate(files):
            _rows(f"CREATE OR REPLACE TABLE one_day (written UInt8, {read}) ENGINE Memory")
            _rows(f"INSERT INTO one_day FROM INFILE '{file}' FORMAT CSVWithNames")
            for day in range(written, days, len(files)):
                _rows(
                    f"INSERT INTO {table} SELECT {FIRST} + {day}, * EXCEPT (written) "
                    f"REPLACE (cityHash64(visitor) AS visitor, time + {(day - written) * 86_400} AS time) "
                    "FROM one_day"
                )
            file.unlink()
        _rows(f"OPTIMIZE TABLE {table} FINAL")
    _rows("DROP TABLE one_day")
    _session().close()


def first_screen(days: int, filters: str = "") -> dict[str, Any]:
    tests = (f"{name} = '{value}'" for name, value in parse_qsl(filters))
    where = " AND ".join([f"day BETWEEN {FIRST} AND {FIRST} + {days - 1}", *tests])
    # The row of the totals has the day 0, so it comes first.
    totals, *by_day = _rows(f"SELECT {_FIGURES} FROM visits WHERE {where} GROUP BY ROLLUP (day) ORDER BY day")
    heat_map = [[0] * 24 for _ in range(7)]
    cells = f"SELECT toDayOfWeek(day) - 1, toHour(time), count() FROM visits WHERE {where} GROUP BY 1, 2"
    for weekday, hour, visits in _rows(cells):
        heat_map[weekday][hour] = visits
    answer = {"totals": [totals], "days": by_day, "heat_map": heat_map}
    for name, table in LISTS.items():
        counted = "sum(is_first)" if table == "hits" else "count()"
        rows, top = (
            f"{table} WHERE {where} AND {name} != ''",
            f"GROUP BY 1 ORDER BY {counted} DESC, 1 LIMIT 10",
        )
        if name == "page":  # With so many values, it is quicker to find the ten first.
            rows += f" AND page IN (SELECT page FROM {rows} {top})"
        answer[name] = _rows(f"SELECT {name}, {counted}, uniq(visitor) FROM {rows} {top}")
    return answer


@cache
def _session() -> Any:
    session = import_module("chdb.session").Session(str(FOLDER / "clickhouse"))
    session.query("CREATE DATABASE IF NOT EXISTS analytics")
    session.query("USE analytics")
    session.query("SET output_format_json_quote_64bit_integers = 0")
    return session


def _rows(statement: str) -> list[Any]:
    answer = _session().query(statement, "JSONCompactEachRow")
    return list(map(json.loads, answer.bytes().splitlines()))
