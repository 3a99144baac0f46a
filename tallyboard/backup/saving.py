import gzip
import os
import tempfile
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import IO

import orjson
from pydantic import BaseModel

from tallyboard import formats
from tallyboard.app_data import registered_apps
from tallyboard.backup import keyspace, rows
from tallyboard.backup.records import Counts, End, Header, Piece, read_header
from tallyboard.errors import InvalidInput, TallyboardError
from tallyboard.migrating import applied_migrations
from tallyboard.redis.connection import get_redis
from tallyboard.redis.keys import RESTORING


def save(path: Path, pause_writes: bool, warn: Callable[[str], None], advance: Callable[[], None]) -> Counts:
    """Returns how many rows and keys it holds. `advance` is called for each key.

    The file appears whole or not at all, and only its owner can read it.
    """
    if get_redis().exists(RESTORING):
        raise TallyboardError("A restore has not finished, so a backup would be incomplete.")
    try:
        _require_replaceable(path)
        with tempfile.TemporaryDirectory(dir=path.resolve().parent, prefix=".backup-") as folder:
            draft = Path(folder) / "draft"
            draft.touch(0o600)
            with draft.open("wb") as file:
                counts = _write(file, pause_writes, warn, advance)
                file.flush()
                os.fsync(file)
            draft.replace(path.resolve())
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from error
    return counts


def _require_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is not a regular file.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            try:
                read_header(file)
            except InvalidInput:
                raise InvalidInput(f"{path} exists and is not a backup, so it was left alone.") from None


def _write(
    file: IO[bytes], pause_writes: bool, warn: Callable[[str], None], advance: Callable[[], None]
) -> Counts:
    for app in registered_apps():
        app.before_backup()
    header = Header(
        tallyboard_backup=formats.BACKUP.number,
        formats=dict(formats.IN_REDIS),
        made_at=datetime.now(UTC),
        models=list(rows.our_models()),
        migrations=applied_migrations(),
        notes={app.name: app.backup_notes() for app in registered_apps()},
    )
    counts, records = Counts(), 0
    with (
        gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed,
        closing(rows.read_rows()) as all_rows,
        closing(keyspace.paused_pieces() if pause_writes else keyspace.live_pieces(warn)) as pieces,
    ):
        packed.write(_line(header))
        for record in chain(all_rows, pieces, rows.rows_behind_keys(warn)):
            packed.write(_line(record))
            records += 1
            if not isinstance(record, Piece):
                counts.rows += 1
            elif record.offset == 0:
                counts.keys += 1
                advance()
        packed.write(_line(End(records=records)))
    return counts


def _line(record: BaseModel) -> bytes:
    return orjson.dumps(vars(record), default=str, option=orjson.OPT_APPEND_NEWLINE)
