from datetime import UTC, datetime

import pytest

from tests.support.commands import housekeeping
from tests.support.internals import lower_limit
from tests.support.traffic import at, report
from visits.tracking import record_visit

pytestmark = pytest.mark.django_db

MAY = "period=&from=2025-05-01&to=2025-05-31"


@pytest.fixture(autouse=True)
def _now(time_machine, redis):
    time_machine.move_to(datetime(2025, 6, 15, 12, tzinfo=UTC))


@pytest.mark.parametrize("asked", ["", "source=Direct"])
def test_a_list_of_very_many_values_keeps_its_leaders_and_says_so(monkeypatch, asked):
    lower_limit(monkeypatch, "listed values", 10)
    for day in range(1, 6):
        for number in range(15):
            path = "/story/" if number < 2 else f"/order/{day}-{number}/"
            record_visit(visitor=f"{day} {number}", when=at(f"2025-05-0{day} 10:00"), path=path)
    for _ in ("before housekeeping", "after it"):
        counted = report(f"{MAY}&{asked}")
        assert len(counted.breakdowns["page"]) <= 20
        assert (counted.breakdowns["page"][0].value, counted.breakdowns["page"][0].visits) == ("/story/", 10)
        assert {row.visitors for row in counted.breakdowns["page"][1:]} == {1}
        assert "Page has more than" in " ".join(counted.notices)
        assert report(f"{MAY}&page=/order/1-2/").visits == 1
        housekeeping()
