"""Turns the entries of a day's journal in format 1 or 2 into lines of today's journal.

In both, one line is what the script decided: for each run its visit, whether it begins that, and its seconds
so far; and the visits that were joined. The next is what the writer sent.
"""

from collections.abc import Iterator
from datetime import date
from typing import Any

import orjson
from more_itertools import chunked

from tallyboard.periods import HOUR_SECONDS
from tallyboard.redis.connection import get_redis
from visits.counters.journal import JournalHits
from visits.counters.sites import Site
from visits.upgrades import old_keys
from visits.upgrades.old_rows import ANONYMOUS, FIRST_USER, add_tally, ids_by_code, who_is
from visits.upgrades.spool import properties_of

_ENTRIES_A_READ = 50
_AT_ENTRY = (
    *("entry_page", "source", "channel", "utm_source", "utm_medium", "utm_campaign"),
    *("device", "browser", "os", "country"),
)


def journal_lines(site: Site, day: date, written_after: float | None) -> Iterator[bytes]:
    """With `written_after`, the day's rows already have the entries up to then."""
    midnight, key = round(site.calendar.start_of(day) * 1000), old_keys.journal_key(site, day)
    for start in range(0, get_redis().llen(key), _ENTRIES_A_READ):
        for entry in get_redis().lrange(key, start, start + _ENTRIES_A_READ - 1):
            *number, decided, sent = map(orjson.loads, entry.split(b"\n"))
            if written_after is not None and (sent["written"] if number else 0) <= written_after:
                continue
            hits = _of_format_2(site, midnight, decided[2], sent) if number else _of_format_1(midnight, sent)
            outcomes = list(chunked(decided[0], 3))
            line = {
                "day": day,
                "visits": [visit for visit, _, _ in outcomes],
                "seconds": [seconds if enters or seconds else -1 for _, enters, seconds in outcomes],
                "joined": decided[1] or [],
                "sequence": decided[3] if number else 0,
                "unlogged": (number and decided[4]) or [],
            }
            yield orjson.dumps(line | vars(hits))


def _of_format_1(midnight: int, sent: list[Any]) -> JournalHits:
    """Its lists are flat. Its events were put in the log apart from the journal."""
    _, flat_runs, views, events, tallies = sent
    runs = list(chunked(flat_runs, 5))
    starts = [hour * HOUR_SECONDS * 1000 for hour, *_ in runs]
    at_entry = ["\t".join(values).split("\t") for _, *values in runs]
    listed = [
        *((run, hour * HOUR_SECONDS * 1000, page, route, "") for run, hour, page, route in chunked(views, 4)),
        *((run, starts[run], "", "", name) for run, name in chunked(events, 2)),
    ]
    hits = JournalHits(
        midnight,
        starts=starts,
        marks=[None] * len(runs),
        users=[None] * len(runs),
        at_entry={name: [values[at] for values in at_entry] for at, name in enumerate(_AT_ENTRY)},
        runs=[hit[0] for hit in listed],
        times=[hit[1] for hit in listed],
        signs=[0] * len(listed),
        engaged=[0] * len(listed),
        gathered={name: [hit[at] for hit in listed] for at, name in enumerate(("page", "route", "event"), 2)},
    )
    for tally in chunked(tallies, 4):
        add_tally(hits, *tally)
    return hits


def _of_format_2(site: Site, midnight: int, user_numbers: list[int], sent: dict[str, Any]) -> JournalHits:
    known = [ANONYMOUS, *(FIRST_USER + number for number in user_numbers)]
    codes, ids = [known[place] for place in sent["users"]], ids_by_code(site, known)
    people = [who_is(code, mark, ids) for code, mark in zip(codes, sent["marks"], strict=True)]
    kept = {
        name: sent[name]
        for name in ("links_users", "starts", "at_entry", "runs", "times", "signs", "engaged")
    }
    hits = JournalHits(midnight, **kept, gathered=sent["gathered"])
    hits.marks, hits.users = [one.mark for one in people], [one.user_id for one in people]
    hits.event_hits = [at for at, name in enumerate(sent["gathered"].get("event", ())) if name]
    for at, (run, _, time, fields) in zip(hits.event_hits, chunked(sent["events"], 4), strict=True):
        hits.times[at] = time - midnight  # It is part of the event's id.
        hits.event_properties.append(properties_of(fields) if codes[run] in ids else None)
    for tally in chunked(sent["tallies"], 4):
        add_tally(hits, *tally)
    return hits
