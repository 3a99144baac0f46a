"""The names that release 2's questions may use. Whatever comes from Tallyboard is in docs/public-api.md."""

import json

from django.contrib.auth.models import AnonymousUser, User
from django.test import RequestFactory
from django.urls import resolve
from more_itertools import map_reduce

from leaderboard.signals import season_ended
from tests.releases import vocabulary
from tests.releases.plain import plain
from tests.releases.scene import AGENTS, release_of_this_process
from tests.releases.vocabulary import *  # noqa: F403
from tests.releases.vocabulary import command, day, pick, rows
from visits.audiences.curves import retention_curves
from visits.funnels import EventWith, Page
from visits.stats import Stats

__all__ = [
    "EventWith", "Page", "beacon", "by_day", "credit", "fields", "hits", "import_plausible", "january",
    "listed", "retention_curves", "rewarded", "stats", "totals",
]  # fmt: skip
__all__ += vocabulary.__all__

_FIGURES = "visitors users visits pageviews bounce_rate visit_seconds"


def january(number):
    return day(1, number, 2026)


def stats(first, last=None, **options):
    """Return the statistics of one day or a range, without a comparison unless one is asked for."""
    return Stats(first, last or first, **{"compare": "none", **options})


def totals(*days, more="", **options):
    report = plain(stats(*days, **options).report(limit=1))
    return pick(report, f"{_FIGURES} script_share engaged_seconds {more}")


def by_day(*days, figures=_FIGURES, **options):
    """Return the figures of each day that has any, as a table."""
    found = plain(stats(*days, **options).report(limit=1).days)
    return _table([one for one in found if one["visits"] != 0], f"date {figures} imported")


def listed(names, *days, **options):
    """Return these whole lists of a report, as tables."""
    found = plain(stats(*days, **options).report(limit=None).breakdowns)
    return {name: _table(found[name], "value visits visitors users pageviews") for name in names.split()}


def credit(names, *days, **options):
    """Return a goal's totals and these lists. They are sorted by value, since their ranking may improve."""
    report = plain(stats(*days, **options).report(limit=None))
    return {"goal": report["goal"]} | {
        name: _table(
            sorted(report["breakdowns"][name], key=lambda row: row["value"]),
            "value visits conversions conversion_rate revenue",
        )
        for name in names.split()
    }


def hits(date, *flags):
    """Return a day's exported hits, visit by visit. What a visit's id looks like is not promised."""
    table = rows(command("export_hits", "--from", str(date), "--to", str(date), *flags))
    position = table["columns"].index("visit")
    visits = map_reduce(table["rows"], lambda row: row.pop(position))
    del table["columns"][position]
    return {**table, "rows": [row for visit in sorted(visits.values()) for row in visit]}


def beacon(name, path, address, agent="firefox", *, user=None, host="shop.example", headers=None, **body):
    """Post to the event endpoint as the script does, at the time on the clock."""
    url = "/analytics/api/event"
    request = RequestFactory().post(
        url,
        json.dumps({"name": name, "url": f"http://{host}{path}", **body}),
        "text/plain",
        REMOTE_ADDR=address,
        headers={"user-agent": AGENTS[agent], "host": "shop.example", **(headers or {})},
    )
    request.user = User(pk=user) if user else AnonymousUser()
    response = resolve(url).func(request)
    assert response.status_code == 202, response.content


def import_plausible(*flags):
    command("import_plausible", str(release_of_this_process().data / "plausible.zip"), *flags)


def fields(names, records):
    return [{name: getattr(record, name) for name in names.split()} for record in records]


def rewarded(end):
    """Return the winners that `season_ended` announces while `end` runs."""
    sent = []

    def receive(board, season, rewards, **others):
        winners = {name: fields("player rank tier next_tier", some) for name, some in rewards.items()}
        sent.append([board.slug, season.name, winners])

    season_ended.connect(receive)
    end()
    season_ended.disconnect(receive)
    return sent


def _table(records, names):
    return {"columns": names.split(), "rows": [list(pick(one, names).values()) for one in records]}
