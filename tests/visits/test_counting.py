import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.db import connections

from tallyboard.errors import InvalidInput, NewerFormat
from tests.support.internals import open_site, settle, site_keys
from tests.support.traffic import at, record, report, table, traffic
from visits import response_times
from visits.audiences import Audience
from visits.hits import MISSING, Hit, Origin, Software
from visits.ingest.sender import Sender
from visits.limits import MAX_REQUEST_ROWS
from visits.reports.live import live_report
from visits.reports.tables import build_table
from visits.stats import Stats
from visits.tracking import flush, record_visit

JAN_1, JAN_2 = date(2015, 1, 1), date(2015, 1, 2)

pytestmark = pytest.mark.django_db


def users_visit(day, users):
    for user in users:
        record_visit(user_id=user, when=at(f"{day} 12:00"))
    flush()


@pytest.mark.parametrize("users", [[1, 2, 10, 55], list(range(16))])
def test_the_users_of_a_day_are_counted_and_listed(users):
    users_visit(JAN_1, users)
    assert report().users == len(users)
    assert sorted(map(int, Audience.active(JAN_1, JAN_1))) == users


def test_users_of_either_day_and_of_both():
    users_visit(JAN_1, [10, 15])
    users_visit(JAN_2, [10, 11])
    first, second = Audience.active(JAN_1, JAN_1), Audience.active(JAN_2, JAN_2)
    assert ([day.users for day in report().days], report().users) == ([2, 2], 3)
    assert list(first & second) == ["10"]
    assert 15 not in second


def test_visitors_of_two_days_count_once():
    for day, names in ((JAN_1, "carl max hugo arthur"), (JAN_2, "max kc hugo renata")):
        for hour, name in enumerate(names.split()):
            record_visit(visitor=name, when=at(f"{day} {hour:02d}:00"))
    for _ in range(2):
        assert ([day.visitors for day in report().days], report().visitors) == ([4, 4], 6)
        record_visit(visitor="max", when=at(f"{JAN_1} 20:00"))


def test_hours_their_unions_and_the_merged_day_are_within_two_percent():
    rng = random.Random(4)
    hits = [(rng.randrange(200), rng.randrange(24)) for _ in range(1000)]
    for visitor, hour in hits:
        record_visit(visitor=f"v{visitor}", when=at(f"{JAN_1} {hour:02d}:30"))
    merged = report().visitors
    unions = [[hour] for hour in range(24)] + [[0, 1, 2]]
    estimates = [point.visitors for point in report("interval=hour").series]
    with time_machine.travel(at(f"{JAN_2} 03:10")):  # A comparison takes the day before up to this time.
        estimates.append(report("period=today&compare=period").comparison.previous.visitors)
    for hours, estimate in zip([*unions, range(24)], [*estimates, merged], strict=True):
        assert estimate == pytest.approx(
            len({visitor for visitor, hour in hits if hour in hours}), rel=0.02, abs=1
        )


@pytest.mark.parametrize(
    ("zone", "times", "days"),
    [
        ("Asia/Shanghai", ["2025-06-02 01:00"], ["2025-06-02"]),
        ("Asia/Kolkata", ["2025-06-01 23:59", "2025-06-02 00:01"], ["2025-06-01", "2025-06-02"]),
    ],
)
def test_every_figure_uses_the_local_day(settings, zone, times, days):
    settings.TIME_ZONE = zone
    for time in times:
        record_visit(user_id=1, when=at(time, ZoneInfo(zone)))
    counted = [(str(day.date), day.visitors, day.users, day.visits, day.pageviews) for day in report().days]
    assert counted == [(day, 1, 1, 1, 1) for day in days]


@pytest.mark.parametrize(("day", "hours"), [("2025-10-26", 25), ("2025-03-30", 23)])
def test_a_day_when_the_clocks_change_has_its_own_number_of_hours(settings, redis, day, hours):
    settings.TIME_ZONE = "Europe/Stockholm"
    midnight = at(day, ZoneInfo("Europe/Stockholm")).astimezone(ZoneInfo("UTC"))
    for hour in range(hours + 1):
        record_visit(visitor="v", when=midnight + timedelta(hours=hour, minutes=5))
    series = report(f"from={day}&to={day}").series
    assert [point.pageviews for point in series] == [1] * hours
    assert len({point.label for point in series}) == hours
    assert len(list(redis.scan_iter(f"*visitors:hour:{day}:*"))) == hours


