import pytest
import time_machine

from tallyboard.errors import InvalidInput, NotFound
from tests.support.internals import open_site
from tests.support.people import come, day, do, ids, noon
from visits.audience_rules import AudienceRule
from visits.audiences import Audience
from visits.audiences.overlap import regions
from visits.campaigns import Campaign
from visits.funnels import Funnel
from visits.segments import Segment

pytestmark = pytest.mark.django_db


def rule(*parts):
    return AudienceRule.parse(open_site(), list(parts))


def test_a_saved_audience_keeps_its_dates_relative():
    come(15, 1, 2)
    come(40, 2, 3)
    rule(
        {"kind": "active", "period": "last-month"}, {"join": "minus", "kind": "active", "period": "7d"}
    ).save("Gone")
    for today, expected in ((41, [1]), (50, [1, 2]), (70, [2, 3])):
        with time_machine.travel(noon(today)):
            assert ids(Audience.saved("Gone")) == expected


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ({"kind": "everyone"}, [1, 2, 3, 4, 5]),
        ({"kind": "every_day", "period": "month"}, [1]),
        ({"kind": "first_seen", "period": "ago", "first_ago": 1, "last_ago": 0}, [3]),
        (
            {"kind": "did", "name": "buy", "period": "dates", "first": "2025-01-02", "last": "2025-01-02"},
            [1, 3],
        ),
        ({"kind": "first_did", "name": "buy", "period": "today"}, [3]),
        ({"kind": "dropped", "name": "Twice", "step": 1}, [3]),
        ({"kind": "reached", "name": "Twice", "step": 2}, [1]),
        ({"kind": "segment", "name": "beta"}, [4]),
        ({"kind": "received", "name": "deal"}, [1, 5]),
        ({"kind": "came_back", "name": "deal"}, [1]),
    ],
)
def test_each_kind_of_part_finds_its_users(part, expected):
    come(0, 1, 2)
    do("buy", 1, 1)
    do("buy", 2, 1, 3)
    Funnel(["buy", "buy"]).save("Twice")
    Segment("beta").add(4)
    for user in (1, 5):
        Campaign("deal").claim(user, when=noon(1))
    with time_machine.travel(noon(10 if part["kind"] == "dropped" else 2)):
        assert ids(rule(part).audience()) == expected


@pytest.mark.parametrize("joins", [("or", "minus"), ("minus", "or"), ("xor", "and"), ("xor", "xor")])
def test_the_included_regions_add_up_to_the_audience(joins):
    for bit, name in enumerate("abc"):
        Segment(name).update(user for user in range(70) if user >> bit & 1)
    made = rule(
        *(
            {"kind": "segment", "name": name, "join": join}
            for name, join in zip("abc", ("and", *joins), strict=True)
        )
    )
    found = regions(made.audiences())
    assert (len(found), sum(found.values())) == (7, 61)
    assert sum(count for region, count in found.items() if made.includes(region)) == len(made.audience())


@pytest.mark.parametrize("kind", ["segment", "received", "did", "saved", "dropped"])
def test_a_name_that_matches_nothing_is_an_error_and_not_an_empty_set(kind):
    with pytest.raises(NotFound, match="'typo'"):
        rule({"kind": "everyone"}, {"join": "minus", "kind": kind, "name": "typo"}).audience()


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"kind": "did"}, "needs a name"),
        ({"kind": "active", "period": "dates", "first": day(1)}, "both ends"),
        ({"kind": "active", "first": day(1), "last": day(2)}, "need the period 'dates'"),
        ({"kind": "active", "period": "dates", "first": day(2), "last": day(1)}, "before the first"),
        ({"kind": "active", "perod": "7d"}, "Part 1 perod"),
    ],
)
def test_a_bad_part_is_refused_with_its_cause(part, cause):
    with pytest.raises(InvalidInput, match=cause):
        rule(part)


def test_saved_audiences_nest_but_neither_in_a_circle_nor_without_bound():
    come(1, 1)
    rule({"kind": "everyone"}).save("a")
    rule(*[{"kind": "saved", "name": "a"}] * 6).save("b")
    assert ids(Audience.saved("b")) == [1]
    with pytest.raises(InvalidInput, match="part of itself"):
        rule({"kind": "saved", "name": "b"}).save("a")
    with pytest.raises(InvalidInput, match="at most 20"):
        rule(*[{"kind": "saved", "name": "b"}] * 3).save("c")
