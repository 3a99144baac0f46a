"""The comparison lets a later release say more, and catches everything else."""

import json

import pytest

from tests.release1 import RELEASE
from tests.releases.comparing import differences


def table(columns, *rows):
    return {"columns": columns.split(), "rows": list(rows)}


def report():
    return json.loads((RELEASE.answers / "reports.json").read_bytes())[0]["answer"]


def test_a_changed_figure_deep_in_a_report_is_found():
    now = report()
    visits = now["breakdowns"]["source"][1]["visits"]
    now["breakdowns"]["source"][1]["visits"] += 1
    assert list(differences(report(), now)) == [
        f"answer.breakdowns.source[1].visits was {visits}, and is {visits + 1}"
    ]


def test_a_missing_figure_or_dimension_is_found():
    now = report()
    del now["days"][3]["pageviews"], now["breakdowns"]["os"]
    assert list(differences(report(), now)) == [
        "answer.days[3].pageviews is gone",
        "answer.breakdowns.os is gone",
    ]


@pytest.mark.parametrize(
    ("then", "now"),
    [
        pytest.param({"visits": 3}, {"visits": None}, id="a figure becomes unknown"),
        pytest.param({"visits": 0}, {"visits": 1}, id="zero is not unknown"),
        pytest.param({"visitors": None}, {}, id="an unknown figure goes"),
        pytest.param({"old_rank": None}, {"old_rank": 1}, id="a null that is an answer changes"),
        pytest.param(None, {"rank": 1}, id="a banned player is ranked"),
        pytest.param({"share": 0.25}, {"share": 0.250001}, id="a share drifts"),
        pytest.param({"changed": True}, {"changed": 1}, id="a type changes"),
        pytest.param(["1", "2"], ["2", "1"], id="the order changes"),
        pytest.param(["1"], ["1", "2"], id="a user comes"),
        pytest.param(["1", "2"], ["1"], id="a user goes"),
        pytest.param(table("page visits", ["/", 3]), table("page visits", ["/", 4]), id="a cell changes"),
        pytest.param(table("page visits", ["/", 3]), table("page visits", ["/"]), id="a cell goes"),
        pytest.param(table("page visits"), table("page"), id="a column goes"),
        pytest.param(table("page visits", ["/", 3]), table("visits page", [3, "/"]), id="a column moves"),
        pytest.param(table("page visits", ["/", 3]), table("page visits"), id="a row goes"),
        pytest.param(
            table("id expires", ["1", ""]), table("id expires", ["1", "2030"]), id="an expiry comes"
        ),
    ],
)
def test_a_change_fails(then, now):
    assert list(differences(then, now))


@pytest.mark.parametrize(
    ("then", "now"),
    [
        pytest.param({"visits": 3}, {"visits": 3, "revenue": 1}, id="a field"),
        pytest.param({"breakdowns": {"os": []}}, {"breakdowns": {"os": [], "city": [1]}}, id="a dimension"),
        pytest.param(table("page", ["/"]), table("page visitors", ["/", 2]), id="a last column"),
        pytest.param({"visitors": None}, {"visitors": 2}, id="a figure that was unknown"),
        pytest.param(table("visitors", [""]), table("visitors", ["2"]), id="the same in a CSV file"),
        pytest.param(
            {"columns": ["page"], "rows": None}, table("page", ["/"]), id="a table that was unknown"
        ),
    ],
)
def test_an_addition_passes(then, now):
    assert list(differences(then, now)) == []
