"""Work that needs doing now and then. Writers take turns at it, so there is no cron job.

Every step is safe to repeat and to race, so the turns only save work.
"""

import logging
from collections import Counter
from contextlib import suppress

from redis import OutOfMemoryError, ResponseError

from tallyboard import storage
from tallyboard.errors import NewerFormat
from tallyboard.keys import STORAGE_TURN
from tallyboard.turns import is_my_turn
from visits.index.fold import catch_up
from visits.keys import SiteKeys
from visits.segments import Segment
from visits.sites import Site, site_names
from visits.upkeep.retention import apply_retention, publish_policy

logger = logging.getLogger("tallyboard")

_EVERY_SECONDS = 55
_MEASURE_SECONDS = 3600


def run_if_due() -> None:
    with suppress(OutOfMemoryError):
        publish_policy()
    for name in site_names():
        if is_my_turn(SiteKeys(name).housekeeping, _EVERY_SECONDS):
            try:
                tidy(Site.open(name))
            except (NewerFormat, ResponseError) as error:
                logger.warning("Housekeeping passed over the site %s: %s", name, error)
    if is_my_turn(STORAGE_TURN, _MEASURE_SECONDS):
        storage.measure_once_a_day()


def tidy(site: Site) -> Counter[str]:
    """Returns what retention deleted."""
    catch_up(site)
    for segment in Segment.all(site.name):
        segment.prune(site)
    return apply_retention(site)
