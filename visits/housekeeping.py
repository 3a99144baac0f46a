"""Work that needs doing now and then. Writers take turns at it, so there is no cron job."""

from tallyboard.connection import get_redis
from visits.index.fold import catch_up
from visits.sites import Site, site_names

_EVERY_SECONDS = 55


def run_if_due() -> None:
    for name in site_names():
        site = Site.open(name)
        if get_redis().set(site.keys.housekeeping, 1, nx=True, ex=_EVERY_SECONDS):
            tidy(site)


def tidy(site: Site) -> None:
    catch_up(site)
