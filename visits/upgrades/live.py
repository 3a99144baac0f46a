"""Format 1 kept the live view in keys of its own. They expire within half an hour of its last hit."""

from collections import Counter

from tallyboard.redis.connection import pipeline
from tallyboard.redis.expiring_set import ExpiringSet
from visits.counters.sites import Site


def earlier_presence(site: Site, minutes: range, online_seconds: int) -> tuple[Counter[str], Counter[int]]:
    """Return how many are online on each page, and the pageviews of each minute."""
    reads = pipeline()
    for minute in minutes:
        reads.get(site.keys(f"live:views:{minute}"))
    counts = zip(minutes, reads.execute(), strict=True)
    views = Counter({minute: int(count) for minute, count in counts if count})
    online, reads = dict.fromkeys(ExpiringSet(site.keys("live:online")), ""), pipeline()
    for minute in minutes[-1 - online_seconds // 60 :] if online else ():
        reads.hgetall(site.keys(f"live:pages:{minute}"))
    for pages in reads.execute():
        online |= {who.decode(): page.decode() for who, page in pages.items() if who.decode() in online}
    return Counter(online.values()), views
