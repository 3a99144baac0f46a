"""Which site each host name belongs to, as this process last heard."""

import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf

import orjson

from tallyboard.conf import Config
from tallyboard.errors import REDIS_ERRORS
from visits.counters.hosts import hosts_by_site
from visits.host_names import bare_host

_RETRY_SECONDS = 10


class SiteByHost:
    """A copy on disk serves a process that starts while Redis is down."""

    def __init__(self, config: Config) -> None:
        self._copy = config.data_dir / "hosts.json"
        self._hosts: dict[str, tuple[str, ...]] | None = None
        self._sites: dict[str, str] = {}
        self._read_at = self._failed_at = -inf

    @property
    def is_known(self) -> bool:
        """False if neither Redis nor the disk has answered yet."""
        return self._hosts is not None

    @property
    def has_hosts(self) -> bool:
        return bool(self._sites)

    def site_of(self, host: str) -> str | None:
        return self._sites.get(bare_host(host)) if self._sites else None

    def hosts_of(self, site: str) -> tuple[str, ...]:
        return self._hosts.get(site, ()) if self._hosts else ()

    def refresh(self, if_older_than: float = 0) -> None:
        """Never raises. After a failure it leaves Redis alone for a while."""
        now = time.monotonic()
        if now - self._read_at < if_older_than or now - self._failed_at < _RETRY_SECONDS:
            return
        self._read_at = now
        try:
            found = hosts_by_site()
        except REDIS_ERRORS:
            self._failed_at = time.monotonic()
            self.fall_back()
            return
        if found != self._hosts:
            self._take(found)
            self._write_copy()

    def fall_back(self) -> None:
        """For when Redis is known to be down."""
        if self._hosts is None:
            with suppress(OSError, ValueError):
                self._take(orjson.loads(self._copy.read_bytes()))

    def _take(self, hosts: Mapping[str, Sequence[str]]) -> None:
        self._sites = {bare_host(host): site for site, names in hosts.items() for host in names}
        self._hosts = {site: tuple(names) for site, names in hosts.items()}

    def _write_copy(self) -> None:
        with suppress(OSError):
            if not self._hosts:
                self._copy.unlink()
                return
            self._copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._copy.with_suffix(f".{secrets.token_hex(4)}")
            draft.write_bytes(orjson.dumps(self._hosts))
            draft.replace(self._copy)
