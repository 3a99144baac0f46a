"""A batch in the form that apply_batch.lua takes: split by day, with each visitor's hits joined into runs."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import cache, lru_cache
from hashlib import blake2b
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from django.utils.crypto import salted_hmac
from more_itertools import chunked

from tallyboard import formats
from tallyboard.conf import get_config
from tallyboard.periods import DAY, HOUR_SECONDS, MOST_HOURS, Calendar
from visits.counters.journal import JournalHits, header_of
from visits.counters.keys import SiteKeys
from visits.counters.marks import mark_of
from visits.dimensions import DIMENSIONS
from visits.hits import NOT_SHOWN, Batch, Hit, HitFlag, user_visitor
from visits.limits import IDLE_SECONDS, MAX_EVENT_NAMES
from visits.pacing import paced

REMEMBER_BATCHES_SECONDS = 30 * 24 * 3600

_HOUR_MS, _IDLE_MS = HOUR_SECONDS * 1000, IDLE_SECONDS * 1000
_LAST_HOUR_MS = (MOST_HOURS - 1) * _HOUR_MS
_TIME = itemgetter(0)
_AT_ENTRY = [one for one in DIMENSIONS if one.scope == "entry"]
_GATHERED = [one for one in DIMENSIONS if one.scope == "hit"]
_remembered_mark = lru_cache(maxsize=16_384)(mark_of)
_MOST_RUNS = 2**15  # Of one day in one batch.
_SOMEONE = "?"  # Stands for a user whose id is not kept with their visit.
_WRITER_BITS = 52  # Lua's numbers are exact up to 53 bits.
_MOST_ARGUMENTS = 2000  # Lua's unpack fails near 8,000.

# How a run finds its visit. apply_batch.lua knows these letters.
_PLAIN = "p"
_UNSURE = "u"  # Anonymous reports of a script, which may have been sent without their page's cookies.
_JOINS_ONLY = "j"  # It neither begins a visit nor lengthens one.


class _DayPart:
    def __init__(self, day: date, calendar: Calendar) -> None:
        self.day = day
        self.start, self.end = calendar.start_of(day), calendar.start_of(day + DAY)
        self.sent = JournalHits(round(self.start * 1000), get_config().link_visits_to_users)
        self.spans: list[Any] = []  # For Lua: whose each run is, its browser, first and last millisecond.
        self.kinds: list[str] = []  # For each run.
        self.visitors: defaultdict[int, set[str]] = defaultdict(set)  # By hour.
        self.users: list[str] = []
        self.event_users: dict[str, list[str]] = {}  # By name, the user of each event, or empty text.

    def add(self, hits: list[Hit]) -> None:
        """All of the day's hits, in order of time."""
        self.users = [hit.user for hit in hits if hit.signs & HitFlag.ACTIVITY]
        if self.users:
            hits = [hit for hit in hits if not hit.signs & HitFlag.ACTIVITY]
        sent, spans, kinds, start = self.sent, self.spans, self.kinds, self.start
        # The half microsecond keeps 0.001 from becoming 0.000999.
        sent.times = [int((hit[0] - start) * 1000 + 0.0005) for hit in hits]
        sent.signs = [hit.signs | HitFlag.TRUSTED if hit.user else hit.signs for hit in hits]
        sent.engaged = [hit.engaged for hit in hits]
        firsts: list[Hit] = []  # Of each run.
        open_runs: dict[str, int] = {}
        for hit, offset, signs in paced(zip(hits, sent.times, sent.signs, strict=True), every=64):
            browser = hit.browser_key
            if not signs & NOT_SHOWN:
                self.visitors[offset // _HOUR_MS if offset < _LAST_HOUR_MS else MOST_HOURS - 1].add(
                    hit.visitor
                )
            if hit.user:
                whose, kind = hit.visitor, _PLAIN
                open_runs.pop(browser, None)
            elif signs & HitFlag.SCRIPT:
                whose, kind = browser, _JOINS_ONLY if signs & HitFlag.ENGAGEMENT else _UNSURE
            else:
                whose, kind = browser or hit.visitor, _PLAIN
            run = open_runs.get(whose)
            if (
                run is None
                or offset - spans[4 * run + 3] >= _IDLE_MS
                or spans[4 * run + 1] != browser
                or kinds[run] != kind
            ):
                run = open_runs[whose] = len(firsts)
                firsts.append(hit)
                spans += (whose, browser, offset, offset)
                kinds.append(kind)
            else:
                spans[4 * run + 3] = offset
            sent.runs.append(run)
            if hit.event:
                sent.event_hits.append(len(sent.runs) - 1)
                sent.event_properties.append(hit.properties or {})
                self.event_users.setdefault(hit.event, []).append(hit.user)
        if len(firsts) > _MOST_RUNS:
            raise ValueError(f"A batch has at most {_MOST_RUNS:,} runs in a day.")
        self._describe_runs(firsts)
        sent.gathered = {one.name: list(map(one.read, hits)) for one in paced(_GATHERED)}

    def _describe_runs(self, firsts: list[Hit]) -> None:
        sent, visitors = self.sent, [hit.visitor for hit in firsts]
        # New users are numbered in this order, and so listed: 9 before 10.
        self.users = sorted(sorted({*self.users, *(hit.user for hit in firsts)} - {""}), key=len)
        sent.users = [hit.user for hit in firsts]
        if not sent.links_users:
            with_events = {sent.runs[place] for place in sent.event_hits}  # An event does keep its user.
            sent.users = [
                user if not user or run in with_events else _SOMEONE for run, user in enumerate(sent.users)
            ]
            # Anyone who guesses an id can work out its mark, so users are counted under a keyed hash.
            hidden = {user_visitor(user): _hidden(user) for user in self.users}
            visitors = [hidden.get(visitor, visitor) for visitor in visitors]
            for hour, some in self.visitors.items():
                self.visitors[hour] = {hidden.get(visitor, visitor) for visitor in some}
        sent.starts, sent.marks = self.spans[2::4], list(map(_remembered_mark, paced(visitors, every=32)))
        sent.at_entry = {one.name: list(map(one.read, firsts)) for one in paced(_AT_ENTRY)}

    def for_script(self, keys: SiteKeys) -> dict[str, Any]:
        return {
            "date": self.day,
            "runs": self.spans,
            "kinds": "".join(self.kinds),
            "users": self.users,
            "events": [
                {"name": name, "count": len(users), "users": list(set(users) - {""})}
                for name, users in self.event_users.items()
            ],
            "users_key": keys.users(self.day),
            "month_users_key": keys.month_users(self.day),
            "visits_prefix": keys.open_visits(self.day, ""),
            "event_users_prefix": keys.event_users(self.day, ""),
        }


