"""What is happening now."""

from collections import Counter

from visits.counters.sites import Site
from visits.queries.live import read_presence
from visits.reports.results import Live, Reading

_TOP_PAGES = 15


def live_report(site: Site) -> Live:
    now = read_presence(site)
    readers = Counter({page: count for page, count in now.online.items() if page})
    return Live(
        online=now.online.total(),
        pageviews_by_minute=now.pageviews_by_minute,
        pages=[Reading(page=page, visitors=count) for page, count in readers.most_common(_TOP_PAGES)],
    )
