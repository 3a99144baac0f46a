"""What is counted, once addresses and user agents are gone. This is all that Redis and the spool see."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

Row = TypeVar("Row", bound=tuple)


class Origin(NamedTuple):
    source: str
    channel: str
    utm_source: str = ""
    utm_medium: str = ""
    utm_campaign: str = ""


class Software(NamedTuple):
    device: str = ""
    browser: str = ""
    os: str = ""


class Location(NamedTuple):
    country: str = ""
    region: str = ""
    city: str = ""


class HitFlag:
    """What is known of how a hit came about. These are bits, and are stored, so a number never changes.

    They are plain numbers because an IntFlag would take longer than the rest of a hit.
    """

    SERVER = 1 << 0  # The middleware or an access log saw it.
    SCRIPT = 1 << 1  # A script in the page reported it.
    TRUSTED = 1 << 2  # Its visit is never suspected of being a bot's.
    PASSIVE = 1 << 3  # An event that the reader did not cause, which does not end a bounce.
    ABSENT = 1 << 4  # An event that may come from a background job, so nobody need be online.

    # These three are neither pageviews nor events.
    PRE_VISIT = 1 << 5  # Such as a redirect. It says where a visit came from, if one follows.
    ENGAGEMENT = 1 << 6  # It adds engaged time to the page that it names.
    ACTIVITY = 1 << 7  # It makes its user active, and is part of no visit.

    # Evidence for a person.
    REFERRED = 1 << 8  # It followed a link.
    BROWSER_HEADERS = 1 << 9
    # Evidence for a bot.
    LACKS_HEADERS = 1 << 10  # Those that its claimed browser always sends.
    ROBOTS = 1 << 11  # It, or its browser in the same log, asked for robots.txt.
    NO_STYLES = 1 << 12  # In a log, its browser read pages without their styles and scripts.
    HOSTING = 1 << 13  # Its address is in a hosting network.


NOT_SHOWN = HitFlag.PRE_VISIT | HitFlag.ENGAGEMENT | HitFlag.ACTIVITY


class Hit(NamedTuple):
    """A pageview, or an event if it has a name. Empty text means not known."""

    time: float
    visitor: str
    browser_key: str  # Names its visit until it signs in. Unlike `visitor`, it tells browser versions apart.
    user: str
    page: str
    route: str
    origin: Origin
    software: Software
    country: str
    event: str = ""
    properties: dict[str, str] | None = None  # Their values are JSON.
    notes: dict[str, str] | None = None  # The headers and parameters that dimensions ask for.
    host: str = ""
    referrer: str = ""  # The host and path of a page of another site.
    region: str = ""
    city: str = ""
    signs: int = 0
    engaged: int = 0  # Milliseconds.


# A count that belongs to no visit: the start of a quarter hour, a table, a row and a column.
# Every zone's days begin on a quarter hour.
Tally = tuple[int, str, str, str]

MISSING, ERRORS, TIMING, LEFT_OUT = "missing", "errors", "timing", "left_out"
REPEATED_VIEWS = "repeated_views"  # By page, views that were counted without saying whose they were.
DROPPED, UNREADABLE = "Dropped", "Unreadable"  # Rows of LEFT_OUT for our own faults.
SUSPECTED = "Suspected bots"  # A row of LEFT_OUT that is worked out when it is asked for.


@dataclass
class Batch:
    """Applying it twice changes nothing: Redis remembers each writer's batch numbers."""

    site: str
    writer: str
    number: int
    hits: list[Hit] = field(default_factory=list)
    tallies: Counter[Tally] = field(default_factory=Counter)

    def tally(self, time: float, table: str, row: str, column: str, count: int = 1) -> None:
        self.tallies[int(time) // 900 * 900, table, row, column] += count

    def count_left_out(self, reason: str) -> int:
        return sum(count for tally, count in self.tallies.items() if tally[1:3] == (LEFT_OUT, reason))


def fast_maker(named_tuple: type[Row]) -> Callable[[tuple[Any, ...]], Row]:
    """Makes the named tuple from all its values, in half the time of its own constructor."""
    return partial(tuple.__new__, named_tuple)


def user_visitor(user: str) -> str:
    return f"u:{user}"
