"""Release 1, frozen. All of its data is synthetic."""

from datetime import UTC, datetime

from tests.releases.scene import Release

_READS = ["reports", "filters", "tables", "audiences", "events", "campaigns", "people", "access", "boards"]
_WRITES = ["writing_traffic", "writing_users", "writing_boards", "days_later"]

RELEASE = Release(
    name="release1",
    commit="1e1223e",
    now=datetime(2025, 11, 4, 14, 30, tzinfo=UTC),
    keep_days={"hours": 30, "breakdowns": 50, "events": 50, "users": 70, "days": 500},
    ways={
        "in_place": [*_READS, "live", *_WRITES],
        "restored": [*_READS, *_WRITES],
        "tidied": ["housekeeping", *_READS, "open_visit"],
        "spooled": ["spool"],
    },
    # A visitor's hash no longer holds the browser's version. So, as docs/upgrading.md says, an anonymous
    # visitor who comes both before and after the upgrade counts twice.
    corrections={
        "writing_traffic": ["answer.visitors was 53, and is 54", "answer.visitors was 12, and is 15"],
        "days_later": ["answer.visitors was 53, and is 54"],
        "open_visit": ["answer.visitors was 9, and is 10"],
        # A comparison is cut at this moment, and no longer at the last full hour.
        "reports": [
            "answer.comparison.until was '15:00', and is '15:30'",
            "answer.comparison.current.visitors was 6, and is 8",
            "answer.comparison.current.visits was 5, and is 8",
            "answer.comparison.current.pageviews was 16, and is 19",
            "answer.comparison.current.bounce_rate was 0.0, and is 0.125",
            "answer.comparison.current.visit_seconds was 208.0, and is 130.0",
        ],
        # Whoever still has time for a funnel's next step has not dropped.
        "audiences": [
            "answer had 10 items, and has 7",
            "answer[5] was '9', and is '19'",
            "answer[6] was '19', and is '4'",
        ],
        "events": [
            "answer[0].dropped was 6, and is 3",
            "answer[1].dropped was 5, and is 2",
            "answer had 6 items, and has 3",
            "answer.users was 5, and is 2",
            "answer.user_ids had 5 items, and has 2",
            "answer.user_ids[0] was '6', and is '18'",
            "answer.user_ids[1] was '16', and is 'ünï/42'",
        ],
    },
    collated={"api('/boards/api/boards', None)": "slug"},
)
