from django.http import HttpRequest, HttpResponseBase
from ninja import Query

from tallyboard.files.csv_export import csv_response
from visits.counters.sites import Site
from visits.reports.export import HitExport
from visits.web.api.schemas import USERS, Days, make_router

router = make_router("Export")

_CSV = {"responses": {200: {"description": "OK", "content": {"text/csv": {"schema": {"type": "string"}}}}}}


@router.get("/{site}/hits.csv", auth=USERS, openapi_extra=_CSV)
def hits(
    request: HttpRequest,
    site: str,
    days: Query[Days],
    include_users: bool = False,
    include_suspected: bool = False,
) -> HttpResponseBase:
    """A row for each pageview and event, as the command `export_hits` gives them."""
    export = HitExport(Site.open(site), *days.of(site), include_users, include_suspected)
    return csv_response(export.name, export.columns, export.rows())
