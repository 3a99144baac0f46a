"""Nothing in a release's public API goes."""

import argparse
import json
from typing import NamedTuple

import pytest

from tests.releases.scene import all_releases
from tests.releases.surface import describe, losses
from tests.releases.surface.python import facts_of
from tests.releases.surface.site import flags
from visits import tracking

each_release = pytest.mark.parametrize("release", all_releases(), ids=str)


def lost(then, now):
    return list(losses({"it": then}, {"it": now}))


@each_release
def test_all_of_a_release_is_still_there(release):
    problems = list(losses(json.loads(release.surface.read_bytes()), describe()))
    assert not problems, "\n".join(problems)


@each_release
def test_removals_from_the_product_are_caught(release, monkeypatch):
    from analytics_site import urls
    from visits.audiences import Audience

    monkeypatch.delattr(Audience, "first_did")
    monkeypatch.setattr(tracking, "flush", lambda site: None)
    monkeypatch.setattr(
        urls, "urlpatterns", [one for one in urls.urlpatterns if str(one.pattern) != "health/"]
    )
    assert set(losses(json.loads(release.surface.read_bytes()), describe())) >= {
        "python visits.audiences:Audience.first_did is gone",
        "python visits.tracking:flush now requires site",
        "route /health/ is gone",
    }


@pytest.mark.parametrize(
    ("now", "loss"),
    [
        (lambda player, *, site=None: 0, "has lost: takes count at 1"),
        (lambda who, count=5, *, site=None: 0, "has lost: takes player at 0"),
        (lambda player, size=1, count=5, *, site=None: 0, "has lost: takes count at 1"),
        (lambda player, count=6, *, site=None: 0, "has lost: count=5"),
        (lambda player, *, count=5, site=None: 0, "has lost: takes count at 1"),
        (lambda player, count=5, site=None: 0, "has lost: takes site by keyword only"),
        (lambda player, count=5, *, site=None, period: 0, "now requires period"),
    ],
)
def test_a_changed_argument_is_caught(now, loss):
    assert f"it {loss}" in lost(facts_of(lambda player, count=5, *, site=None: 0), facts_of(now))


def test_new_optional_arguments_and_new_names_pass():
    then = {"it": facts_of(lambda player, count=5: 0)}
    now = {"it": facts_of(lambda player=None, count=5, size=1, *, site=None: 0), "new": ["requires much"]}
    assert list(losses(then, now)) == []


def test_a_returned_field_may_come_last_but_not_go_or_move():
    def returning(fields):
        def read() -> list[NamedTuple("Record", [(field, int) for field in fields.split()])] | None: ...

        return facts_of(read)

    then = returning("score rank")
    assert lost(then, returning("score rank name")) == []
    assert lost(then, returning("score")) == ["it has lost: returns .rank at 1"]
    assert lost(then, returning("score name rank")) == ["it has lost: returns .rank at 1"]


def test_a_body_may_gain_a_required_field_only_within_a_new_object():
    then = ["takes body .scores"]
    assert lost(then, [*then, "takes body .team", "requires body .team.id"]) == []
    assert lost(then, [*then, "requires body .scores.team"]) == ["it now requires body .scores.team"]
    assert lost(then, [*then, "requires body .team"]) == ["it now requires body .team"]


def test_a_flag_or_its_choice_may_come_but_not_go():
    def offering(flag, *choices):
        return list(flags([argparse.ArgumentParser().add_argument(flag, choices=choices)]))

    then = offering("--period", "7d", "all")
    assert lost(then, offering("--period", "7d", "14d", "all")) == []
    assert lost(then, offering("--period", "7d")) == ["it has lost: --period may be all"]
    assert "it has lost: --period takes 1" in lost(then, offering("--range", "7d", "all"))
