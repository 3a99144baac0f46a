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
    },
    collated={"api('/boards/api/boards', None)": "slug"},
)
