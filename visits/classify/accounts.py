"""Who is signed in, found without touching the request."""

import logging
import time
from importlib import import_module
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import auth
from django.utils.crypto import constant_time_compare

from visits.hits import fast_maker

logger = logging.getLogger("tallyboard")

_REMEMBER_SECONDS = 300
_MOST_SESSIONS = 50_000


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
        if time.monotonic() > self._forget_at or len(self._sessions) > _MOST_SESSIONS:
            self._sessions.clear()
            self._forget_at = time.monotonic() + _REMEMBER_SECONDS
        if user_or_session_key not in self._sessions:
            try:
                self._sessions[user_or_session_key] = _account(_user_of_session(user_or_session_key))
            except Exception as error:
                logger.warning(
                    "A session could not be read (%s); counted as anonymous.", type(error).__name__
                )
                return NOBODY
        return self._sessions[user_or_session_key]


def _account(user: Any) -> Account:
    if user is None or not user.is_authenticated or (key := user.pk) is None:
        return NOBODY
    return _new_account((str(key), bool(getattr(user, "is_staff", False))))


def _user_of_session(key: str) -> Any:
    """As `auth.get_user`, which cannot be used here because it may end or rename the session."""
    session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    backend = session.get(auth.BACKEND_SESSION_KEY)
    if backend not in settings.AUTHENTICATION_BACKENDS:
        return None
    user_id = auth.get_user_model()._meta.pk.to_python(session[auth.SESSION_KEY])
    user: Any = auth.load_backend(backend).get_user(user_id)
    if not hasattr(user, "get_session_auth_hash"):
        return user
    hashes = (user.get_session_auth_hash(), *user.get_session_auth_fallback_hash())
    stored = session.get(auth.HASH_SESSION_KEY, "")
    return user if any(constant_time_compare(stored, valid) for valid in hashes) else None
