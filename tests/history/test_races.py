"""One piece of work overtakes another, at each of its steps in turn."""

from unittest.mock import patch

import pytest
from django.db import transaction
from django.db.models.signals import pre_delete

from tests.history.scene import (
    ANN,
    MAY_1,
    MAY_2,
    all_rows,
    assert_tidy,
    card,
    figures,
    fill,
    late_hit,
    parts_in_use,
    places_with,
    save,
    seal,
)
from tests.history.steps import before_each_write, overtaken_at_each_step, remember_redis
from tests.support.internals import delete_days, settle
from tests.support.traffic import at
from visits.counters import day_keys
from visits.counters.sites import Site
from visits.events import EventLog
from visits.history import catalogue, pieces, snapshot
from visits.history.duckdb_engine import Session
from visits.history.errors import Superseded
from visits.history.snapshot import History
from visits.history.sql import Sql
from visits.housekeeping.erasure import erase_user
from visits.housekeeping.periodic import look_after
from visits.models import HistoryPart
from visits.stats import sql
from visits.tracking import flush, record_visit

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("in_june")]

FIGURES = (4, 5, 2, {"/shop": 4, "/late": 1})
COUNT_HITS = Sql("SELECT count(*) FROM hits")


@pytest.fixture
def sealed_and_new(in_june):
    fill(MAY_1)
    settle()
    fill(MAY_2)
    save()
    late_hit()


def read():
    history = History(Site.open())
    return sum(day.totals.pageviews for day in history.days.values()), history.rows(COUNT_HITS)[0][0]


def edit_an_event():
    EventLog().update(next(EventLog().between("paid")).id, {"by": "cash"})


def test_two_sealers_seal_each_hit_once(sealed_and_new):
    for _ in overtaken_at_each_step(seal, seal):
        assert (read(), parts_in_use().count()) == ((5, 9), 2)
        assert_tidy()


def test_two_first_savers_save_each_hit_once():
    fill(MAY_1)
    for _ in overtaken_at_each_step(save, save, before_each_write):
        assert read() == (2, 4)


@pytest.mark.parametrize("rival", [save, seal, edit_an_event])
def test_a_reader_sees_each_hit_once(rival, sealed_and_new):
    assert set(overtaken_at_each_step(read, rival)) == {(5, 9)}


def test_a_reader_is_not_upset_by_a_sites_first_saving():
    fill(MAY_1)

    def noted_after_saving(site, name, real=Site.noted):
        with patch.object(Site, "noted", real):
            save()
        return real(site, name)

    with patch.object(Site, "noted", noted_after_saving):
        assert read() == (2, 4)


def test_a_reader_that_is_overtaken_twice_keeps_the_hits_that_are_not_sealed(sealed_and_new):
    history = History(Site.open())
    edit_an_event()
    late_hit(MAY_2)
    rivals = [save]

    def read_days(*arguments, real=catalogue.read_days):
        if rivals:
            rivals.pop()()
        return real(*arguments)

    with patch.object(snapshot.catalogue, "read_days", read_days):
        assert history.rows(COUNT_HITS) == [(10,)]
    assert not rivals


def test_the_owners_query_is_begun_again_if_its_files_are_swept_away(sealed_and_new):
    rivals = [lambda: pieces.drop_old_copies("default", at_once=True)]

    def named_rows(*arguments, real=Session.named_rows):
        if rivals:
            rivals.pop()()
        return real(*arguments)

    with patch.object(Session, "named_rows", named_rows):
        assert sql("SELECT count(*) AS hits FROM hits") == [{"hits": 9}]
    assert not rivals


def test_a_sealer_does_not_bring_back_what_was_erased_meanwhile(sealed_and_new):
    for _ in overtaken_at_each_step(seal, lambda: erase_user(Site.open(), ANN), before_each_write):
        assert read() == (5, 9)
        assert_tidy()
        assert places_with(ANN) == set()


def test_a_sweep_takes_its_turn_so_that_no_part_comes_into_use_as_it_is_deleted(sealed_and_new):
    with patch.object(catalogue, "apply", side_effect=Superseded), pytest.raises(Superseded):
        seal()
    versions = [catalogue.read_head("default").version]

    def note_version(**details):
        versions.append(catalogue.read_head("default").version)

    pre_delete.connect(note_version, HistoryPart)
    try:
        pieces.sweep("default", at_once=True)
    finally:
        pre_delete.disconnect(note_version, HistoryPart)
    assert versions[0] != versions[1]


def test_late_hits_join_a_sealed_visit_again_and_again():
    fill(MAY_1)
    for pageviews in (3, 4, 5):
        settle()
        late_hit()
        assert figures() == (2, pageviews, 2, {"/shop": 2, "/late": pageviews - 2})
    settle()
    assert sql(f"SELECT pageviews, seconds FROM visits WHERE user_id = '{ANN}'") == [
        {"pageviews": 4, "seconds": 300}
    ]
    assert [event.properties["card"] for event in EventLog().of_user(ANN)] == [card(ANN, MAY_1)]


def test_entries_that_come_back_with_a_snapshot_of_redis_count_once():
    fill(MAY_1)
    go_back = remember_redis()
    fill(MAY_2)
    late_hit()
    settle()
    rows = all_rows()
    go_back()
    assert (figures(), all_rows()) == (FIGURES, rows)
    record_visit(visitor="new", when=at(f"{MAY_2} 10:01"), path="/new")
    flush()
    settle()
    assert figures() == (5, 6, 3, {**FIGURES[3], "/new": 1})
    assert_tidy()


def test_a_saving_that_is_rolled_back_leaves_the_hits_in_the_journal(sealed_and_new):
    with transaction.atomic():
        seal()
        assert figures() == FIGURES
        transaction.set_rollback(True)
    assert figures() == FIGURES


def test_housekeeping_repeats_an_erasure_that_was_rolled_back(sealed_and_new):
    with transaction.atomic():
        erase_user(Site.open(), ANN)
        transaction.set_rollback(True)
    look_after(Site.open())
    assert places_with(ANN) == set()


def test_a_hit_that_comes_while_its_day_is_deleted_leaves_the_site_readable(sealed_and_new):
    def delete_day(*arguments, real=day_keys.delete_day):
        real(*arguments)
        with patch.object(day_keys, "delete_day", real):
            if not came:
                came.append(late_hit())

    came = []
    with patch.object(day_keys, "delete_day", delete_day):
        delete_days(MAY_1, MAY_1)
    assert figures() == (2, 2, 2, {"/shop": 2})
