"""What a visit takes in SQL, and what a worker that only records takes in memory."""

from collections.abc import Iterator

from benchmarks.harness import Context, Result, Sample
from benchmarks.stores import EMPTY, LARGE_OPEN_DAY, OPEN_DAY, QUIET_YEAR, RELEASE_2, WRITTEN, Store, opened

# None of these has a copied day, which would compress better than a real one.
_MEASURED = (
    ("three days of 100,000 visits", WRITTEN, 24),
    ("a day of 50,000 visits, sealed as it went", OPEN_DAY, None),
    ("a day of a million visits, sealed as it went", LARGE_OPEN_DAY, None),
    ("a year of 200 visits a day", QUIET_YEAR, None),
)
_WORKERS = (EMPTY, EMPTY.of_release_2())
STOCKS = (*(stock for _, stock, _ in _MEASURED), *_WORKERS)


def run(context: Context) -> Iterator[Result]:
    for work, stock, target in _MEASURED:
        with opened(context, stock) as [store]:
            size = Sample([store.run("history.sql_bytes_a_visit")], "B")
        yield Result(f"SQL for a visit, in {work}", size, at_most=target)
    with opened(context, *_WORKERS) as stores:
        ours, theirs = map(_weigh_worker, stores)
        if not stores[0].run("history.count_parts"):
            raise RuntimeError("The worker's housekeeping sealed nothing.")
    yield Result("A worker that only records, after its housekeeping", ours, RELEASE_2, theirs, at_least=1)


def _weigh_worker(store: Store) -> Sample:
    with store.process("web_worker") as worker:
        worker.call("record")
        return worker.memory("VmRSS")
