"""Deletes days or all of a site, in steps that are short for Redis. What was cut short can be done again."""

from datetime import date

from tallyboard.conf import get_config
from tallyboard.databases import atomic
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from tallyboard.redis.connection import get_redis, scan
from visits.counters import day_keys
from visits.counters.event_names import event_names
from visits.counters.keys import SITES
from visits.counters.sites import Site
from visits.counters.users import numbering_keys
from visits.history import catalogue, folder, inbox, rewriting
from visits.housekeeping.history_health import days_lacking_in_sql
from visits.upgrades.old_keys import delete_archive


def delete_days(site: Site, first: date, last: date, *, remember_users: bool = False) -> int:
    """Return how many there were. With `remember_users`, their users will not seem new if they return."""
    if not (get_config().archive and site.is_looked_after_here()):
        inbox.require_saved_here(site)
    days, names = site.recorded_days(first, last), event_names(site)
    delete_archive(site, first, last)
    day_keys.close_visits(site.keys, days)
    for day in days:
        day_keys.delete_day(site.keys, day, names, remember_users)
    if inbox.is_saved_elsewhere(site, catalogue.read_head(site.name)) and not days_lacking_in_sql(site):
        site.note(inbox.DATABASE, "")  # Nothing is left of what the other database had.
    # Also without days: an earlier try may have been cut short just here, or Redis may have been emptied.
    if days or inbox.waiting(site.name, first, last) or catalogue.read_days(site.name, first, last):
        rewriting.delete_days(site, first, last)
        for day in days_lacking_in_sql(site, first, last):  # A hit came meanwhile, and went with the rest.
            day_keys.delete_day(site.keys, day, names, remember_users)
    return len(days)


def delete_everything(site: Site) -> None:
    """Delete the site's keys and its history."""
    delete_archive(site, EARLIEST_DAY, LATEST_DAY)
    # These go together and last, so that live traffic meanwhile cannot give two users one number.
    keys = site.keys
    last = [*numbering_keys(site), keys.event_names, keys.days, keys.unsettled_days]
    for _ in range(2):  # The second round takes what live traffic wrote during the first.
        for found in scan(keys("*")):
            if others := set(found).difference(last):
                get_redis().unlink(*others)
    with atomic(*catalogue.MODELS):
        for model in catalogue.MODELS:
            catalogue.delete(catalogue.rows_of(model, site.name))
    get_redis().unlink(*last, keys.journal)
    get_redis().srem(SITES, site.name)
    folder.drop_all_but(site.name, (), at_once=True)
