"""DuckDB and the folder of copies do no harm to the process and the machine that host them."""

import os
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext

from tallyboard.errors import InvalidInput, TallyboardError
from tests.history.scene import (
    MAY_1,
    MAY_2,
    MAY_3,
    all_rows,
    figures,
    fill,
    late_hit,
    local_files,
    save,
    seal,
)
from tests.history.steps import in_fork
from tests.support.internals import forget_caches, settle
from tests.support.keyspace import contents
from visits.counters.sites import Site
from visits.history import duckdb_engine, duckdb_process, folder
from visits.history.errors import Superseded
from visits.history.snapshot import History
from visits.history.sql import Sql
from visits.housekeeping import periodic
from visits.housekeeping.metrics import recording_metrics
from visits.ingest.writer import writer
from visits.stats import sql
from visits.tracking import flush

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.usefixtures("in_june"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]

ENDLESS = "SELECT sum(hash(range)) FROM range(100000000000000)"
FIGURES = (4, 5, 2, {"/shop": 4, "/late": 1})


def fill_sealed_and_new():
    fill(MAY_1)
    seal()
    fill(MAY_2)
    save()
    late_hit()


def test_a_query_that_runs_too_long_is_stopped(monkeypatch):
    fill_sealed_and_new()
    history = History(Site.open())
    with monkeypatch.context() as limited:
        limited.setattr("visits.history.snapshot.QUERY_SECONDS", 0.2)
        for ask in (lambda: history.rows(Sql(ENDLESS)), lambda: sql(ENDLESS)):
            with pytest.raises(InvalidInput, match=r"took over 0\.2 seconds, and was stopped"):
                ask()
    assert figures() == FIGURES


@pytest.mark.django_db(transaction=True)
def test_both_sides_of_a_fork_can_go_on_reading():
    def read():
        assert figures() == FIGURES

    fill_sealed_and_new()
    read()
    assert in_fork(read) == 0
    read()


@pytest.mark.django_db(transaction=True)
def test_a_fork_stops_a_running_query_so_that_it_is_begun_again():
    has_begun = threading.Event()

    def ask():
        with duckdb_engine.session(100) as work:
            has_begun.set()
            work.rows(Sql(ENDLESS))

    fill_sealed_and_new()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        assert has_begun.wait(60)
        assert in_fork(figures) == 0
        assert isinstance(asking.exception(), Superseded)
    assert figures() == FIGURES


def test_the_death_of_duckdbs_own_process_is_explained():
    def ask_a_dead_process():
        with duckdb_engine.in_child_process(), duckdb_engine.session() as work:
            process = duckdb_engine._child.get()._process
            process.kill()
            process.wait()
            work.rows(Sql("SELECT 1"))

    with pytest.raises(TallyboardError, match="DuckDB's process ended"):
        ask_a_dead_process()


@pytest.mark.parametrize("name", ["it's", "[a]", "*?", "day=1999-01-01", "{å} \\"])
def test_the_data_folder_may_have_any_name(name, configure, tmp_path):
    configure(DATA_DIR=tmp_path / name)
    fill_sealed_and_new()
    assert figures() == FIGURES
    settle()
    forget_caches()
    assert (figures(), len(all_rows())) == (FIGURES, 9)


def test_a_data_folder_that_cannot_be_written_is_explained_and_hits_still_reach_sql(
    configure, tmp_path, redis, owner_client
):
    fill_sealed_and_new()
    (tmp_path / "file").touch()
    configure(DATA_DIR=tmp_path / "file" / "data")
    page = owner_client.get("/analytics/?period=all")
    assert (page.status_code, "DATA_DIR" in page.text, str(tmp_path) in page.text) == (503, True, False)
    with pytest.raises(TallyboardError, match="DATA_DIR"):
        settle()
    assert not redis.exists(Site.open().keys.journal)
    configure(DATA_DIR=tmp_path / "data")
    assert figures() == FIGURES


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("who", ["Python", "DuckDB"])
def test_a_full_disk_is_explained_and_leaves_no_half_file(who):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    def execute(cursor, text, *rest, real=duckdb_process.execute):
        if text.startswith("COPY"):
            fill_disk()
        return real(cursor, text, *rest)

    def read():
        connections["default"].cursor().execute("SELECT count(*) FROM visits_historypart")
        if who == "Python":
            fill_disk()
        with (
            patch.object(duckdb_process, "execute", execute),
            pytest.raises(TallyboardError, match="Make room"),
        ):
            figures()
        os._exit(0)

    fill_sealed_and_new()
    forget_caches()
    assert in_fork(read) == 0
    assert [path for path in local_files() if path.suffix != ".parquet"] == []
    assert figures() == FIGURES


def test_copies_that_a_power_cut_has_emptied_are_fetched_again():
    fill_sealed_and_new()
    figures()
    for path in local_files():
        if path.suffix == ".parquet":
            path.write_bytes(b"")
    assert figures() == FIGURES


def test_the_copies_that_were_used_longest_ago_go_first(configure, monkeypatch):
    for day in (MAY_1, MAY_2, MAY_3):
        fill(day)
        seal()
    paths = sorted(local_files())
    for age, path in enumerate(paths):
        os.utime(path, (0, path.stat().st_mtime - 1000 - age))
    configure(DISK_CACHE_MEGABYTES=(sum(path.stat().st_size for path in paths[:4]) + 1) / 1e6)
    periodic.tidy_this_machine()
    assert sorted(local_files()) == paths[:4]
    assert len(all_rows()) == 12
    monkeypatch.setattr(folder, "_IN_USE_SECONDS", -1)
    periodic.tidy_this_machine()
    assert 0 < len(local_files()) < len(paths)


def test_a_report_changes_nothing_in_sql_or_redis():
    fill_sealed_and_new()
    before = contents()
    with CaptureQueriesContext(connection) as queries:
        assert (figures(), len(all_rows())) == (FIGURES, 9)
    assert {query["sql"].split()[0] for query in queries} - {"SAVEPOINT", "RELEASE"} == {"SELECT"}
    assert contents() == before


def test_the_metrics_count_dropped_hits_wherever_they_are_without_a_query():
    for count, move_on in ((1, seal), (2, save), (4, flush)):
        fill(MAY_1)
        writer.dropped += count
        flush()
        move_on()
    with patch.object(duckdb_process, "execute", side_effect=AssertionError):
        found = {sample.name: sample.value for sample in recording_metrics()}
    assert (found["dropped_hits_total"], found["unreadable_hits_total"]) == (7, 0)


def test_a_query_that_runs_out_of_memory_is_tried_again_on_one_thread(monkeypatch):
    execute = duckdb_process.execute

    def needs_one_thread(cursor, text, *more):
        [(threads,)] = execute(cursor, "SELECT current_setting('threads')", (), "rows")
        return ("memory", "") if text == "SELECT 42" and threads > 1 else execute(cursor, text, *more)

    monkeypatch.setattr(duckdb_process, "execute", needs_one_thread)
    with duckdb_engine.session(seconds=10) as work:
        assert work.rows(Sql("SELECT 42")) == [(42,)]
