"""Posts JSON to a webhook. Its address is a secret, so no message here repeats it."""

import socket
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from tallyboard.errors import InvalidInput
from visits.campaigns.sender import Fate

SECONDS = 5  # To connect, and then again for the answer.

_ASKS_TO_WAIT = (429, 503)


def valid_webhook(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        is_valid = False
    if not (is_valid and url.isascii() and url.isprintable() and " " not in url):
        raise InvalidInput(
            "A webhook's address looks like https://hooks.example.com/abc, without spaces or accents."
        )
    if parts.username is not None:
        raise InvalidInput(
            "A webhook's address cannot have a user and password. Put a secret in its path or query."
        )
    return url


def post(url: str, body: str, delivery_id: str) -> Fate:
    """It follows no redirect, and reads no more of the answer than its head."""
    parts = urlsplit(url)
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    headers = {"Content-Type": "application/json", "User-Agent": "Tallyboard", "Idempotency-Key": delivery_id}
    with closing(connect(parts.netloc, timeout=SECONDS)) as connection:
        try:
            connection.connect()
        except OSError as error:
            return Fate("later", f"The webhook cannot be reached ({type(error).__name__}).")
        # A socket's timeout begins anew with each byte, so by itself it does not bound a slow answer.
        timer = threading.Timer(SECONDS, _hang_up, [connection.sock])
        timer.start()
        try:
            connection.request(
                "POST", (parts.path or "/") + f"?{parts.query}" * bool(parts.query), body.encode(), headers
            )
            with connection.getresponse() as response:
                status = response.status
        except (OSError, HTTPException) as error:
            return Fate(
                "unconfirmed", f"The webhook gave no answer in {SECONDS} seconds ({type(error).__name__})."
            )
        finally:
            timer.cancel()
    if 200 <= status < 300:
        return Fate("sent")
    return Fate("later" if status in _ASKS_TO_WAIT else "failed", f"The webhook answered {status}.")


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