def test_a_changed_time_zone_is_reported_and_not_mixed_in(settings):
    record_visit(visitor="a", when=at("2025-06-01 23:00"))
    flush()
    settings.TIME_ZONE = "Asia/Tokyo"
    record_visit(visitor="b", when=at("2025-06-01 23:00"))
    counted = report()
    assert [(str(day.date), day.visits) for day in counted.days] == [("2025-06-01", 2)]
    assert "Asia/Tokyo" in counted.notices[0]


def test_any_primary_key_takes_one_bit(redis):
    users = [10204510554222024, UUID(int=7), "someone@example.com"]
    users_visit(JAN_1, users)
    assert sorted(Audience.active(JAN_1, JAN_1)) == sorted(map(str, users))
    assert redis.strlen(site_keys().users(JAN_1)) == 1


@pytest.mark.django_db(transaction=True)
def test_racing_workers_give_a_new_user_one_number_and_one_visit(redis):
    noon = at(f"{JAN_1} 12:00").timestamp()

    def work(worker):
        sender = Sender()
        for user in map(str, range(30)):
            batch = sender.new_batch("default")
            batch.hits = [
                Hit(noon + worker, f"u:{user}", "", user, f"/{worker}", "", Origin("", ""), Software(), "")
            ]
            sender.send(batch)
            if int(user) % 10 == worker:
                settle()
        connections.close_all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    counted = report()
    assert (counted.users, counted.visits, counted.pageviews, counted.visit_seconds) == (30, 30, 120, 3)
    assert table("entry_page") == {"/0": 30}
    assert redis.hlen(site_keys().user_ids) == 30


@pytest.mark.parametrize(("rotation", "visitors"), [("never", 1), ("monthly", 2), ("daily", 3)])
def test_rotation_forgets_visitors_and_the_report_says_so(configure, rotation, visitors):
    configure(VISITOR_ROTATION=rotation)
    for day in ("2025-01-30", "2025-01-31", "2025-02-01"):
        record_visit(visitor="same", when=at(day))
    assert (report().visitors, len(report().notices)) == (visitors, rotation != "never")


def test_the_visitor_hash_expires_with_the_visit(redis):
    record_visit(visitor="v")
    report()
    [key] = redis.scan_iter("*:visit:*")
    visitor = key.rpartition(b":")[2]
    assert 1800 <= redis.ttl(key) <= 1860
    lasting = [other for other in redis.scan_iter() if redis.ttl(other) < 0]
    assert lasting
    assert not [other for other in lasting if visitor in other + redis.dump(other)]


def test_a_value_that_comes_after_a_flood_of_others_is_kept(configure):
    configure(QUEUE_SIZE=3000)  # The loop outruns the writer, and must wait rather than lose hits.
    flood = 22_000
    for n in range(flood):
        record_visit(visitor=str(n), when=at(f"{JAN_1} 12:00"), path=f"/order/{n}/?utm_campaign={n}")
    record(50, when=at(f"{JAN_1} 18:00"), path="/story?utm_campaign=story")
    for name, late in (("page", "/story"), ("entry_page", "/story"), ("utm_campaign", "story")):
        rows = table(name)
        assert (len(rows), next(iter(rows.items())), sum(rows.values())) == (
            flood + 1,
            (late, 50),
            flood + 50,
        )
    assert (report("page=/story").visits, report("page=/order/21999/").visitors) == (50, 1)


def test_a_table_of_requests_keeps_its_most_frequent_rows_and_says_so():
    sender, when = Sender(), at(f"{JAN_1} 12:00").timestamp()
    for rows in (range(MAX_REQUEST_ROWS), ["late"] * 40, range(MAX_REQUEST_ROWS, 2 * MAX_REQUEST_ROWS)):
        batch = sender.new_batch("default")
        for row in rows:
            batch.tally(when, MISSING, f"/{row}", "")
        sender.send(batch)
        settle()
    missing = build_table(traffic(), "missing")
    assert [row[0] for row in missing.rows[:2]] == ["(other)", "/late"]
    assert (missing.rows[1][1], sum(row[1] for row in missing.rows)) == (40, 2 * MAX_REQUEST_ROWS + 40)
    assert len(missing.rows[1:]) == MAX_REQUEST_ROWS
    assert "rarest" in build_table(traffic(), "missing", search="/nowhere").notices[0]


