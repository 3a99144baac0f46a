"""A million events with two properties, beside release 1, which it takes from this repository's history."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import PEERS, ROOT, Context, Result, Sample, exported
from benchmarks.stocked_days import sql_bytes
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.counters.sites import Site
from visits.history.catalogue import read_parts

RELEASE_1 = "1e1223e"
COUNT = 1_000_000


def run(context: Context) -> Iterator[Result]:
    count, old = context.scaled(COUNT), exported(RELEASE_1, context.folder)
    apart = {"REDIS_URL": f"redis://127.0.0.1:{context.port}/1", "TALLYBOARD_DATA_DIR": str(old / "data")}

    def on_both(*arguments: object) -> tuple[Any, Any]:
        return _run(ROOT, {}, *arguments), _run(old, apart, *arguments)

    on_both("write", count)
    ours, theirs = zip(*(on_both("read") for _ in range(3)), strict=True)
    if not ours[0]["figures"] or ours[0]["figures"] != theirs[0]["figures"]:
        raise RuntimeError(f"The funnels disagree: {ours[0]['figures']}, {theirs[0]['figures']}")
    for work, page in (("The Events page", "events"), ("A funnel of three steps", "funnels")):
        our_cpu, their_cpu = (Sample([one[page] for one in side]) for side in (ours, theirs))
        yield Result(f"{work}, CPU with nothing cached", our_cpu, "release 1", their_cpu, at_least=20)
    site = Site.open()
    files = (part.files.get("events") for part in read_parts(site.name, EARLIEST_DAY, LATEST_DAY))
    for work, size in (
        ("SQL for an event in the log", sum(file["size"] for file in files if file)),
        ("The same, with its visit", sql_bytes(site)),
    ):
        yield Result(work, Sample([size / count], "B"), at_most=40)


def _run(root: Path, variables: dict[str, str], *arguments: object) -> Any:
    command = [sys.executable, str(PEERS / "logged_events.py"), *map(str, arguments)]
    done = subprocess.run(command, cwd=root, env=os.environ | variables, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)
