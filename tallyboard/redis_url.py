"""Redis URLs. redis-py reads those of one server; these add several hosts, for Cluster and Sentinel."""

from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from redis.connection import parse_url

Topology = Literal["single", "cluster", "sentinel"]

_TOPOLOGIES: dict[str, Topology] = {"": "single", "cluster": "cluster", "sentinel": "sentinel"}
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


@dataclass(frozen=True)
class RedisUrl:
    topology: Topology
    tls: bool
    servers: tuple[tuple[str, int], ...]  # A Unix socket is its path and port 0.
    service: str  # Sentinel's name for the primary.
    database: int
    options: dict[str, Any]

    def same_database_as(self, other: "RedisUrl") -> bool:
        return self.database == other.database and bool(self._places() & other._places())

    def _places(self) -> set[tuple[str, int]]:
        return {("localhost" if host in _LOOPBACK else host, port) for host, port in self.servers}


def parse_redis_url(url: str) -> RedisUrl:
    scheme, _, rest = url.partition("://")
    protocol, _, suffix = scheme.partition("+")
    if protocol not in {"redis", "rediss", "unix"} or suffix not in _TOPOLOGIES:
        raise ValueError(
            "a Redis URL starts with redis://, rediss://, unix://, redis+cluster:// or redis+sentinel://"
        )
    topology = _TOPOLOGIES[suffix]
    try:
        single_urls, service = ([url], "") if topology == "single" else _split(protocol, rest, topology)
        parsed: list[dict[str, Any]] = [dict(parse_url(single)) for single in single_urls]
    except ValueError:
        # Python's own message may quote a piece of the password.
        raise ValueError("the Redis URL has a bad host, port or option; percent-encode a password") from None
    default_port = 26379 if topology == "sentinel" else 6379
    servers = tuple(
        (one["path"], 0) if "path" in one else (one.get("host", "localhost"), one.get("port", default_port))
        for one in parsed
    )
    database = parsed[0].get("db", 0)
    if topology == "sentinel" and not service:
        raise ValueError("a Sentinel URL names its service: redis+sentinel://HOST,HOST/SERVICE/DATABASE")
    if topology == "cluster" and database:
        raise ValueError("Redis Cluster has only database 0")
    placement = {"host", "port", "path", "db", "connection_class"}
    options = {name: value for name, value in parsed[0].items() if name not in placement}
    return RedisUrl(topology, protocol == "rediss", servers, service, database, options)


def _split(protocol: str, rest: str, topology: Topology) -> tuple[list[str], str]:
    """One ordinary URL for each host, and Sentinel's service name."""
    authority, slash, tail = rest.replace("?", "/?", "/" not in rest).partition("/")
    credentials, at, hosts = authority.rpartition("@")
    parts = urlsplit(slash + tail)
    service, database = "", parts.path.strip("/")
    if topology == "sentinel":
        service, _, database = database.partition("/")
    urls = [f"{protocol}://{credentials}{at}{host}/{database}?{parts.query}" for host in hosts.split(",")]
    return urls, unquote(service)
