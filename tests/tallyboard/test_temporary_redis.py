import pytest

from leaderboard.ranking import Leaderboard
from tallyboard.testing import temporary_redis
from tests.support.keyspace import contents
from tests.support.traffic import report
from visits.campaigns import Campaign
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.own_servers


def test_a_projects_test_starts_empty_and_leaves_the_real_redis_alone(db, configure):
    Leaderboard.create("arcade").submit("Ana", 60)
    configure(ENABLED=False)
    before = contents()
    for _ in range(2):
        with temporary_redis(ENABLED=True):
            assert Leaderboard.open("arcade").submit("test", 1).rank == 1
            assert Campaign("welcome").claim(1)
            record_visit(user_id=1)
            assert report().pageviews == 1
            record_visit(user_id=2)
    flush()
    assert contents() == before
