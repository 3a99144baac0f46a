"""A little synthetic traffic, its figures, and all that is stored of it."""

import io
from collections import defaultdict
from datetime import date

import pyarrow.parquet
import zstandard

from tallyboard.conf import get_config
from tallyboard.redis.connection import get_redis
from tests.support.traffic import at
from visits.counters.sites import Site
from visits.history import catalogue, inbox, pieces, sealing
from visits.models import HistoryPart, HistoryPiece, InboxRow
from visits.stats import Stats, sql
from visits.tracking import flush, record_visit, track

NOW = at("2025-06-15 12:00")
MAY_1, MAY_2, MAY_3 = (date(2025, 5, day) for day in (1, 2, 3))
ANN, BOB = "ann-the-user", "bob-the-user"


def fill(*days, users=(ANN, BOB), site=None):
    """Give each user a visit on each day, with a pageview and a payment."""
    for day in days:
        for user in users:
            record_visit(user_id=user, when=at(f"{day} 10:00"), path="/shop", site=site)
            track("paid", user_id=user, when=at(f"{day} 10:02"), site=site, card=card(user, day), revenue=2.5)
    flush()


def card(user, day):
    return f"card of {user[:3]} on {day}"


def late_hit(day=MAY_1, user=ANN):
    """Add a pageview to a visit of `fill`."""
    record_visit(user_id=user, when=at(f"{day} 10:05"), path="/late")
    flush()


def save():
    inbox.save_journal(Site.open())


def seal(site=None):
    sealing.seal_everything(Site.open(site))


def figures(first=MAY_1, last=MAY_3, site=None):
    """Return what the days' summaries, the HyperLogLogs and the rows each say."""
    report = Stats(first, last, site=site).report()
    pages = {row.value: row.pageviews for row in report.breakdowns["page"]}
    return report.visits, report.pageviews, report.visitors, pages


def all_rows():
    query = "SELECT time, step, page, event, user_id, properties, visit_seconds FROM hits ORDER BY ALL"
    return [tuple(row.values()) for row in sql(query)]


def parts_in_use():
    return HistoryPart.objects.filter(unused_since=None)


def local_files():
    return [path for path in (get_config().data_dir / "history").rglob("*") if path.is_file()]


def assert_tidy(site="default"):
    """Check that a sweep leaves only the parts in use, and that no hit waits."""
    pieces.sweep(site, at_once=True)
    wanted = {(part.name, table) for part in parts_in_use() for table in part.files}
    assert set(HistoryPiece.objects.values_list("part", "table")) == wanted
    assert HistoryPart.objects.count() == parts_in_use().count()
    assert {path.name[:16] for path in local_files()} <= {name for name, _ in wanted}
    assert not InboxRow.objects.exists()
    assert not get_redis().exists(Site.open(site).keys.journal)


def places_with(text):
    """Return where the text is stored, however it is packed, and whether or not reports still read it."""
    files = defaultdict(bytes)
    for piece in HistoryPiece.objects.order_by("position"):
        files[piece.part, piece.table] += bytes(piece.data)
    stored = {
        "journal": get_redis().lrange(Site.open().keys.journal, 0, -1),
        "inbox": [zstandard.decompress(bytes(row.data)) for row in InboxRow.objects.all()],
        "pieces": list(map(_unpacked, files.values())),
        "catalogue": [list(model.objects.values()) for model in catalogue.MODELS],
        "folder": [_unpacked(path.read_bytes()) for path in local_files()],
    }
    return {place for place, contents in stored.items() if text in repr(contents)}


def _unpacked(data):
    if not data.startswith(b"PAR1"):
        return data
    return pyarrow.parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False).to_pylist()
