"""Data from a later release locks this one out of that kind of data, and of no other."""

import gzip

import pytest
from django.core.management import CommandError, call_command

from leaderboard.ranking import Leaderboard
from tallyboard import formats
from tallyboard.conf import get_config
from tallyboard.errors import NewerFormat
from tests.support.internals import lower_limit, site_keys
from tests.support.traffic import at, record, report
from visits.ingest import sender
from visits.ingest.spool import Spool, files_in

pytestmark = pytest.mark.django_db


def later(monkeypatch, name):
    kind = getattr(formats, name)
    monkeypatch.setattr(formats, name, kind._replace(number=kind.number + 1))


@pytest.mark.parametrize("changed", ["SITE", "BOARD", "SPOOL", "BACKUP"])
def test_a_change_to_one_format_leaves_the_others_open(changed, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        later(patch, changed)
        record(1)
        Leaderboard.create("arcade").submit("Ana", 1)
        call_command("backup", tmp_path / "backup")
    reads = {
        "SITE": report,
        "BOARD": lambda: Leaderboard.open("arcade").top(),
        "BACKUP": lambda: call_command("restore", "--check", tmp_path / "backup"),
    }
    for name, read in reads.items():
        if name == changed:
            with pytest.raises((NewerFormat, CommandError), match=f"up to {name.lower()} format"):
                read()
        else:
            read()


def test_hits_are_still_recorded_beside_a_later_journal(redis, monkeypatch):
    when = at("2025-03-01 10:00")
    journal = site_keys().journal
    record(1, when=at("2025-02-01 10:00"))
    redis.rpush(journal, b"9\nwhatever format 9 holds")
    lower_limit(monkeypatch, "hits left waiting", 1)
    record(sender.BATCH_SIZE + 1, when=when)
    assert (redis.llen(journal), files_in(Spool(get_config()).folder)) == (4, [])
    with pytest.raises(NewerFormat, match="journal format 3"):
        report()
    redis.lrem(journal, 1, b"9\nwhatever format 9 holds")
    assert report().pageviews == sender.BATCH_SIZE + 2


def test_a_later_release_replays_the_batches_that_this_one_set_aside(
    monkeypatch, redis_down, configure, redis_server
):
    with monkeypatch.context() as patch:
        later(patch, "SPOOL")
        redis_down()
        record(2)
    configure(REDIS_URL=redis_server.url)
    assert report().pageviews == 0
    later(monkeypatch, "SPOOL")
    assert report().pageviews == 2


def test_a_backup_of_later_data_is_refused_before_anything_changes(tmp_path):
    call_command("backup", path := tmp_path / "backup")
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b'"board":3', b'"board":4')))
    with pytest.raises(CommandError, match="board data is in format 4"):
        call_command("restore", path)
