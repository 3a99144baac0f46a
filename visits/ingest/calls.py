"""A call of `record_visit` or `track`, or a script's post, checked and ready for the queue."""

from typing import NamedTuple

from visits.ingest.snapshot import Snapshot


class Call(NamedTuple):
    site: str | None
    time: float
    user: str = ""
    visitor: str = ""
    request: Snapshot | None = None
    path: str = ""
    referrer: str = ""
    event: str = ""
    properties: dict[str, str] | None = None


class Rejected(NamedTuple):
    """An event that was refused, to be counted among what was left out."""

    time: float


class Beacon(NamedTuple):
    """What a script posted to the event endpoint, checked. `request` is that post; the rest is its body."""

    site: str
    time: float
    request: Snapshot
    host: str  # These four are of the page's address, as the browser spelt it.
    path: str
    query: str = ""
    fragment: str = ""  # Only if the site routes by it.
    referrer: str = ""
    event: str = ""  # Empty for a pageview, and for engagement.
    properties: dict[str, str] | None = None
    is_interactive: bool = True
    engaged: int | None = None  # Milliseconds, if that is what it reports.
