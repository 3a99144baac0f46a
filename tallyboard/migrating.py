"""Whether the SQL database is ready for this release."""

from collections.abc import Iterable

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from tallyboard.errors import NewerFormat, TallyboardError
from tallyboard.keepers import keepers


def migrate_if_new() -> None:
    """A new database is set up. One that is in use is its owner's to migrate."""
    executor = MigrationExecutor(connection)
    ours = [leaf for leaf in executor.loader.graph.leaf_nodes() if _is_ours(leaf[0])]
    if not executor.loader.applied_migrations:
        call_command("migrate", interactive=False, verbosity=0)
    elif executor.migration_plan(ours):
        raise TallyboardError("The database is behind this release. Run migrate first.")


def applied_migrations() -> list[tuple[str, str]]:
    return sorted(one for one in MigrationRecorder(connection).applied_migrations() if _is_ours(one[0]))


def require_known_migrations(migrations: Iterable[tuple[str, str]]) -> None:
    known = MigrationExecutor(connection).loader.disk_migrations
    for app, name in migrations:
        if _is_ours(app) and (app, name) not in known:
            raise NewerFormat(f"The backup is from a later release: it has {app}.{name}. Upgrade Tallyboard.")


def _is_ours(app: str) -> bool:
    return any(keeper.name == app for keeper in keepers())
