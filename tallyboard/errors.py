from redis.exceptions import RedisClusterException, RedisError

# redis-py's cluster errors do not descend from RedisError.
REDIS_ERRORS = (RedisError, RedisClusterException)


class TallyboardError(Exception):
    """A problem whose message can be shown to the person who asked."""


class InvalidInput(TallyboardError, ValueError):
    """The input was refused, and nothing was written."""


class NotFound(TallyboardError, LookupError):
    """Nothing has that name."""


class NewerFormat(TallyboardError):
    """The data was stored by a later release."""


def describe_outage(error: Exception) -> str:
    """Name the cause without the server's address, since public pages show it too."""
    if "maxmemory" in str(error):
        return "Redis is out of memory. Raise its maxmemory or delete old data."
    return f"Redis is not answering ({type(error).__name__}). Check that it runs, then try again."
