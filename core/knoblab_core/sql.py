"""The two places where the ORM's ordinary calls cost too much: bulk loads, and the statements of a rating page.

Building and compiling a queryset takes about ten times as long as running it. So a hot statement is written as a
queryset with `Parameter`s in place of its values, and the ORM compiles it only once. Use the plain ORM elsewhere.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from typing import Any, cast

from django.db import connection, connections
from django.db.models import FETCH_ONE, Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators
from django.db.models.sql import UpdateQuery

MAX_VALUES = 999  # in one statement, on old versions of SQLite
READ_AT_ONCE = 20_000  # rows: on SQLite without WAL, no writer can commit while a query runs


def insert(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows of plain values, skipping any that a unique constraint refuses."""
    for _ in inserting(model, fields, rows):
        pass


def inserting(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[None]:
    """`insert`, as steps for `in_turns`."""
    columns = ", ".join(f'"{model._meta.get_field(name).column}"' for name in fields)  # type: ignore[union-attr]
    placeholders = f"({', '.join(['%s'] * len(fields))})"
    database = connections["default"]
    rest = iter(rows)
    while chunk := list(islice(rest, MAX_VALUES // len(fields))):
        values = ", ".join([placeholders] * len(chunk))
        statement = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {values} ON CONFLICT DO NOTHING"
        cells = [_adapt(cell, database) for cell in chain.from_iterable(chunk)]
        with database.cursor() as cursor:
            cursor.execute(statement, cells)
        yield


def scan(rows: QuerySet[Any], *fields: str, key: str = "id") -> Iterator[tuple[Any, ...]]:
    """`values_list(key, *fields)` in the order of the unique number `key`, read in short queries."""
    last = -1
    while True:
        chunk = list(rows.filter(**{f"{key}__gt": last}).order_by(key).values_list(key, *fields)[:READ_AT_ONCE])
        yield from chunk
        if len(chunk) < READ_AT_ONCE:
            return
        last = chunk[-1][0]


def _adapt(cell: Any, database: Any) -> Any:
    return database.ops.adapt_datetimefield_value(cell) if isinstance(cell, datetime) else cell


class Parameter(Expression):
    """A value that is given by name when the statement runs. Times and JSON need the field that converts them."""

    def __init__(self, name: str, field: "Field[Any, Any] | None" = None) -> None:
        super().__init__(output_field=field or Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class PreparedSelect[M: Model]:
    """A queryset of whole instances, with or without `select_related`."""

    def __init__(self, queryset: QuerySet[M]) -> None:
        self.queryset = queryset

    @cached_property
    def _compiled(self) -> "_CompiledSelect":
        return _CompiledSelect(self.queryset)

    def run(self, **values: Any) -> list[M]:
        compiled = self._compiled
        database = connections["default"]
        with database.cursor() as cursor:
            cursor.execute(compiled.sql, _bind(compiled.parameters, values, database))
            rows = cursor.fetchall()
        return compiled.instances(rows)

    def first(self, **values: Any) -> M | None:
        """For a queryset that has one row at most."""
        found = self.run(**values)
        return found[0] if found else None


class PreparedUpdate:
    """`queryset.update(**changes)`."""

    def __init__(self, queryset: QuerySet[Any], /, **changes: Any) -> None:
        self.query = cast(UpdateQuery, queryset.query.chain(UpdateQuery))
        self.query.add_update_values(changes)

    @cached_property
    def _compiled(self) -> Any:
        return self.query.clone().get_compiler("default").as_sql()

    def run(self, **values: Any) -> int:
        """Returns the number of rows that matched."""
        return self.run_many([values])

    def run_many(self, rows: Iterable[dict[str, Any]]) -> int:
        sql, parameters = self._compiled
        database = connections["default"]
        with database.cursor() as cursor:
            cursor.executemany(sql, [_bind(parameters, values, database) for values in rows])
            return int(cursor.rowcount)


class PreparedSave:
    """`instance.save(update_fields=fields)`."""

    def __init__(self, model: type[Model], fields: list[str]) -> None:
        self.fields = fields
        changes = {
            field.name: Parameter(field.name, field) for field in model._meta.concrete_fields if field.name in fields
        }
        self.update = PreparedUpdate(model._default_manager.filter(pk=Parameter("pk")), **changes)

    def run(self, instance: Model) -> None:
        self.update.run(pk=instance.pk, **{name: getattr(instance, name) for name in self.fields})


class _CompiledSelect:
    """What Django's `ModelIterable` works out before its first row. Its converters and populators load the rows."""

    def __init__(self, queryset: QuerySet[Any]) -> None:
        # All threads share this compiler, so it gets the proxy that stands for each thread's own connection.
        self.compiler: Any = queryset.query.clone().get_compiler(connection=connection)
        self.sql, self.parameters = self.compiler.as_sql()
        columns = [column for column, _, _ in self.compiler.select]
        self.model = queryset.model
        self.own_fields = [columns[index].target.attname for index in self.compiler.klass_info["select_fields"]]
        self.converters = self.compiler.get_converters(columns)
        self.populators = get_related_populators(self.compiler.klass_info, self.compiler.select, "default", FETCH_ONE)

    def instances(self, rows: list[Any]) -> list[Any]:
        found = []
        for row in self.compiler.apply_converters(rows, self.converters):
            instance = self.model.from_db("default", self.own_fields, row[: len(self.own_fields)])
            for populator in self.populators:
                populator.populate(row, instance)
            found.append(instance)
        return found


def _bind(parameters: Sequence[Any], values: dict[str, Any], database: Any) -> list[Any]:
    bound = []
    for parameter in parameters:
        if isinstance(parameter, Parameter):
            bound.append(parameter.output_field.get_db_prep_save(values[parameter.name], database))
        else:
            bound.append(parameter)
    return bound
