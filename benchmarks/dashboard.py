"""The overview of 30 days of 100,000 visits and 2,000 pages, beside DuckDB over the same rows in Parquet."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Sum
from django.test import Client
from visits.store import sql
from visits.store.cache import part_cache

from benchmarks.harness import ROOT, Context, Result, Sample, measure, measure_in_turns, run_peer
from benchmarks.one_overview import IN_PANELS, overview
from benchmarks.stocked_days import FIRST, stock
from tallyboard.redis.connection import get_redis
from visits.counters.day_keys import day_keys
from visits.counters.sites import Site
from visits.dimensions import LABELS

VISITS_A_DAY = 100_000
FILTER, CONDITION = "source=Google&device=Mobile", "source = 'Google' AND device = 'Mobile'"


def run(context: Context) -> Iterator[Result]:
    count, site, small = context.scaled(VISITS_A_DAY), Site.open(), Site.open("small")
    stock(site, 365, count, context.folder)
    stock(small, 30, count // 10)
    run_peer("duckdb", "overview", "build", context.folder, 30)
    yield from _beside_duckdb(context.folder, site)
    yield from _sizes(context.folder, site, count)
    yield from _growth(site, small)


def _beside_duckdb(folder: Path, site: Site) -> Iterator[Result]:
    for work, filters, is_whole, target in (
        ("Filtered twice, visitors in the rows shown", FILTER, False, 4),
        ("Unfiltered, visitors in the rows shown", "", False, 15),
        ("Filtered twice, visitors and users in every list", FILTER, True, None),
        ("Unfiltered, visitors and users in every list", "", True, None),
    ):
        people = {name: ["visitor", "user"][: 1 + is_whole] for name in (LABELS if is_whole else IN_PANELS)}
        question = json.dumps({"condition": filters and CONDITION, "lists": list(LABELS), "people": people})
        ours = partial(overview, site.name, 30, filters, is_whole)
        part_cache().clear()
        warm: list[float] = []
        fresh, theirs = [], []
        for _ in range(3):
            warm += measure(ours, rounds=3).values
            theirs.append(run_peer("duckdb", "overview", "ask", folder, question))
            fresh += [_in_fresh_process(site, 30, filters)["seconds"]] if target else []
        _require_equal(ours(), theirs[0]["answers"])
        their_warm = Sample([seconds for one in theirs for seconds in one["warm"]])
        yield Result(work, Sample(warm), "DuckDB", their_warm, at_least=target)
        if fresh:
            their_first = Sample([one["first"] for one in theirs])
            yield Result(
                "The same, from a fresh process", Sample(fresh), "DuckDB", their_first, 1 if filters else None
            )
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.create_superuser("benchmark"))
    for work, filters in (("The page, with its comparison", ""), ("The same, filtered twice", FILTER)):
        yield Result(
            work, measure(partial(client.get, f"/analytics/?from=2024-02-02&to=2024-03-02&{filters}"))
        )


def _sizes(folder: Path, site: Site, count: int) -> Iterator[Result]:
    in_sql = sql.rows_of(site).aggregate(size=Sum("size"))["size"] / 365 / count
    in_parquet = sum(path.stat().st_size for path in folder.glob("*.parquet")) / 30 / count
    yield Result(
        "SQL for a visit, with its pages and its share of its month", Sample([in_sql], "B"), at_most=24
    )
    yield Result("The peer's Parquet for a visit, without the times of its pages", Sample([in_parquet], "B"))
    sizes = {
        kind: sum(get_redis().memory_usage(key, samples=0) or 0 for key in keys)
        for kind, keys in day_keys(site.keys, FIRST, ()).items()
    }
    counters = sum(sizes.pop(kind) for kind in ("visitors", "hours", "users"))
    yield Result("Redis for an archived day's HyperLogLogs and users", Sample([counters], "B"))
    yield Result(
        "Redis for an archived visit, besides those", Sample([sum(sizes.values()) / count], "B"), at_most=2
    )


def _growth(site: Site, small: Site) -> Iterator[Result]:
    for work, filters, target in (("Unfiltered", "", 4), ("Filtered", FILTER, None)):
        part_cache().clear()
        year, month = measure_in_turns(
            *(partial(overview, site.name, days, filters) for days in (365, 30)), rounds=7 if target else 3
        )
        yield Result(f"{work}, 365 days", year, "30 days", month, at_most=target, ours_over_peer=True)
        held = Sample([_in_fresh_process(site, 365, filters)["memory"]], "B")
        yield Result("The memory that its process gains, cache included", held, at_most=300e6)
    whole, tenth = measure_in_turns(*(partial(overview, each.name, 30, FILTER) for each in (site, small)))
    yield Result("Filtered, 30 days", whole, "a tenth of the visits", tenth, at_most=12, ours_over_peer=True)


def _in_fresh_process(site: Site, days: int, filters: str) -> dict[str, float]:
    command = [sys.executable, "manage.py", "shell", "--no-imports", "-c"]
    code = f"from benchmarks.one_overview import print_cost; print_cost({site.name!r}, {days}, {filters!r})"
    return json.loads(subprocess.run([*command, code], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


def _require_equal(ours: dict[str, list[list[Any]]], theirs: dict[str, list[list[Any]]]) -> None:
    """Visitors are estimates, and may be three standard errors out. All else must be the same."""
    for name, rows in ours.items():
        for our_row, their_row in zip(rows, theirs[name], strict=True):
            for at, (one, other) in enumerate(zip(our_row, their_row, strict=False)):
                if one != other and not (at == 2 and abs(one - other) <= 1 + 0.025 * other):
                    raise RuntimeError(f"Tallyboard and DuckDB disagree on {name}: {our_row}, {their_row}")
