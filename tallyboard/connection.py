"""The one Redis client of this process."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from redis import Redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.retry import Retry
from redis.sentinel import Sentinel

from tallyboard.conf import get_config
from tallyboard.redis_url import parse_redis_url

# redis-py types most replies as "a value or an awaitable", which would need a cast at every call.
Client = Any

# Keys or members in one command: enough to spare round trips, and few enough not to hold Redis up.
STEP = 1000


def get_redis() -> Client:
    """A client that returns bytes and never repeats a command: a repeat could count twice.

    Cluster pipelines repeat all the same, so pipelines are only for reads and for writes that can be.
    """
    config = get_config()
    return connect(config.redis_url, config.redis_timeout)


def pipeline() -> Client:
    return get_redis().pipeline(transaction=False)


def primaries() -> list[Client]:
    """A plain client for each server that holds data, for commands such as INFO and SCAN."""
    client = get_redis()
    if isinstance(client, RedisCluster):
        return [client.get_redis_connection(node) for node in client.get_primaries()]
    return [client]


def scan(pattern: str) -> Iterator[list[str]]:
    """Matching keys, a page at a time. It walks the whole database, so it is for jobs and not for pages."""
    for server in primaries():
        cursor = None
        while cursor != 0:
            cursor, keys = server.scan(cursor or 0, match=pattern, count=STEP)
            if keys:
                yield [key.decode() for key in keys]


def count_keys() -> int:
    return sum(server.dbsize() for server in primaries())


@cache
def connect(url: str, timeout: float) -> Client:
    target = parse_redis_url(url)
    transport: dict[str, Any] = {
        "socket_timeout": timeout,
        "socket_connect_timeout": timeout,
        "retry": Retry(NoBackoff(), 0),
        "protocol": 2,
        "max_connections": 10_000,  # As Redis itself. redis-py would fail the 101st thread.
    }
    if target.topology == "single":
        return Redis.from_url(url, **transport)
    options = {**transport, "ssl": target.tls, **target.options}
    if target.topology == "cluster":
        return RedisCluster(startup_nodes=[ClusterNode(*server) for server in target.servers], **options)
    sentinel_password = options.pop("sentinel_password", None)
    to_sentinels = {**options, "username": None, "password": sentinel_password}
    sentinel = Sentinel(target.servers, sentinel_kwargs=to_sentinels, db=target.database, **options)
    return sentinel.master_for(target.service)
