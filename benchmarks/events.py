"""A million events with two properties, beside release 1, which it takes from this repository's history."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.db.models import Q, Sum
from visits.store import sql
from visits.store.columns.event_rows import EVENTS, PROPERTIES

from benchmarks.harness import PEERS, ROOT, Context, Result, Sample
from visits.counters.sites import Site

RELEASE_1 = "1e1223e"
COUNT = 1_000_000


def run(context: Context) -> Iterator[Result]:
    count, old = context.scaled(COUNT), context.folder / "release1"
    old.mkdir()
    packed = subprocess.run(["git", "archive", RELEASE_1], cwd=ROOT, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x"], cwd=old, input=packed, check=True)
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
    logged = sql.rows_of(Site.open()).filter(Q(name__startswith=EVENTS) | Q(name__startswith=PROPERTIES))
    for work, rows in (
        ("SQL for an event in the log", logged),
        ("The same, with its visit", sql.rows_of(Site.open())),
    ):
        yield Result(work, Sample([rows.aggregate(size=Sum("size"))["size"] / count], "B"), at_most=40)
    our_memory, their_memory = (Sample([size], "B") for size in on_both("record"))
    yield Result("Memory of a worker that only records", our_memory, "release 1", their_memory)


def _run(root: Path, variables: dict[str, str], *arguments: object) -> Any:
    command = [sys.executable, str(PEERS / "logged_events.py"), *map(str, arguments)]
    done = subprocess.run(command, cwd=root, env=os.environ | variables, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)
