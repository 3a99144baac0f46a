"""What is happening now."""

import time
from collections import Counter

from tallyboard.connection import pipeline
from tallyboard.expiring import ExpiringSet
from visits.recording.payload import LIVE_MINUTES, ONLINE_SECONDS
from visits.reports.results import Live, Reading
from visits.sites import Site

_TOP_PAGES = 15


def online(site: Site) -> ExpiringSet:
    return ExpiringSet(site.keys.online)


def live_report(site: Site) -> Live:
    this_minute = int(time.time() // 60)
    minutes = range(this_minute - LIVE_MINUTES + 1, this_minute + 1)
    reads = pipeline()
    for minute in minutes:
        reads.get(site.keys.live_views(minute))
    for minute in minutes[-1 - ONLINE_SECONDS // 60 :]:
        reads.hgetall(site.keys.live_pages(minute))
    replies = reads.execute()

    last_page: dict[bytes, bytes] = {}
    for pages in replies[LIVE_MINUTES:]:
        last_page |= pages
    visitors = set(online(site))
    readers = Counter(page.decode() for visitor, page in last_page.items() if visitor.decode() in visitors)
    return Live(
        online=len(visitors),
        pageviews_by_minute=[int(count or 0) for count in replies[:LIVE_MINUTES]],
        pages=[Reading(page=page, visitors=count) for page, count in readers.most_common(_TOP_PAGES)],
    )
