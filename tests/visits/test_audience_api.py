from datetime import timedelta

import pytest
import time_machine
from django.test import Client

from tallyboard.models import ApiToken, Scope
from tests.support.internals import open_site
from tests.support.people import come, do, noon
from visits.audience_rules import AudienceRule, Part
from visits.campaigns import Campaign
from visits.funnels import Funnel
from visits.segments import Segment

LAPSED = {"parts": [{"kind": "active"}, {"join": "minus", "kind": "active", "period": "7d"}]}


@pytest.fixture(autouse=True)
def _data(db):
    with time_machine.travel(noon(10)):
        come(1, 1, 2, 3)
        do("buy", 8, 1, 2, price=5)
        do("buy", 9, 1, price=7)
        Segment("x").add(3)
        Campaign("x").claim(1, when=noon(1))
        Funnel(["buy", "buy"], timedelta(hours=36)).save("x")
        AudienceRule(open_site(), [Part(kind="active")]).save("x")
        yield


def ask(route, body=None, scope=Scope.USERS_WRITE):
    secret = ApiToken(name="test", scope=scope, target="default").issue()
    client, address = (
        Client(headers={"Authorization": f"Bearer {secret}"}),
        f"/analytics/api/sites/default/{route}",
    )
    return client.get(address) if body is None else client.post(address, body, "application/json")


def holds(found, expected):
    """Whether the reply has what is expected, and perhaps more fields."""
    if isinstance(expected, dict):
        return all(holds(found[name], value) for name, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.mark.parametrize(
    ("scope", "route", "body", "expected"),
    [
        ("traffic", "audiences", None, [{"name": "x", "parts": [{"kind": "active", "period": "30d"}]}]),
        ("traffic", "audience?name=x", None, {"users": 3}),
        ("traffic", "query/count", LAPSED, {"users": 1}),
        (
            "traffic",
            "engagement?from=2025-01-06&unit=week",
            None,
            {"lifecycle": [{"returning": 2, "lapsed": 1}]},
        ),
        ("traffic", "retention?periods=2&back=buy", None, [{"users": 3, "returned": [0, 2]}, {"users": 0}]),
        ("traffic", "events?from=2025-01-09&to=2025-01-09", None, [{"name": "buy", "events": 1}]),
        ("traffic", "event?name=buy", None, {"users": 2, "properties": [{"events": 3, "sum": None}]}),
        ("traffic", "funnels", None, [{"steps": ["buy", "buy"]}]),
        ("traffic", "funnel?name=x", None, [{"reached": 2, "dropped": 1}, {"share": 0.5}]),
        ("traffic", "segments", None, [{"name": "x", "users": 1}]),
        ("traffic", "campaigns", None, [{"name": "x", "received": 1, "failed": 0}]),
        ("traffic", "campaigns/compare?name=x", None, [{"group": "any", "users": 1, "came_back": 1}]),
        ("users", "audience/users?name=x&limit=2", None, {"users": 3, "user_ids": ["1", "2"], "cursor": 2}),
        ("users", "audience/users?name=x&cursor=2", None, {"user_ids": ["3"], "cursor": None}),
        ("users", "query/users", LAPSED, {"user_ids": ["3"]}),
        ("users", "user?id=3", None, {"active_days": ["2025-01-01"], "segments": [{"name": "x"}]}),
        (
            "users",
            "event/log?name=buy&limit=1",
            None,
            {"events": [{"user_id": "1", "properties": {"price": 7}}]},
        ),
        ("users", "funnel/dropped?name=x&step=1", None, {"user_ids": ["2"]}),
        ("users", "segment/users?name=x", None, {"user_ids": ["3"]}),
        (
            "users",
            "campaign/deliveries?name=x",
            None,
            {"deliveries": [{"user_id": "1", "state": "received"}]},
        ),
        (
            "users_write",
            "segment/add?name=x",
            {"user_ids": [3, "a"], "expires": "2030-01-01T00:00Z"},
            {"changed": 1},
        ),
        ("users_write", "segment/remove?name=x", {"user_ids": [3]}, {"changed": 1}),
        ("users_write", "campaign/claim?name=x", {"user_id": 1}, {"claimed": False}),
        ("users_write", "campaign/claim?name=x", {"user_id": 2}, {"claimed": True}),
    ],
)
def test_a_route_answers_its_scope_and_refuses_the_one_below(scope, route, body, expected):
    below = {"traffic": "board_write", "users": "traffic", "users_write": "users"}[scope]
    assert ask(route, body, below).status_code == 403
    reply = ask(route, body, scope).json()
    assert holds(reply, expected), reply


def test_rare_property_values_need_the_scope_for_users():
    tops = [
        ask("event?name=buy", scope=scope).json()["properties"][0]["top"] for scope in ("traffic", "users")
    ]
    assert tops == [[], [{"value": 5, "events": 2}, {"value": 7, "events": 1}]]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("audience?name=nope", None, 404),
        ("audience?name=%00", None, 400),
        ("query/count", {"parts": [{"kind": "did"}]}, 422),
        ("query/count", {"parts": [{"kind": "segment", "name": "\ud800"}]}, 400),
        ("events?from=0001-01-01", None, 400),
        ("events?form=2025-01-01", None, 400),
        ("funnel/dropped?name=x&step=2", None, 404),
        ("segment/add?name=x", {"user_ids": [1], "expire": "2030-01-01T00:00Z"}, 422),
        ("segment/add?name=x", {"user_ids": [1, ""]}, 400),
        ("campaign/claim?name=x", {"user_id": True}, 422),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(route, body, status):
    assert ask(route, body).status_code == status
    assert list(Segment("x")) == ["3"]


def test_the_reference_lists_these_routes(client):
    assert "campaign/claim" in client.get("/analytics/api/docs").text
