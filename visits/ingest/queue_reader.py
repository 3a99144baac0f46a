"""Reads what the queue holds into batches."""

from collections.abc import Callable, Sequence

from django.conf import settings

from tallyboard.conf import Config
from tallyboard.periods import Calendar
from visits.hits import LEFT_OUT, Batch
from visits.ingest.calls import Beacon, Call, Rejected
from visits.ingest.reading.from_beacon import add_beacon
from visits.ingest.reading.from_middleware import add_served, needs_account
from visits.ingest.reading.from_python import add_call
from visits.ingest.reading.requests import RequestReader, host_of
from visits.ingest.site_by_host import SiteByHost
from visits.ingest.snapshot import Served, Snapshot, as_headers

Queued = Served | Call | Beacon | Rejected
_NOT_SERVED = (Call, Beacon, Rejected)


class QueueReader:
    """Before adding some items, call `prepare_for` and have `accounts` read the sessions that it returns."""

    def __init__(self, config: Config, calendar_of: Callable[[str], Calendar] | None = None) -> None:
        self.config, self._own_site = config, config.site
        self.site_by_host = SiteByHost(config)
        self._requests = RequestReader(config)
        self.accounts, self._classifier = self._requests.accounts, self._requests.classifier
        self._calendar_of = calendar_of
        self._calendars: dict[str, Calendar] = {}
        self._site = ""  # The one that the classifier is set for.

    def prepare_for(self, items: Sequence[Queued]) -> set[str]:
        self._classifier.refresh()
        self._calendars.clear()
        self._site = ""
        sessions = set()
        for item in items:
            if isinstance(item, _NOT_SERVED):
                if not isinstance(item, Rejected) and item.request and type(user := item.request[3]) is str:
                    sessions.add(user)
            elif type(user := item[4][3]) is str and needs_account(self._requests, item):
                sessions.add(user)
        return self.accounts.unknown(sessions)

    def site_of(self, item: Queued) -> str:
        """The one that it names, or else that of its host, or else the one in settings."""
        request: Snapshot | None
        if not isinstance(item, _NOT_SERVED):
            request = item[4]
        elif isinstance(item, Rejected):
            request = None
        elif item.site:
            return item.site
        else:
            request = item.request
        if request and self.site_by_host.has_hosts:
            return self.site_by_host.site_of(host_of(as_headers(request[4]))) or self._own_site
        return self._own_site

    def add(self, batch: Batch, item: Queued) -> None:
        if batch.site != self._site:
            self._turn_to(batch.site)
        if not isinstance(item, _NOT_SERVED):
            add_served(self._requests, batch, item)
        elif isinstance(item, Beacon):
            add_beacon(self._requests, batch, item)
        elif isinstance(item, Call):
            add_call(self._requests, batch, item)
        else:
            batch.tally(item.time, LEFT_OUT, "Invalid events", "")

    def _turn_to(self, site: str) -> None:
        classifier, listed = self._classifier, self.site_by_host.hosts_of(site)
        # One project may serve many sites, and each is a source to the others.
        of_project = settings.ALLOWED_HOSTS if site == self.config.site or not listed else ()
        classifier.own_hosts = classifier.no_sources(*listed, *of_project)
        if self.config.visitor_rotation != "never" and self._calendar_of:
            if site not in self._calendars:
                self._calendars[site] = self._calendar_of(site)
            classifier.calendar = self._calendars[site]
        self._site, self._requests.listed_hosts = site, listed
