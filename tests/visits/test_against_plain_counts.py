"""Reports equal a plain count over the same random traffic, however it arrives and wherever it is stored."""

import random
from collections import Counter, defaultdict
from datetime import date
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest

from tallyboard.people import Person, erase
from tallyboard.periods import Calendar
from tallyboard.redis.connection import get_redis
from tests.support.commands import housekeeping
from tests.support.internals import (
    choose_way_of_counting,
    forget_caches,
    has_history_in_sql,
    has_waiting_hits,
    settle,
    visitor_after_erasure,
)
from tests.support.traffic import traffic
from visits.dimensions import DIMENSIONS, LABELS, FromRequest
from visits.events import EventLog
from visits.hits import Hit, HitFlag, Origin, Software
from visits.ingest.sender import Sender
from visits.reports.overview import build_report

CALENDAR = Calendar(ZoneInfo("Europe/Stockholm"))
START = CALENDAR.start_of(date(2025, 10, 25))  # The next day has 25 hours.
NOTE_KEYS = {one.name: one.read.key for one in DIMENSIONS if isinstance(one.read, FromRequest)}


def random_hits(rng):
    hits = []
    for _ in range(250):
        person, time = rng.randrange(40), START + rng.randrange(3 * 86400 - 20_000)
        # Half of them are users, who have two browsers.
        user = str(person) if person % 2 else ""
        visitor, browser = (f"u:{user}", f"b{person}-{rng.randrange(2)}") if user else (f"v{person}",) * 2
        for _ in range(rng.choice([1, 1, 2, 3, 9])):
            page = f"/{int(rng.paretovariate(0.5)) % 60}"
            origin = Origin(
                rng.choice("ABC"), rng.choice("xy"), rng.choice(["", "u"]), "", rng.choice(["", "c", "d"])
            )
            software = Software(rng.choice(["Mobile", "Desktop"]), rng.choice("FGH"), rng.choice("LW"))
            hit = Hit(
                time, visitor, browser, user, page, page[:2], origin, software, rng.choice(["", "SE", "DE"])
            )
            hit = hit._replace(
                signs=HitFlag.TRUSTED, notes={rng.choice(list(NOTE_KEYS.values())): rng.choice("mn")}
            )
            hit = hit._replace(
                **{name: rng.choice(["", "p", "q"]) for name in ("host", "referrer", "region", "city")}
            )
            hits.append(
                hit._replace(page="", route="", event=rng.choice("ef")) if rng.random() < 0.15 else hit
            )
            time += rng.choice([1, 40, 900, 1700, 1799, 1800])
    # Of two hits in one instant, either may be the first.
    return list({(hit.visitor, hit.time): hit for hit in hits}.values())


def signing_in(hits, rng):
    """Those who begin a visit anonymous, and go on as a new user."""
    made = []
    for number in range(30):
        time, browser, user = START + 3600 + rng.randrange(20 * 3600), f"new-b{number}", f"new{number}"
        before = rng.randint(1, 2)
        for step in range(before + rng.randint(1, 2)):
            visitor, known = (browser, "") if step < before else (f"u:{user}", user)
            made.append(
                rng.choice(hits)._replace(
                    time=time + 60 * step, visitor=visitor, browser_key=browser, user=known
                )
            )
    return made


def by_time(hit):
    return hit.time


def visitors_in(hits):
    """By Redis's own HyperLogLog."""
    get_redis().delete("plain")
    get_redis().pfadd("plain", *{hit.visitor for hit in hits})
    return get_redis().pfcount("plain")


def erased(hits, user, stand_in):
    """An erased user's visits stay, as those of a visitor who cannot be named."""
    theirs = f"u:{user}"
    return [hit._replace(user="", visitor=stand_in) if hit.visitor == theirs else hit for hit in hits]


def plain_visits(hits):
    visits = defaultdict(list)
    for hit in sorted(hits, key=by_time):
        person = hit.browser_key if hit.browser_key.startswith("new-") else hit.visitor
        of_day = visits[person, CALENDAR.day_of(hit.time)]
        if not of_day or hit.time - of_day[-1][-1].time >= 1800:
            of_day.append([])
        of_day[-1].append(hit)
    return [visit for of_day in visits.values() for visit in of_day]


def values_of(visit, dimension):
    first = visit[0]
    fixed = {"entry_page": first.page, "country": first.country}
    fixed["exit_page"] = next((hit.page for hit in reversed(visit) if hit.page), "")
    fixed |= {"referrer": first.referrer, "region": first.region, "city": first.city}
    fixed |= {name: (first.notes or {}).get(key, "") for name, key in NOTE_KEYS.items()}
    fixed |= first.origin._asdict() | first.software._asdict()
    return (
        {fixed[dimension]}
        if dimension in fixed
        else {getattr(hit, dimension.removesuffix("name")) for hit in visit}
    ) - {""}


def send(hits, rng):
    sender, hits = Sender(), list(hits)
    while hits:
        batch = sender.new_batch("default")
        size = rng.choice([1, 5, 60])
        batch.hits, hits = hits[:size], hits[size:]
        for _ in range(rng.choice([1, 1, 2])):
            sender.send(batch)
        if rng.random() < 0.4:
            settle()
        if rng.random() < 0.1:
            housekeeping()


def random_filters(rng, visits):
    filters = []
    for dimension in rng.sample(list(LABELS), rng.choice([1, 1, 2, 3])):
        seen = sorted(
            {value for visit in rng.sample(visits, 5) for value in values_of(visit, dimension)}
        ) or ["none"]
        filters.append((dimension, rng.sample(seen, min(len(seen), rng.choice([1, 2]))), rng.random() < 0.3))
    return filters


