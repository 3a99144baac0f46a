"""Who is signed in, found without touching the request."""

import logging
import time
from contextlib import suppress
from typing import Any, NamedTuple

from more_itertools import chunked

from visits.classify.sessions import users_of_sessions
from visits.hits import fast_maker

logger = logging.getLogger("tallyboard")

_REMEMBER_SECONDS = 300
_MOST_SESSIONS = 50_000
_SESSIONS_A_QUERY = 500


class Account(NamedTuple):
    id: str = ""
    is_staff: bool = False


NOBODY = Account()
_new_account = fast_maker(Account)


class Accounts:
    """Signing in or out changes the session key, so what a key meant can be remembered."""

    def __init__(self) -> None:
        self._sessions: dict[str, Account] = {}
        self._forget_at = 0.0

    def find(self, user_or_session_key: Any) -> Account:
        if not isinstance(user_or_session_key, str):
            return _account(user_or_session_key)
        self._forget_if_due()
        if user_or_session_key not in self._sessions:
            try:
                self._read([user_or_session_key])
            except Exception as error:
                logger.warning(
                    "A session could not be read (%s); counted as anonymous.", type(error).__name__
                )
                return NOBODY
        return self._sessions[user_or_session_key]

    def read_ahead(self, session_keys: set[str]) -> None:
        """Reading sessions together is several times cheaper than leaving each to `find`."""
        self._forget_if_due()
        with suppress(Exception):  # `find` tries each again, so one bad session costs only itself.
            for keys in chunked(session_keys.difference(self._sessions), _SESSIONS_A_QUERY):
                self._read(keys)

    def _read(self, session_keys: list[str]) -> None:
        users = users_of_sessions(session_keys)
        self._sessions |= {key: _account(users.get(key)) for key in session_keys}

    def _forget_if_due(self) -> None:
        if time.monotonic() > self._forget_at or len(self._sessions) > _MOST_SESSIONS:
            self._sessions.clear()
            self._forget_at = time.monotonic() + _REMEMBER_SECONDS


def _account(user: Any) -> Account:
    if user is None or not user.is_authenticated or (key := user.pk) is None:
        return NOBODY
    return _new_account((str(key), bool(getattr(user, "is_staff", False))))
