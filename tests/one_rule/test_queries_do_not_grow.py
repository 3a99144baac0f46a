"""A user's page, an erasure and a restore ask SQL about as much for many days as for a few."""

from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tallyboard.people import Person, erase
from tests.one_rule.asking import NOW
from tests.support.commands import housekeeping, run
from visits.stats import sql
from visits.tracking import flush, record_visit, track


def queries_of(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return len(queries)


def test_ten_times_the_days_take_no_more_queries(owner_client, tmp_path):
    def costs(user, days):
        for when in (NOW - timedelta(days=back) for back in days):
            record_visit(user_id=user, when=when)
            track("open", user_id=user, when=when)
        flush()
        housekeeping()
        run("backup", backup := str(tmp_path / user))

        def look():
            assert owner_client.get(f"/analytics/user/?id={user}").status_code == 200
            assert owner_client.get(f"/admin/tallyboard/personaldata/?kind=user&id={user}").status_code == 200

        found = [
            queries_of(look),
            queries_of(lambda: run("restore", backup, "--overwrite")),
            queries_of(lambda: erase(Person("user", user))),
        ]
        assert not sql(f"SELECT 1 FROM visits WHERE user_id = '{user}'")
        return found

    few, many = costs("ana", range(2, 22)), costs("bo", range(22, 222))
    assert [more <= less + 20 for less, more in zip(few, many, strict=True)] == [True] * 3, (few, many)
