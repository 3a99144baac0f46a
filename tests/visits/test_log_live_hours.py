import io
import sys

import pytest
from django.core.management import CommandError, call_command

from tests.support.access_logs import line
from tests.support.traffic import GOOGLEBOT, at, record, report

pytestmark = pytest.mark.django_db

HOUR = 3600


def track_live(hour):
    record(1, path="/", when=at(f"2015-05-17 {hour:02d}:30"))


def test_a_log_of_tracked_hours_is_refused_whole_unless_forced(run_import, redis):
    track_live(5)
    track_live(7)
    assert report().pageviews == 2
    before = {key: redis.dump(key) for key in redis.scan_iter()}
    harmless, doubling = [line(HOUR)], [line(n * HOUR) for n in range(4, 9)]
    with pytest.raises(
        CommandError, match=r"live in 2 hours, from 2015-05-17 05:00 UTC to .* 07:00.*--force"
    ):
        run_import(doubling, earlier=[harmless])
    assert {key: redis.dump(key) for key in redis.scan_iter()} == before
    run_import(doubling, "--force", earlier=[harmless])
    assert "5 skipped: already imported" in run_import(doubling)
    assert report().pageviews == 8


def test_standard_input_is_refused_too(monkeypatch):
    track_live(5)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((line() + line(5 * HOUR)).encode())))
    with pytest.raises(CommandError, match="the hour from 2015-05-17 05:00"):
        call_command("import_log", "-")
    assert report().pageviews == 1


def test_hours_that_were_only_imported_take_another_servers_log(run_import):
    track_live(5)
    run_import([line(1), line(2, agent=GOOGLEBOT), line(6 * HOUR)])
    run_import([line(3), line(6 * HOUR + 1), line(5 * HOUR, "/logo.png")])
    assert report().pageviews == 5


def test_an_hour_with_both_takes_no_more_lines(run_import):
    """The lines that were no pageviews, or were suspected, must not hide the one that was tracked."""
    robot = [line(n, path, client="198.51.100.1") for n, path in enumerate(["/robots.txt", "/a", "/b"])]
    lines = [line(1), line(2, agent=GOOGLEBOT), line(3, "/gone", 404), *robot]
    run_import(lines)
    track_live(0)
    assert "0 counted" in run_import(lines)
    with pytest.raises(CommandError, match="tracked live"):
        run_import([*lines, line(1800)])
