"""What it costs to show one more hit, on a day of 50,000 visits and on one that is 20 times as large."""

from collections.abc import Iterator
from itertools import pairwise

from benchmarks.first_screen import require_equal
from benchmarks.harness import Context, Result, Sample
from benchmarks.stores import LARGE_OPEN_DAY, OPEN_DAY, RELEASE_2, opened

STOCKS = (OPEN_DAY, OPEN_DAY.of_release_2(), LARGE_OPEN_DAY, LARGE_OPEN_DAY.of_release_2())
HITS = 7


def run(context: Context) -> Iterator[Result]:
    with opened(context, *STOCKS) as stores:
        for store in stores:
            store.run("questions.show_more_hits", 0)  # It fills the disk cache.
        costs = [store.run("questions.show_more_hits", HITS) for store in stores]
    for ours, theirs in (costs[:2], costs[2:]):
        require_equal(ours["answers"][-1], theirs["answers"][-1], RELEASE_2)
        for before, after in pairwise(answer["totals"][0] for answer in ours["answers"]):
            if after[:2] != [before[0], before[1] + 1]:
                raise RuntimeError(f"A hit did not add one pageview to a visit: {before}, {after}")
    cpu = [Sample(one["cpu"]) for one in costs]
    memory = [Sample([one["memory"]], "B") for one in costs]
    for work, (small, old_small, large, old_large) in (("CPU", cpu), ("memory gained", memory)):
        yield Result(f"One more hit on a day of 50,000 visits: {work}", small, RELEASE_2, old_small)
        yield Result(f"One more hit on a day 20 times as large: {work}", large, RELEASE_2, old_large)
    yield Result("The larger day's CPU", cpu[2], "the smaller day", cpu[0], at_most=3, ours_over_peer=True)
    more = Sample([memory[2].median - memory[0].median], "B")
    yield Result("The larger day's memory, beyond the smaller day's", more, at_most=150e6)
