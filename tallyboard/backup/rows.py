"""The SQL half of a backup."""

from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, groupby

from django.core import serializers
from django.core.exceptions import FieldDoesNotExist
from django.core.management.color import no_style
from django.core.serializers.base import DeserializationError
from django.db import DatabaseError, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model, QuerySet
from more_itertools import constrained_batches, map_reduce

from tallyboard.app_data import registered_apps
from tallyboard.backup.records import Row
from tallyboard.databases import atomic, database_of, databases_of
from tallyboard.errors import InvalidInput

_ROWS_A_QUERY, _CHARACTERS_A_QUERY = 500, 2_000_000


def our_models() -> dict[str, type[Model]]:
    """By label, with each model after those whose natural keys it refers to."""
    wanted = [model for app in registered_apps() for model in app.models()]
    return {model._meta.label_lower: model for model in serializers.sort_dependencies([(None, wanted)])}


def models_behind_keys() -> list[type[Model]]:
    return [model for app in registered_apps() for model in app.models_behind_keys()]


def read_rows() -> Generator[Row, None, None]:
    models = [model for model in our_models().values() if model not in models_behind_keys()]
    used = [connections[database] for database in databases_of(models)]
    not_begun = [one for one in used if one.vendor == "postgresql" and not one.in_atomic_block]
    with atomic(*models):
        for connection in not_begun:
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for model in models:
            yield from map(_row_of, all_of(model).order_by("pk").iterator())


def rows_behind_keys(warn: Callable[[str], None]) -> Iterator[Row]:
    """Ask each app now, so that it can note what exists before the keys are copied."""
    return map(_row_of, chain(*(app.rows_behind_keys(warn) for app in registered_apps())))


def _row_of(instance: Model) -> Row:
    # Permissions and content types have other ids in each database.
    [row] = serializers.serialize("python", [instance], use_natural_foreign_keys=True)
    return Row(**row)


def all_of(model: type[Model]) -> QuerySet:
    return model._base_manager.using(database_of(model)).all()


def replace_rows(models: list[type[Model]], rows: Iterable[Row]) -> int:
    """Call it within `atomic` of these models. Rows of other models are passed over."""
    labelled, count = {model._meta.label_lower: model for model in models}, 0
    try:
        for model in reversed(models):
            # Those are large, and a host's signal receiver would make Django load them first.
            (all_of(model).only("pk") if model in models_behind_keys() else all_of(model)).delete()
        for label, of_model in groupby((row for row in rows if row.model in labelled), lambda row: row.model):
            count += _insert(labelled[label], of_model)
        for database, here in map_reduce(models, database_of).items():
            _check_and_renumber(connections[database], here)
    except (DeserializationError, DatabaseError, FieldDoesNotExist) as error:
        raise InvalidInput(
            f"The backup's rows do not fit this database, so nothing changed: {error}"
        ) from error
    return count


def _insert(model: type[Model], rows: Iterable[Row]) -> int:
    """Rows go in many at a time, unless they have relations or a value that Django would set itself."""
    database, count = database_of(model), 0
    is_plain = not any(
        field.is_relation or getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
        for field in (*model._meta.fields, *model._meta.many_to_many)
    )
    for some in constrained_batches(rows, _CHARACTERS_A_QUERY, _ROWS_A_QUERY, _size_of, strict=False):
        restored = serializers.deserialize("python", [row.model_dump() for row in some], using=database)
        if is_plain:
            all_of(model).bulk_create(one.object for one in restored)
        else:
            for one in restored:
                one.save(using=database)
        count += len(some)
    return count


def _size_of(row: Row) -> int:
    return sum(len(value) for value in row.fields.values() if isinstance(value, str))


def _check_and_renumber(connection: BaseDatabaseWrapper, models: list[type[Model]]) -> None:
    connection.check_constraints([model._meta.db_table for model in models])
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
