"""A form takes effect once, however often a reload or a double click sends it.

Django masks the CSRF token anew each time it renders a page. So two requests with the same token and the same
fields are one filling-in of one form, and no form needs a field of its own for this.
"""

import time
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect

from tallyboard import datetimes
from tallyboard.databases import atomic, database_of
from tallyboard.models import SentForm
from tallyboard.web.access import View, problem_page

REMEMBERED = timedelta(days=7)

_WAIT_SECONDS = 15
_POLL_SECONDS = 0.1


def announce(request: HttpRequest, text: str, level: int = messages.SUCCESS) -> None:
    """Say on the next page what an action did."""
    remember_said(request, text)
    messages.add_message(request, level, text, fail_silently=True)


def remember_said(request: HttpRequest, text: str) -> None:
    """A double click's first answer is never shown, so the second must be able to say it again."""
    request.__dict__.setdefault("tallyboard_said", []).append(text)


def took_effect(response: HttpResponseBase, page: str) -> None:
    """For an action that answers with a page of its own. A repeat is sent to `page`."""
    response.__dict__["tallyboard_page"] = page


def once(view: View) -> View:
    """A view has taken effect if it redirects. After any other answer, the form can be sent again."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        is_form = request.method == "POST" and "csrfmiddlewaretoken" in request.POST
        if not (is_form and getattr(request.user, "is_staff", False)):
            return view(request, *args, **kwargs)
        digest = _digest(request)
        if repeat := _claim_or_answer(request, digest):
            return repeat
        page = None
        try:
            response = view(request, *args, **kwargs)
            page = response.__dict__.get("tallyboard_page") or response.get("Location")
            return response
        finally:
            sent = _forms().filter(digest=digest)
            if page:
                sent.update(page=page, outcome=" ".join(request.__dict__.get("tallyboard_said", ())))
            else:
                sent.delete()

    return guarded


def _claim_or_answer(request: HttpRequest, digest: str) -> HttpResponseBase | None:
    """None for the one request that may go on. The others wait for its outcome."""
    _forms().filter(sent_at__lt=datetimes.now() - REMEMBERED).delete()
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        if (first := _forms().filter(digest=digest).first()) is None:
            try:
                with atomic(SentForm):
                    _forms().create(digest=digest)
                return None
            except IntegrityError:
                pass
        elif first.page:
            text = f"{first.outcome} (This form was sent twice, and took effect once.)"
            messages.info(request, text.strip(), fail_silently=True)
            return HttpResponseRedirect(first.page)
        time.sleep(_POLL_SECONDS)
    message = (
        "This form was sent before, and that is still under way or was cut short. It was not done again."
    )
    return problem_page(request, 409, "Already sent", message)


def _digest(request: HttpRequest) -> str:
    digest = sha256(repr((request.user.pk, request.get_full_path(), sorted(request.POST.lists()))).encode())
    for file in request.FILES.values():
        for chunk in file.chunks():  # type: ignore[union-attr]
            digest.update(chunk)
        file.seek(0)  # type: ignore[union-attr]
    return digest.hexdigest()


def _forms() -> QuerySet[SentForm]:
    return SentForm.objects.using(database_of(SentForm))
