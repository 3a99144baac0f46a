from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from visits.counters.sites import Site
from visits.reports.flow import build_flow
from visits.reports.live import live_report
from visits.reports.notices import notices
from visits.reports.overview import TOP_ROWS, build_report
from visits.reports.results import Flow, Live, Report, Table
from visits.reports.tables import TABLE_NAMES, RankedTable
from visits.reports.traffic import Traffic
from visits.web.api.queries import QUERY_PARAMETERS, WITH_QUERY, query_of, refuse_other_parameters
from visits.web.api.schemas import TOTALS

MAX_ROWS = 10_000

router = Router(auth=TOTALS, tags=["Traffic"])


class Top(Schema):
    limit: int = Field(TOP_ROWS, ge=1, le=MAX_ROWS, description="The most rows in each breakdown.")


class Slice(Schema):
    search: str = Field("", description="Text that the first column must contain.")
    limit: int = Field(100, ge=1, le=MAX_ROWS, description="The most rows.")
    offset: int = Field(0, ge=0, le=10**9, description="Rows to skip.")
    sort: str = Field("", description="One of the table's columns.")
    order: str = Field("", description="asc or desc. Without it, `change` goes by its size, up or down.")


class Around(Top):
    path: list[str] = Field(description="Pages, patterns or events, one straight after the other.")


def _traffic(request: HttpRequest, site: str, *others: str) -> Traffic:
    refuse_other_parameters(request, *QUERY_PARAMETERS, *others)
    return Traffic(query_of(request, site))


@router.get("/{site}/report", response=Report, openapi_extra=WITH_QUERY)
def report(request: HttpRequest, site: str, top: Query[Top]) -> Report:
    """Totals, days, the chart's series and the top of every breakdown."""
    return build_report(_traffic(request, site, *Top.model_fields), limit=top.limit)


@router.get(
    "/{site}/tables/{name}",
    response=Table,
    description=f"One table, ranked. The names are {', '.join(TABLE_NAMES)}.",
    openapi_extra=WITH_QUERY,
)
def table(request: HttpRequest, site: str, name: str, rows: Query[Slice]) -> Table:
    traffic = _traffic(request, site, *Slice.model_fields)
    found = RankedTable(traffic, name, rows.search, rows.sort, rows.order).part(rows.offset, rows.limit)
    found.notices[:0] = notices(traffic, of_figures=name == "series", of_list=name)
    return found


@router.get("/{site}/flow", response=Flow, openapi_extra=WITH_QUERY)
def flow(request: HttpRequest, site: str, around: Query[Around]) -> Flow:
    """The pages that came before and after a path, within a visit."""
    return build_flow(_traffic(request, site, *Around.model_fields), around.path, around.limit)


@router.get("/{site}/live", response=Live)
def live(request: HttpRequest, site: str) -> Live:
    """Who is online, and what they are reading."""
    return live_report(Site.open(site))
