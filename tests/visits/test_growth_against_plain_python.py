"""Goals, patterns, comparisons and flows equal plain Python over the same random traffic."""

import json
import random
import re
from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal
from itertools import groupby, pairwise

import pytest

from tests.support.internals import open_site
from tests.visits.test_against_plain_counts import (
    CALENDAR,
    by_time,
    plain_visits,
    random_hits,
    send,
    values_of,
)
from visits.audience_rules import AudienceRule, Part
from visits.dimensions import LABELS
from visits.hits import HitFlag
from visits.stats import Stats, save_filter, save_page_group
from visits.values import encode_properties

FIRST, SECOND, LAST = date(2025, 10, 25), date(2025, 10, 26), date(2025, 10, 27)
GROUPS = {"Ones": ["/1*"], "Small": ["/1", "/2", "/3"], "Empty": ["/nowhere/*"]}

pytestmark = pytest.mark.django_db


def paying(hit, rng):
    hit = hit._replace(signs=HitFlag.TRUSTED | HitFlag.SERVER)
    if not hit.event:
        return hit
    properties = {"plan": rng.choice(["free", "pro"])} if rng.random() < 0.8 else {}
    if rng.random() < 0.8:
        amount = Decimal(rng.randrange(-500, 10**6)) / 100
        properties |= {"revenue": amount, "currency": rng.choice(["EUR", "USD"])}
    return hit._replace(properties=encode_properties(properties))


def properties_of(hit):
    return {name: json.loads(value, parse_float=Decimal) for name, value in (hit.properties or {}).items()}


def matches(pattern, text):
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text))


def groups_of(visit, name):
    if name != "page_group":
        return values_of(visit, name)
    pages = values_of(visit, "page")
    return {
        group for group, listed in GROUPS.items() for one in listed for page in pages if matches(one, page)
    }


def between(visits, first, last):
    return [visit for visit in visits if first <= CALENDAR.day_of(visit[0].time) <= last]


