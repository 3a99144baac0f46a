"""Whether something surely stands for several people.

A value may be someone's address or order number, and a sum may be what one person paid. Whoever may not see
users sees it only if enough people are behind it.
"""

from visits.history.sql import Sql, sql
from visits.limits import IDLE_SECONDS

MIN_PEOPLE = 3

# One visitor can make many visits, but never two at once. So anonymous visits count as different people only
# if they fall within one half hour of one day. They are not added to the users, whom they may have become.
_ENOUGH = """
WITH sightings AS (SELECT {subject} AS subject, user_id, day, link, time FROM {rows})
SELECT subject FROM sightings WHERE user_id <> '' GROUP BY subject HAVING count(DISTINCT user_id) >= {people}
UNION
SELECT subject FROM (
    SELECT subject, day, min(time) AS time FROM sightings WHERE coalesce(user_id, '') = ''
    GROUP BY subject, day, link
) QUALIFY lead(time, {people} - 1) OVER (PARTITION BY subject, day ORDER BY time) - time < {idle}
"""


def with_enough_people(subject: Sql, rows: Sql) -> Sql:
    """Return a query for the subjects that do. Each of the rows has a `user_id`, `day`, `link` and `time`."""
    return sql(_ENOUGH, subject=subject, rows=rows, people=MIN_PEOPLE, idle=IDLE_SECONDS * 1000)
