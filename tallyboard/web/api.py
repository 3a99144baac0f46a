"""What the JSON APIs share: tokens, the rate limit and error replies."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, path
from django.views.decorators.cache import never_cache
from ninja import NinjaAPI, Schema
from ninja.errors import AuthorizationError, HttpError, Throttled
from ninja.responses import Response
from ninja.security import HttpBearer
from pydantic import BaseModel

from tallyboard.conf import get_config
from tallyboard.errors import REDIS_ERRORS, InvalidInput, TallyboardError, unless_writes_are_refused
from tallyboard.models import ApiToken, Scope
from tallyboard.patience import answering_a_request
from tallyboard.redis.keys import token_rate
from tallyboard.redis.windows import count_call
from tallyboard.web.access import describe_failure
from tallyboard.web.api_bodies import explain_unreadable, load_body
from tallyboard.web.api_reference import ReferencePage


class Problem(Schema):
    detail: str


class TokenAuth(HttpBearer):
    """Accepts a token that has this scope for the site or board named by a parameter of the route."""

    def __init__(self, scope: Scope, parameter: str) -> None:
        super().__init__()
        self.scope = scope
        self.parameter = parameter

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        found = ApiToken.find(token)
        if found is None:
            return None
        assert request.resolver_match
        if not found.allows(self.scope, request.resolver_match.kwargs[self.parameter]):
            message = f"This needs a token for this {self.parameter} with the scope {self.scope.value!r}."
            raise AuthorizationError(message=message)
        with unless_writes_are_refused():
            window = count_call(token_rate(found.pk), 60)
            if window.calls > get_config().api_requests_per_minute:
                raise Throttled(window.seconds_left)
        load_body(request)  # Only now, so that nothing is read for a stranger.
        return found


def make_api(title: str, description: str, urls_namespace: str) -> NinjaAPI:
    """An API that answers our errors with their own status and a `Problem`."""
    api = NinjaAPI(
        title=title, description=description, version="1", urls_namespace=urls_namespace, docs=ReferencePage()
    )

    def explain(request: HttpRequest, error: Any) -> HttpResponse:
        status, _, message = describe_failure(error)
        return api.create_response(request, {"detail": message}, status=status)

    def slow_down(request: HttpRequest, error: Any) -> HttpResponse:
        message = f"A token may make {get_config().api_requests_per_minute:,} requests a minute."
        response = api.create_response(request, {"detail": message}, status=429)
        response["Retry-After"] = error.wait
        return response

    def refuse(request: HttpRequest, error: Any) -> HttpResponse:
        # django-ninja gives the parser's error as the cause, and would not show it.
        message = explain_unreadable(error.__cause__) if error.__cause__ else str(error)
        return api.create_response(request, {"detail": message}, status=error.status_code)

    for error_class in (TallyboardError, *REDIS_ERRORS):
        api.add_exception_handler(error_class, explain)
    api.add_exception_handler(HttpError, refuse)
    api.add_exception_handler(Throttled, slow_down)
    return api


def refuse_unknown_parameters(route: Callable[..., Any]) -> Callable[..., Any]:
    """Ignoring a misspelt `period` would pass off other figures as those that were asked for."""

    @wraps(route)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        known = set()
        for name, value in arguments.items():
            if not isinstance(value, BaseModel):
                known.add(name)
            elif name != "body":
                known.update(field.alias or key for key, field in type(value).model_fields.items())
                # A schema may read parameters whose names cannot be listed.
                known.update(filter(getattr(value, "also_reads", lambda _: False), request.GET))
        if unknown := request.GET.keys() - known - {"_"}:  # Clients add `_` to get past caches.
            raise InvalidInput(f"There is no parameter {min(unknown)[:40]!r}.")
        return route(request, **arguments)

    return checked


def api_path(route: str, api: NinjaAPI) -> URLResolver:
    """Mount an API so that neither LoginRequiredMiddleware nor a site-wide cache gets in its way."""

    def schema(request: HttpRequest) -> HttpResponse:
        # django-ninja's own view reverses its namespace, which fails inside an app's.
        return Response(api.get_openapi_schema(path_prefix=request.path.removesuffix("openapi.json")))

    patterns, app_name, urls_namespace = api.urls
    for pattern in patterns:
        if isinstance(pattern, URLPattern):
            view = schema if pattern.name == "openapi-json" else pattern.callback
            pattern.callback = login_not_required(never_cache(answering_a_request()(view)))
    return path(route, (patterns, app_name, urls_namespace))
