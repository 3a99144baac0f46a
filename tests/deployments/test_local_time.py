"""A project with USE_TZ = False, whose own times have no zone."""

from datetime import timedelta
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import models

from leaderboard.ranking import Leaderboard
from tallyboard.datetimes import AwareDateTimeField
from tests.support.keyspace import wipe
from tests.support.mail_server import mail_server
from tests.support.traffic import at, record
from visits.models import MailReport, Note
from visits.notes import add_note
from visits.notifications.schedule import notify

pytestmark = pytest.mark.django_db

NOON, DAY = at("2025-06-04 12:00"), timedelta(days=1)


@pytest.fixture(autouse=True)
def local_time(settings, configure, time_machine):
    time_machine.move_to(NOON.timestamp())
    settings.USE_TZ, settings.TIME_ZONE = False, "Asia/Kolkata"
    configure(TIME_ZONE="UTC")


def test_every_time_of_ours_knows_its_zone():
    ours = [
        one for one in apps.get_models() if one._meta.app_label in ("tallyboard", "visits", "leaderboard")
    ]
    fields = [one for model in ours for one in model._meta.fields if isinstance(one, models.DateTimeField)]
    assert {type(one) for one in fields} == {AwareDateTimeField}


def test_a_note_keeps_its_time_on_the_chart_and_through_a_backup(owner_client, tmp_path):
    record(1, when=NOON)
    add_note("Launched", NOON)
    assert "4 Jun 2025, 12:00" in owner_client.get("/analytics/").text
    call_command("backup", tmp_path / "backup", stdout=StringIO())
    wipe()
    call_command("restore", tmp_path / "backup", stdout=StringIO())
    assert Note.objects.get().when == NOON


def test_the_weekly_mail_goes_out_when_it_is_due(time_machine):
    MailReport.objects.create(recipients="ana@example.com")
    with mail_server() as mailbox:
        for now, mails in (("07:59", 0), ("08:00", 1), ("15:00", 1)):
            time_machine.move_to(at(f"2025-06-09 {now}").timestamp())
            notify()
            assert len(mailbox.received) == mails


def test_a_season_runs_and_ends_on_time(time_machine):
    board = Leaderboard.create("cup")
    season = board.add_season("Spring", NOON - DAY, NOON + DAY)
    board.submit("Ana", 1)
    time_machine.move_to((NOON + DAY).timestamp() - 60)
    assert (board.end_seasons(), season.state) == ([], "running")
    time_machine.shift(60)
    assert [one.end for one in board.end_seasons()] == [NOON + DAY]
    assert board.select("season:Spring").top() == [("Ana", 1, 1)]
