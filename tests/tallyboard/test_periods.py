from datetime import date
from zoneinfo import ZoneInfo

import pytest

from tallyboard.periods import Calendar, Period


@pytest.mark.parametrize(("day", "week"), [(date(2025, 12, 30), "2026-W01"), (date(2027, 1, 1), "2026-W53")])
def test_weeks_are_iso_weeks(day, week):
    assert Period.containing(day, "week").name == week


def test_months_cover_a_range_across_the_new_year():
    months = Period.covering(date(2023, 12, 31), date(2024, 2, 1), "month")
    assert [(month.name, len(month.days)) for month in months] == [
        ("2023-12", 31),
        ("2024-01", 31),
        ("2024-02", 29),
    ]


@pytest.mark.parametrize(
    ("zone", "day", "hours", "first"),
    [
        ("America/Santiago", date(2025, 9, 7), 23, "01:00"),  # Midnight is skipped.
        ("America/Havana", date(2025, 11, 2), 25, "00:00"),  # Midnight comes twice.
        ("Australia/Lord_Howe", date(2025, 4, 6), 25, "00:00"),  # By half an hour.
    ],
)
def test_days_with_odd_clock_changes(zone, day, hours, first):
    calendar = Calendar(ZoneInfo(zone))
    assert (calendar.hours_in(day), calendar.hour_label(day, 0)) == (hours, first)
    assert calendar.hour_of(calendar.start_of(day)) == (day, 0)
    assert calendar.day_of(calendar.start_of(day) - 1) < day
