"""The whole demo, backed up and restored by the real commands."""

import re
from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import call_command

from leaderboard.models import Board
from leaderboard.ranking import Leaderboard
from tests.support.keyspace import all_keys, wipe
from tests.support.traffic import report, table
from visits.models import Note
from visits.reports.tables import TABLE_NAMES

PAGES = [
    "audiences",
    "engagement",
    "retention",
    "events",
    "funnels",
    "segments",
    "campaigns",
    "day",
    "combine",
]


def everything(client):
    seen = {
        "reports": [report(query, "demo") for query in ("", "device=Mobile", "period=7d&interval=hour")],
        "imported": report("", "demo-blog"),
        "notes": list(Note.objects.values()),
        "tables": [table(name, "", "demo") for name in TABLE_NAMES],
    }
    addresses = [f"/analytics/{name}/?site=demo" for name in PAGES]
    for board in map(Leaderboard, Board.objects.all()):
        entries = board.top(1000)
        seen[board.board.slug] = [
            (one, board.player(one.player), list(board.history(one.player))) for one in entries
        ]
        addresses.append(f"/boards/{board.board.slug}/")
    for address in addresses:
        page = client.get(address)
        assert page.status_code == 200
        seen[address] = re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", page.text)
    return seen


@pytest.mark.django_db
def test_every_report_and_board_is_identical_after_backup_wipe_and_restore(
    owner_client, tmp_path, time_machine
):
    time_machine.move_to(datetime.now(UTC), tick=False)
    call_command("fill_demo", stdout=StringIO())
    call_command("backup", tmp_path / "backup", stdout=StringIO())
    before = everything(owner_client)
    assert before["reports"][0].pageviews > before["reports"][1].pageviews > 0
    assert Board.objects.count() > 1
    assert (before["imported"].imported_days, len(before["notes"])) == (365, 4)

    wipe()
    assert (all_keys(), Board.objects.count()) == (set(), 0)
    call_command("restore", tmp_path / "backup", stdout=StringIO())
    assert everything(owner_client) == before