def rows_of(stats, name, **options):
    table = stats.table(name, **options)
    return {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def having(visits, name):
    found = defaultdict(list)
    for visit in visits:
        for value in groups_of(visit, name):
            found[value].append(visit)
    return found


FILTERS = {
    "page~=/1*": lambda visit: any(hit.page.startswith("/1") for hit in visit),
    "page!~=*2": lambda visit: not any(hit.page.endswith("2") for hit in visit),
    "exit_page~=/*1*": lambda visit: any("1" in page for page in values_of(visit, "exit_page")),
    "source~=a*": lambda visit: visit[0].origin.source == "A",
    "country~=Swe*": lambda visit: visit[0].country == "SE",
    "signed_in=yes": lambda visit: bool(visit[0].user),
    "signed_in!=yes": lambda visit: not visit[0].user,
    "page_group=Small": lambda visit: "Small" in groups_of(visit, "page_group"),
    "page_group!=Ones": lambda visit: "Ones" not in groups_of(visit, "page_group"),
    "property.plan=pro": lambda visit: any(properties_of(hit).get("plan") == "pro" for hit in visit),
    "property.plan!=free": lambda visit: all(properties_of(hit).get("plan") != "free" for hit in visit),
    "saved_filter=Phones": lambda visit: visit[0].software.device == "Mobile" and visit[0].country != "DE",
}


def check_filters(visits, rng):
    users = {hit.user for visit in between(visits, FIRST, FIRST) for hit in visit if hit.event == "e"} - {""}
    AudienceRule(open_site(), [Part(kind="did", name="e", period="dates", first=FIRST, last=FIRST)]).save(
        "Early"
    )
    asked = FILTERS | {"audience=Early": lambda visit: visit[0].user in users}
    for texts in [*([one] for one in asked), *(rng.sample(list(asked), 2) for _ in range(4))]:
        if len({text.partition("=")[0] for text in texts}) == len(texts):
            chosen = [visit for visit in visits if all(asked[text](visit) for text in texts)]
            report = Stats(FIRST, LAST, filters=texts).report(None)
            assert report.visits == len(chosen), texts
            expected = {value: len(some) for value, some in having(chosen, "page").items()}
            assert {row.value: row.visits for row in report.breakdowns["page"]} == expected, texts


def check_goal(visits, goal, attribution, name, source=""):
    def reaches(hit):
        return matches(goal, hit.page) if goal.startswith("/") else hit.event == goal

    firsts = {}
    for visit in sorted(visits, key=lambda visit: visit[0].time):
        if visit[0].user and any(hit.page for hit in visit):
            firsts.setdefault(visit[0].user, visit)
    conversions, revenue = Counter(), defaultdict(Counter)
    for visit in between(visits, SECOND, LAST):
        first = firsts.get(visit[0].user, visit) if attribution == "first" else visit
        credited = first if CALENDAR.day_of(first[0].time) <= CALENDAR.day_of(visit[0].time) else visit
        if any(map(reaches, visit)) and source in ("", credited[0].origin.source):
            for value in [None, *groups_of(visit if name == "event" else credited, name)]:
                conversions[value] += 1
                for paid in map(properties_of, filter(reaches, visit)):
                    if "revenue" in paid:
                        revenue[value][paid["currency"]] += paid["revenue"]

    stats = Stats(
        SECOND, LAST, goal=goal, attribution=attribution, filters=[f"source={source}"] * bool(source)
    )
    total, rows = stats.report().goal, rows_of(stats, name)
    assert (total.conversions, total.revenue) == (conversions.pop(None), revenue.pop(None, {}))
    assert {value: row["conversions"] for value, row in rows.items() if row["conversions"]} == conversions
    for value, row in rows.items():
        assert [row.get(f"revenue_{one}", 0) for one in ("EUR", "USD")] == [
            revenue[value][one] for one in ("EUR", "USD")
        ]
        assert row["conversion_rate"] == (conversions[value] / row["visits"] if row["visits"] else None)


def check_table(visits, name):
    now, before = (having(between(visits, day, day), name) for day in (LAST, SECOND))
    rows = rows_of(Stats(LAST, LAST, compare="period"), name, sort="change")
    assert set(rows) == (set(GROUPS) if name == "page_group" else {*now, *before})
    sizes = [abs(row["change"]) for row in rows.values()]
    assert sizes == sorted(sizes, reverse=True)
    for value, row in rows.items():
        some = now[value]
        assert (row["visits"], row["previous_visits"]) == (len(some), len(before[value]))
        assert row["change"] == len(some) - len(before[value])
        if some:
            assert row["bounce_rate"] == sum(len(one) == 1 and not one[0].event for one in some) / len(some)
            assert row["visit_seconds"] == sum(one[-1].time - one[0].time for one in some) / len(some)
        else:
            assert row["bounce_rate"] is row["visit_seconds"] is None


def check_leaving(visits):
    stats, lengths, views = Stats(FIRST, LAST), defaultdict(list), Counter()
    for visit in visits:
        seen = [hit for hit in visit if hit.page]
        views.update(hit.page for hit in seen)
        for hit, following in pairwise(seen):
            lengths[hit.page].append(following.time - hit.time)
    exits = {page: len(some) / views[page] for page, some in having(visits, "exit_page").items()}
    assert {page: row["exit_rate"] for page, row in rows_of(stats, "exit_page").items()} == exits
    means = {page: sum(lengths[page]) / len(lengths[page]) if lengths[page] else None for page in views}
    assert {page: row["page_seconds"] for page, row in rows_of(stats, "page").items()} == pytest.approx(means)


def check_flow(visits, path, text=""):
    before, after, takers = Counter(), Counter(), set()
    for number, visit in enumerate(filter(FILTERS.get(text), visits)):
        steps = [hit.page or hit.event for hit in visit if hit.page or hit.event in path]
        trail = [step for step, _ in groupby(steps)]
        for at in range(len(trail) - len(path) + 1):
            if all(map(matches, path, trail[at:])):
                takers.add(number)
                for counts, others in ((before, trail[:at][::-1]), (after, trail[at + len(path) :])):
                    counts[next((step for step in others if step.startswith("/")), None)] += 1
    flow = Stats(FIRST, LAST, filters=[text] * bool(text)).flow(*path, limit=None)
    assert (flow.times, flow.visits) == (before.total(), len(takers))
    assert {one.page: one.times for one in flow.before} == before
    assert {one.page: one.times for one in flow.after} == after


@pytest.mark.parametrize("seed", range(2))
def test_each_answer_equals_plain_python(configure, seed):
    configure(TIME_ZONE="Europe/Stockholm", KEEP_DAYS={"events": None})
    rng = random.Random(seed)
    hits = sorted((paying(hit, rng) for hit in random_hits(rng)), key=by_time)
    send(rng.sample(hits, len(hits)) if seed else hits, rng)
    visits = plain_visits(hits)
    for name, patterns in GROUPS.items():
        save_page_group(name, patterns)
    save_filter("Phones", ["device=Mobile", "country!=DE"])

    check_filters(visits, rng)
    for name in ("page_group", "event", "page", *rng.sample(list(LABELS), 3)):
        check_table(visits, name)
        for attribution in ("visit", "first"):
            check_goal(visits, rng.choice(["e", "f", "/2*"]), attribution, name, rng.choice(["", "A"]))
    check_leaving(visits)
    for path in (["/1"], ["/1*"], ["e"], ["/1", "/2"], ["/1", "e"], ["e", "/*", "f"]):
        check_flow(visits, path)
        check_flow(visits, path, rng.choice(list(FILTERS)))
