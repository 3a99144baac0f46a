"""Filtered audiences and events, curves of retention and the map equal plain Python over random traffic."""

import csv
import random
from collections import Counter, defaultdict
from datetime import timedelta

import pytest
import time_machine
from django_countries import countries

from tests.support.pages import chart
from tests.visits.test_against_plain_counts import (
    CALENDAR,
    by_time,
    plain_visits,
    random_hits,
    send,
    values_of,
)
from tests.visits.test_growth_against_plain_python import (
    FILTERS,
    FIRST,
    LAST,
    SECOND,
    between,
    paying,
    properties_of,
)
from visits.audiences import Audience
from visits.audiences.curves import retention_curves
from visits.stats import Stats, save_filter, save_page_group

DAYS = [FIRST, SECOND, LAST, LAST + timedelta(days=1)]

pytestmark = pytest.mark.django_db


def with_more_users(hits, rng):
    """Each user becomes several, who are there on only some of the days."""
    names = defaultdict(lambda: rng.randrange(5))

    def renamed(hit):
        user = f"{hit.user}-{names[hit.user, hit.time // 7200]}"
        return hit._replace(user=user, visitor=f"u:{user}", browser_key=user) if hit.user else hit

    return list(map(renamed, hits))


def day_of(hit):
    return CALENDAR.day_of(hit.time)


def firsts(pairs):
    """For each user, the earliest of some hits, each with its visit."""
    return {hit.user: (hit, visit) for hit, visit in sorted(pairs, key=lambda one: -one[0].time) if hit.user}


def events_in(visits, name):
    return [(hit, visit) for visit in visits for hit in visit if hit.event == name]


def first_visits(visits):
    return firsts((visit[0], visit) for visit in visits if any(hit.page for hit in visit))


def passes(text, hit, visit):
    """An event that has the property must itself have a value that passes."""
    has_it = text.startswith("property.") and "plan" in properties_of(hit)
    return FILTERS[text](visit) and (not has_it or FILTERS[text]([hit]))


def check_audiences(visits, text):
    days, asked = (SECOND, LAST), FILTERS[text]
    early, late = between(visits, FIRST, FIRST), between(visits, *days)
    old = {visit[0].user for visit in early} | {""}
    assert set(Audience.active(*days, filters=text)) == {one[0].user for one in late if asked(one)} - {""}
    new = {user for user, (_, visit) in first_visits(visits).items() if asked(visit)} - old
    assert set(Audience.first_seen(*days, filters=text)) == new
    did = {hit.user for hit, visit in events_in(late, "e") if passes(text, hit, visit)} - {""}
    assert set(Audience.did("e", *days, filters=text)) == did
    assert set(Audience.first_did("e", *days, filters=text)) == {
        user
        for user, (hit, visit) in firsts(events_in(visits, "e")).items()
        if day_of(hit) > FIRST and asked([hit] if text.startswith("property.") else visit)
    }


def check_events(visits, text):
    stats, late = Stats(SECOND, LAST, filters=text), between(visits, SECOND, LAST)
    found = {name: [hit for hit, visit in events_in(late, name) if passes(text, hit, visit)] for name in "ef"}
    assert {one.name: one.events for one in stats.events()} == {name: len(found[name]) for name in found}
    summary, hits = stats.event("e"), found["e"]
    assert (summary.events, summary.users) == (len(hits), len({hit.user for hit in hits} - {""}))
    plans = {top.value: top.events for one in summary.properties if one.name == "plan" for top in one.top}
    assert plans == Counter(filter(None, (properties_of(hit).get("plan") for hit in hits)))
    assert [one.when.timestamp() for one in stats.event_log("e")] == sorted(map(by_time, hits))
    return hits


