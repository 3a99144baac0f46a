"""Audiences, engagement, retention and single users."""

from typing import Annotated, Any

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Query, Schema
from pydantic import Field

from tallyboard.periods import Unit
from visits.audience_rules import MAX_PARTS, AudienceRule, Day, Part
from visits.audiences import Audience
from visits.audiences.curves import Curves, retention_curves
from visits.audiences.engagement import Engagement, engagement
from visits.audiences.retention import MAX_COHORTS, Cohort, retention
from visits.counters.sites import Site
from visits.housekeeping import personal
from visits.models import SavedAudience
from visits.web.api.queries import clearance
from visits.web.api.schemas import USERS, Body, Days, Name, Paging, UserPage, make_router

router = make_router("Audiences")


class Parts(Body):
    parts: list[Part] = Field(min_length=1, max_length=MAX_PARTS, description="Read from first to last.")


class Size(Schema):
    users: int | None = Field(description="Null if none is left of days that retention has pruned.")
    notices: list[str] = Field([], description="What makes the count unsure or matches nothing, if anything.")

    @classmethod
    def of(cls, rule: AudienceRule) -> "Size":
        return cls(users=rule.audience().count(), notices=[*rule.gaps(), *rule.notices()])


class AudienceDefinition(Schema):
    name: str
    description: str
    parts: list[dict[str, Any]]


class RetentionQuery(Schema):
    unit: Unit = "week"
    periods: int = Field(12, ge=1, le=MAX_COHORTS, description="How many cohorts.")
    last: Day | None = Field(None, alias="to", description="A day of the last cohort. By default, today.")
    start: str | None = Field(None, description="The starting event. By default, any activity.")
    back: str | None = Field(None, description="The returning event. By default, any activity.")
    first_time: bool = Field(True, description="Whether a user is only in the cohort of their first start.")


class CurvesQuery(RetentionQuery):
    by: str = Field(description="A dimension of each user's first visit, such as source, or property.NAME.")
    event: str | None = Field(None, description="The event that has the property. By default, `start`.")


@router.get("/{site}/audiences", response=list[AudienceDefinition])
def audiences(request: HttpRequest, site: str) -> QuerySet[SavedAudience]:
    """The saved audiences."""
    return SavedAudience.of_site(site)


@router.get("/{site}/audience", response=Size, exclude_defaults=True)
def audience(request: HttpRequest, site: str, name: Query[Name]) -> Size:
    """The size of a saved audience."""
    return Size.of(AudienceRule.open(Site.open(site), name, clearance(request, site)))


@router.get("/{site}/audience/users", response=UserPage, auth=USERS)
def audience_users(request: HttpRequest, site: str, name: Query[Name], paging: Query[Paging]) -> UserPage:
    """The members of a saved audience."""
    return paging.of(Audience.saved(name, site=site))


@router.post("/{site}/query/count", response=Size, exclude_defaults=True)
def count_parts(request: HttpRequest, site: str, body: Parts) -> Size:
    """The size of the audience that the body describes. Nothing is saved."""
    return Size.of(AudienceRule(Site.open(site), body.parts, clearance(request, site)))


@router.post("/{site}/query/users", response=UserPage, auth=USERS)
def users_of_parts(request: HttpRequest, site: str, body: Parts, paging: Query[Paging]) -> UserPage:
    """The members of the audience that the body describes."""
    return paging.of(AudienceRule(Site.open(site), body.parts).audience())


@router.get("/{site}/engagement", response=Engagement)
def engagement_report(
    request: HttpRequest, site: str, days: Query[Days], unit: Query[Unit] = "day"
) -> Engagement:
    """Daily, weekly and monthly users, and the new, returning, resurrected and lapsed ones of each period."""
    return engagement(*days.of(site), unit, site=site)


@router.get("/{site}/retention", response=list[Cohort])
def retention_table(request: HttpRequest, site: str, query: Query[RetentionQuery]) -> list[Cohort]:
    """Cohorts, oldest first. `returned` starts with the cohort's own period."""
    return retention(**query.model_dump(), site=site)


@router.get("/{site}/retention/curves", response=Curves)
def curves(request: HttpRequest, site: str, query: Query[CurvesQuery]) -> Curves:
    """Retention for each value. One that few users share needs the scope `users`."""
    return retention_curves(**query.model_dump(), rare_values=clearance(request, site) == "users", site=site)


@router.get("/{site}/user", response=dict[str, Any], auth=USERS)
def user(
    request: HttpRequest, site: str, id: Query[Annotated[str, Field(description="The user's id.")]]
) -> dict[str, Any]:
    """A user's active days, events, segments and campaigns."""
    return personal.export_user(Site.open(site), id)
