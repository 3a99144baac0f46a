"""Times the dashboard's first screen beside release 2 and ClickHouse, and checks that all three agree."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from time import perf_counter
from typing import Any

from benchmarks.harness import Result, Sample, measure_in_turns
from benchmarks.stores import CLICKHOUSE, ROWS, Stock, Store

FILTER = "source=Google&device=Mobile"
BESIDE_RELEASE_2: dict[str, Any] = {"at_most": 1.5, "ours_over_peer": True}

_TOLERANCE = 0.035  # Three standard errors of the difference between two estimates of visitors.
_SECONDS = 3  # Their place in a row of figures.
_MISROUNDED_VISITS = 0.001  # A visit of whole seconds loses one if a float cuts a millisecond off its end.


def with_peers(stock: Stock) -> tuple[Stock, Stock, Stock]:
    in_clickhouse = Stock(stock.name, "clickhouse.load", stock.days, base=ROWS, program=CLICKHOUSE)
    return stock, stock.of_release_2(), in_clickhouse


def compare(
    stores: list[Store], work: str, days: int, filters: str, rounds: int, targets: dict[str, dict[str, Any]]
) -> Iterator[Result]:
    """Yield the warm reads beside each peer, and then the first ones. The first store is ours."""
    stores[0].empty_disk_cache()
    with ExitStack() as cleanup:
        reads, answers, cold = [], [], []
        for store in stores:
            file = "clickhouse" if store.program == CLICKHOUSE else "questions"
            reads.append(
                partial(cleanup.enter_context(store.process(file)).call, "first_screen", days, filters)
            )
            began = perf_counter()
            answers.append(reads[-1]())
            cold.append(Sample([perf_counter() - began]))
        warm = measure_in_turns(*reads, rounds=rounds, warm_up=False)
        answers.append(reads[0]())
    if filters and any(stores[0].disk_cache.rglob("*.cache")):
        raise RuntimeError("An answer was cached under a filter.")
    for store, answer in zip([*stores[1:], stores[0]], answers[1:], strict=True):
        require_equal(answers[0], answer, store.program)
    for peer, theirs in zip(stores[1:], warm[1:], strict=True):
        yield Result(f"{work}, warm", warm[0], peer.program, theirs, **targets.get(peer.program, {}))
    for peer, theirs in zip(stores[1:], cold[1:], strict=True):
        yield Result(f"{work}, first read, with an empty disk cache", cold[0], peer.program, theirs)


def require_equal(ours: dict[str, Any], theirs: dict[str, Any], peer: str) -> None:
    """Visitors are estimates, and may differ a little, as may seconds. All else must be the same."""
    for name, rows in ours.items():
        if len(rows) != len(theirs[name]):
            raise RuntimeError(f"Tallyboard and {peer} disagree on {name}: {rows}, {theirs[name]}")
        for one, other in zip(rows, theirs[name], strict=True):
            room = {} if name == "heat_map" else {len(one) - 1: 2 + _TOLERANCE * other[-1]}
            if name in ("totals", "days"):
                room[_SECONDS] = 2 + _MISROUNDED_VISITS * other[0]
            pairs = enumerate(zip(one, other, strict=True))
            if any(a != b and (at not in room or abs(a - b) > room[at]) for at, (a, b) in pairs):
                raise RuntimeError(f"Tallyboard and {peer} disagree on {name}: {one}, {other}")
