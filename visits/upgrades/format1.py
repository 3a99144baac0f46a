"""Reads a day as format 1 stored it.

It kept, for each value, a Roaring bitmap of the visits that had it. Pageviews and seconds were bit-sliced:
bitmap n held the visits whose number has bit n set. That says nothing of who came or in what order, so the
rows have no marks, their users are unknown, and their times are whole hours.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import chain, repeat

import orjson
from more_itertools import chunked
from pyroaring import BitMap

from tallyboard.periods import HOUR_SECONDS, HOURS
from tallyboard.redis.connection import pipeline
from tallyboard.redis.scripts import Script
from tallyboard.timeline import id_bounds
from visits.counters.sites import Site
from visits.counters.users import numbers_by_id
from visits.hits import ERRORS, LEFT_OUT, MISSING, REPEATED_VIEWS, TIMING
from visits.upgrades import old_keys
from visits.upgrades.format2 import length_prefixed
from visits.upgrades.old_keys import EVENT_TOPIC, FORMAT_1_DIMENSIONS, USER_TOPIC
from visits.upgrades.old_rows import Columns, OldEvent, OldRows, Who, add_tallies

Hash = Mapping[bytes, bytes]

_GATHERED = ("page", "route", "event")
_HOUR_MS = HOUR_SECONDS * 1000
_EVENTS_A_READ = 500

_read_events = Script("visits/upgrades/lua/format1_events.lua")


def read_rows(site: Site, day: date, record: Mapping[str, str], rows: OldRows) -> None:
    reads = pipeline()
    for key in old_keys.index_keys(site, day):
        reads.hgetall(key)
    lists, measures, *indexes = reads.execute()
    by_dimension = {name: _values(index) for name, index in zip(FORMAT_1_DIMENSIONS, indexes, strict=True)}
    # A bitmap may name a visit whose start retention had deleted.
    starts = {visit: hour * _HOUR_MS for hour in HOURS for visit in _visits(measures.get(b"start:%d" % hour))}
    starts, seconds = dict(sorted(starts.items())), _sliced(measures.get(b"seconds"))
    visits: Columns = {"visit": list(starts), "time": list(starts.values())}
    visits |= {"seconds": [seconds[one] for one in starts], "signs": [0] * len(starts)}
    visits |= {name: [None] * len(starts) for name in Who._fields}
    for name in by_dimension.keys() - _GATHERED:
        visits[name] = [(by_dimension[name].get(one) or [""])[-1] for one in starts]
    hits = _hits(starts, measures, by_dimension)
    rows.visits.append(visits)
    rows.hits.append(hits)
    rows.events += _events(site, day, {int(later): one for later, one in _json(record, "absorbed").items()})
    stored = {name.decode(): value.decode() for name, value in lists.items()}
    for table in (MISSING, ERRORS, TIMING, LEFT_OUT):
        add_tallies(rows.tallies, table, _json(stored, table))
    for page, views in (Counter(_json(stored, "pageviews")) - Counter(hits["page"])).items():
        rows.tallies.tally(None, REPEATED_VIEWS, page, "", views)


def _json(fields: Mapping[str, str], name: str) -> dict:
    return orjson.loads(fields.get(name) or "{}") or {}


def _hits(starts: dict[int, int], measures: Hash, by_dimension: dict[str, dict[int, list[str]]]) -> Columns:
    """A visit's pages go to its first pageviews, and those left over have none."""
    hours: defaultdict[int, list[int]] = defaultdict(list)
    for hour in HOURS:
        for visit, views in _sliced(measures.get(b"views:%d" % hour)).items():
            hours[visit] += [hour * _HOUR_MS] * views
    found = []
    for visit, start in starts.items():
        pages, routes = (chain(by_dimension[name].get(visit, ()), repeat("")) for name in ("page", "route"))
        found += [
            (visit, time, page, route, "")
            for time, page, route in zip(hours[visit], pages, routes, strict=False)
        ]
        found += [(visit, start, "", "", event) for event in by_dimension["event"].get(visit, ())]
    columns = {name: [hit[at] for hit in found] for at, name in enumerate(("visit", "time", *_GATHERED))}
    return columns | {name: [0] * len(found) for name in ("signs", "engaged_ms", "report_delay")}


def _values(index: Hash) -> dict[int, list[str]]:
    found = defaultdict(list)
    for value, packed in index.items():
        text = value.decode()
        for visit in _visits(packed):
            found[visit].append(text)
    return found


def _sliced(packed: bytes | None) -> Counter[int]:
    sums = Counter[int]()
    for bit, bitmap in enumerate(length_prefixed(packed or b"")):
        sums.update(dict.fromkeys(_visits(bitmap), 1 << bit))
    return sums


def _visits(packed: bytes | None) -> BitMap:
    return BitMap.deserialize(packed) if packed else BitMap()


def _events(site: Site, day: date, absorbed: dict[int, int]) -> Iterator[OldEvent]:
    for name in old_keys.logged_names(site, *site.span(day, day)):
        for items in chunked(_items(site, day, name), _EVENTS_A_READ):
            users = ["".join(orjson.loads(one[""])[1:]).removeprefix(USER_TOPIC) for _, one in items]
            known = {"", *numbers_by_id(site, users)}  # The erasure of any other has begun.
            for (item_id, fields), user in zip(items, users, strict=True):
                time, number = map(int, item_id.split("-"))
                visit = int(fields["visit"].strip('"').partition("/")[2])
                while absorbed.get(visit, visit) != visit:
                    visit = absorbed[visit]
                if user in known:
                    properties = {
                        field[1:]: value for field, value in fields.items() if field.startswith(".")
                    }
                    yield OldEvent(visit, time, number, name, user, properties)


def _items(site: Site, day: date, name: str) -> Iterator[tuple[str, dict[str, str]]]:
    log, (low, high) = old_keys.event_log(site), id_bounds(*site.span(day, day))
    topic = log.topic_key(EVENT_TOPIC + name)
    while page := orjson.loads(_read_events([topic], [log.item_key(""), low, high, _EVENTS_A_READ])):
        yield from ((item, dict(zip(flat[::2], flat[1::2], strict=True))) for item, flat in page if flat)
        low = f"({page[-1][0]}"
