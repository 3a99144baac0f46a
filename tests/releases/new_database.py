"""The process that makes the database of DATABASE_URL, on the server whose URL is on standard input.

If the data folder has a release's SQLite file, the new database gets that file's migrations and rows. It is
then as that release would have left it on this server. The file is deleted, so that nothing can read it.
"""

import sys

import django
import environ
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder


def create():
    name = connection.ops.quote_name(connection.settings_dict["NAME"])
    encoding = " CHARACTER SET utf8mb4" if connection.vendor == "mysql" else ""
    with connections["server"].cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}{encoding}")


def migrate_as_far_as_the_release():
    """Apply the migrations that the file has, and return the models as they were then."""
    executor = MigrationExecutor(connection)
    applied = MigrationRecorder(connections["frozen"]).applied_migrations()
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [(one, False) for one, _ in plan if (one.app_label, one.name) in applied]
    state = executor.migrate(None, plan)
    return [model for model in state.apps.get_models(include_auto_created=True) if model._meta.managed]


def copy_rows(models):
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        for model in models:
            for row in model._base_manager.using("frozen"):
                # A raw save keeps the times that a field would otherwise set by itself.
                row.save_base(raw=True, force_insert=True, using="default")
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


if __name__ == "__main__":
    file = settings.DATA_DIR / "site.sqlite3"
    settings.DATABASES["server"] = environ.Env.db_url_config(sys.stdin.read())
    settings.DATABASES["frozen"] = {"ENGINE": "django.db.backends.sqlite3", "NAME": file}
    django.setup()
    create()
    if file.exists():
        copy_rows(migrate_as_far_as_the_release())
        connections.close_all()
        file.unlink()
