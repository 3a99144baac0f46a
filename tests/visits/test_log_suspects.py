import random
from collections import Counter

import pytest

from tests.support.access_logs import line
from tests.support.traffic import FIREFOX, report, table
from visits.hits import HitFlag
from visits.ingest.access_logs import counting

pytestmark = pytest.mark.django_db

HOME = "https://example.com/"


def visit(number, *paths, referrer="-", **details):
    details = {"client": f"198.51.100.{number}"} | details
    return [line(number * 60 + at, path, referrer=referrer, **details) for at, path in enumerate(paths)]


def person(number, **details):
    return visit(number, "/person", "/site.css?v=2", referrer=HOME, **details)


SWEEPER = visit(1, "/sweeper", "/sweeper", "/sweeper", "/logo.png")
ROBOT = visit(2, "/robot", referrer=HOME) + visit(2, "/robots.txt", status=404)
INNOCENT = [
    *person(3),
    *visit(4, "/brief", "/brief"),
    *visit(5, "/typist", "/typist", "/typist", "/app.js"),
    *visit(6, *["/cached"] * 3),
    *visit(6, *["/cached"] * 4, referrer=HOME),
]


@pytest.fixture
def signs(monkeypatch):
    """The pageviews that were sent, by their page and those of their signs that an import sets."""
    sent, encode = Counter(), counting.encode

    def noting(batch, calendar):
        assert all(hit.signs & HitFlag.SERVER for hit in batch.hits)
        wanted = HitFlag.ROBOTS | HitFlag.NO_STYLES | HitFlag.TRUSTED
        sent.update((hit.page, hit.signs & wanted) for hit in batch.hits if hit.signs & wanted)
        return encode(batch, calendar)

    monkeypatch.setattr(counting, "encode", noting)
    return sent


@pytest.mark.parametrize("seed", range(3))
def test_browsers_are_judged_across_files_in_any_order(run_import, signs, seed):
    lines = [*SWEEPER, *ROBOT, *INNOCENT]
    random.Random(seed).shuffle(lines)
    run_import(lines[10:], earlier=[lines[:10]])
    assert signs == {("/sweeper", HitFlag.NO_STYLES): 3, ("/robot", HitFlag.ROBOTS): 1}


def test_the_summary_says_how_many_were_marked(run_import):
    printed = run_import([*SWEEPER, *ROBOT, *INNOCENT])
    assert "17 counted as pageviews" in printed
    assert "4 were marked as suspected" in printed
    assert "report --include-suspected" in printed


@pytest.mark.parametrize(
    "lines",
    [
        [*SWEEPER, *person(3), *(one for n in range(10, 20) for one in visit(n, "/", referrer=HOME))],
        [one.replace(HOME, "-") for one in SWEEPER + INNOCENT],
        [one.replace(FIREFOX, "-") for one in SWEEPER + INNOCENT],
        [
            one
            for n in range(10)
            for one in visit(n, "/", "/", "/robots.txt", client="10.0.0.5", agent=f"{FIREFOX}.{n}")
        ],
    ],
    ids=["styles on a CDN", "no referrers", "no agents", "behind a proxy"],
)
def test_a_log_that_cannot_tell_suspects_nobody(run_import, signs, lines):
    assert "suspected" not in run_import(lines)
    assert not signs


def test_a_signed_in_user_is_trusted(run_import, signs):
    run_import([*(one.replace(" - - ", " - ana ") for one in SWEEPER + ROBOT), *INNOCENT])
    assert signs == {("/sweeper", HitFlag.TRUSTED): 3, ("/robot", HitFlag.TRUSTED): 1}


def test_including_bots_trusts_everyone(run_import, signs):
    assert "suspected" not in run_import([*SWEEPER, *ROBOT, *INNOCENT], "--include-bots")
    assert ({sign for _, sign in signs}, signs.total()) == ({HitFlag.TRUSTED}, 17)


def test_suspected_visits_are_kept_but_out_of_the_figures(run_import):
    run_import([*SWEEPER, *ROBOT, *INNOCENT])
    people = {"/person", "/brief", "/typist", "/cached"}
    assert set(table("page")) == people
    assert set(table("page", "include_suspected=1")) == people | {"/sweeper", "/robot"}
    assert (report().pageviews, report("include_suspected=1").pageviews) == (13, 17)


def test_a_bot_that_signs_in_or_is_included_stays_in_the_figures(run_import):
    run_import([one.replace(" - - ", " - ana ") for one in ROBOT])
    run_import([*SWEEPER, *INNOCENT], "--include-bots")
    assert report().pageviews == 17
