"""A growth team's questions about 30 days of 100,000 visits, beside release 2."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Context, Result, measure_in_turns
from benchmarks.stores import MONTH, RELEASE_2, opened
from benchmarks.workload import PAGES

STOCKS = (MONTH, MONTH.of_release_2())
QUESTIONS: tuple[tuple[str, str, list[str]], ...] = (
    ("The flow from the busiest page", "flow", PAGES[:1]),
    ("The flow from the 100th page", "flow", PAGES[99:100]),
    ("Revenue by first source", "revenue", []),
    ("A funnel of the three busiest pages", "funnel", PAGES[:3]),
)


def run(context: Context) -> Iterator[Result]:
    with (
        opened(context, *STOCKS) as (new, old),
        new.process("questions") as ours,
        old.process("questions") as theirs,
    ):
        for work, question, pages in QUESTIONS:
            reads = [partial(side.call, question, MONTH.days, *pages) for side in (ours, theirs)]
            our_answer, their_answer = (read() for read in reads)
            if our_answer != their_answer:
                raise RuntimeError(f"The releases disagree. {work}: {our_answer}, {their_answer}")
            our_time, their_time = measure_in_turns(*reads, rounds=3, warm_up=False)
            yield Result(work, our_time, RELEASE_2, their_time)
