"""Whether the data is being written, and whether it is safe."""

from collections.abc import Iterator
from typing import Any

from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from tallyboard.access import public_page
from tallyboard.connection import get_redis, primaries
from tallyboard.errors import REDIS_ERRORS, TallyboardError, describe_outage
from tallyboard.keepers import Finding, keepers
from tallyboard.keys import RESTORING
from tallyboard.templatetags.tallyboard import size

_NEARLY_FULL = 0.9


@public_page
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """For load balancers. A host that can spool should keep its traffic, so an outage of Redis is not a 503.

    For monitors, `?strict` makes it one.
    """
    has_redis, has_database = _redis_answers(), _database_answers()
    if not has_database or (not has_redis and any(keeper.is_losing_data() for keeper in keepers())):
        status = "failing"
    else:
        status = "ok" if has_redis else "degraded"
    is_good = status == "ok" or (status == "degraded" and "strict" not in request.GET)
    reply = {"status": status, "redis": has_redis, "database": has_database}
    return JsonResponse(reply, status=200 if is_good else 503)


def findings() -> list[Finding]:
    found: list[Finding] = []
    failures = {}
    for source in (*(keeper.health for keeper in keepers()), _redis_findings):
        try:
            for finding in source():
                found.append(finding)
        except REDIS_ERRORS as error:
            failures["Connection"] = describe_outage(error)
        except TallyboardError as error:
            failures["Data"] = str(error)
    return [*(Finding("Redis", name, "Failed", why) for name, why in failures.items()), *found]


def _redis_answers() -> bool:
    try:
        return all(server.ping() for server in primaries())
    except REDIS_ERRORS:
        return False


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


def _redis_findings() -> Iterator[Finding]:
    servers = primaries()
    for position, server in enumerate(servers, 1):
        # INFO, because managed services refuse CONFIG.
        yield from _server_findings(
            "Redis" if len(servers) == 1 else f"Redis shard {position}", server.info()
        )
    if get_redis().exists(RESTORING):
        warning = "A restore has not finished. If it was cut short, run it again with --overwrite."
        yield Finding("Redis", "Restore", "Unfinished", warning)


def _server_findings(section: str, info: dict[str, Any]) -> Iterator[Finding]:
    def finding(name: str, value: object, is_wrong: object = False, warning: str = "") -> Finding:
        return Finding(section, name, str(value), warning if is_wrong else "")

    version, used, most = str(info["redis_version"]), info["used_memory"], info.get("maxmemory", 0)
    policy, evicted = info.get("maxmemory_policy", "unknown"), info.get("evicted_keys", 0)
    has_log = info.get("aof_enabled")
    last_save = info.get("aof_last_write_status" if has_log else "rdb_last_bgsave_status", "ok")

    yield finding("Version", version, int(version.split(".")[0]) < 7, "Tallyboard needs Redis 7.0 or later.")
    yield finding(
        "Memory",
        f"{size(used)} of {size(most)}" if most else f"{size(used)}, with no limit",
        most and used > _NEARLY_FULL * most,
        "Redis is full, or nearly. Raise its maxmemory or delete old data.",
    )
    yield finding(
        "Persistence",
        "Append-only file" if has_log else "No append-only file",
        not has_log,
        "A crash of Redis would lose everything since its last snapshot. Set appendonly yes.",
    )
    yield finding("Last save", last_save, last_save != "ok", "Redis cannot write to its disk. See its log.")
    yield finding(
        "Eviction policy",
        policy,
        policy != "noeviction",
        "When full, Redis would delete counts without a word. Set maxmemory-policy noeviction.",
    )
    yield finding("Evicted keys", f"{evicted:,}", evicted, "Redis has evicted keys, so data may be missing.")
    yield finding("Replicas", info.get("connected_slaves", 0))
