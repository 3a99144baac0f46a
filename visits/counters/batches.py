"""Writes a batch: the one way in which traffic enters Redis."""

from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

from tallyboard import formats
from tallyboard.errors import TallyboardError
from tallyboard.periods import Calendar
from tallyboard.redis.connection import get_redis
from tallyboard.redis.scripts import Script
from visits.counters.keys import SITES, SiteKeys
from visits.counters.payload import EncodedBatch, script_arguments

_apply = Script("visits/counters/lua/apply_batch.lua")


class WrongType(TallyboardError):
    """Nothing of the batch was written, and nothing will be until someone removes the key."""


class CutShort(TallyboardError):
    """Part of the batch was written. Sending it again changes nothing."""

    def __init__(self, lost: int, cause: str) -> None:
        super().__init__(
            f"Redis failed in the middle of a batch, and {lost:,} hits were lost. It said: {cause}"
        )
        self.lost = lost


class OtherZone(TallyboardError):
    """Nothing was written. The batch must be encoded again, by this calendar."""

    def __init__(self, site: str, zone: str) -> None:
        super().__init__(f"The time zone of the site {site!r} has just become {zone}. Try again.")
        self.calendar = Calendar(ZoneInfo(zone))


def apply_batch(batch: EncodedBatch, visitor_key: str, imported: Sequence[Any] = ()) -> None:
    """Write the batch. After an error, apply it again: it counts once.

    `visitor_key` names how its visitors were hashed. `imported` is from `ImportedLines.changes_for`.
    """
    get_redis().sadd(SITES, batch.site)
    arguments = script_arguments(batch, imported, visitor_key)
    status, *details = (part.decode() for part in _apply([SiteKeys(batch.site).meta], arguments))
    if status == "zone":
        raise OtherZone(batch.site, details[0])
    if status == "format":
        formats.SITE.require_readable(int(details[0]), f"The site {batch.site!r}")
    if status == "conflict":
        raise TallyboardError("Another import is writing the same hours. Run this one again after it.")
    if status == "wrong type":
        raise WrongType(f"The key {details[0]!r} holds something that Tallyboard did not write.")
    if status == "cut short":
        raise CutShort(int(details[0]), _apply.with_file_names(details[1]))
