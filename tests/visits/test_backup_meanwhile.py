"""A backup copies a site's keys one after another, and the site changes in between."""

from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django.core.management import call_command

from tallyboard.backup import keyspace
from tallyboard.people import Person, erase
from tests.support.commands import housekeeping
from tests.support.internals import can_recognise
from tests.support.keyspace import wipe
from tests.support.traffic import at
from visits.audiences import Audience
from visits.events import EventLog
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

MAY_1, MAY_31, TODAY = date(2025, 5, 1), date(2025, 5, 31), date(2025, 6, 15)


@pytest.fixture(autouse=True)
def _two_users_in_may(time_machine, redis):
    time_machine.move_to(datetime(2025, 6, 15, 12, tzinfo=UTC))
    for user in ("ann", "bob"):
        record_visit(user_id=user, when=at(f"{MAY_1} 10:00"))
        track("paid", user_id=user, when=at(f"{MAY_1} 10:02"), card=f"of {user}")
    flush()
    housekeeping()


@pytest.fixture
def back_up_and_restore(monkeypatch, tmp_path):
    """`action` comes just before the copying of the keys whose name in a warning begins with `before`."""

    def run(action, before):
        copy, acted = keyspace._group_pieces, []

        def act_and_copy(group, *rest):
            if group.name.startswith(before):
                action()
                acted.append(group)
            return copy(group, *rest)

        monkeypatch.setattr(keyspace, "_group_pieces", act_and_copy)
        call_command("backup", tmp_path / "backup", stdout=StringIO())
        assert acted
        wipe()
        call_command("restore", tmp_path / "backup", stdout=StringIO(), stderr=StringIO())

    return run


def test_a_month_has_the_users_of_its_days(back_up_and_restore):
    def newcomer():
        record_visit(user_id="cy", when=at(f"{MAY_1} 11:00"))
        flush()
        housekeeping()

    assert len(Audience.active(MAY_1, MAY_31)) == 2
    back_up_and_restore(newcomer, before="the users")
    assert set(Audience.active(MAY_1, MAY_31)) == set(Audience.active(MAY_1)) == {"ann", "bob", "cy"}


@pytest.mark.parametrize("kind", ["users", "days"])
def test_users_whose_day_retention_takes_are_not_new_again(kind, back_up_and_restore, configure):
    configure(KEEP_DAYS={kind: 10})
    back_up_and_restore(housekeeping, before="the users")
    for user in ("ann", "cy"):
        record_visit(user_id=user)
    flush()
    assert list(Audience.first_seen(TODAY)) == ["cy"]


def test_a_user_who_is_erased_after_their_days_were_copied_stays_erased(back_up_and_restore):
    def erase_two():
        for user in ("ann", "only listed"):
            erase(Person("user", user))

    Segment("vip").add("bob", "only listed")
    back_up_and_restore(erase_two, before="the users")
    housekeeping()
    assert (EventLog().count("paid"), len(Audience.active(MAY_1)), len(Segment("vip"))) == (1, 1, 1)
    assert (can_recognise("ann"), can_recognise("bob")) == (False, True)
