"""What deleting some days or a site would remove, and deleting a site from SQL and Redis."""

from datetime import date

from django.apps import apps
from django.db.models import QuerySet

from tallyboard.models import ApiToken, Grant
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.campaigns import Campaign
from visits.counters.hosts import hosts_of
from visits.counters.sites import Site
from visits.counters.users import count_known
from visits.history.catalogue import MODELS
from visits.history.errors import UnreadableDay
from visits.history.snapshot import History
from visits.history.summaries import Totals
from visits.housekeeping.days import delete_everything
from visits.models import ArchivedPart
from visits.segments import Segment


def preview_days(site: Site, first: date = EARLIEST_DAY, last: date = LATEST_DAY) -> dict[str, int]:
    counts = {"Days": len(site.recorded_days(first, last))}
    try:
        days = History(site, first, last).days.values()
    except UnreadableDay:
        return counts  # Deleting such days is how one gets rid of them.
    totals, events = Totals.sum(one.totals for one in days), sum(sum(one.logged.values()) for one in days)
    return counts | {"Visits": totals.visits, "Pageviews": totals.pageviews, "Logged events": events}


def preview_site(site: Site) -> dict[str, int]:
    rows = {str(some.model._meta.verbose_name_plural): some.count() for some in _rows_of(site)}
    return {
        **preview_days(site),
        "Host names": len(hosts_of(site.name)),
        "Known users": count_known(site),
        **{name[0].upper() + name[1:]: count for name, count in rows.items()},
        "Segments": len(Segment.all(site.name)),
        "Campaigns": len(Campaign.all(site.name)),
    }


def delete_site(site: Site) -> None:
    for rows in _rows_of(site):
        rows.delete()
    delete_everything(site)


def _rows_of(site: Site) -> list[QuerySet]:
    """Return all but those of its history, which go with its days."""
    models = [
        model for model in apps.get_app_config("visits").get_models() if model not in (ArchivedPart, *MODELS)
    ]
    return [
        *(model._default_manager.filter(site=site.name) for model in models if model._meta.managed),
        ApiToken.objects.filter(target=site.name).exclude(scope__startswith="board"),
        Grant.objects.filter(place=f"site:{site.name}"),
    ]
