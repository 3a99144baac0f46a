"""The memory and the pace of `export_hits`, each time in a fresh process."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from django.core.management import call_command

from benchmarks.harness import ROOT, Context, Result, Sample, peak_memory
from benchmarks.stocked_days import FIRST, stock
from tallyboard.periods import DAY
from visits.counters.sites import Site

VISITS_A_DAY = 20_000


def run(context: Context) -> Iterator[Result]:
    count = context.scaled(VISITS_A_DAY)
    stock(Site.open(), 10, count)
    stock(Site.open("small"), 3, count // 10)
    for kind in ("csv", "parquet"):
        small_day, day, ten_days = (
            _in_fresh_process(site, days, context.folder / f"hits.{kind}")
            for site, days in (("small", 1), ("default", 1), ("default", 10))
        )
        for work, more, fewer in (
            ("ten times the days", ten_days, day),
            ("a day ten times as large", day, small_day),
        ):
            ours, tenth = (Sample([one["memory"]], "B") for one in (more, fewer))
            yield Result(
                f"Memory for {kind}, {work}", ours, "a tenth", tenth, at_most=1.1, ours_over_peer=True
            )
        yield Result(f"Ten days as {kind}", Sample([ten_days["seconds"]]))


def print_cost(site: str, days: int, path: str) -> None:
    began, span = time.perf_counter(), {"from": FIRST, "to": FIRST + DAY * (days - 1)}
    call_command("export_hits", "--include-users", site=site, output=path, **span)
    print(json.dumps({"seconds": time.perf_counter() - began, "memory": peak_memory()}))


def _in_fresh_process(site: str, days: int, path: Path) -> dict[str, float]:
    code = f"import django; django.setup(); import {__name__} as it; it.print_cost{site, days, str(path)}"
    return json.loads(
        subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    )
