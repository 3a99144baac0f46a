"""Every Redis key of this app. docs/keys.md says what each holds."""

import re
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from tallyboard.redis.keys import PREFIX, namespace

SITES = f"{PREFIX}sites"
PROCESSES = f"{PREFIX}processes"

_OF_A_SITE = re.compile(rf"{PREFIX}\{{([^:}}]+)\}}:(.*)", re.DOTALL)


class SegmentKeys(NamedTuple):
    members: str
    expiries: str


class CampaignKeys(NamedTuple):
    received: str
    unconfirmed: str
    failed: str
    times: str
    reasons: str


@dataclass(frozen=True)
class SiteKeys:
    site: str

    def __call__(self, name: str) -> str:
        return namespace(self.site) + name

    @property
    def meta(self) -> str:
        return self("meta")

    @property
    def days(self) -> str:
        return self("days")

    @property
    def unsettled_days(self) -> str:
        return self("unsettled")

    @property
    def journal(self) -> str:
        return self("journal")

    def visitors(self, day: date, hour: int | None = None) -> str:
        return self(f"visitors:day:{day}" if hour is None else f"visitors:hour:{day}:{hour:02d}")

    def open_visits(self, day: date, visitor: str) -> str:
        return self(f"visit:{day}:{visitor}")

    def users(self, day: date) -> str:
        return self(f"users:day:{day}")

    def month_users(self, day: date) -> str:
        return self(f"users:month:{day.isoformat()[:7]}")

    @property
    def user_numbers(self) -> str:
        return self("users:numbers")

    @property
    def user_ids(self) -> str:
        return self("users:ids")

    @property
    def known_users(self) -> str:
        return self("users:known")

    @property
    def earlier_users(self) -> str:
        """The users of days whose own bitmaps were pruned, so that they do not seem new when they return."""
        return self("users:earlier")

    @property
    def erasing_users(self) -> str:
        return self("users:erasing")

    @property
    def segment_names(self) -> str:
        return self("segments:names")

    def segment(self, name: str) -> SegmentKeys:
        return SegmentKeys(*(self(f"segments:{part}:{name}") for part in SegmentKeys._fields))

    @property
    def campaign_names(self) -> str:
        return self("campaigns:names")

    def campaign(self, name: str) -> CampaignKeys:
        return CampaignKeys(*(self(f"campaigns:{part}:{name}") for part in CampaignKeys._fields))

    @property
    def event_names(self) -> str:
        return self("events:names")

    def event_users(self, day: date, name: str) -> str:
        return self(f"events:users:{day}:{name}")

    @property
    def event_sequence(self) -> str:
        return self("events:log:sequence")

    def applied(self, writer: str) -> str:
        return self(f"applied:{writer}")

    def imported(self, day: date, hour: int) -> str:
        """The fingerprints of log lines. Days from another tool are in SQL."""
        return self(f"imported:{day}:{hour:02d}")

    def scratch(self, token: str) -> str:
        return self(f"scratch:{token}")

    @property
    def housekeeping(self) -> str:
        return self("housekeeping")

    @property
    def housekeeping_worker(self) -> str:
        return self("housekeeping:worker")


def split_key(key: str) -> tuple[SiteKeys, str] | None:
    """A key's site and the rest of its name, or None if it is not a site's."""
    match = _OF_A_SITE.fullmatch(key)
    return (SiteKeys(match[1]), match[2]) if match else None
