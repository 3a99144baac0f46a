"""What the routes about users share."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Annotated, Any

from django.http import HttpRequest, QueryDict
from ninja import Router, Schema
from pydantic import ConfigDict, Field

from tallyboard.api import TokenAuth
from tallyboard.errors import InvalidInput
from tallyboard.models import Scope
from visits.audiences import Audience
from visits.reports.query_form import DEFAULT_PRESET, PRESETS, parse_query
from visits.sites import Site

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
    users: int = Field(description="How many there are in all.")
    user_ids: list[str]
    cursor: int | None = Field(description="Pass it back for the next page. Null on the last.")


class Paging(Schema):
    cursor: int = Field(0, ge=0, le=2**32, description="From the previous page.")
    limit: int = Field(1000, ge=1, le=MAX_USERS, description="The most users on a page.")

    def of(self, audience: Audience) -> UserPage:
        users = audience.snapshot()
        user_ids, cursor = users.page(self.cursor, self.limit)
        return UserPage(users=len(users), user_ids=user_ids, cursor=cursor)


def make_router(tag: str) -> Router:
    """Its routes need the scope for totals, unless they name another."""
    router = Router(auth=TOTALS, tags=[tag])
    router.add_decorator(_refuse_unknown_parameters)
    return router


def _refuse_unknown_parameters(route: Callable[..., Any]) -> Callable[..., Any]:
    """Ignoring a misspelt `from` would pass off the last 30 days as the range that was asked for."""

    @wraps(route)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        known = set()
        for name, value in arguments.items():
            if not isinstance(value, Schema):
                known.add(name)
            elif not isinstance(value, Body):
                known.update(field.alias or key for key, field in type(value).model_fields.items())
        if unknown := request.GET.keys() - known:
            raise InvalidInput(f"There is no parameter {min(unknown)[:40]!r}.")
        return route(request, **arguments)

    return checked
