"""The judge, on made-up hours that are as uneven as chance makes them."""

from collections import Counter, namedtuple
from datetime import date
from math import pi, sin
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tallyboard.periods import DAY, Calendar, each_day
from visits.notifications.anomalies import Judge, hours_between, news

Hour = namedtuple("Hour", "start visits pageviews errors")

SITE = SimpleNamespace(name="default", calendar=Calendar(ZoneInfo("Europe/Berlin")))
FIRST, LAST = date(2025, 1, 6), date(2025, 5, 25)  # The clocks change in between.
NOON = SITE.calendar.start_of(date(2025, 5, 14)) + 12 * 3600


@pytest.fixture
def alerts(monkeypatch):
    def judge(visits_a_day, change=lambda hour: hour, first=FIRST):
        rng, days = np.random.default_rng(1), {}
        for day in each_day(first, LAST):
            mood = rng.lognormal(0, 0.08) * (0.6 if day.weekday() > 4 else 1) * (1 + (day - FIRST).days / 300)
            days[day] = []
            for at in range(SITE.calendar.hours_in(day)):
                start = SITE.calendar.hour_start(day, at)
                visits = int(
                    rng.poisson(visits_a_day / 24 * mood * (1 + 0.8 * sin((start.hour - 8) * pi / 12)))
                )
                days[day].append(
                    change(Hour(start.timestamp(), visits, 2 * visits, int(rng.poisson(visits / 200))))
                )
        monkeypatch.setattr("visits.notifications.anomalies.read_hours", lambda site, wanted: days)
        hours = hours_between(SITE, *(SITE.calendar.start_of(day) for day in (first, LAST + DAY)))
        return news(map_hours(Judge(SITE, first, LAST), hours), {})

    return judge


def map_hours(judge, hours):
    return (one for hour in hours for one in judge.anomalies(hour))


def during(hours, **factors):
    def change(hour):
        if not NOON <= hour.start < NOON + hours * 3600:
            return hour
        return hour._replace(**{name: int(getattr(hour, name) * factor) for name, factor in factors.items()})

    return change


@pytest.mark.parametrize("visits_a_day", [20, 500, 100_000])
def test_seventeen_ordinary_weeks_raise_nothing(alerts, visits_a_day):
    assert alerts(visits_a_day) == []


@pytest.mark.parametrize(
    ("visits_a_day", "change", "kind"),
    [
        (500, during(5, visits=3), "spike"),
        (100_000, during(5, visits=3, pageviews=3, errors=3), "spike"),
        (2000, during(5, visits=0.3), "drop"),
        (500, during(40, visits=0, pageviews=0), "silence"),
        (100_000, during(5, errors=5), "errors"),
    ],
)
def test_a_change_is_told_once_and_at_once(alerts, visits_a_day, change, kind):
    assert [(one.kind, one.hour) for one in alerts(visits_a_day, change)] == [(kind, NOON)]


def test_a_small_sites_silence_is_told_once_enough_visits_are_missing(alerts):
    [silence] = alerts(20, during(72, visits=0, pageviews=0))
    assert (silence.kind, silence.start <= NOON, silence.end - NOON < 30 * 3600) == ("silence", True, True)


def test_last_weeks_spike_does_not_make_this_week_a_drop_and_a_young_site_is_not_judged(alerts):
    assert Counter(one.kind for one in alerts(5000, during(3, visits=20))) == {"spike": 1}
    assert alerts(5000, during(3, visits=20), first=date(2025, 4, 28)) == []
