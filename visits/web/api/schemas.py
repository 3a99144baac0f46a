"""What the routes about users share."""

from datetime import date
from typing import Annotated

from django.http import QueryDict
from ninja import Router, Schema
from pydantic import ConfigDict, Field

from tallyboard.models import Scope
from tallyboard.web.api import TokenAuth, refuse_unknown_parameters
from visits.audiences import Audience
from visits.counters.sites import Site
from visits.reports.query_form import DEFAULT_PRESET, PRESETS, parse_query

MAX_USERS = 10_000

TOTALS, USERS, WRITE = (TokenAuth(scope, "site") for scope in (Scope.TRAFFIC, Scope.USERS, Scope.USERS_WRITE))

Name = Annotated[str, Field(description="Its name.")]


class Body(Schema):
    """A misspelt field is refused: ignoring `expire` would add members for good."""

    model_config = ConfigDict(extra="forbid")


class Days(Schema):
    first: date | None = Field(None, alias="from", description="The first day.")
    last: date | None = Field(None, alias="to", description="The last day, included.")
    period: str = Field(DEFAULT_PRESET, description=f"Instead of dates: {', '.join(PRESETS)}.")

    def of(self, site: str) -> tuple[date, date]:
        parameters = QueryDict(mutable=True)
        parameters.update({"from": str(self.first or ""), "to": str(self.last or ""), "period": self.period})
        query = parse_query(Site.open(site), parameters)
        return query.first, query.last


class Count(Schema):
    users: int


class UserPage(Schema):
    users: int | None = Field(description="How many there are in all. Null if none is left of pruned days.")
    user_ids: list[str]
    cursor: int | None = Field(description="Pass it back for the next page. Null on the last.")
    notices: list[str] = Field([], description="Which of its days retention has pruned, if any.")


class Paging(Schema):
    cursor: int = Field(0, ge=0, le=2**32, description="From the previous page.")
    limit: int = Field(1000, ge=1, le=MAX_USERS, description="The most users on a page.")

    def of(self, audience: Audience) -> UserPage:
        users = audience.snapshot()
        user_ids, cursor = users.page(self.cursor, self.limit)
        gaps = audience.gaps()
        count = None if gaps and not len(users) else len(users)
        return UserPage(users=count, user_ids=user_ids, cursor=cursor, notices=gaps)


def make_router(tag: str) -> Router:
    """Its routes need the scope for totals, unless they name another."""
    router = Router(auth=TOTALS, tags=[tag])
    router.add_decorator(refuse_unknown_parameters)
    return router