def _hidden(user: str) -> str:
    return salted_hmac("tallyboard.user", user, get_config().visitor_secret, algorithm="sha256").hexdigest()[
        :16
    ]


class EncodedBatch(NamedTuple):
    """It holds only bytes and short texts, so it is cheap to hand to another process."""

    site: str
    writer: str
    number: int
    zone: str  # By which it was split into days.
    hits: int
    visitors: bytes
    days: bytes
    lines: list[bytes]  # For each day, its part of the journal's entry.


def encode(batch: Batch, calendar: Calendar) -> EncodedBatch:
    keys = SiteKeys(batch.site)
    parts = _split_by_day(sorted(batch.hits, key=_TIME), batch, calendar)
    visitors = [
        [keys.visitors(part.day, hour), *some]
        for part in parts
        for hour, of_hour in part.visitors.items()
        for some in chunked(of_hour, _MOST_ARGUMENTS)
    ]
    return EncodedBatch(
        batch.site,
        batch.writer,
        batch.number,
        calendar.zone.key,
        sum(len(part.sent.runs) for part in parts),
        orjson.dumps(visitors),
        orjson.dumps([part.for_script(keys) for part in parts]),
        [orjson.dumps(part.sent) for part in parts],
    )


def script_arguments(batch: EncodedBatch, imported: Sequence[Any], visitor_key: str) -> list[bytes]:
    keys = SiteKeys(batch.site)
    shared_keys = (
        "meta days unsettled_days journal user_numbers user_ids known_users event_names event_sequence"
    )
    payload = {
        "format": formats.SITE.number,
        "header": header_of(batch.writer, batch.number),
        "first_visit": _first_visit_id(batch),
        "zone": batch.zone,
        "zone_if_new": get_config().time_zone.key,
        "visitor_key": visitor_key,
        "hits": batch.hits,
        "now": int(time.time()),
        "number": batch.number,
        "user_prefix": user_visitor(""),
        "keys": {
            "applied": keys.applied(batch.writer),
            **{name: getattr(keys, name) for name in shared_keys.split()},
        },
        "idle_milliseconds": _IDLE_MS,
        "visit_seconds": str(IDLE_SECONDS + 60),  # The extra minute is for hits still on their way.
        "remember_seconds": REMEMBER_BATCHES_SECONDS,
        "max_event_names": MAX_EVENT_NAMES,
        "imported": imported,
        "visitors": orjson.Fragment(batch.visitors),
        "days": orjson.Fragment(batch.days),
    }
    return [orjson.dumps(payload), *batch.lines]


def _first_visit_id(batch: EncodedBatch) -> int:
    """A visit is named after the writer, the batch and the run that began it.

    A counter would not do, since it goes back with a snapshot of Redis and would name two visits alike.
    """
    hashed = int.from_bytes(blake2b(batch.writer.encode(), digest_size=8).digest())
    return hashed % 2**_WRITER_BITS + batch.number * _MOST_RUNS


def _split_by_day(hits: list[Hit], batch: Batch, calendar: Calendar) -> list[_DayPart]:
    parts: dict[date, _DayPart] = {}

    @cache
    def part_at(second: int) -> _DayPart:
        day = calendar.day_of(second)
        return parts.get(day) or parts.setdefault(day, _DayPart(day, calendar))

    done = 0
    while done < len(hits):
        part = part_at(int(hits[done].time))
        end = bisect_left(hits, part.end, done, key=_TIME)
        part.add(hits[done:end])
        done = end
    for (quarter, table, row, column), count in batch.tallies.items():
        part = part_at(quarter)
        part.sent.tally(quarter * 1000 - part.sent.midnight, table, row, column, count)
    return list(parts.values())
