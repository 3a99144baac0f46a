"""A long log is cut into blocks, which several processes share."""

import multiprocessing
import os
import signal
import sys

import pytest
from django.core.management import CommandError

from tests.support.access_logs import COMMON, SAMPLES, line
from tests.support.traffic import GOOGLEBOT, report
from visits.ingest.access_logs import reading, unpacking

pytestmark = pytest.mark.django_db

LINES = [
    *(line(n * 50, f"/{n % 9}", referrer="https://example.org/") for n in range(60)),
    "nonsense\n",
    *(line(n * 70, "/site.css" if n % 2 else "/missing", 200 if n % 2 else 404) for n in range(20)),
    *(line(n, "/swept", client="198.51.100.1") for n in range(20)),
    *[line(5, agent=GOOGLEBOT)] * 10,
    line(9, "/robots.txt", client="198.51.100.1"),
    "more nonsense\n",
    COMMON.rstrip(),
]


@pytest.fixture
def short_blocks(monkeypatch):
    monkeypatch.setattr(unpacking, "_CHARACTERS_A_BLOCK", 1000)


def figures():
    found = report()
    return found.pageviews, found.visits, found.visitors, report("page=/3").visits


def test_blocks_in_two_processes_give_what_one_block_gives(run_import, request):
    whole = run_import(LINES, "--site", "other")
    assert "line 61: cut short" in whole
    assert f"line {len(LINES)}: cut short" in whole
    assert "20 were marked" in whole
    request.getfixturevalue("short_blocks")
    assert run_import(LINES, "--processes", "2") == whole.replace("'other'", "'default'")
    assert figures() == (60, 7, 7, 7)
    assert not multiprocessing.active_children()


def test_a_grown_log_adds_only_its_new_lines(run_import, short_blocks):
    lines = [line(n // 2 * 600) for n in range(120)]
    run_import(lines[:31], "--processes", "2")
    assert "89 counted" in run_import(lines, "--processes", "2")
    assert report().pageviews == 120


def test_columns_hold_for_the_blocks_that_follow(run_import, short_blocks):
    first, second = (
        SAMPLES[name] + SAMPLES[name].splitlines(True)[-1] * 29 for name in ("iis", "cloudfront")
    )
    printed = run_import([first, second], "--processes", "2")
    assert "60 counted" in printed
    assert " 0 malformed" in printed


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere an import has one process.")
def test_a_killed_process_is_reported_and_nothing_is_imported(run_import, short_blocks, monkeypatch):
    def die_in_a_worker(path):
        if multiprocessing.parent_process():
            os.kill(os.getpid(), signal.SIGKILL)
        return True

    monkeypatch.setattr(reading, "looks_like_page", die_in_a_worker)
    with pytest.raises(CommandError, match=r"was killed.*--processes 1"):
        run_import(LINES, "--processes", "2")
    assert report().pageviews == 0
