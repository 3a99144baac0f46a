import random
from concurrent.futures import ThreadPoolExecutor

from tests.support.people import come, ids, noon, stored_keys
from visits.audiences import Audience
from visits.campaigns import Campaign, Delivery

deal = Campaign("deal 1")


def test_a_deal_goes_to_each_user_once():
    other = Campaign("deal 2")
    assert all([deal.claim(1), deal.claim(2), other.claim(1), other.claim(3)])
    assert [user for user in (1, 2, 3) if deal.claim(user)] == [3]
    assert ids(deal.received & other.received) == [1, 3]
    assert ids(Audience.any_of(one.received for one in Campaign.all())) == [1, 2, 3]
    assert ids(deal.received - other.received) == [2]


def test_of_many_racing_workers_one_wins():
    with ThreadPoolExecutor(8) as workers:
        wins = list(workers.map(lambda _: [user for user in range(60) if deal.claim(user)], range(8)))
    assert sorted(user for won in wins for user in won) == list(range(60))
    assert len(Audience.everyone()) == 60


def test_only_a_failed_or_released_user_can_be_claimed_again():
    for user in range(4):
        deal.claim(user, confirmed=False, when=noon(1))
    assert (deal.confirm(0), deal.fail(1, "Full\0"), deal.release(2), deal.confirm(9)) == (
        True,
        True,
        True,
        False,
    )
    assert deal.counts() == {"received": 1, "unconfirmed": 1, "failed": 1}
    assert list(deal.deliveries(range(5))) == [
        Delivery("0", "received", noon(1)),
        Delivery("1", "failed", noon(1), "Full%00"),
        Delivery("3", "unconfirmed", noon(1)),
    ]
    assert [user for user in range(4) if deal.claim(user, when=noon(2))] == [1, 2]
    assert (deal.delivery(1), len(deal.failed)) == (Delivery("1", "received", noon(2)), 0)


def test_coming_back_means_on_a_later_day_than_ones_own_delivery():
    chance = random.Random(4)
    sent = {user: chance.choice([3, 4, 9, 50]) for user in range(80)}
    came = {number: chance.sample(range(90), 12) for number in (1, 3, 4, 5, 9, 45, 50, 51)}
    for number, users in came.items():
        come(number, *users)
    for user, number in sent.items():
        deal.claim(user, when=noon(number), confirmed=user >= 10)
    later = {user for number, users in came.items() for user in users if number > sent.get(user, 99)}
    assert ids(deal.came_back) == sorted(later - set(range(10)))
    assert len(Campaign("never sent").came_back) == 0
    assert stored_keys("*scratch*") == []