def check_people(report, chosen, as_recorded):
    """Where every visit is selected, the figures are Redis's, which an erasure does not change."""
    hits = [hit for visit in chosen for hit in visit]

    def visitors(days, hour=None):
        def within(hit):
            return CALENDAR.day_of(hit.time) in days and hour in (None, CALENDAR.hour_of(hit.time)[1])

        ours, all_ = (
            [hit for hit in some if CALENDAR.day_of(hit.time) in days] for some in (hits, as_recorded)
        )
        return visitors_in(filter(within, all_ if len(ours) == len(all_) else ours))

    def users(days):
        return len({hit.user for hit in hits if hit.user and CALENDAR.day_of(hit.time) in days})

    every_day = [day.date for day in report.days]
    assert (report.visitors, report.users) == (visitors(every_day), users(every_day))
    for day in report.days:
        assert (day.visitors, day.users) == (visitors([day.date]), users([day.date]))
    for point in report.series[::7]:
        assert point.visitors == visitors([point.first], point.hour)
        assert not point.users


def check_lists(report, selected, chosen, filters):
    leaders = build_report(selected, limit=3).breakdowns
    for dimension, rows in report.breakdowns.items():
        having = defaultdict(list)
        for visit in chosen:
            for value in values_of(visit, dimension):
                having[value].append(visit)
        expected = []
        for value, visits in sorted(having.items(), key=lambda pair: (-len(pair[1]), pair[0])):
            hits = [hit for visit in visits for hit in visit]
            expected.append((value, len(visits), visitors_in(hits), len({hit.user for hit in hits} - {""})))
        assert [(row.value, row.visits, row.visitors, row.users) for row in rows] == expected
        assert leaders[dimension] == rows[:3]
    if not filters:
        views = Counter(hit.page for visit in chosen for hit in visit if hit.page)
        assert {row.value: row.pageviews for row in report.breakdowns["page"]} == views


def check(visits, filters, as_recorded, days="from=2025-10-25&to=2025-10-28&interval=hour"):
    chosen = [
        visit
        for visit in visits
        if all(bool(values_of(visit, name) & set(values)) != negated for name, values, negated in filters)
    ]
    selected = traffic(
        f"period=&{days}&" + urlencode({name + "!" * no: values for name, values, no in filters}, True)
    )
    report = build_report(selected, limit=None)
    views = [hit for visit in chosen for hit in visit if hit.page]
    assert (report.visits, report.pageviews) == (len(chosen), len(views))
    check_people(report, chosen, as_recorded)
    check_lists(report, selected, chosen, filters)
    if chosen:
        assert report.bounce_rate == sum(len(visit) == 1 and not visit[0].event for visit in chosen) / len(
            chosen
        )
        assert report.visit_seconds == sum(visit[-1].time - visit[0].time for visit in chosen) / len(chosen)
    for figure, hits in (("visits", [visit[0] for visit in chosen]), ("pageviews", views)):
        by_hour = Counter({(point.first, point.hour): getattr(point, figure) for point in report.series})
        assert by_hour == Counter(CALENDAR.hour_of(hit.time) for hit in hits)
        by_day = Counter({day.date: getattr(day, figure) for day in report.days})
        assert by_day == Counter(CALENDAR.day_of(hit.time) for hit in hits)
    began = [CALENDAR.hour_start(*CALENDAR.hour_of(visit[0].time)) for visit in chosen]
    heat = Counter(
        {(day, hour): n for day, hours in enumerate(report.heat_map) for hour, n in enumerate(hours)}
    )
    assert heat == Counter((time.weekday(), time.hour) for time in began)


def check_log(hits):
    for name in "ef":
        logged = [(event.when.timestamp(), event.user_id or "") for event in EventLog().between(name)]
        assert sorted(logged) == sorted((hit.time, hit.user) for hit in hits if hit.event == name)


@pytest.mark.django_db
@pytest.mark.parametrize(("seed", "arrival"), [(0, "in order"), (1, "some days late"), (2, "shuffled")])
def test_reports_equal_a_plain_count(configure, monkeypatch, seed, arrival):
    configure(TIME_ZONE="Europe/Stockholm", KEEP_DAYS={"events": None})
    # Each way of counting a list's people gets its turn, though these days are small.
    choose_way_of_counting(monkeypatch, seed)
    rng = random.Random(seed)
    hits = sorted(random_hits(rng), key=by_time)
    if arrival == "shuffled":
        rng.shuffle(hits)
    late = set(rng.sample(range(len(hits)), 60)) if arrival == "some days late" else set()
    on_time = [hit for position, hit in enumerate(hits) if position not in late]

    send(on_time, rng)
    check(plain_visits(on_time), [], on_time)
    housekeeping()
    send([hits[position] for position in sorted(late)], rng)
    new_users = signing_in(hits, rng)
    send(
        sorted(new_users, key=by_time) if arrival == "in order" else rng.sample(new_users, len(new_users)),
        rng,
    )

    # A visit has one visitor: whoever signs in.
    hits += [hit._replace(visitor="u:" + hit.browser_key.replace("-b", "")) for hit in new_users]
    visits, in_log = plain_visits(hits), hits
    for round_ in range(6):
        if round_ in (1, 2, 4):
            user = rng.choice(sorted({hit.user for hit in in_log} - {""}))
            stand_in = visitor_after_erasure(user)
            visits = [erased(visit, user, stand_in) for visit in visits]
            in_log = [hit for hit in in_log if hit.user != user]
            erase(Person("user", user))
        if round_ % 2:
            housekeeping()
            forget_caches()
        check(visits, random_filters(rng, visits), hits)
    check_log(in_log)
    assert (has_history_in_sql(), has_waiting_hits()) == (True, False)
    check(visits, [], hits, "from=2025-10-01&to=2025-10-31&interval=hour")
