"""Which visits are suspected of being bots.

A visit stores the signs that it shows, and is judged when it is asked for. Some signs count only on a day
on which others look like people, so one late hit can change the verdict on many.
"""

from enum import IntFlag

from visits.history.sql import Sql, sql
from visits.hits import HitFlag

SWEEP_PAGES = 10
PACE_PAGES = 30  # Different ones, at more than one a second.


class BotSign(IntFlag):
    """These are stored, so a number never changes. Of several, the lowest is given as the reason."""

    ROBOTS = 1
    LACKS_HEADERS = 2
    NO_STYLES = 4
    HOSTING = 8
    PACE = 16
    SWEEP = 32


_REASONS = {
    BotSign.ROBOTS: "Asked for robots.txt",
    BotSign.LACKS_HEADERS: "Lacked its browser's headers",
    BotSign.NO_STYLES: "Loaded no styles or scripts",
    BotSign.HOSTING: "Came from a hosting network",
    BotSign.PACE: "Read faster than a person",
    BotSign.SWEEP: "Swept pages without following links",
}


def _has(flags: int, column: str = "signs") -> str:
    return f"({column} & {flags:d} <> 0)"


_SHOWN_BY = {
    BotSign.ROBOTS: _has(HitFlag.ROBOTS),
    BotSign.LACKS_HEADERS: (
        f"{_has(HitFlag.LACKS_HEADERS)} AND NOT {_has(HitFlag.BROWSER_HEADERS | HitFlag.SCRIPT)}"
    ),
    BotSign.NO_STYLES: _has(HitFlag.NO_STYLES),
    BotSign.HOSTING: _has(HitFlag.HOSTING),
    BotSign.PACE: f"pages >= {PACE_PAGES} AND seconds < pages",
    BotSign.SWEEP: f"pages >= {SWEEP_PAGES} AND NOT {_has(HitFlag.REFERRED | HitFlag.SCRIPT)}",
}

# For a visit with `signs`, `seconds`, its different `pages`, and `has_events`.
# Events are in the log and in funnels, so the visits that have them always count.
BOT_SIGNS = sql(
    "CASE WHEN {is_seen} AND NOT {is_trusted} AND NOT has_events THEN {signs} ELSE 0 END",
    is_seen=Sql(_has(HitFlag.SERVER | HitFlag.SCRIPT)),
    is_trusted=Sql(_has(HitFlag.TRUSTED)),
    signs=Sql(" + ".join(f"CASE WHEN {test} THEN {sign:d} ELSE 0 END" for sign, test in _SHOWN_BY.items())),
)

_IS_CALM = f"NOT {_has(BotSign.PACE | BotSign.SWEEP, 'bot_signs')}"
HAS_HEADERS = Sql(f"{_has(HitFlag.BROWSER_HEADERS)} AND {_IS_CALM}")
IS_LIKE_A_PERSON = Sql(f"{_has(HitFlag.REFERRED | HitFlag.BROWSER_HEADERS | HitFlag.SCRIPT)} AND {_IS_CALM}")


def signs_that_count(others_have_headers: bool, others_are_like_people: bool) -> int:
    """Return the signs that count against a visit on such a day.

    A proxy may strip headers, a site may forbid referrers, and a load test has no people in it.
    """
    signs = BotSign.ROBOTS | BotSign.NO_STYLES | BotSign.HOSTING
    if others_have_headers:
        signs |= BotSign.LACKS_HEADERS
    if others_are_like_people:
        signs |= BotSign.PACE | BotSign.SWEEP
    return int(signs)


def reason_for(signs: int) -> str:
    return _REASONS[BotSign(signs & -signs)]
