"""A fold needs memory in proportion to its day, and any of a server's threads may be the one that folds."""

import json
import platform
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.site_process import SiteProcess, resident_bytes
from visits.store.fold import catch_up
from visits.store.sites import Site
from visits.tracking import flush, record_visit


def fold_in_several_threads():
    """Prints the process's memory after each thread's fold. The threads stay alive, as a server's do."""
    for number in range(30_000):
        record_visit(visitor=str(number), path=f"/{number % 100}/")
        if number % 5_000 == 0:
            flush()
    memory = []
    for thread in [ThreadPoolExecutor(1) for _ in range(6)]:
        record_visit(visitor="one more")
        flush()
        thread.submit(catch_up, Site.open()).result()
        memory.append(resident_bytes())
    print(json.dumps(memory))


@pytest.mark.own_servers
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc's allocator is asked.")
def test_threads_that_have_folded_do_not_each_keep_a_days_memory(tmp_path, redis_server):
    site = SiteProcess(tmp_path, REDIS_URL=redis_server.url)
    site.manage("migrate")
    first, *_, last = json.loads(site.shell(f"import {__name__} as test; test.fold_in_several_threads()"))
    assert last - first < 25_000_000  # Without the hand-back it is about twice that.
