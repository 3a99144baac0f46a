"""Reads a day as format 2 stored it: in named parts, each of which is some arrays and some JSON.

A part is a row of zstd frames, each after its length. The first frame is JSON, and names the arrays and their
types. Each later one is a byte plane: all the lowest bytes of an array, then all its second bytes, and so on.
"""

import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import islice
from typing import Any

import numpy as np
import orjson
import zstandard
from more_itertools import split_into

from tallyboard.redis.connection import get_redis
from visits.counters.sites import Site
from visits.history.catalogue import rows_of
from visits.history.errors import Damaged, NotInDatabase
from visits.hits import REPEATED_VIEWS
from visits.models import ArchivedPart
from visits.upgrades import old_keys
from visits.upgrades.old_rows import (
    UNKNOWN_USER,
    Columns,
    OldEvent,
    OldRows,
    Who,
    add_tallies,
    ids_by_code,
    who_is,
)

Parts = Mapping[str, bytes]

_LENGTH = struct.Struct("<I")
_DAMAGE = (zstandard.ZstdError, struct.error, StopIteration, IndexError, KeyError, ValueError)


def later_record(site: Site, day: date, record: Mapping[str, str]) -> dict[str, str]:
    """Return SQL's copy of the day's record if that is later, as after Redis went back to a snapshot."""
    copies = rows_of(ArchivedPart, site.name).filter(
        day=day, name="record", version__startswith=record.get("stamp", "")
    )
    found = [orjson.loads(bytes(data)) for data in copies.values_list("data", flat=True)]
    latest: dict[str, str] = max(found, key=lambda one: int(one["revision"] or 0), default={})
    return latest if int(latest.get("revision") or 0) > int(record.get("revision") or 0) else {}


def read_rows(site: Site, day: date, record: Mapping[str, str], rows: OldRows) -> None:
    parts = _fetch(site, day, orjson.loads(record["parts"]))
    try:
        for prefix in ("", "suspected:"):
            if own := {
                name.removeprefix(prefix): data for name, data in parts.items() if name.startswith(prefix)
            }:
                _add_visits(site, own, record, rows)
        if "unopened" in parts:
            rows.visits.append(_unopened(site, parts["unopened"]))
        for name, data in parts.items():
            kind, _, subject = name.partition(":")
            if kind == "events":
                rows.events += _events(site, subject, data, parts[f"properties:{subject}"])
            elif kind == "tallies":
                add_tallies(rows.tallies, subject, _unpack(data)[0])
    except _DAMAGE as error:
        raise Damaged(site.name, day, day) from error


def length_prefixed(packed: bytes) -> Iterator[bytes]:
    end = 0
    while end < len(packed):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(packed, end)[0]
        yield packed[start:end]


def _fetch(site: Site, day: date, versions: dict[str, str]) -> Parts:
    """Redis is asked first, since a part left it only once it was in SQL."""
    found = {one.decode(): data for one, data in get_redis().hgetall(old_keys.parts_key(site, day)).items()}
    if not found.keys() >= set(versions.values()):
        found |= rows_of(ArchivedPart, site.name).filter(day=day).values_list("version", "data")
    if not found.keys() >= set(versions.values()):
        raise NotInDatabase(site.name, [day])
    return {name: bytes(found[version]) for name, version in versions.items()}


def _unpack(packed: bytes) -> tuple[Any, dict[str, np.ndarray]]:
    frames = map(zstandard.decompress, length_prefixed(packed))
    json, types = orjson.loads(next(frames))
    arrays = {}
    for name, kind in types.items():
        planes = [np.frombuffer(frame, np.uint8) for frame in islice(frames, np.dtype(kind).itemsize)]
        arrays[name] = np.stack(planes, axis=1).view(kind).ravel().astype(np.int64)
    return json, arrays


def _bits(packed: np.ndarray, count: int) -> np.ndarray:
    return np.unpackbits(packed.astype(np.uint8), count=count).view(bool)


