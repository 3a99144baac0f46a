"""Judges each browser, which is an address with a user agent, by all that it did in an import."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from tallyboard.addresses import network_of
from visits.hits import HitFlag

_STYLE_ENDINGS = (".css", ".js", ".mjs")

_FEWEST_UNREFERRED_PAGES = 3
# Below this share, the site's styles come from elsewhere, and the log has only a cache's misses or admin's.
_LEAST_SHARE_WITH_STYLES = 0.2
_FEWEST_LINES_OF_A_PROXY, _LEAST_SHARE_OF_A_PROXY, _FEWEST_BROWSERS_OF_A_PROXY = 20, 0.9, 5


class SharedAddress(NamedTuple):
    address: str
    share: float
    browsers: int


BrowserRow = tuple[int, str, bool, int, int, int, int, int, int]


class Browser:
    """What it did in one block of lines."""

    def __init__(self, address: str, agent: str | None) -> None:
        self.key = hash((network_of(address), agent or ""))  # The same only in this process and its forks.
        self.address, self.has_agent = address, bool(agent)
        self.lines = self.pages = self.unreferred_pages = self.referred_lines = self.styles = self.robots = 0

    def note(self, referrer: str | None, path: str, is_read: bool) -> None:
        """`is_read` says that it is a page, and was served."""
        self.lines += 1
        if referrer:
            self.referred_lines += 1
        if is_read:
            self.pages += 1
            self.unreferred_pages += referrer == ""
        elif path.endswith(_STYLE_ENDINGS):
            self.styles += 1
        elif path == "/robots.txt":
            self.robots += 1

    def row(self) -> BrowserRow:
        return (
            self.key, self.address, self.has_agent,
            self.lines, self.pages, self.unreferred_pages, self.referred_lines, self.styles, self.robots,
        )  # fmt: skip


class Browsers:
    """`add` every block's, then `judge`, then ask for `signs_of`. What does not fit in memory is on disk."""

    def __init__(self) -> None:
        self.shared_address: SharedAddress | None = None
        self._database = sqlite3.connect("")  # A temporary file that has no name.
        self._database.executescript("""
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -16000;
            CREATE TABLE seen (
                browser INTEGER PRIMARY KEY, address, has_agent,
                lines, pages, unreferred_pages, referred_lines, styles, robots
            );
            CREATE TABLE suspects (browser INTEGER PRIMARY KEY, signs);
        """)

    def close(self) -> None:
        self._database.close()

    def add(self, rows: Iterable[BrowserRow]) -> None:
        self._database.executemany(
            """
            INSERT INTO seen VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (browser) DO UPDATE SET
                lines = lines + excluded.lines,
                pages = pages + excluded.pages,
                unreferred_pages = unreferred_pages + excluded.unreferred_pages,
                referred_lines = referred_lines + excluded.referred_lines,
                styles = styles + excluded.styles,
                robots = robots + excluded.robots
            """,
            rows,
        )

    def judge(self) -> None:
        shared = self.shared_address = self._find_shared_address()
        # Behind a proxy one "browser" is many people, who must not answer for one crawler among them.
        proxy = shared.address if shared else ""
        is_crowded = bool(shared and shared.browsers >= _FEWEST_BROWSERS_OF_A_PROXY)
        self._database.execute(
            """
            INSERT INTO suspects
            SELECT browser, :robots * (robots > 0) + :no_styles * (
                has_agent AND NOT styles AND unreferred_pages >= :fewest AND 2 * unreferred_pages > pages
            ) AS signs
            FROM seen
            WHERE signs AND pages AND address != '' AND (address != :proxy OR has_agent AND NOT :is_crowded)
            """,
            {
                "robots": HitFlag.ROBOTS,
                "no_styles": HitFlag.NO_STYLES if self._people_load_styles() else 0,
                "fewest": _FEWEST_UNREFERRED_PAGES,
                "proxy": proxy,
                "is_crowded": is_crowded,
            },
        )

    def signs_of(self, browsers: Iterable[int]) -> dict[int, int]:
        """Of those that have any."""
        query = "SELECT browser, signs FROM suspects WHERE browser IN (SELECT value FROM json_each(?))"
        return dict(self._database.execute(query, [orjson.dumps(list(browsers)).decode()]))

    def _people_load_styles(self) -> bool:
        """Asks the readers that ever sent a referrer, so that a flood of crawlers cannot outvote them."""
        query = "SELECT avg(styles > 0) FROM seen WHERE pages AND referred_lines AND has_agent"
        return (self._database.execute(query).fetchone()[0] or 0) >= _LEAST_SHARE_WITH_STYLES

    def _find_shared_address(self) -> SharedAddress | None:
        (total,) = self._database.execute("SELECT total(lines) FROM seen").fetchone()
        if total < _FEWEST_LINES_OF_A_PROXY:
            return None
        query = "SELECT address, sum(lines), count(*) FROM seen GROUP BY address ORDER BY 2 DESC LIMIT 1"
        address, lines, browsers = self._database.execute(query).fetchone()
        share = lines / total
        return SharedAddress(address, share, browsers) if share >= _LEAST_SHARE_OF_A_PROXY else None
