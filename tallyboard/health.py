"""Whether the data is being written, and whether it is safe."""

from collections.abc import Iterator
from typing import Any

from django import db
from django.db import connections, transaction
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe
from redis import ResponseError

from tallyboard import data_loss
from tallyboard.app_data import Finding, registered_apps
from tallyboard.errors import (
    REDIS_ERRORS,
    TallyboardError,
    describe_outage,
    is_command_refused,
    is_write_refused,
)
from tallyboard.migrating import our_databases
from tallyboard.redis.clock import describe_skew, seconds_ahead
from tallyboard.redis.connection import Client, get_redis, primaries
from tallyboard.redis.keys import RESTORING
from tallyboard.redis.writable import require_all_writable
from tallyboard.templatetags.tallyboard import size
from tallyboard.web.access import even_if_sql_is_down, public_page

VANISHED = "Data has vanished"

_NEARLY_FULL = 0.9
_UNKNOWN = "Not reported"


@even_if_sql_is_down
@public_page
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """For load balancers. A host that can spool should keep its traffic, so an outage of Redis is not a 503.

    For monitors, `?strict` makes it one.
    """
    refusal, has_database = why_redis_takes_no_writes(), databases_answer()
    has_redis = refusal is None or is_write_refused(refusal)
    troubles = [describe_outage(refusal)] if refusal else [app.trouble() for app in registered_apps()]
    trouble = next(filter(None, troubles), "")
    if not has_database or any(app.is_losing_data() for app in registered_apps()):
        status = "failing"
    else:
        status = "degraded" if trouble else "ok"
    is_good = status == "ok" or (status == "degraded" and "strict" not in request.GET)
    reply = {"status": status, "redis": has_redis, "database": has_database}
    return JsonResponse(
        reply | ({"cause": trouble} if has_redis and trouble else {}), status=200 if is_good else 503
    )


def findings() -> list[Finding]:
    found: list[Finding] = []
    failures = {}
    for source in (*(app.health for app in registered_apps()), _redis_findings, _vanished):
        try:
            for finding in source():
                found.append(finding)
        except REDIS_ERRORS as error:
            failures["Connection"] = describe_outage(error)
        except TallyboardError as error:
            failures["Data"] = str(error)
    return [*(Finding("Redis", name, "Failed", why) for name, why in failures.items()), *found]


def why_redis_takes_no_writes() -> Exception | None:
    try:
        require_all_writable()
    except REDIS_ERRORS as error:
        return error
    return None


def databases_answer() -> bool:
    try:
        for database in {db.DEFAULT_DB_ALIAS, *our_databases()}:
            if connections[database].settings_dict["NAME"]:  # A project with a router may leave one empty.
                with connections[database].cursor() as cursor:
                    cursor.execute("SELECT 1")
    except db.Error:
        return False
    return True


def _redis_findings() -> Iterator[Finding]:
    refusal = why_redis_takes_no_writes()
    if refusal and not is_write_refused(refusal):
        raise refusal
    yield Finding("Redis", "Writes", *(("Refused", describe_outage(refusal)) if refusal else ("Taken",)))
    yield Finding("Redis", "This host's clock", *describe_skew(seconds_ahead()))
    if get_redis().exists(RESTORING):
        warning = "A restore has not finished. If it was cut short, run it again with --overwrite."
        yield Finding("Redis", "Restore", "Unfinished", warning)
    servers = primaries()
    for position, server in enumerate(servers, 1):
        yield from _server_findings(
            "Redis" if len(servers) == 1 else f"Redis shard {position}", _info(server)
        )


def _vanished() -> Iterator[Finding]:
    try:
        with transaction.atomic(data_loss.database()):
            gone = data_loss.watch().order_by("-missed_at").first()
    except db.Error as error:
        raise TallyboardError(
            "Tallyboard's tables cannot be read. If you have upgraded, run migrate."
        ) from error
    if gone:
        yield Finding(
            "Redis",
            VANISHED,
            f"Noticed on {gone.missed_at:%Y-%m-%d}",
            "Redis has been emptied or replaced, so earlier counts and scores have vanished. That happens "
            "when a cache in the same database is cleared, or Redis restarts without its files. "
            "Restore a backup.",
        )


def _info(server: Client) -> dict[str, Any]:
    """INFO, because managed services refuse CONFIG. Some leave parts of it out, or refuse it too."""
    try:
        return server.info()
    except ResponseError as error:
        if is_command_refused(error):
            return {}
        raise


def _server_findings(section: str, info: dict[str, Any]) -> Iterator[Finding]:
    def finding(name: str, value: object, is_wrong: object = False, warning: str = "") -> Finding:
        if value is None:
            return Finding(section, name, _UNKNOWN)
        return Finding(section, name, str(value), warning if is_wrong else "")

    version, used, most = info.get("redis_version"), info.get("used_memory"), info.get("maxmemory")
    policy, evicted, has_log = info.get("maxmemory_policy"), info.get("evicted_keys"), info.get("aof_enabled")
    last_save = info.get("aof_last_write_status" if has_log else "rdb_last_bgsave_status")
    major = str(version).partition(".")[0]
    limit = "" if most is None else f" of {size(most)}" if most else ", with no limit"

    yield finding(
        "Version", version, major.isdigit() and int(major) < 7, "Tallyboard needs Redis 7.0 or later."
    )
    yield finding(
        "Memory",
        None if used is None else size(used) + limit,
        used and most and used > _NEARLY_FULL * most,
        "Redis is full, or nearly. Raise its maxmemory or delete old data.",
    )
    yield finding(
        "Persistence",
        None if has_log is None else "Append-only file" if has_log else "No append-only file",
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
    yield finding(
        "Evicted keys",
        None if evicted is None else f"{evicted:,}",
        evicted,
        "Redis has evicted keys, so data may be missing.",
    )
    yield finding("Replicas", info.get("connected_slaves"))
