"""The one place where tests reach into the storage engine, for what no public name can do."""

from datetime import date

from django import db
from django.apps import apps

from tallyboard.redis.connection import get_redis
from visits.hits import user_visitor
from visits.models import ArchivedPart
from visits.store import bitmaps, deletion
from visits.store.cache import part_cache
from visits.store.columns.marks import mark_of
from visits.store.columns.parts import MARKS
from visits.store.days import Days
from visits.store.fold import catch_up
from visits.store.hosts import hosts_by_site
from visits.store.keys import SiteKeys
from visits.store.sites import Site, site_names
from visits.store.synthetic import mark_synthetic
from visits.store.users import number_of

_LIMITS = {
    "events read": ["visits.store.events.MAX_EVENTS_READ"],
    "pageviews read": ["visits.store.deeds.MAX_VIEWS_READ"],
    "event names": ["visits.store.payload.MAX_EVENT_NAMES"],
    "listed values": [
        "visits.store.columns.tallies.MAX_LISTED",
        "visits.store.lists.MAX_LISTED",
        "visits.reports.breakdowns.MAX_LISTED",
    ],
    "hits exported at once": ["visits.store.hit_rows._HITS_A_PIECE"],
    "hits left waiting": ["visits.store.payload.FOLD_AT"],  # Past it, the writer settles them itself.
}

_STEPS = {
    "deleting a day": "visits.store.deletion._delete_day",
    "the end of an erasure": "visits.store.erasure._clear_number",
    "the end of an import": "visits.store.imported_days.note_imports",
}


def open_site(name=None):
    """Return the site of that name, or the one in the settings. It need not have data."""
    return Site.open(name)


def sites():
    """Return the host names of every site, in the order of the sites' names."""
    return dict.fromkeys(site_names(), ()) | hosts_by_site()


def site_keys(name="default"):
    """Return the names of a site's Redis keys, without asking Redis."""
    return SiteKeys(name)


def make_synthetic():
    """Mark the site's traffic as made up, as the demo's is."""
    mark_synthetic(Site.open(), date(2025, 1, 1))


def bitmap_module():
    """Return the module that combines bitmaps in Redis."""
    return bitmaps


def forget_caches():
    """Make this process read the next answer from where it is stored."""
    part_cache().clear()


def settle(site=None):
    """Store the hits that wait in Redis, and do no other housekeeping."""
    catch_up(Site.open(site))


def has_waiting_hits():
    """Return whether Redis holds hits that are not settled yet."""
    return bool(get_redis().scard(Site.open().keys.pending_days))


def has_history_in_sql(day=None):
    """Return whether SQL holds anything of the counted traffic, of any day or of that one."""
    return ArchivedPart.objects.filter(**{"day": day} if day else {}).exists()


def rows_in_sql():
    """Return how many rows the visits app has in SQL, of any kind."""
    models = apps.get_app_config("visits").get_models()
    return sum(model._default_manager.count() for model in models if model._meta.managed)


def sql_refuses_history(message, verb=""):
    """Return a context in which statements on history fail: all, or those that begin with the verb."""

    def refuse(execute, statement, *rest):
        if ArchivedPart._meta.db_table in statement and statement.startswith(verb):
            raise db.OperationalError(message)
        return execute(statement, *rest)

    return db.connection.execute_wrapper(refuse)


def delete_days(first, last):
    """Delete these days of the site, as the admin does."""
    deletion.delete_days(Site.open(), first, last)


def can_recognise(user_id):
    """Return whether a stored visit bears the visitor's mark that follows from this id."""
    mark = mark_of(user_visitor(user_id))
    return any(mark in marks for _, marks in Days(Site.open()).read(MARKS))


def visitor_after_erasure(user_id):
    """Return the visitor as whom this user's visits will be counted. Ask before the erasure."""
    return f"erased:{number_of(Site.open(), user_id)}"


def lower_limit(monkeypatch, name, value):
    """Lower one of the limits above, so that a little data reaches it."""
    for target in _LIMITS[name]:
        monkeypatch.setattr(target, value)


def fail_at(monkeypatch, step, error):
    """Make one of the steps above raise the error."""

    def fail(*arguments, **named):
        raise error

    monkeypatch.setattr(_STEPS[step], fail)


def choose_way_of_counting(monkeypatch, way):
    """Make small days take one of the ways, from 0 to 2, in which a list's people are counted."""
    monkeypatch.setattr("visits.store.lists._FEWEST_VISITS_TO_SKETCH", 0 if way else 10**6)
    monkeypatch.setattr("visits.store.lists._LEADERS_OF_DAY", 2)
    monkeypatch.setattr("visits.store.lists._LEADERS_OF_MONTH", 4)
    monkeypatch.setattr("visits.store.columns.people._DENSE_GROUPS", 5 if way == 2 else 1024)
