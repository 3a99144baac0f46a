"""Who may open a page, and what they see when it cannot be built."""

import logging
from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import NoReverseMatch, reverse
from django.views.decorators.cache import never_cache

from tallyboard.errors import REDIS_ERRORS, InvalidInput, NotFound, TallyboardError, describe_outage
from tallyboard.grants import granted_to
from tallyboard.patience import answering_a_request

logger = logging.getLogger("tallyboard")

View = Callable[..., HttpResponseBase]
AnyView = TypeVar("AnyView", bound=View)


def is_permitted(request: HttpRequest, *permissions: str) -> bool:
    return _is_staff(request.user) and request.user.has_perms(permissions)


def is_permitted_everywhere(request: HttpRequest, permission: str) -> bool:
    """By the permission itself, and not by a grant."""
    user = _account(request)
    return _is_staff(user) and user.has_perm(permission)


def is_permitted_somewhere(request: HttpRequest, permission: str) -> bool:
    return is_permitted_everywhere(request, permission) or any(
        permission in held for held in _grants(request).values()
    )


def granted_places(request: HttpRequest, kind: str, permission: str) -> list[str]:
    """The names of the sites or boards where a grant gives them this permission."""
    found = (place.partition(":") for place, held in _grants(request).items() if permission in held)
    return sorted(name for its_kind, _, name in found if its_kind == kind)


def enter_place(request: HttpRequest, place: str) -> None:
    """Say that the request is about this one site or board, so that the user's grant of it counts.

    From here on `has_perm`, `is_permitted` and a template's `perms` include the grant. A page that never
    calls this knows of no grant, so a new page shows nothing to those who were given only another place.
    """
    user = _account(request)
    if not getattr(user, "is_superuser", False) and (held := _grants(request).get(place)):
        here = copy(user)
        here.has_perm = lambda permission, obj=None: permission in held or user.has_perm(permission, obj)
        request.user = here


def _is_staff(user: Any) -> bool:
    return bool(user.is_active and getattr(user, "is_staff", False))


def _account(request: HttpRequest) -> Any:
    """The user, without what `enter_place` adds."""
    return request.__dict__.setdefault("tallyboard_account", request.user)


def _grants(request: HttpRequest) -> dict[str, set[str]]:
    if "tallyboard_grants" not in request.__dict__:
        user = _account(request)
        request.__dict__["tallyboard_grants"] = granted_to(user) if _is_staff(user) else {}
    return request.__dict__["tallyboard_grants"]


def public_page(view: View) -> View:
    """A page for anyone. It is never cached, so a site-wide cache cannot show it stale or to another."""
    return login_not_required(never_cache(explain_failures(view)))


def even_if_sql_is_down(view: AnyView) -> AnyView:
    """With ATOMIC_REQUESTS, Django would connect before the view, and fail there."""
    for database in settings.DATABASES:
        view = transaction.non_atomic_requests(database)(view)
    return view


def staff_page(
    *permissions: str, place_of: Callable[[HttpRequest], str] | None = None
) -> Callable[[View], View]:
    """A page for staff who hold all these permissions: everywhere, or by a grant of the request's place."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path(), _sign_in_url())
            if place_of:
                enter_place(request, place_of(request))
            if not is_permitted(request, *permissions):
                return no_access(request, *permissions)
            return view(request, *args, **kwargs)

        return public_page(guarded)

    return decorate


def no_access(request: HttpRequest, *permissions: str) -> HttpResponse:
    needed = " and ".join(permissions)
    where = " You were given only some sites or boards, and not this." * bool(_grants(request))
    return problem_page(request, 403, "No access", f"This page is for staff who hold {needed}.{where}")


def explain_failures(view: View) -> View:
    """Answer an outage or a refusal with a plain message."""

    @wraps(view)
    def explained(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            with answering_a_request():
                response = view(request, *args, **kwargs)
            # Admin renders late, and its templates may read from Redis.
            return response.render() if hasattr(response, "render") else response
        except (TallyboardError, *REDIS_ERRORS) as error:
            status, title, message = describe_failure(error)
            is_cut_short = status == 503 and request.method == "POST"
            return problem_page(request, status, "This was not completed" if is_cut_short else title, message)

    return explained


def describe_failure(error: Exception) -> tuple[int, str, str]:
    """An HTTP status, a title and a message."""
    if isinstance(error, NotFound):
        return 404, "Not found", str(error)
    if isinstance(error, InvalidInput):
        return 400, "That cannot be done", str(error)
    if isinstance(error, TallyboardError):
        return 503, "The figures are unavailable", str(error)
    logger.warning("A request failed. %s", describe_outage(error))
    return 503, "The figures are unavailable", describe_outage(error)


def problem_page(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    return render(request, "tallyboard/problem.html", {"title": title, "message": message}, status=status)


def _sign_in_url() -> str | None:
    try:
        return reverse("admin:login")
    except NoReverseMatch:
        return None  # Django then uses LOGIN_URL.
