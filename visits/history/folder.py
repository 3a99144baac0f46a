"""This machine's folder of copies and caches. Anything in it may be deleted at any time."""

import glob
import os
import secrets
import shutil
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tallyboard.conf import get_config
from tallyboard.errors import TallyboardError
from visits.history.errors import Superseded
from visits.history.sql import Sql, literal

_IN_USE_SECONDS = 120  # After a file was last touched.
_ABANDONED_SECONDS = 3600


def site_folder(site: str) -> Path:
    """Return where a site's files are. A name begins with that of the part that the file came from."""
    return _root() / f"site-{site}"


def sites_here() -> list[str]:
    return [path.name.removeprefix("site-") for path in _root().glob("site-*")]


def spill_folder(suffix: str = "") -> Path:
    """Return where this process's DuckDB works when it is short of memory."""
    with explaining_disk():
        _make(_root())
    return _root() / f"spill-{os.getpid()}{suffix}"


def pattern_of(path: Path) -> Sql:
    """Return the path for DuckDB's readers, which take patterns."""
    return literal(glob.escape(str(path)))


def touch(path: Path) -> int:
    """Mark the file as in use, and return its size, or 0 if it is not there."""
    with explaining_disk(), suppress(FileNotFoundError):
        os.utime(path)
        return path.stat().st_size
    return 0


@contextmanager
def scratch_file(site: str) -> Iterator[Path]:
    """Yield a path to write to. Unless the file has been moved by then, it is deleted at the end."""
    path = site_folder(site) / f"{secrets.token_hex(8)}.scratch"
    with explaining_disk():
        _make(path.parent)
        try:
            yield path
        except FileNotFoundError:
            if path.exists():
                raise
            raise Superseded from None  # An edit has swept it away.
        finally:
            path.unlink(missing_ok=True)


def write_whole(site: str, path: Path, data: bytes) -> None:
    with scratch_file(site) as scratch:
        scratch.write_bytes(data)
        scratch.replace(path)


def drop_all_but(site: str, parts: Container[str], *, at_once: bool = False) -> None:
    """Delete what did not come from these parts. Unless `at_once`, whoever reads it may finish first."""
    for path, unused_for, _ in _files(site_folder(site).name):
        patience = 0 if at_once else _ABANDONED_SECONDS if path.suffix == ".scratch" else _IN_USE_SECONDS
        if path.stem.partition("-")[0] not in parts and unused_for >= patience:
            with suppress(OSError):
                path.unlink()


def keep_within_bound() -> None:
    """Delete the files that have been unused for longest, down to DISK_CACHE_MEGABYTES."""
    room = get_config().disk_cache_megabytes * 1_000_000
    for path, unused_for, size in sorted(_files("site-*"), key=lambda found: found[1]):
        if (room := room - size) < 0 and unused_for > _IN_USE_SECONDS and path.suffix != ".scratch":
            with suppress(OSError):
                path.unlink()
    for path, unused_for, _ in _files("spill-*"):
        if unused_for > _ABANDONED_SECONDS:  # Its process was killed.
            shutil.rmtree(path.parent, ignore_errors=True)


@contextmanager
def explaining_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise disk_error(error.strerror or "") from error


def disk_error(cause: str) -> TallyboardError:
    """Leave the path out of the message, since share links show it too."""
    return TallyboardError(
        f"The disk of the data folder cannot be used ({cause.rpartition(': ')[2]}). Make room on it, or set "
        "DATA_DIR to a folder that can be written."
    )


def _root() -> Path:
    return get_config().data_dir.absolute() / "history"


def _make(folder: Path) -> None:
    _root().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)


def _files(folders: str) -> Iterator[tuple[Path, float, int]]:
    """Yield each with the seconds since it was used, and its size."""
    with suppress(OSError):
        os.utime(_root())
        now = _root().stat().st_mtime  # By the clock that dates the files.
        for path in _root().glob(f"{folders}/*"):
            with suppress(OSError):
                status = path.stat()
                yield path, max(0, now - status.st_mtime), status.st_size
