"""Backups that load into either database: a ZIP with a manifest, and each table's rows as JSON lines."""

import base64
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from knoblab.server import boot
from knoblab_core.errors import UserError
from knoblab_core.files.staging import staged
from knoblab_core.sql import insert

FORMAT = 1
MANIFEST = "manifest.json"
LEFT_OUT = ("contenttypes.", "sessions.", "auth.permission", "auth.group", "auth.user_", "core.worker")
WORK = ("generation.Experiment", "launcher.Draft", "launcher.Upload", "launcher.Training")
WORK_IN_JOBS = ("analyze", "finetune")  # a database that is yet to be migrated has these only as jobs


def backup(target: Path) -> None:
    if target.exists():
        raise UserError(f"{target} already exists. Choose another name.")
    with _snapshot() as alias, staged(target.parent) as scratch:
        path = scratch / target.name
        path.touch(mode=0o600)  # it holds raters' links and password hashes
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            tables = {}
            for model in apps.get_models(include_auto_created=True):
                label = model._meta.label_lower
                if not label.startswith(LEFT_OUT):
                    tables[label] = [field.attname for field in model._meta.concrete_fields]
                    with archive.open(f"{label}.jsonl", "w", force_zip64=True) as file:
                        file.writelines(_lines(model, tables[label], alias))
            migrations = MigrationExecutor(connections[alias]).loader.graph.leaf_nodes()
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "migrations": migrations, "tables": tables}))


def restore(source: Path) -> None:
    """Rebuild the schema that the backup was made with, load it, and migrate from there."""
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            executor = MigrationExecutor(connection)
            targets = [(app, name) for app, name in manifest["migrations"]]
            if manifest["format"] > FORMAT or not set(targets) <= executor.loader.graph.nodes.keys():
                raise UserError(f"{source} was made by a newer knoblab. Upgrade this one first.")
            _check_empty()
            executor.migrate(targets)
            old = executor.loader.project_state(targets).apps
            models = [old.get_model(label) for label in manifest["tables"]]
            with transaction.atomic(), connection.cursor() as cursor:
                for model in models:
                    model._base_manager.all().delete()
                for model, (label, fields) in zip(models, manifest["tables"].items(), strict=True):
                    with archive.open(f"{label}.jsonl") as file:
                        insert(model, fields, _rows(model, fields, file))
                for statement in connection.ops.sequence_reset_sql(no_style(), models):
                    cursor.execute(statement)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise UserError(f"{source} is not a whole knoblab backup ({error}). Nothing was loaded.") from None
    boot.migrate()


def _lines(model: type[Model], fields: list[str], alias: str) -> Iterator[bytes]:
    chunk_size = 100 if "packed" in fields else 5000  # a row may hold a whole file
    for row in model._base_manager.using(alias).values_list(*fields).iterator(chunk_size):
        yield json.dumps(row, default=_as_text).encode() + b"\n"


def _check_empty() -> None:
    """Starting the server makes the account 'admin'. More than that is someone's work."""
    tables = connection.introspection.table_names()
    limits = [(apps.get_model(label)._base_manager.all(), 0) for label in WORK]
    limits.append((apps.get_model("core.Job")._base_manager.filter(kind__in=WORK_IN_JOBS), 0))
    limits.append((apps.get_model("auth.User")._base_manager.all(), 1))
    for rows, allowed in limits:
        if rows.model._meta.db_table in tables and rows.count() > allowed:
            raise UserError("This database is in use. Restore into a new KNOBLAB_HOME, or an empty DATABASE_URL.")


def _rows(model: type[Model], names: list[str], file: Any) -> Iterator[list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    special = [
        (place, field)
        for place, field in enumerate(fields)
        if field.get_internal_type() in ("JSONField", "DateTimeField", "UUIDField", "BinaryField")
    ]
    for line in file:
        row = json.loads(line)
        for place, field in special:
            row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
        yield row


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


@contextmanager
def _snapshot() -> Iterator[str]:
    """The alias of a database that stands still while the real one is written to."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield "default"
        return
    with tempfile.TemporaryDirectory(dir=Path(connection.settings_dict["NAME"]).parent) as folder:
        boot.copy_sqlite(Path(folder) / "copy")
        connections["snapshot"] = copy = connection.copy("snapshot")
        copy.settings_dict["NAME"] = str(Path(folder) / "copy")
        try:
            yield "snapshot"
        finally:
            copy.close()
