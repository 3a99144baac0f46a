"""A board's data in Redis as a whole, whatever rules it follows."""

import time
from typing import Any

import orjson

from leaderboard.store import keys
from tallyboard import formats
from tallyboard.errors import TallyboardError
from tallyboard.redis.scripts import Script

_MARK_SECONDS = 24 * 3600


_manage = Script("leaderboard/store/lua/manage.lua")
_inspect = Script("leaderboard/store/lua/manage.lua", no_writes=True)
_list_keys = Script("leaderboard/store/lua/list_keys.lua")
_READING_ACTIONS = {"layout", "obstacle", "deleted_at", "measure", "measure_period", "periods"}


def script_keys(slug: str) -> list[str]:
    return [keys.board_prefix(slug), keys.history_prefix(slug)]


def manage(slug: str, action: str, **request: Any) -> Any:
    version, reply = (_inspect if action in _READING_ACTIONS else _manage)(
        script_keys(slug), [orjson.dumps({"action": action, "format": formats.BOARD.number, **request})]
    )
    formats.BOARD.require_readable(version, f"The board {slug!r}")
    return reply


def layout(slug: str) -> dict[str, Any]:
    """The rules that the board's scores were stored under. Empty while it has none."""
    return orjson.loads(manage(slug, "layout") or b"{}")


def publish_rules(slug: str, rules: bytes, wanted: dict[str, Any]) -> None:
    """Make scripts accept these rules and no others. `wanted` is their layout."""
    _explain(slug, manage(slug, "publish", rules=rules.decode(), layout=orjson.dumps(wanted).decode()))


def require_fitting(slug: str, wanted: dict[str, Any]) -> None:
    """Raises as `publish_rules` would, and writes nothing."""
    _explain(slug, manage(slug, "obstacle", layout=orjson.dumps(wanted).decode()))


def _explain(slug: str, obstacle: bytes | None) -> None:
    if obstacle == b"clearing":
        raise TallyboardError(f"The board {slug!r} is being cleared. If that was cut short, clear it again.")
    if obstacle:
        raise TallyboardError(
            f"The scores of {slug!r} were stored under other rules: {obstacle.decode()}. "
            "Put those back, or clear the board."
        )


def retract_rules(slug: str) -> None:
    manage(slug, "retract")


def mark_deleted(slug: str) -> None:
    """For a board whose row is going."""
    manage(slug, "mark_deleted", now=int(time.time()))


def is_marked_deleted(slug: str) -> bool:
    """Return whether the mark is recent. An old one is from a deletion that was rolled back."""
    return int(manage(slug, "deleted_at") or 0) > time.time() - _MARK_SECONDS


def clear(slug: str) -> None:
    """Delete every key of today's format, in steps that are short for Redis."""
    while not manage(slug, "clear"):
        pass


def periods(slug: str) -> list[str]:
    """All that have keys, by the names that they are stored under."""
    return list(map(bytes.decode, manage(slug, "periods")))


def drop_period(slug: str, period: str) -> None:
    while not manage(slug, "drop_period", period=period):
        pass


def list_keys(slug: str) -> list[str]:
    """All but the histories. Some may not exist."""
    found, open_periods, ended = _list_keys(script_keys(slug))
    for period in open_periods + ended:
        after = b""
        while after is not None:
            more, after = _list_keys(script_keys(slug), [period, after])
            found += more
    return sorted(set(map(bytes.decode, found)))
