"""What a funnel of today asks, and release 1's days cannot answer."""

from collections import defaultdict

from tests.release1 import RELEASE
from tests.releases.opening import ask

DAYS = "day(10, 1), day(11, 3)"


def test_pages_have_no_order_but_a_split_by_an_old_dimension_is_known(database_server_url):
    questions = [
        f"Funnel(['signup', {{'page': '/*'}}]).analyze({DAYS})",
        f"Funnel.open('checkout').analyze({DAYS}, filters='language=en')",
        f"Funnel.open('checkout').analyze({DAYS}, split='language')",
        f"Funnel.open('checkout').analyze({DAYS}, split='source')",
    ]
    answers = ask(RELEASE, "restored", defaultdict(list, reports=questions), server_url=database_server_url)
    pages, filtered, new, old = answers["reports"]
    assert [step["reached"] for step in pages["steps"] + filtered["steps"]] == [None] * 5
    assert "The order of pages was not recorded" in " ".join(pages["notices"])
    entered = old["steps"][0]["reached"]
    assert [(one["value"], one["reached"][0]) for one in new["split"]["groups"]] == [("(unknown)", entered)]
    assert old["split"]["groups"][0]["is_value"]
