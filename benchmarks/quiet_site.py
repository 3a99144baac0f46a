"""The dashboard's page for a year of 200 visits a day, in a worker that has not yet drawn it."""

from collections.abc import Iterator

from benchmarks.first_screen import BESIDE_RELEASE_2, require_equal
from benchmarks.harness import Context, Result, Sample
from benchmarks.stocked_days import FIRST
from benchmarks.stores import QUIET_YEAR, RELEASE_2, Store, opened
from tallyboard.periods import DAY

STOCKS = (QUIET_YEAR, QUIET_YEAR.of_release_2())
ROUNDS = 5


def run(context: Context) -> Iterator[Result]:
    turns = []
    with opened(context, *STOCKS) as (ours, theirs):
        for _ in range(ROUNDS):
            ours.empty_disk_cache()
            turns.append([_time_page(store) for store in (ours, ours, theirs)])
        our_answer, their_answer = (store.run("questions.first_screen", 365) for store in (ours, theirs))
    require_equal(our_answer, their_answer, RELEASE_2)
    cold, warm, old = map(Sample, zip(*turns, strict=True))
    work = "The page of a year of 200 visits a day, in a fresh worker"
    yield Result(work, warm, RELEASE_2, old, **BESIDE_RELEASE_2)
    yield Result("The same, with an empty disk cache", cold, RELEASE_2, old, ours_over_peer=True)


def _time_page(store: Store) -> float:
    return store.run("web_worker.time_page", f"/analytics/?from={FIRST}&to={FIRST + DAY * 364}")
