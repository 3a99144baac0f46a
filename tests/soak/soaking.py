"""The run: traffic flows, faults take turns, and then the counts are judged."""

import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from tests.soak.deployment import deployment
from tests.soak.traffic import Traffic
from tests.soak.verdict import Verdict

CALM_SECONDS = 12  # Between faults.
HOUSEKEEPING_SECONDS = 25  # Out of step with the faults, so that it meets each of them.


def run(minutes):
    """Returns whether it passed."""
    with tempfile.TemporaryDirectory() as folder, deployment(folder) as site:
        traffic = Traffic([host.port for host in site.hosts], site.access)
        with site.serving(), traffic.flowing():
            memory = soak(site, minutes * 60)
        verdict = judge(site, traffic.requests, memory)
    print(*verdict.lines, *(f"FAILED: {failure}" for failure in verdict.failures), sep="\n")
    return not verdict.failures


def soak(site, seconds):
    """Returns the workers' memory, for each second."""
    began, ended, memory = time.monotonic(), threading.Event(), []

    def break_things():
        for fault in cycle([site.kill_worker, site.fail_over, site.pause_sql]):
            if ended.wait(CALM_SECONDS):
                return
            print(f"{time.monotonic() - began:4.0f} s  {fault.__name__}", file=sys.stderr)
            fault()

    def keep_house():
        for host in cycle(site.hosts):
            if ended.wait(HOUSEKEEPING_SECONDS):
                return
            site.keep_house(host)

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(break_things), pool.submit(keep_house)]
        try:
            while time.monotonic() < began + seconds and not any(job.done() for job in jobs):
                memory.append(site.memory())
                time.sleep(1)
        finally:
            ended.set()
        for job in jobs:
            job.result()
    return memory


def judge(site, requests, memory):
    verdict, faults = Verdict(site.faults), Counter(fault.kind for fault in site.faults)
    verdict.lines.append(f"Faults: {dict(faults)}. Parts sealed: {site.parts_sealed}")
    if len(faults) < 3 or not site.parts_sealed:
        verdict.failures.append("Not every fault happened, or no part was sealed")
    pages, scores, report = site.counted()
    verdict.check_answers(requests)
    hits = [one for one in requests if one.kind in ("page", "post", "late")]
    verdict.check_waits(hits)
    verdict.check_counts("Pageviews", hits, pages)
    verdict.check_counts("Submits", [one for one in requests if one.kind == "submit"], scores)
    if (reported := report["pageviews"]) != pages.total():
        verdict.failures.append(f"The report has {reported:,} pageviews, and the export {pages.total():,}")
    verdict.check_memory(memory)
    for host in site.hosts:
        if "Traceback" in (log := host.log.read_text()):
            verdict.failures.append(f"A host logged an error: {log[log.index('Traceback') - 200 :][:4000]}")
    return verdict