def test_quantiles_of_response_time_are_within_a_tenth():
    rng = random.Random(1)
    times = sorted(rng.lognormvariate(-3, 1) for _ in range(2000))
    histogram = {}
    for seconds in times:
        histogram[response_times.bucket(seconds)] = histogram.get(response_times.bucket(seconds), 0) + 1
    for share in (0.5, 0.95):
        assert response_times.quantile_ms(histogram, share) == pytest.approx(
            1000 * times[int(2000 * share) - 1], rel=0.1
        )


def test_an_unfinished_period_is_compared_up_to_the_same_time():
    for time in ("01 09:00", "01 20:00", "02 08:00", "02 09:00", "02 10:15"):
        record_visit(visitor=time, when=at(f"2025-06-{time}"))
    with time_machine.travel(at("2025-06-02 10:30")):
        for filters in ("", "&page=/"):
            counted = report(f"period=today&compare=period{filters}")
            compared = counted.comparison
            assert (counted.visits, compared.current.pageviews, compared.previous.pageviews) == (3, 3, 1)
            assert compared.until == "10:30"
            assert [point.unfinished for point in counted.series] == [False] * 10 + [True]


@pytest.mark.parametrize(
    ("parameters", "earlier"),
    [
        ("from=2024-03-04&to=2024-03-10&compare=period", "2024-02-26 2024-03-03"),
        ("from=2024-03-01&to=2024-03-31&compare=period", "2024-02-01 2024-02-29"),
        ("from=2024-02-10&to=2024-02-29&compare=year", "2023-02-10 2023-02-28"),
        ("from=2025-02-01&to=2025-02-28&compare=year", "2024-02-01 2024-02-29"),
    ],
)
def test_the_range_to_compare_with(parameters, earlier):
    compared = report(parameters).comparison
    assert f"{compared.first} {compared.last}" == earlier


def test_online_now_forgets_each_visitor_after_five_minutes():
    with time_machine.travel(at("2025-06-02 10:00"), tick=False) as clock:
        record_visit(visitor="a", path="/a")
        record_visit(visitor="b", path="/a")
        flush()
        clock.shift(200)
        record_visit(visitor="b", path="/b")
        flush()
        assert {row.page: row.visitors for row in live_report(open_site()).pages} == {"/a": 1, "/b": 1}
        clock.shift(150)
        live = live_report(open_site())
    assert (live.online, [row.page for row in live.pages]) == (1, ["/b"])
    assert live.pageviews_by_minute[-6:] == [2, 0, 0, 1, 0, 0]


def test_sites_do_not_mix():
    record_visit(user_id=1)
    record_visit(user_id=1, site="other")
    record_visit(user_id=2, site="other")
    assert (report().users, report(site="other").users) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "who"),
        ({"user_id": ""}, "user id"),
        ({"user_id": 1, "when": datetime(2025, 1, 1)}, "time zone"),  # noqa: DTZ001
        ({"user_id": 1, "when": at("9999-01-01")}, "years"),
        ({"user_id": 1, "site": "a}b"}, "site name"),
        ({"user_id": 1, "path": None}, "text"),
    ],
)
def test_a_bad_call_names_its_cause(arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        record_visit(**arguments)


def test_data_of_a_newer_format_is_neither_read_nor_written(redis):
    redis.hset(site_keys().meta, "format", 99)
    with pytest.raises(NewerFormat):
        Stats()
    with pytest.raises(NewerFormat):
        Sender().send(Sender().new_batch("default"))


def test_a_wrong_clock_does_not_hide_the_real_days_from_all_time():
    for year in (1971, 2015, 2025, 2199):
        record_visit(user_id=year, when=at(f"{year}-06-01"))
    found = report()
    assert (found.first.year, found.last.year, found.pageviews) == (2015, 2025, 2)
    assert found.notices == ["A range has at most 7,400 days. Recorded days outside this one: 2."]
