"""How much of Redis's memory and of SQL a site takes. Its keys are found from indexes, not by a scan."""

from collections.abc import Iterable, Iterator

from django.db.models import Sum
from django.db.models.functions import Length
from more_itertools import chunked

from tallyboard.app_data import Usage
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from tallyboard.redis.scripts import Script
from visits.counters.active_users import month_keys
from visits.counters.day_keys import day_keys
from visits.counters.deliveries import Deliveries
from visits.counters.event_names import event_names
from visits.counters.segments import Segment
from visits.counters.sites import Site
from visits.counters.users import numbering_keys
from visits.history import catalogue
from visits.models import ArchivedPart, InboxRow
from visits.upgrades import old_keys

# Each kind's name, and the command that counts its members.
_DAY_KINDS = {
    "visitors": ("Visitors by day (HyperLogLogs)", "PFCOUNT"),
    "hours": ("Visitors by hour (HyperLogLogs)", "PFCOUNT"),
    "users": ("Users by day and event (bitmaps)", "BITCOUNT"),
    "imported": ("Memory of imported lines", ""),
}
# What a member of a large set takes in Redis 7.0: a user's number, or a visitor's hash.
_SET_MEMBER_BYTES = {"BITCOUNT": 42, "PFCOUNT": 64}

_KEYS_A_CALL = 100

_measure = Script("visits/counters/lua/measure.lua")


def site_memory(site: Site, owner: str) -> Iterator[Usage]:
    names, days = event_names(site), site.recorded_days()
    yield Usage(owner, "Hits not yet saved to SQL", _total([site.keys.journal])[0])
    for kind, (label, counter) in _DAY_KINDS.items():
        events = names if kind == "users" else ()
        size, members = _total(
            (key for day in days for key in day_keys(site.keys, day, events)[kind]), counter
        )
        yield Usage(owner, label, size, members * _SET_MEMBER_BYTES[counter] if counter else None)
    yield Usage(owner, "Users by month (bitmaps)", _total(month_keys(site))[0])
    yield Usage(owner, "User ids", _total([*numbering_keys(site), site.keys.earlier_users])[0])
    yield Usage(owner, "Days not yet upgraded", _total(old_keys.keys_of_old_days(site))[0])
    for kind, keys in _list_keys(site).items():
        yield Usage(owner, kind.capitalize(), _total(keys)[0])


def site_history(site: Site, owner: str) -> Iterator[Usage]:
    parts = catalogue.read_parts(site.name, EARLIEST_DAY, LATEST_DAY)
    for kind, tables in (
        ("Visits", ("visits", "hits")),
        ("Events", ("events",)),
        ("Requests", ("requests",)),
    ):
        if size := sum(
            part.files[table]["size"] for part in parts for table in tables if table in part.files
        ):
            yield Usage(owner, kind, size)
    for kind, model in (("Hits not yet sealed", InboxRow), ("Days not yet upgraded", ArchivedPart)):
        if size := catalogue.rows_of(model, site.name).aggregate(size=Sum(Length("data")))["size"]:
            yield Usage(owner, kind, int(size))


def _total(keys: Iterable[str], counter: str = "") -> tuple[int, int]:
    replies = [_measure(some, [counter]) for some in chunked(keys, _KEYS_A_CALL)]
    return sum(size for size, _ in replies), sum(members for _, members in replies)


def _list_keys(site: Site) -> dict[str, list[str]]:
    """By kind: "segments" and "campaigns". Some may not exist. Each list ends with its index of names."""
    segments = [key for segment in Segment.all(site.name) for key in segment.keys(site)]
    campaigns = [key for campaign in Deliveries.all(site.name) for key in campaign.keys(site)]
    return {
        "segments": [*segments, site.keys.segment_names],
        "campaigns": [*campaigns, site.keys.campaign_names],
    }
