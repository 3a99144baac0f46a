"""The peak memory of the heaviest work at a million visits a day, each in a fresh process."""

from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter

from benchmarks.first_screen import require_equal
from benchmarks.harness import Context, Result, Sample
from benchmarks.stores import LARGE_OPEN_DAY, OURS, RELEASE_2, Stock, Store, TaskFailed, opened
from benchmarks.workload import PAGES

DAYS = 7
BACKLOG_VISITS = 50_000  # Their hits are more than one seal takes.
LARGE_WEEK = Stock("large-week", "stocking.copied_days", DAYS, base=LARGE_OPEN_DAY)
LARGE_OLD_DAY = Stock("large-day", "stocking.copied_days", 0, base=LARGE_OPEN_DAY).of_release_2()
STOCKS = (LARGE_WEEK, LARGE_OLD_DAY)

_OWN_QUERY = """
SELECT source, page, count(*) AS views, count(DISTINCT visit) AS visits
FROM hits GROUP BY ALL ORDER BY views DESC LIMIT 100
"""


def run(context: Context) -> Iterator[Result]:
    with opened(context, LARGE_WEEK) as [store]:
        yield _peak(store, "The full report of a week", "questions.full_report", DAYS)
        yield _peak(store, "Its full table of pages", "questions.full_table", DAYS, "page")
        yield _peak(store, "Its revenue by first source", "questions.revenue", DAYS)
        yield _peak(store, "Its funnel of the three busiest pages", "questions.funnel", DAYS, *PAGES[:3])
        yield _peak(store, "Its flow from the busiest page", "questions.flow", DAYS, PAGES[0])
        yield _peak(store, "Its visits by source and page, with `sql`", "history.ask", _OWN_QUERY)
        for kind in ("csv", "parquet"):
            yield _peak(store, f"Exporting a day as {kind}", "history.export", kind)
    with opened(context, LARGE_OPEN_DAY) as [store]:
        store.run("history.write_backlog", context.scaled(BACKLOG_VISITS))
        yield _peak(store, "Sealing a backlog into the day", "history.seal")
        yield _peak(store, "Joining the day's parts into one", "history.join")
    with opened(context, LARGE_OLD_DAY) as [old]:
        before, store = old.run("questions.first_screen", 1), replace(old, program=OURS)
        store.run("stocking.migrate")
        yield _peak(store, "Upgrading a day of release 2", "history.upgrade")
        require_equal(store.run("questions.first_screen", 1), before, RELEASE_2)


def _peak(store: Store, work: str, task: str, *arguments: object) -> Result:
    file, function = task.split(".")
    with store.process(file) as process:
        began = perf_counter()
        try:
            process.call(function, *arguments)
        except TaskFailed:  # Running out of memory is a result too.
            return Result(f"{work}: FAILED", Sample([float("inf")], "B"), at_most=500e6)
        took = Sample([perf_counter() - began])
        return Result(f"{work}, in {took}: peak memory", process.memory("VmHWM"), at_most=500e6)
