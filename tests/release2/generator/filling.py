"""Has release 2 upgrade release 1's data and add to it. Unlike a question, this may use internals."""

from visits.store import sql
from visits.store.archive import is_settled
from visits.store.fold import pending_days
from visits.store.sites import Site
from visits.store.stored_days import stored_day

from tallyboard.redis.connection import get_redis
from tests.release2.generator import boards, imports, traffic, users
from tests.release2.vocabulary import day, january
from visits.models import ArchivedPart


def fill(clock):
    traffic.upgrade(clock)
    traffic.closed_days(clock)
    imports.fill(clock)
    users.fill(clock)
    boards.fill(clock)
    traffic.archive(clock)
    traffic.open_days(clock)
    traffic.outage(clock)
    _check_states()


def _check_states():
    """Make sure that the data is in each of the states that the README promises."""
    shop, redis = Site.open("shop"), get_redis()

    def is_archived(when):
        return is_settled(stored_day(shop, when), in_sql=True)

    assert pending_days(shop) == [day(11, 25), january(5), january(6)]
    assert all(is_archived(when) for when in (day(10, 26), day(11, 25), day(12, 10), january(2)))
    assert not any(is_archived(when) for when in (january(1), january(3), january(4)))
    assert all(redis.exists(shop.keys.parts(january(number))) for number in (1, 3, 4, 6))
    assert ArchivedPart.objects.filter(site="shop", day=day(12, 1), name__startswith=sql.MONTH).exists()
    pruned = {kind: stored_day(shop, when) for kind, when in traffic.PRUNED.items()}
    assert pruned.pop("days") is None
    assert not any(pruned.pop("events").logged)
    assert all(kind in stored.pruned for kind, stored in pruned.items())
    assert redis.keys("tally:{blog}:index:*"), "The blog is no longer as release 1 left it."
    assert redis.keys("tally:{blog}:journal:*"), "Release 1's journal has been folded."
    assert redis.keys("tally:{shop}:visit:*"), "No visit is open."
