"""A board's data in Redis as a whole, whatever rules it follows."""

from pathlib import Path
from typing import Any

import orjson

from leaderboard import keys
from tallyboard import timeline
from tallyboard.errors import TallyboardError
from tallyboard.formats import FORMAT, require_readable
from tallyboard.scripts import Script

# Stored scores mean something else under another value of any of these rules.
LAYOUT = ("order", "operator", "ties", "decimals", "time_zone")


def script(name: str, *libraries: str) -> Script:
    folder = Path(__file__).with_name("lua")
    paths = (timeline.LIBRARY if one == "timeline" else folder / f"{one}.lua" for one in libraries)
    return Script(folder / f"{name}.lua", folder / "keys.lua", *paths)


_manage = script("manage", "timeline", "periods")


def script_keys(slug: str) -> list[str]:
    return [keys.board_prefix(slug), keys.history_prefix(slug)]


def manage(slug: str, action: str, **request: Any) -> Any:
    version, reply = _manage(
        script_keys(slug), [orjson.dumps({"action": action, "format": FORMAT, **request})]
    )
    require_readable(version, f"The board {slug!r}")
    return reply


def layout(slug: str) -> dict[str, Any]:
    """The rules that the board's scores were stored under. Empty while it has none."""
    return orjson.loads(manage(slug, "layout") or b"{}")


def publish_rules(slug: str, rules: bytes, wanted: dict[str, Any]) -> None:
    """Make scripts accept these rules and no others. `wanted` is their layout."""
    obstacle = manage(slug, "publish", rules=rules.decode(), layout=orjson.dumps(wanted).decode())
    if obstacle == b"clearing":
        raise TallyboardError(f"The board {slug!r} is being cleared. If that was cut short, clear it again.")
    if obstacle:
        raise TallyboardError(
            f"The scores of {slug!r} were stored under other rules: {obstacle.decode()}. "
            "Put those back, or clear the board."
        )


def retract_rules(slug: str) -> None:
    manage(slug, "retract")


def clear(slug: str) -> None:
    """Delete every key of the board, in steps that are short for Redis."""
    while not manage(slug, "clear"):
        pass
