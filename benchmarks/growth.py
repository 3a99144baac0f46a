"""A growth team's questions about 30 days of 100,000 visits, beside DuckDB over the same rows in Parquet."""

import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from django.http import QueryDict
from visits.store.cache import part_cache

from benchmarks.dashboard import VISITS_A_DAY
from benchmarks.harness import Context, Result, Sample, measure, run_peer
from benchmarks.stocked_days import (
    FIRST,
    WRITTEN_DAYS,
    archive_with_copies,
    send_visits,
    visits_of,
    write_csv,
)
from benchmarks.workload import PAGES
from tallyboard.periods import DAY
from visits.counters.sites import Site
from visits.funnels import Funnel, Page
from visits.hits import Hit
from visits.reports.overview import TOP_ROWS
from visits.reports.query_form import parse_query
from visits.reports.tables import RankedTable
from visits.reports.traffic import Traffic
from visits.stats import Stats
from visits.values import encode_properties

DAYS = 30
LAST = FIRST + DAY * (DAYS - 1)


def run(context: Context) -> Iterator[Result]:
    site, folder = Site.open(), context.folder / "growth"
    folder.mkdir()
    for day in range(WRITTEN_DAYS):
        made = visits_of(site, day, context.scaled(VISITS_A_DAY))
        for number, hits in enumerate(made):
            hits += [_purchase(hits[-1], number)] * bool(hits[0].user and number % 16 == 0)
        send_visits(site, made)
        _write_rows(folder, site, day, made)
    archive_with_copies(site, DAYS)
    run_peer("duckdb", "growth", "build", folder, DAYS)
    beside = partial(_beside_duckdb, folder)
    yield beside("The flow from the busiest page", "flow", _flow, PAGES[0])
    yield beside("The flow from the 100th page", "flow", _flow, PAGES[99])
    yield beside("Revenue by first source", "revenue", _revenue)
    yield beside("A funnel of the three busiest pages", "funnel", _funnel, *PAGES[:3])


def _beside_duckdb(
    folder: Path, work: str, question: str, ours: Callable[..., Any], *arguments: Any
) -> Result:
    part_cache().clear()
    warm: list[float] = []
    theirs = []
    for _ in range(3):
        warm += measure(partial(ours, *arguments), rounds=3).values
        theirs.append(run_peer("duckdb", "growth", question, folder, json.dumps(arguments)))
    if ours(*arguments) != theirs[0]["answer"]:
        raise RuntimeError(
            f"Tallyboard and DuckDB disagree. {work}: {ours(*arguments)}, {theirs[0]['answer']}"
        )
    return Result(
        work, Sample(warm), "DuckDB", Sample([one for run in theirs for one in run["warm"]]), at_least=3
    )


def _flow(page: str) -> list[list[list[Any]]]:
    flow = Stats(FIRST, LAST).flow(page)
    return [[[one.page, one.times] for one in side] for side in (flow.before, flow.after)]


def _revenue() -> list[list[Any]]:
    parameters = QueryDict(f"from={FIRST}&to={LAST}&compare=none&goal=purchase&attribution=first")
    rows = RankedTable(Traffic(parse_query(Site.open(), parameters, "users")), "source").leaders(TOP_ROWS)
    columns = ("value", "visits", "conversions")
    return [[*map(row.get, columns), str(row["revenue_EUR"]), str(row["revenue_USD"])] for row in rows]


def _funnel(*pages: str) -> list[list[Any]]:
    steps = Funnel(list(map(Page, pages))).report(FIRST, LAST)
    return [[step.reached, step.median_seconds] for step in steps]


def _purchase(last: Hit, number: int) -> Hit:
    paid = {"revenue": Decimal(990 + number % 97 * 100) / 100, "currency": "EUR" if number % 3 else "USD"}
    return last._replace(
        time=last.time + 5, page="", route="", event="purchase", properties=encode_properties(paid)
    )


def _write_rows(folder: Path, site: Site, day: int, made: list[list[Hit]]) -> None:
    """A view's `step` is its place in its visit, and a reload has none."""
    start, tables = (
        site.calendar.start_of(FIRST + DAY * day),
        dict[str, list[Any]](visits=[], views=[], events=[]),
    )
    for number, hits in enumerate(made):
        who = (day, number, hits[0].user or -(day * len(made) + number + 1))
        tables["visits"].append([*who, hits[0].origin.source])
        is_step = [
            hit.page != before for hit, before in zip(hits, ["", *(one.page for one in hits)], strict=False)
        ]
        for hit, counts, step in zip(hits, is_step, accumulate(is_step), strict=True):
            if hit.properties:
                tables["events"].append([*who, hit.event, *map(json.loads, hit.properties[1::2])])
            else:
                tables["views"].append(
                    [*who, round(1000 * (hit.time - start)), int(step) if counts else "", hit.page]
                )
    columns = {
        "visits": ["source"],
        "views": ["time", "step", "page"],
        "events": ["event", "revenue", "currency"],
    }
    for name, rows in tables.items():
        write_csv(folder / f"{name}-{day}.csv", ["written", "visit", "person", *columns[name]], rows)
