"""Short ways to make traffic and to read it back."""

from datetime import UTC, datetime

from django.http import QueryDict

from tests.support.internals import open_site
from visits.events.selected import SelectedEvents
from visits.reports.overview import build_report
from visits.reports.query_form import parse_query
from visits.reports.tables import build_table
from visits.reports.traffic import Traffic
from visits.tracking import flush, record_visit

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/17.5 Mobile/15E148 Safari/604.1"
)
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


def at(text, zone=UTC):
    return datetime.fromisoformat(text).replace(tzinfo=zone)


def record(count, **details):
    """One pageview by each of so many visitors."""
    for number in range(count):
        record_visit(visitor=f"visitor {number}", **details)
    flush()


def zone_at_noon():
    """A time zone in which it is about noon now, for processes whose clock a test cannot set."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


def traffic(parameters="", site=None):
    """Flushes first. `parameters` is the dashboard's query string; the range is all time unless it says."""
    flush()
    return Traffic(parse_query(open_site(site), QueryDict(f"period=all&{parameters}")))


def report(parameters="", site=None):
    return build_report(traffic(parameters, site), limit=None)


def event_summary(name, first, last, may_see):
    """Return an event's summary as a viewer with that clearance gets it. It flushes first."""
    flush()
    query = parse_query(open_site(), QueryDict(f"from={first}&to={last}"), may_see=may_see)
    return SelectedEvents(query).summary(name)


def table(name, parameters="", site=None):
    """The first two columns, as a dictionary."""
    return {row[0]: row[1] for row in build_table(traffic(parameters, site), name).rows}
