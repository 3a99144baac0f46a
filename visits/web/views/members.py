"""Lists of users, as a page of a table or as a file."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import Any

from django.core.paginator import InvalidPage, Page, Paginator
from django.http import StreamingHttpResponse

from tallyboard.errors import NotFound
from tallyboard.files.csv_export import csv_response
from visits.audiences import Audience
from visits.counters.users import UserSet, with_accounts
from visits.reports.imported import imported_among, imported_notice
from visits.reports.pruned import pruned_among, pruned_notice
from visits.web.views.viewer import Viewer

PAGE_SIZE = 50


def page_of(viewer: Viewer, items: Any) -> tuple[Page, str]:
    """The page that `?p=` names, or else the first and a message."""
    paginator = Paginator(items, PAGE_SIZE)
    try:
        return paginator.page(viewer.request.GET.get("p") or 1), ""
    except InvalidPage:
        return paginator.page(
            1
        ), f"The page must be a number from 1 to {paginator.num_pages:,}. This is the first."


def members_context(viewer: Viewer, users: Audience | UserSet, csv_url: str) -> dict[str, Any]:
    """For visits/members.html."""
    if not viewer.may_see_users:
        return {}
    page, page_error = page_of(viewer, users.snapshot() if isinstance(users, Audience) else users)
    members = list(with_accounts(viewer.site, page))
    return {"members": members, "page": page, "page_error": page_error, "members_csv": csv_url}


def unknown_users(viewer: Viewer, days: Collection[date]) -> str:
    """Why the users of these days cannot be listed, or empty. visits/members.html takes it as `unknown`."""
    outcome = "The users are not known."
    return imported_notice(imported_among(viewer.site, days), outcome) or pruned_notice(
        "users", pruned_among(viewer.site, "users", days), outcome
    )


def require_known_users(viewer: Viewer, days: Collection[date]) -> None:
    """A file has no place for a notice, and a short list would pass for the whole."""
    if reason := unknown_users(viewer, days):
        raise NotFound(reason)


def members_csv(viewer: Viewer, name: str, user_ids: Iterable[str]) -> StreamingHttpResponse:
    members = with_accounts(viewer.site, user_ids)
    rows = ((one.id, one.username) for one in members)
    return csv_response(name, ["user_id", "username"], rows)
