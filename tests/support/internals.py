"""The one place where tests reach into the storage engine, for what no public name can do."""

import shutil
import threading
from datetime import date
from types import SimpleNamespace

from django import db
from django.apps import apps

from visits.counters import bitmaps, journal
from visits.counters.hosts import hosts_by_site
from visits.counters.keys import SiteKeys
from visits.counters.marks import mark_of
from visits.counters.sites import Site, site_names
from visits.counters.synthetic import mark_synthetic
from visits.counters.unions import unsettled_days
from visits.counters.users import number_of
from visits.history import catalogue, duckdb_engine, folder
from visits.hits import user_visitor
from visits.housekeeping import days
from visits.housekeeping.history import keep_history
from visits.models import HistoryDay
from visits.stats import sql

_LIMITS = {
    "event names": ["visits.counters.payload.MAX_EVENT_NAMES"],
    "listed values": ["visits.queries.lists.MAX_LISTED", "visits.reports.breakdowns.MAX_LISTED"],
    "hits exported at once": ["visits.queries.export.HITS_AT_ONCE"],
    # Past these, the writer has them sealed without waiting for its turn.
    "hits left waiting": ["visits.ingest.writer.LONG_JOURNAL_BYTES", "visits.history.sealing.SEAL_AT_BYTES"],
}

_STEPS = {
    "deleting a day": "visits.counters.day_keys.delete_day",
    "the end of an erasure": "visits.counters.erasures.clear_number",
    "the end of an import": "visits.history.imported_days.note_imports",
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
    """Make this machine read the next answer from where it is stored."""
    shutil.rmtree(folder.site_folder("default").parent, ignore_errors=True)


def settle(site=None):
    """Store the hits that wait in Redis, and do no other housekeeping."""
    keep_history(Site.open(site), seals_all=True)


def has_waiting_hits():
    """Return whether Redis holds hits that are not settled yet."""
    return bool(unsettled_days(Site.open()))


def has_hits_in_journal():
    """Return whether Redis holds hits that have not been moved to SQL."""
    return any(journal.pages(Site.open()))


def has_history_in_sql(day=None):
    """Return whether SQL holds anything of the counted traffic, of any day or of that one."""
    return HistoryDay.objects.filter(**{"day": day} if day else {}).exists()


def rows_in_sql():
    """Return how many rows the visits app has in SQL, of any kind."""
    models = apps.get_app_config("visits").get_models()
    return sum(model._default_manager.count() for model in models if model._meta.managed)


def sql_refuses_history(message, verb=""):
    """Return a context in which statements on history fail: all, or those that begin with the verb."""

    def refuse(execute, statement, *rest):
        if any(model._meta.db_table in statement for model in catalogue.MODELS) and statement.startswith(
            verb
        ):
            raise db.OperationalError(message)
        return execute(statement, *rest)

    return db.connection.execute_wrapper(refuse)


def delete_days(first, last):
    """Delete these days of the site, as the admin does."""
    days.delete_days(Site.open(), first, last)


def can_recognise(user_id):
    """Return whether a stored visit bears the visitor's mark that follows from this id."""
    mark = mark_of(user_visitor(user_id))
    return bool(sql(f"SELECT 1 FROM visits WHERE visitor_mark = {mark}"))


def visitor_after_erasure(user_id):
    """Return the visitor as whom this user's visits will be counted. Ask before the erasure."""
    return f"erased:{number_of(Site.open(), user_id)}"


def lower_limit(monkeypatch, name, value):
    """Lower one of the limits above, so that a little data reaches it."""
    for target in _LIMITS[name]:
        monkeypatch.setattr(target, value)


def leave_queries_no_time(monkeypatch):
    """Make every query's time limit run out as soon as it is set."""

    class RunOut(threading.Timer):
        def start(self):
            self.function()

    monkeypatch.setattr(duckdb_engine, "threading", SimpleNamespace(**vars(threading) | {"Timer": RunOut}))


def fail_at(monkeypatch, step, error):
    """Make one of the steps above raise the error."""

    def fail(*arguments, **named):
        raise error

    monkeypatch.setattr(_STEPS[step], fail)


def choose_way_of_counting(monkeypatch, way):
    """Make small days take one of the ways, from 0 to 2, in which a list's people are counted."""
    monkeypatch.setattr("visits.history.snapshot._FEWEST_ROWS_TO_CACHE", 0 if way else 10**6)
    monkeypatch.setattr("visits.queries.people._MOST_KEPT", 2 if way == 2 else 100)
