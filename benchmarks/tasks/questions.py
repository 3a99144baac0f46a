"""The questions that are timed, in words that this release and release 2 both understand."""

import pickle
from typing import Any

import time_machine
from django.http import QueryDict

from benchmarks.harness import Stopwatch, peak_memory
from benchmarks.stocked_days import FIRST
from tallyboard.conf import get_config
from tallyboard.periods import DAY
from tallyboard.redis.connection import get_redis
from visits.funnels import Funnel, Page
from visits.ingest.sender import Sender
from visits.reports.overview import TOP_ROWS, build_report
from visits.reports.query_form import parse_query
from visits.reports.results import Figures
from visits.reports.tables import RankedTable
from visits.reports.traffic import Traffic
from visits.stats import Site, Stats  # type: ignore[attr-defined]  # Site's module differs between releases.

LISTS = ("source", "page", "country", "browser", "event")  # Those that the dashboard opens with.


def first_screen(days: int, filters: str = "") -> dict[str, Any]:
    """Return the totals, the days, the heat map and the lists. Each row but a weekday's ends in visitors."""
    traffic = _traffic(days, f"{filters}&interval={'day' if days > 1 else 'hour'}")
    report = build_report(traffic, ())
    answer: dict[str, Any] = {
        "totals": [_figures(report)],
        "days": list(map(_figures, report.days)),
        "heat_map": report.heat_map,
    }
    for name in LISTS:
        table = RankedTable(traffic, name)
        rows = table.filled(table.leaders(TOP_ROWS), ["visitors"])
        answer[name] = [[row["value"], row["visits"], row["visitors"]] for row in rows]
    return answer


def show_more_hits(count: int) -> dict[str, Any]:
    """Write hits that continue visits of the open day, and draw that day's first screen after each."""
    hits = pickle.loads((get_config().data_dir / "next-hits.pickle").read_bytes())
    sender, stopwatch, memory = Sender(is_live=True), Stopwatch(get_redis()), peak_memory()
    with time_machine.travel(hits[0].time + 1):
        answers = [first_screen(1)]
        for hit in hits[:count]:
            with stopwatch.round(1):
                batch = sender.new_batch(get_config().site)
                batch.hits = [hit]
                sender.send(batch)
                answers.append(first_screen(1))
    return {"answers": answers, "cpu": stopwatch.cpu, "memory": peak_memory() - memory}


def flow(days: int, page: str) -> list[list[list[Any]]]:
    found = Stats(FIRST, FIRST + DAY * (days - 1)).flow(page)
    return [[[one.page, one.times] for one in side] for side in (found.before, found.after)]


def revenue(days: int) -> list[list[Any]]:
    rows = RankedTable(_traffic(days, "goal=purchase&attribution=first"), "source").leaders(TOP_ROWS)
    counts, amounts = ("value", "visits", "conversions"), ("revenue_EUR", "revenue_USD")
    return [[*map(row.get, counts), *(float(row.get(one) or 0) for one in amounts)] for row in rows]


def funnel(days: int, *pages: str) -> list[list[Any]]:
    steps = Funnel(list(map(Page, pages))).report(FIRST, FIRST + DAY * (days - 1))
    return [[step.reached, step.median_seconds] for step in steps]


def full_report(days: int) -> None:
    Stats(FIRST, FIRST + DAY * (days - 1)).report()


def full_table(days: int, name: str) -> None:
    Stats(FIRST, FIRST + DAY * (days - 1)).table(name)


def _traffic(days: int, more: str) -> Traffic:
    parameters = QueryDict(f"from={FIRST}&to={FIRST + DAY * (days - 1)}&compare=none&{more}")
    return Traffic(parse_query(Site.open(), parameters, "users"))


def _figures(one: Figures) -> list[int | None]:
    sums = (round((mean or 0) * (one.visits or 0)) for mean in (one.bounce_rate, one.visit_seconds))
    return [one.visits, one.pageviews, *sums, one.users, one.visitors]
