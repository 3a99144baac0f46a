"""Funnels of pages and events equal a search of each person's hits, over the same random traffic."""

import random
from collections import defaultdict
from datetime import timedelta
from statistics import median

import pytest

from tests.visits.test_against_plain_counts import (
    CALENDAR,
    by_time,
    plain_visits,
    random_hits,
    send,
    signing_in,
    values_of,
)
from tests.visits.test_growth_against_plain_python import (
    FILTERS,
    FIRST,
    LAST,
    SECOND,
    matches,
    paying,
    properties_of,
)
from visits.dimensions import GATHERED, LABELS
from visits.funnels import EventWith, Funnel, Page

STEPS = [Page("/1"), Page("/2"), Page("/1*"), Page("/*"), "e", "f", EventWith("e", "plan", "PRO")]
ASKED = ["page~=/1*", "source~=a*", "signed_in=yes", "property.plan=pro", "property.plan!=free"]


def does(hit, step):
    if isinstance(step, Page):
        return bool(hit.page) and matches(step.pattern, hit.page)
    if isinstance(step, EventWith):
        return hit.event == step.event and properties_of(hit).get(step.property) == step.value.lower()
    return hit.event == step


def journeys(visits, by):
    """Each actor's hits, beside their visits."""
    found = defaultdict(list)
    for number, visit in enumerate(visits):
        user = visit[-1].user
        for hit in visit:
            if by != "user" or (hit.user if hit.event else user):
                found[user if user and by != "visit" else number].append((hit, visit))
    return [sorted(pairs, key=lambda pair: pair[0].time) for pairs in found.values()]


def value_at(hit, visit, split):
    if split in LABELS and split not in GATHERED:
        return min(values_of(visit, split), default="(none)")

    def read(one):
        return getattr(one, split.removesuffix("name")) if split in LABELS else properties_of(one).get("plan")

    at = visit.index(hit)
    return next(filter(None, map(read, [*visit[at::-1], *visit[at:]])), "(none)")


def plain_funnel(visits, funnel, first, last, text):
    def enters(hit, visit):
        # A first step that has the filter's property with another value is not the event that was asked for.
        is_other = text.startswith("property") and properties_of(hit).get("plan") == "free"
        passes = not text or FILTERS[text]([one._replace(user=visit[-1].user) for one in visit])
        return first <= CALENDAR.day_of(hit.time) <= last and passes and not is_other

    steps, window = funnel.steps, funnel.window.total_seconds()
    groups, waits, users = defaultdict(lambda: [0] * len(steps)), defaultdict(list), defaultdict(int)
    for pairs in journeys(visits, funnel.by):
        hits = [hit for hit, _ in pairs]
        entries = [at for at, pair in enumerate(pairs) if does(pair[0], steps[0]) and enters(*pair)]
        done = [set(entries), *(set() for _ in steps[1:])]
        for entry in entries:
            after = entry
            for number, step in enumerate(steps[1:], 1):
                in_time = (
                    at for at in range(after + 1, len(hits)) if hits[at].time - hits[entry].time <= window
                )
                found = [at for at in in_time if does(hits[at], step)]
                done[number].update(found)
                after = min(found, default=len(hits))
        for number, places in enumerate(filter(None, done)):
            groups[value_at(*pairs[entries[0]], funnel.split)][number] += 1
            user = pairs[0][1][-1].user
            users[user] = max(users[user], number + 1)
            if number:
                before = max(at for at in done[number - 1] if at < min(places))
                waits[number].append(hits[min(places)].time - hits[before].time)
    return groups, [median(waits[at]) if waits[at] else None for at in range(len(steps))], users


@pytest.mark.django_db
@pytest.mark.parametrize("seed", range(2))
def test_each_funnel_equals_plain_python(configure, seed):
    configure(TIME_ZONE="Europe/Stockholm", KEEP_DAYS={"events": None})
    rng = random.Random(seed)
    hits = random_hits(rng)
    arrivals = signing_in(hits, rng)
    # The new users come back the next day.
    returns = [hit._replace(time=hit.time + 86400) for hit in arrivals if hit.user]
    hits = sorted((paying(hit, rng) for hit in hits + arrivals + returns), key=by_time)
    send(hits, rng)
    visits, completed = plain_visits(hits), 0

    for split in [*LABELS, *["property.plan", "event", "page"] * 8]:
        steps = rng.choices(STEPS, k=rng.choice([2, 3, 3, 4]))
        window, by = (
            timedelta(minutes=rng.choice([15, 60, 2000])),
            rng.choice(["person", "person", "user", "visit"]),
        )
        funnel, text = Funnel(steps, window, by, split=split), rng.choice([*ASKED, *[""] * 4])
        first, last = rng.choice([(FIRST, LAST), (FIRST, FIRST), (SECOND, SECOND)])
        groups, medians, users = plain_funnel(visits, funnel, first, last, text)

        found, case = funnel.analyze(first, last, filters=[text] * bool(text)), (funnel, first, last, text)
        reached = [sum(counts[at] for counts in groups.values()) for at in range(len(steps))]
        assert [one.reached for one in found.steps] == reached, case
        assert [one.median_seconds for one in found.steps] == medians, case
        assert {one.value: one.reached for one in (found.split.groups if found.split else ())} == groups, case
        if by != "visit" or funnel.has_pages:
            dropped = funnel.dropped(1, first, last, filters=[text] * bool(text))
            assert set(dropped) == {user for user, depth in users.items() if user and depth == 1}, case
        completed += reached[-1]
    assert completed > 100
