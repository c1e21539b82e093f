"""What the ORM lacks: orderly writers on SQLite, and fast inserts."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from typing import Any

from django.db import connection, models, transaction

_turn = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite's waiting writers sleep and retry, and some starve, so one process's threads queue here."""
    with _turn if connection.vendor == "sqlite" else nullcontext():
        try:
            with transaction.atomic():
                yield
        except KeyboardInterrupt:
            # Ctrl-C during the wait for the lock is raised just after BEGIN, before Django knows to roll back.
            if connection.connection and not connection.in_atomic_block:
                connection.connection.rollback()
            raise


def insert(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows of plain values, skipping any that a unique constraint refuses. `bulk_create` takes 5x as long."""
    quote = connection.ops.quote_name
    columns = ", ".join(quote(model._meta.get_field(name).column) for name in fields)  # type: ignore[union-attr, arg-type]
    marks, rest = f"({', '.join(['%s'] * len(fields))})", iter(rows)
    with connection.cursor() as cursor:
        while chunk := list(islice(rest, 999 // len(fields))):
            values = ", ".join([marks] * len(chunk))
            cursor.execute(
                f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES {values} ON CONFLICT DO NOTHING",
                list(chain.from_iterable(chunk)),
            )
