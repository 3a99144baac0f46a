"""Two hosts count into one day, and only one of them has a dimension."""

import shutil
from pathlib import Path

import pytest

import visits
from tests.support.site_process import SiteProcess
from tests.support.traffic import zone_at_noon

COUPON = 'Dimension("coupon", "Coupon", "Coupons", "sources", FromRequest(parameter="coupon"))'
RECORD = "from visits.tracking import *; record_visit(visitor='{0}', path='/?coupon={0}'); flush()"


@pytest.fixture
def _a_fixed_day():
    """Other processes have the real clock."""


@pytest.mark.own_servers
def test_both_count_and_only_the_others_visits_lack_it(redis_server, tmp_path):
    shutil.copytree(Path(visits.__file__).parent, tmp_path / "code/visits")
    declared = tmp_path / "code/visits/dimensions.py"
    declared.write_text(declared.read_text().replace("DIMENSIONS = (\n", f"DIMENSIONS = (\n{COUPON},\n"))
    without, having = (
        SiteProcess(tmp_path, REDIS_URL=redis_server.url, TALLYBOARD_TIME_ZONE=zone_at_noon())
        for _ in range(2)
    )
    having.environment |= {"PYTHONPATH": str(tmp_path / "code"), "PYTHONSAFEPATH": "1"}
    having.shell(RECORD.format("SPRING"))
    without.shell(RECORD.format("UNSEEN"))
    without.manage("housekeeping")
    assert without.report()["visits"] == 2
    report = having.report()
    assert report["visits"] == 2
    assert [(row["value"], row["visits"]) for row in report["breakdowns"]["coupon"]] == [("SPRING", 1)]
    others = having.report("--filter", "coupon!=spring")
    assert others["visits"] == 0
    assert "cannot answer this filter, and are left out: 1." in " ".join(others["notices"])
