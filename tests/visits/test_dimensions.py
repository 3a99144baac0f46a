import shutil
from pathlib import Path

import pytest

import visits
from tests.support.site_process import SiteProcess
from tests.support.traffic import FIREFOX, table


@pytest.mark.django_db
@pytest.mark.urls("tests.support.host_urls")
def test_headers_and_parameters_become_dimensions(client):
    for number, accepted in enumerate(["sv-SE,sv;q=0.9,en;q=0.8", "SV", "*", "english", "fil-PH"]):
        headers = {"User-Agent": FIREFOX, "Accept-Language": accepted}
        client.get("/?UTM_Term=red+shoes&utm_content=%00", headers=headers, REMOTE_ADDR=f"203.0.113.{number}")
    assert (table("language"), table("utm_term")) == ({"sv": 2, "fil": 1}, {"red shoes": 5})
    assert table("utm_term", "language=Swedish") == {"red shoes": 2}


@pytest.mark.own_servers
def test_one_line_adds_a_dimension(redis_server, tmp_path):
    """The line is the one that the manual gives."""
    page = (Path(visits.__file__).parent.parent / "docs/developing.md").read_text()
    [line] = [line for line in page.splitlines() if line.startswith('Dimension("coupon"')]
    code = tmp_path / "code"
    shutil.copytree(Path(visits.__file__).parent, code / "visits")
    declared = code / "visits/dimensions.py"
    declared.write_text(declared.read_text().replace("DIMENSIONS = (\n", f"DIMENSIONS = (\n{line},\n"))
    site = SiteProcess(tmp_path, REDIS_URL=redis_server.url)
    record = "from visits.tracking import *; record_visit(visitor='{0}', path='/?coupon={0}'); flush()"
    site.shell(record.format("EARLY"))
    site.environment |= {"PYTHONPATH": str(code), "PYTHONSAFEPATH": "1"}
    site.shell(record.format("SPRING"))
    report = site.report("--filter", "coupon=spring")
    assert [(row["value"], row["visitors"]) for row in report["breakdowns"]["coupon"]] == [("SPRING", 1)]