def _add_visits(site: Site, parts: Parts, record: Mapping[str, str], rows: OldRows) -> None:
    if "measures" not in parts:
        return
    measures, times, details, marks = (
        _unpack(parts[one])[1] for one in ("measures", "times", "details", "marks")
    )
    sizes, numbers, starts = measures["hits"], times["number_steps"].cumsum(), times["start_steps"].cumsum()
    # A hit has the time since the one before, or since its visit's start.
    gaps, is_first = np.zeros(sizes.sum(), np.int64), _bits(times["is_first"], sizes.sum())
    gaps[is_first], gaps[~is_first] = times["first_gaps"], times["later_gaps"]
    elapsed = gaps.cumsum()
    users = np.full(len(sizes), UNKNOWN_USER)
    if "users" in parts:
        users, signed_in = np.zeros_like(users), _unpack(parts["users"])[1]
        users[_bits(signed_in["is_signed_in"], len(users))] = signed_in["users"]
    visits = _listed(visit=numbers, time=starts, seconds=measures["seconds"], signs=details["visit_signs"])
    visits |= _people(site, users, marks["marks"])
    if "users" not in parts:
        visits["signed_in"] = [None] * len(sizes)
    hits = _listed(
        visit=numbers.repeat(sizes),
        time=elapsed + (starts - (elapsed - gaps)[is_first]).repeat(sizes),
        signs=details["hit_signs"],
        engaged_ms=details["engaged"],
        report_delay=details["report_delays"],
    )
    # Where a dimension was declared during the day, a row without a value may not have recorded it.
    unrecorded = orjson.loads(record.get("unrecorded") or "[]")
    may_lack = marks["marks"] == 0 if record.get("lacks_marks") == "true" else np.ones(len(sizes), bool)
    for name in (part.removeprefix("values:") for part in parts if part.startswith("values:")):
        (texts, _, views), codes = _unpack(parts[f"values:{name}"])[0], _unpack(parts[f"codes:{name}"])[1]
        is_of_hits, values = "is_repeat" in codes, np.array(texts, object)[codes["codes"]]
        if name in unrecorded:
            values[(codes["codes"] == 0) & (may_lack.repeat(sizes) if is_of_hits else may_lack)] = None
        if name != "exit_page":
            (hits if is_of_hits else visits)[name] = values.tolist()
        for page, count in (
            (Counter(dict(zip(texts, views, strict=False))) - Counter(values)).items() if views else ()
        ):
            rows.tallies.tally(None, REPEATED_VIEWS, page, "", count)
    rows.visits.append(visits)
    rows.hits.append(hits)


def _unopened(site: Site, packed: bytes) -> Columns:
    """These visits have had only a redirect or the like."""
    texts, arrays = _unpack(packed)
    visits = _listed(
        visit=arrays["number"], time=arrays["start"], seconds=arrays["seconds"], signs=arrays["signs"]
    )
    visits |= _people(site, arrays["user"], arrays["mark"])
    return visits | {
        name: [values[code] for code in arrays[f"codes of {name}"]] for name, values in texts.items()
    }


def _people(site: Site, users: np.ndarray, marks: np.ndarray) -> Columns:
    ids = ids_by_code(site, users.tolist())
    people = [who_is(code, mark, ids) for code, mark in zip(users.tolist(), marks.tolist(), strict=True)]
    return {name: [one[at] for one in people] for at, name in enumerate(Who._fields)}


def _events(site: Site, name: str, packed: bytes, packed_properties: bytes) -> Iterator[OldEvent]:
    (first_time, first_number), table = _unpack(packed)
    texts, properties = _unpack(packed_properties)
    pairs = [text.partition("\t")[::2] for text in texts]
    of_events = split_into(
        (pairs[code] for code in properties["codes"].tolist()), properties["counts"].tolist()
    )
    times, numbers = first_time + table["time"].cumsum(), first_number + table["sequence"].cumsum()
    columns = (one.tolist() for one in (table["visit"], times, numbers, table["user"]))
    ids = ids_by_code(site, table["user"].tolist())
    for visit, time, number, code, own in zip(*columns, of_events, strict=True):
        if code in ids:
            yield OldEvent(visit, time, number, name, ids[code], dict(own))


def _listed(**arrays: np.ndarray) -> Columns:
    return {name: array.tolist() for name, array in arrays.items()}
