"""An estimate is held within what is known exactly, and is marked as one."""

import pytest

from tests.one_rule.asking import api, cells, column
from tests.support.pages import figures
from visits.stats import Stats
from visits.tracking import flush, record_visit, track


@pytest.mark.parametrize("who", ["visitor", "user_id"])
def test_it_lies_between_the_users_and_the_visits(owner_client, who):
    for number in range(3000):
        record_visit(**{who: str(number)}, path=f"/{number % 10}/")
        if number % 17 == 0:
            track("purchase", **{who: str(number)})
    flush()
    report = api("report")
    rows = [row for rows in report["breakdowns"].values() for row in rows]
    for one in (report, report["days"][-1], api("report?event=purchase"), *rows):
        assert one["users"] <= one["visitors"] <= one["visits"]
    page = owner_client.get("/analytics/")
    assert figures(page)["Visitors"] == f"≈{report['visitors']:,}"
    for path, visitors in column(Stats().table("page"), "visitors").items():
        assert cells(page, path)[1] == f"≈{visitors}"
    assert cells(owner_client.get("/analytics/tables/page/"), "/0/")[1].startswith("≈")
