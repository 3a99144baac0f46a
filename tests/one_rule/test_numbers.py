"""A number is read in one way, however it is spelt."""

from decimal import Decimal

import pytest

from tests.one_rule.asking import TODAY, api, download
from visits.audiences import Audience
from visits.funnels import EventWith, Funnel
from visits.stats import Stats
from visits.tracking import flush, track


def buy(name, values):
    for user, value in enumerate(values):
        track("signup", user_id=user)
        track("buy", user_id=user, **{name: value})
    flush()


@pytest.mark.parametrize(
    ("amounts", "total"),
    [([10, "20"], "30"), ([0.1, "0.20", Decimal("0.3")], "0.6"), ([10, "-2.5", "free", True], "7.5")],
)
def test_events_and_goals_add_up_alike(amounts, total):
    buy("revenue", amounts)
    assert (
        Stats().event("buy").properties[0].sum
        == api("event?name=buy")["properties"][0]["sum"]
        == float(total)
    )
    assert list(Stats(goal="buy").report().goal.revenue.values()) == [Decimal(total)]


def test_the_spellings_of_a_number_are_one_row(owner_client):
    buy("size", [5, 5.0, "5", "5.00"])
    [row] = download(owner_client, "/analytics/events/properties.csv?name=buy")
    assert int(row["events"]) == Stats(filters=f"property.size={row['value']}").report().visits == 4
    [group] = Funnel(["signup", "buy"], split="property.size").analyze(TODAY, TODAY).split.groups
    assert group.reached == [4, 4]


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        (Decimal("49.00"), ["49", "49.0", "49.00"]),
        (19.90, ["19.9", "19.90"]),
        ("-0.50", ["-0.5"]),
        (1e3, ["1000"]),
    ],
)
def test_every_spelling_finds_a_number(value, spellings):
    buy("price", [value, 7])
    for typed in spellings:
        assert Stats(filters=f"property.price={typed}").report().visits == 1
        assert list(Audience.did("buy", TODAY, filters=f"property.price={typed}")) == ["0"]
        for given in (typed, float(typed)):
            assert Funnel(["signup", EventWith("buy", "price", given)]).report(TODAY, TODAY)[1].reached == 1


@pytest.mark.parametrize("name", ["big", "revenue"])
@pytest.mark.parametrize("value", [1e308, -1e308, "1e308", "1e999", "Infinity", "NaN"])
def test_a_huge_sum_is_valid_json(owner_client, name, value):
    buy(name, [value, value])
    assert api("event?name=buy")["properties"][0]["sum"] is None
    assert api("report?goal=buy")["goal"]["conversions"] == len(api("event/log?name=buy")["events"]) == 2
    assert owner_client.get("/analytics/events/?name=buy").status_code == 200
