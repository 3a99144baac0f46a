"""Who is online, what they are reading, and pageviews by the minute."""

import time
from collections import Counter
from typing import NamedTuple

from visits.counters.sites import Site
from visits.history.schema import HIT_TIME
from visits.history.snapshot import History
from visits.history.sql import sql
from visits.hits import HitFlag
from visits.queries.selection import Selection
from visits.upgrades.live import earlier_presence

ONLINE_SECONDS = 5 * 60
LIVE_MINUTES = 30
_AHEAD_SECONDS = 60  # Another host's clock may be a little fast.

_RECENT = """
SELECT *, {time} AS hit_time FROM {hits}
WHERE time + 1000 * (seconds + 1) >= {since} AND hit_signs <> 0 AND hit_time >= {since}
"""
_PAGEVIEWS = "SELECT hit_time // 60000, count(*) FROM ({recent}) WHERE page <> '' GROUP BY ALL"
# A visit ends at midnight, and its visitor reads on.
_ONLINE = """
SELECT page, count(*) FROM (
    SELECT day, mark, min(time) AS began,
        coalesce(arg_max(page, step) FILTER (page <> ''), '') AS page FROM ({recent})
    WHERE hit_time < {until} AND hit_signs & {absent} = 0 GROUP BY day, mark, link
    QUALIFY day = max(day) OVER (PARTITION BY mark)
) GROUP BY page ORDER BY count(*) DESC, min(began), page
"""


class Presence(NamedTuple):
    online: Counter[str]  # By page. That is empty if only an event says that someone is there.
    pageviews_by_minute: list[int]


def read_presence(site: Site, with_minutes: bool = True) -> Presence:
    now = time.time()
    minutes = range(int(now // 60) - LIVE_MINUTES + 1, int(now // 60) + 1)
    history = History(site, site.calendar.day_of(60 * minutes[0]), site.calendar.day_of(now + _AHEAD_SECONDS))

    def ask(template: str, since: int) -> Counter:
        recent = sql(_RECENT, time=HIT_TIME, hits=Selection(history).hits, since=since)
        query = sql(template, recent=recent, until=int((now + _AHEAD_SECONDS) * 1000), absent=HitFlag.ABSENT)
        return Counter(dict(history.rows(query, since)) if history.days else {})

    online, views = earlier_presence(site, minutes, ONLINE_SECONDS)
    online += ask(_ONLINE, int((now - ONLINE_SECONDS) * 1000) + 1)
    views += ask(_PAGEVIEWS, minutes[0] * 60_000) if with_minutes else Counter()
    return Presence(online, [views[minute] for minute in minutes])


def count_online(site: Site) -> int:
    return read_presence(site, with_minutes=False).online.total()
