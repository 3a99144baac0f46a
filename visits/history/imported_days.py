"""Days of history from another tool. They are in SQL, apart from the days that were counted here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from heapq import nlargest
from typing import NamedTuple

import orjson
import zstandard
from django.db.models import Max
from more_itertools import chunked

from tallyboard.databases import atomic, database_of
from tallyboard.redis.connection import get_redis
from visits.counters.sites import Site
from visits.history.errors import explaining_sql
from visits.history.snapshot import History
from visits.limits import MAX_LISTED
from visits.models import Import, ImportedDay, ImportedList

_UNTIL = "imported_until"  # A field of the site's `meta`. A range that begins later needs no SQL.
_LISTS_A_QUERY = 100
_LENGTH_BYTES = 4
_MOST_UNSUMMED_ROWS = 100_000


class DayTotals(NamedTuple):
    visitors: int
    visits: int
    pageviews: int
    bounces: int
    seconds: int


class Counts(NamedTuple):
    """A row of a list."""

    visits: int = 0
    visitors: int = 0
    pageviews: int = 0
    measured: int = 0  # Of the visits, those whose bounces and seconds the export gave.
    bounces: int = 0
    seconds: int = 0


class NewDay(NamedTuple):
    totals: DayTotals
    lists: dict[str, bytes]  # By dimension, as `encode_list` gives them.


class SummedList(NamedTuple):
    rows: dict[str, Counts]
    days: set[date]  # Those that have this list.


def encode_list(rows: Mapping[str, Counts]) -> bytes:
    """Return a frame of zstd after its length. The frame is JSON: the rows, and an empty object."""
    listed = [[value, *counts] for value, counts in sorted(rows.items())]
    frame = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(orjson.dumps([listed, {}]))
    return len(frame).to_bytes(_LENGTH_BYTES, "little") + frame


def imported_totals(counted: History) -> dict[date, DayTotals]:
    """The range's imported days, oldest first. One with a visit that was counted here is left out."""
    if not reaches(counted.site, counted.first):
        return {}
    found = stored_totals(counted.site, counted.first, counted.last)
    return {day: totals for day, totals in found.items() if not was_counted(counted, day)}


def reaches(site: Site, day: date) -> bool:
    """Whether an imported day may lie on or after it. This needs no SQL."""
    until = get_redis().hget(site.keys.meta, _UNTIL)
    return bool(until and until.decode() >= str(day))


def was_counted(counted: History, day: date) -> bool:
    return day in counted.days and counted.days[day].totals.visits > 0


def stored_totals(site: Site, first: date, last: date) -> dict[date, DayTotals]:
    rows = ImportedDay.objects.using(database_of(ImportedDay)).filter(
        site=site.name, day__range=(first, last)
    )
    with explaining_sql():
        return {
            day: DayTotals(*rest)
            for day, *rest in rows.order_by("day").values_list("day", *DayTotals._fields)
        }


def imported_span(site: Site) -> list[date]:
    """The first and the last imported day, or nothing."""
    if not get_redis().hexists(site.keys.meta, _UNTIL):
        return []
    days = ImportedDay.objects.filter(site=site.name).order_by("day").values_list("day", flat=True)
    with explaining_sql():
        return [day for day in (days.first(), days.last()) if day]


def summed_list(site: Site, dimension: str, days: Collection[date]) -> SummedList:
    by_value: defaultdict[str, list[Sequence[int]]] = defaultdict(list)
    found, unsummed = set(), 0
    for day, data in _lists(site, dimension, days):
        found.add(day)
        for row in (rows := orjson.loads(zstandard.decompress(bytes(data)[_LENGTH_BYTES:]))[0]):
            by_value[row[0]].append(row[1:])
        if (unsummed := unsummed + len(rows)) > _MOST_UNSUMMED_ROWS:
            by_value = defaultdict(list, {value: [sums] for value, sums in _summed(by_value).items()})
            unsummed = 0
    return SummedList(_summed(by_value), found)


def _summed(by_value: Mapping[str, list[Sequence[int]]]) -> dict[str, Counts]:
    """Like a counted list, it forgets its rarest values past twice the limit."""
    sums = {value: Counts(*map(sum, zip(*rows, strict=True))) for value, rows in by_value.items()}
    is_long = len(sums) > 2 * MAX_LISTED
    return dict(nlargest(MAX_LISTED, sums.items(), key=lambda pair: pair[1].visits)) if is_long else sums


def store_import(site: Site, origin: Import, days: Mapping[date, NewDay]) -> None:
    """All of it or nothing. Raises IntegrityError if one of the days has been imported meanwhile."""
    with atomic(Import, ImportedDay, ImportedList):
        origin.save()
        ImportedDay.objects.bulk_create(
            (
                ImportedDay(origin=origin, site=site.name, day=day, **one.totals._asdict())
                for day, one in days.items()
            ),
            batch_size=_LISTS_A_QUERY,
        )
        lists = (
            ImportedList(origin=origin, site=site.name, dimension=name, day=day, data=data)
            for day, one in days.items()
            for name, data in one.lists.items()
        )
        for some in chunked(lists, _LISTS_A_QUERY):
            ImportedList.objects.bulk_create(some)
        note_imports(site)  # If Redis refuses this, the rows are rolled back.


def remove_import(origin: Import) -> int:
    """Returns how many days it had."""
    with atomic(Import, ImportedDay, ImportedList):
        count = origin.days.count()
        origin.lists.only("pk").delete()  # Or a host's signal receiver would make Django load the data.
        origin.delete()
    return count


def note_imports(site: Site) -> None:
    """Tells Redis how far they reach. Too far does no harm, so a removal need not."""
    rows = ImportedDay.objects.using(database_of(ImportedDay)).filter(site=site.name)
    last = rows.aggregate(last=Max("day"))["last"]
    if last and (get_redis().hget(site.keys.meta, _UNTIL) or b"").decode() < str(last):
        get_redis().hset(site.keys.meta, _UNTIL, str(last))


def _lists(site: Site, dimension: str, days: Iterable[date]) -> Iterator[tuple[date, bytes | memoryview]]:
    rows = ImportedList.objects.using(database_of(ImportedList)).filter(site=site.name, dimension=dimension)
    with explaining_sql():
        for some in chunked(days, _LISTS_A_QUERY):
            yield from rows.filter(day__in=some).values_list("day", "data")
