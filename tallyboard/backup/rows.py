"""The SQL half of a backup."""

from collections.abc import Generator, Iterable

from django.core import serializers
from django.core.exceptions import FieldDoesNotExist
from django.core.management.color import no_style
from django.core.serializers.base import DeserializationError
from django.db import DatabaseError, connection, transaction
from django.db.models import Model

from tallyboard.backup.records import Row
from tallyboard.errors import InvalidInput
from tallyboard.keepers import keepers


def our_models() -> dict[str, type[Model]]:
    """By label, with each model after those whose natural keys it refers to."""
    wanted = [model for keeper in keepers() for model in keeper.models()]
    return {model._meta.label_lower: model for model in serializers.sort_dependencies([(None, wanted)])}


def read_rows() -> Generator[Row, None, None]:
    is_outermost = not connection.in_atomic_block
    with transaction.atomic():
        if connection.vendor == "postgresql" and is_outermost:
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for model in our_models().values():
            for instance in model._base_manager.order_by("pk").iterator():
                # Permissions and content types have other ids in each database.
                [row] = serializers.serialize("python", [instance], use_natural_foreign_keys=True)
                yield Row(**row)


def replace_rows(models: list[type[Model]], rows: Iterable[Row]) -> int:
    """Call it within a transaction. Rows of other models are passed over."""
    labels, count = {model._meta.label_lower for model in models}, 0
    try:
        for model in reversed(models):
            model._base_manager.all().delete()
        for row in serializers.deserialize(
            "python", (row.model_dump() for row in rows if row.model in labels)
        ):
            row.save()
            count += 1
        connection.check_constraints([model._meta.db_table for model in models])
    except (DeserializationError, DatabaseError, FieldDoesNotExist) as error:
        raise InvalidInput(
            f"The backup's rows do not fit this database, so nothing changed: {error}"
        ) from error
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return count
