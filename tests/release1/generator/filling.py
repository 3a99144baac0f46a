"""Has release 1 write the synthetic data. Unlike a question, this may use internals."""

from tallyboard.connection import get_redis

from tests.release1.generator import boards, traffic, users


def fill(clock):
    users.accounts()
    traffic.folded_days(clock)
    boards.fill(clock)
    users.fill(clock)
    traffic.unfolded_days(clock)
    traffic.outage(clock)
    assert get_redis().keys("*:index:*"), "No day is folded."
