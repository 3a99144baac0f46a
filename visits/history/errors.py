"""The ways in which history cannot be read or changed."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date

from django import db
from django.db import transaction

from tallyboard.databases import database_of
from tallyboard.errors import TallyboardError
from visits.models import HistoryHead


class Superseded(TallyboardError):
    """What was read is no longer current. Read it again, and start over."""

    def __init__(self) -> None:
        super().__init__("The site's history kept changing while it was being read. Try again.")


class UnreadableDay(TallyboardError):
    pass


class Damaged(UnreadableDay):
    def __init__(self, site: str, first: date, last: date) -> None:
        days = str(first) if first == last else f"{first} to {last}"
        super().__init__(
            f"What is stored of {days} of the site {site!r} is damaged. Restore a backup, or delete that."
        )


class NotInDatabase(UnreadableDay):
    def __init__(self, site: str, days: Collection[date]) -> None:
        first, last = min(days), max(days)
        named = f"{first}" if first == last else f"{len(days):,} days from {first} to {last}"
        super().__init__(
            f"The history of the site {site!r} was saved to SQL, but this database does not have {named}. "
            "If another project counts that site, look there. If the database was replaced, restore a "
            "backup, or delete the days that it lacks."
        )


class ChangedBySql(TallyboardError):
    def __init__(self, site: str) -> None:
        super().__init__(
            f"The SQL database gave back other bytes than it was given, so the history of the site {site!r} "
            "stays where it was. Nothing is lost. Check the database."
        )


class SqlUnusable(TallyboardError, db.DatabaseError):
    """Pages and the API explain it, as they do an outage of Redis."""


@contextmanager
def explaining_sql() -> Iterator[None]:
    """Name only the kind of a failure of SQL, since share links show the message too."""
    try:
        with sparing_transaction():
            yield
    except SqlUnusable:
        raise
    except db.Error as error:
        raise SqlUnusable(
            f"The SQL database cannot be used ({type(error).__name__}), and it holds the site's history. "
            "Check that it runs and that `migrate` has been run, then try again."
        ) from error


@contextmanager
def sparing_transaction() -> Iterator[None]:
    """Keep a host's transaction usable after a statement has failed, which PostgreSQL would not."""
    connection = db.connections[database_of(HistoryHead)]
    with ExitStack() as savepoint:
        if connection.in_atomic_block and connection.vendor == "postgresql":
            savepoint.enter_context(transaction.atomic(connection.alias))
        try:
            yield
        except TallyboardError as error:
            if not isinstance(error, db.Error):
                savepoint.close()  # What an upgrade has done so far stays done.
            raise