def check_pages(client, visits, text, events):
    given = {"from": SECOND, "to": LAST, "interval": "day", **dict([text.split("=")])}
    drawn = chart(client.get("/analytics/events/", {**given, "name": "e"}), "counts")["series"][0]["values"]
    assert drawn == [sum(day_of(hit) == day for hit in events) for day in (SECOND, LAST)]
    chosen = filter(FILTERS[text], between(visits, SECOND, LAST))
    shapes = Counter(countries.numeric(one[0].country, padded=True) for one in chosen if one[0].country)
    on_map = chart(client.get("/analytics/map/", given), "countries")
    assert {shape: one["visits"] for shape, one in on_map.items()} == shapes


def check_curves(client, visits, by, start, back, first_time):
    def users_on(day, event):
        hits = (hit for visit in between(visits, day, day) for hit in visit)
        return {hit.user for hit in hits if event in (None, hit.event)} - {""}

    if by == "property.plan":
        values = {
            user: properties_of(hit).get("plan", "")
            for user, (hit, _) in firsts(events_in(visits, "f")).items()
        }
    else:
        values = {user: "".join(values_of(visit, by)) for user, (_, visit) in first_visits(visits).items()}
    expected, seen = Counter(), users_on(FIRST, start)
    for at, day in enumerate(DAYS[1:3], 1):
        for user in users_on(day, start) - (seen if first_time else set()):
            for offset, later in enumerate(DAYS[at : at + 2]):
                expected[values.get(user, ""), str(day), offset, "users"] += 1
                expected[values.get(user, ""), str(day), offset, "returned"] += user in users_on(later, back)
        seen |= users_on(day, start)

    event = "f" if by == "property.plan" else None
    found = retention_curves(by, "day", 2, LAST, event=event, start=start, back=back, first_time=first_time)
    counted = Counter()
    for group in found.groups:
        for cohort in group.cohorts:
            for offset, returned in enumerate(cohort.returned):
                counted[group.value, str(cohort.first), offset, "users"] = cohort.users
                counted[group.value, str(cohort.first), offset, "returned"] = returned
        for offset, point in enumerate(group.curve):
            days = [str(SECOND), str(LAST)]
            sums = [
                sum(expected[group.value, day, offset, name] for day in days)
                for name in ("users", "returned")
            ]
            assert (point.users, point.returned, point.share) == (*sums, sums[1] / sums[0])
    assert +counted == +expected
    assert len(found.groups) > 1

    who = {
        (True, None): "first_seen",
        (False, None): "active",
        (True, "e"): "first_did:e",
        (False, "e"): "did:e",
    }
    given = {"start": who[first_time, start], "back": f"did:{back}" if back else "active", "unit": "day"}
    given |= {"periods": 2, "last": LAST, "split": by.partition(".")[0], "event": "f", "property": "plan"}
    lines = b"".join(client.get("/analytics/retention.csv", given).streaming_content).decode().splitlines()
    in_file = {
        (row[by], row["first"], int(row["periods_later"]), name): int(row[name])
        for row in csv.DictReader(lines)
        for name in ("users", "returned")
    }
    assert +Counter(in_file) == +expected


@pytest.mark.parametrize("seed", range(2))
def test_each_answer_equals_plain_python(configure, owner_client, seed):
    configure(TIME_ZONE="Europe/Stockholm", KEEP_DAYS={"events": None})
    rng = random.Random(seed)
    hits = sorted((paying(hit, rng) for hit in with_more_users(random_hits(rng), rng)), key=by_time)
    visits = plain_visits(hits)
    save_page_group("Ones", ["/1*"])
    save_page_group("Small", ["/1", "/2", "/3"])
    save_filter("Phones", ["device=Mobile", "country!=DE"])
    with time_machine.travel(CALENDAR.start_of(LAST + timedelta(days=5))):
        send(rng.sample(hits, len(hits)) if seed else hits, rng)
        for text in list(FILTERS)[seed::2]:
            check_audiences(visits, text)
            check_events(visits, text)
        check_pages(owner_client, visits, "page!~=*2", check_events(visits, "page!~=*2"))
        for by in ("source", "utm_campaign", "property.plan"):
            for start in (None, "e"):
                check_curves(
                    owner_client, visits, by, start, rng.choice([None, "e", "f"]), rng.random() < 0.6
                )
