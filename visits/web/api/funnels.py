from datetime import timedelta
from typing import Annotated

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from visits.funnels import Funnel, FunnelAnalysis, FunnelStep
from visits.models import SavedFunnel
from visits.reports import query
from visits.reports.filters import as_texts
from visits.web.api.queries import WITH_FILTERS, query_of, refuse_other_parameters
from visits.web.api.schemas import TOTALS, USERS, Days, Name, Paging, UserPage
from visits.web.views.funnel_form import PARAMETERS, FunnelForm

router = Router(auth=TOTALS, tags=["Funnels"])


class FunnelDefinition(Schema):
    name: str
    description: str
    steps: list[str | dict[str, str | float | bool]]
    window: timedelta
    by: str
    split: str


class Asked(Schema):
    """The dashboard's own form reads these, so they are only described here."""

    name: str = Field("", description="A saved funnel. Otherwise give the steps.")
    step1: str = Field("", description="An event, or a pattern of pages. Likewise step3 to step8.")
    step2: str = ""
    with1: str = Field(
        "", description="NAME=VALUE, a property of that step's event. Likewise with2 to with8."
    )
    within: str = Field("", description="The window. The default is 7.")
    unit: str = Field("", description="days, hours, minutes or seconds.")
    by: str = Field("", description="person, user or visit.")
    split: str = Field("", description="A dimension, or property.NAME.")


def _query(request: HttpRequest, site: str, *others: str) -> query.Query:
    refuse_other_parameters(request, "_", "from", "to", "period", "name", *others)
    return query_of(request, site)


@router.get("/{site}/funnels", response=list[FunnelDefinition])
def funnels(request: HttpRequest, site: str) -> QuerySet[SavedFunnel]:
    """The saved funnels."""
    refuse_other_parameters(request, "_", filters=False)
    return SavedFunnel.of_site(site)


@router.get("/{site}/funnel", response=list[FunnelStep], openapi_extra=WITH_FILTERS)
def funnel(request: HttpRequest, site: str, name: Query[Name], days: Query[Days]) -> list[FunnelStep]:
    """How many reached each step of a saved funnel."""
    asked = _query(request, site)
    return Funnel.open(name, site=site).steps_for(asked)


@router.get("/{site}/funnel/analysis", response=FunnelAnalysis, openapi_extra=WITH_FILTERS)
def funnel_analysis(
    request: HttpRequest, site: str, given: Query[Asked], days: Query[Days]
) -> FunnelAnalysis:
    """Any funnel's steps, the groups of its split with their intervals and verdict, and notices."""
    asked = _query(request, site, *PARAMETERS)
    form = FunnelForm(site, request.GET, Funnel.open(given.name, site=site) if given.name else None)
    return form.required_funnel().analysis_for(asked)


@router.get("/{site}/funnel/dropped", response=UserPage, auth=USERS, openapi_extra=WITH_FILTERS)
def funnel_dropped(
    request: HttpRequest,
    site: str,
    name: Query[Name],
    step: Query[Annotated[int, Field(description="The last step that they did, counted from 1.")]],
    days: Query[Days],
    paging: Query[Paging],
) -> UserPage:
    """The users who dropped after a step. Those who still have time for the next are not among them."""
    asked, saved = _query(request, site, "step", *Paging.model_fields), Funnel.open(name, site=site)
    saved.require_events(step + 1)
    return paging.of(saved.dropped(step, asked.first, asked.last, filters=as_texts(asked.filters)))
