"""The dashboard's first screen for a year of 100,000 visits a day, beside release 2 and ClickHouse."""

from collections.abc import Iterator

from benchmarks.first_screen import BESIDE_RELEASE_2, FILTER, compare, with_peers
from benchmarks.harness import Context, Result
from benchmarks.stores import CLICKHOUSE, RELEASE_2, YEAR, opened

STOCKS = with_peers(YEAR)


def run(context: Context) -> Iterator[Result]:
    with opened(context, *STOCKS) as stores:
        targets = {RELEASE_2: BESIDE_RELEASE_2, CLICKHOUSE: {"at_least": 5}}
        yield from compare(stores, "A year, unfiltered", 365, "", 3, targets)
        yield from compare(stores, "A year, filtered twice", 365, FILTER, 3, {RELEASE_2: {"at_least": 5}})
