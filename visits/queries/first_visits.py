"""The visit with which each user first came, and their first event of a name."""

from collections.abc import Iterable
from datetime import date
from itertools import takewhile

from more_itertools import chunked, map_reduce

from visits.counters.bitmaps import has_bit, read_union
from visits.counters.users import IDS_A_PAGE, UserSet, numbers_by_id
from visits.history.snapshot import History
from visits.history.sql import Sql, sql, texts


def listed_users(user_ids: Iterable[str]) -> Sql:
    return sql("SELECT unnest({ids}) AS user_id", ids=texts(user_ids))


def first_visits(history: History, users: Sql) -> tuple[Sql, list[str]]:
    """Return each user's earliest visit with a pageview, as a `user_id`, a `link` and a `day`.

    With it come the users who have no row because they came earlier, on a day that does not name its users.
    """
    earliest = sql(
        """SELECT user_id, arg_min(link, (time, visit)) AS link, min(day) AS day FROM visits
        WHERE pageviews > 0 AND user_id <> '' AND user_id IN ({users}) GROUP BY user_id""",
        users=users,
    )
    unknown = _came_unnamed(history, users, earliest)
    known = sql(
        "(SELECT * FROM ({earliest}) ANTI JOIN ({unknown}) USING (user_id))",
        earliest=earliest,
        unknown=listed_users(unknown),
    )
    return known, unknown


def first_events(history: History, event: str) -> tuple[Sql, list[str]]:
    """Return each user's first row of `events` with that name, and those who did it before the log begins."""
    site = history.site
    before = takewhile(lambda day: event not in history.days[day].logged, history.days)
    unknown = list(UserSet(site, read_union(site, [site.keys.event_users(day, event) for day in before])))
    firsts = sql(
        """(SELECT * FROM events WHERE event = {event} AND user_id <> '' AND user_id NOT IN ({unknown})
        QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY time, event_number) = 1)""",
        event=event,
        unknown=listed_users(unknown),
    )
    return firsts, unknown


def days_with_unnamed_users(history: History) -> list[date]:
    return [
        day
        for day, one in history.days.items()
        if one.partly_lacks("user_id") or ("breakdowns" in one.pruned and one.totals.visits)
    ]


def _came_unnamed(history: History, users: Sql, earliest: Sql) -> list[str]:
    """Redis's bitmaps say who came on the days whose visits do not."""
    site, blind = history.site, days_with_unnamed_users(history)
    came = read_union(site, [site.keys.earlier_users])
    if not (blind or any(came)):
        return []
    query = sql(
        """SELECT DISTINCT user_id, day FROM ({users}) LEFT JOIN ({earliest}) USING (user_id)
        WHERE user_id <> ''""",
        users=users,
        earliest=earliest,
    )
    by_day = map_reduce(history.rows(query), lambda row: row[1] or date.max, lambda row: row[0])
    unknown = []
    for first_day, user_ids in sorted(by_day.items()):
        if passed := [day for day in blind if day < first_day]:
            came = _either(came, read_union(site, list(map(site.keys.users, passed))))
            blind = blind[len(passed) :]
        for some in chunked(user_ids, IDS_A_PAGE):
            unknown += [user for user, number in numbers_by_id(site, some).items() if has_bit(came, number)]
    return unknown


def _either(one: bytes, other: bytes) -> bytes:
    # Read little-endian, bitmaps of any length line up.
    users = int.from_bytes(one, "little") | int.from_bytes(other, "little")
    return users.to_bytes(max(len(one), len(other)), "little")
