"""Migrates the host's database, and signs every user in. User n has the session key `session_key(n)`."""

from datetime import timedelta

import django
from django.core.management import call_command
from django.utils import timezone

from benchmarks.workload import USERS


def session_key(user: int) -> str:
    return f"{user:032d}"


def main() -> None:
    django.setup()
    from django.contrib import auth
    from django.contrib.auth.models import User
    from django.contrib.sessions.backends.db import SessionStore
    from django.contrib.sessions.models import Session

    call_command("migrate", verbosity=0)
    users = User.objects.bulk_create(User(pk=number, username=str(number)) for number in range(1, USERS + 1))
    Session.objects.bulk_create(
        Session(
            session_key=session_key(user.pk),
            expire_date=timezone.now() + timedelta(days=1),
            session_data=SessionStore().encode(
                {
                    auth.SESSION_KEY: str(user.pk),
                    auth.BACKEND_SESSION_KEY: "django.contrib.auth.backends.ModelBackend",
                    auth.HASH_SESSION_KEY: user.get_session_auth_hash(),
                }
            ),
        )
        for user in users
    )


if __name__ == "__main__":
    main()
