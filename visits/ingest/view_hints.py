"""What a view says about the request in hand. The middleware acts on it when the response is ready."""

from typing import Any

from django.http import HttpRequest

from visits.ingest import snapshot
from visits.ingest.calls import Call

ATTRIBUTE = "_tallyboard_remarks"  # A request has it only while it is inside the middleware.

# A call that waits to hear who signs in, or whether the request is a pageview.
Remark = Call | bool


def add(request: HttpRequest, remark: Remark) -> bool:
    """False if no middleware will read it."""
    if (remarks := request.__dict__.get(ATTRIBUTE)) is not None:
        remarks.append(remark)
    return remarks is not None


def is_pageview(remarks: list[Remark]) -> bool | None:
    return next((one for one in reversed(remarks) if isinstance(one, bool)), None)


def waiting_calls(remarks: list[Remark], request: HttpRequest) -> list[Call]:
    """As the user whom the request has ended up signing in, if any."""
    calls, user = [one for one in remarks if isinstance(one, Call)], snapshot.take(request, ())[3]
    if not is_signed_in(user):
        return calls
    return [
        call._replace(request=call.request and (*call.request[:3], user, call.request[4])) for call in calls
    ]


def is_signed_in(user_or_session_key: Any) -> bool:
    return bool(getattr(user_or_session_key, "is_authenticated", False))
