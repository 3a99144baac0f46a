"""Release 2, frozen. All of its data is synthetic."""

from datetime import UTC, datetime

from tests.releases.scene import Release

_READS = [
    "reports", "tables", "filters", "bots", "goals", "events", "funnels", "pruned", "imported", "upgraded",
    "hits", "audiences", "campaigns", "people", "boards",
]  # fmt: skip
_WRITES = ["writing_traffic", "writing_users", "writing_boards", "days_later"]

RELEASE = Release(
    name="release2",
    commit="8f37263",
    now=datetime(2026, 1, 6, 14, 30, tzinfo=UTC),
    keep_days={"hours": 50, "events": 80, "breakdowns": 110, "users": 130, "days": 500},
    ways={
        "in_place": [*_READS, "live", *_WRITES],
        "restored": [*_READS, *_WRITES],
        "tidied": ["housekeeping", *_READS, "open_visit"],
        "spooled": ["spool"],
    },
    variables={
        "ALLOWED_HOSTS": "testserver,.shop.example",
        "TALLYBOARD_REGION_HEADER": "X-Region",
        "TALLYBOARD_CITY_HEADER": "X-City",
        # The clock stands still, so every request falls in one minute.
        "TALLYBOARD_API_REQUESTS_PER_MINUTE": "100000",
        "TALLYBOARD_EVENTS_PER_MINUTE": "100000",
    },
    vocabulary="tests.release2.vocabulary",
)
