"""The dashboard's first screen for 30 days of 100,000 visits, beside release 2 and ClickHouse."""

from collections.abc import Iterator

from benchmarks.first_screen import BESIDE_RELEASE_2, FILTER, compare, with_peers
from benchmarks.harness import Context, Result
from benchmarks.stores import CLICKHOUSE, MONTH, RELEASE_2, opened

STOCKS = with_peers(MONTH)


def run(context: Context) -> Iterator[Result]:
    with opened(context, *STOCKS) as stores:
        for work, filters, lead in (("30 days, filtered twice", FILTER, 1), ("30 days, unfiltered", "", 5)):
            targets = {RELEASE_2: BESIDE_RELEASE_2, CLICKHOUSE: {"at_least": lead}}
            yield from compare(stores, work, 30, filters, 9, targets)
