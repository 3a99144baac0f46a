"""Lets django-axes limit sign-in attempts without storing an address or a user agent."""

from ipaddress import IPv6Address, ip_network
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from tallyboard.conf import get_config
from visits.classify.addresses import visitor_address
from visits.recording.snapshot import header_names


def hashed_address(request: HttpRequest) -> str:
    """A keyed hash of the client's address, spelt as a private IPv6 address to fit the column."""
    config = get_config()
    peer, forwarded = (request.META.get(name or "") or "" for name in header_names(config)[:2])
    address = visitor_address(config, peer, forwarded)
    if ":" in address:
        address = str(ip_network((address, 64), strict=False))  # One client has a whole /64 to choose from.
    digest = salted_hmac("tallyboard.sign-in", address, algorithm="sha256").digest()
    return str(IPv6Address(b"\xfd" + digest[:15]))


class AttemptHandler(AxesDatabaseHandler):
    def user_login_failed(self, sender: Any, credentials: Any, request: Any = None, **kwargs: Any) -> None:
        if request is not None:
            request.axes_user_agent = request.axes_http_accept = ""
        super().user_login_failed(sender, credentials, request, **kwargs)
