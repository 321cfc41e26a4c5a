"""A backup is a ZIP file: every table as COPY text, from one snapshot, and a manifest.

Unlike a pg_dump file it needs no client programs of a matching version, passes through PgBouncer,
and loads into an older PostgreSQL or one that keeps pgvector in another schema.
"""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Any, Literal, cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import psycopg
import sqlalchemy
from psycopg.rows import dict_row
from pydantic import BaseModel, ValidationError

from stash import __version__
from stash.database.migrations import transaction, upgrade_to
from stash.database.queries import Row, bind
from stash.database.schema import revisions
from stash.domain.errors import ConflictError, InvalidInputError, SetupError

_MANIFEST = "manifest.json"
_Cursor = psycopg.RawCursor[Row]


class Table(BaseModel):
    columns: str
    rows: int


class Manifest(BaseModel):
    format: Literal["stash-backup/1"]
    stash_version: str
    revision: str
    created_at: datetime
    tables: dict[str, Table]
    sequences: dict[str, int]


def back_up(dsn: str, file: IO[bytes]) -> Manifest:
    """Servers and workers may go on writing meanwhile."""
    with _cursor(dsn) as (_, cursor), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        _run(cursor, "backup.freeze")
        _run(cursor, "backup.portable")
        manifest = Manifest(
            format="stash-backup/1",
            stash_version=__version__,
            revision=_revision(cursor),
            created_at=datetime.now(UTC),
            tables={t["name"]: _save(cursor, archive, t) for t in _run(cursor, "backup.tables")},
            sequences={s["name"]: s["last_value"] for s in _run(cursor, "backup.sequences")},
        )
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def restore(dsn: str, file: IO[bytes]) -> Manifest:
    """Load a backup into an unused database, all or nothing."""
    try:
        with ZipFile(file) as archive:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            if manifest.revision not in revisions():
                raise InvalidInputError(
                    f"The backup is from Stash {manifest.stash_version}, whose schema is newer "
                    "than this one's. Upgrade Stash, then restore it."
                )
            _restore(dsn, archive, manifest)
    except (BadZipFile, KeyError, ValidationError, zlib.error, EOFError):
        raise InvalidInputError(
            "The file is damaged or was not made by `stash backup`, so nothing was restored. "
            "For a file from `stash export`, use `stash import`."
        ) from None
    return manifest


def _restore(dsn: str, archive: ZipFile, manifest: Manifest) -> None:
    with _cursor(dsn) as (connection, cursor):
        upgrade_to(connection, manifest.revision)
        _run(cursor, "backup.portable")
        _run(cursor, "backup.lock")
        if _run(cursor, "backup.is_used")[0]["used"]:
            raise ConflictError(
                "This database already holds memories or keys, so nothing was restored. Restore "
                "into a new one: set another STASH_HOME or STASH_POSTGRES_DSN."
            )
        tables = _run(cursor, "backup.tables")
        if _revision(cursor) != manifest.revision or (
            {table["name"]: table["columns"] for table in tables}
            != {name: table.columns for name, table in manifest.tables.items()}
        ):
            raise ConflictError(
                "The backup's schema is not this database's, so nothing was restored. Restore it "
                "into a new database before Stash first starts on that."
            )
        scaffolding = _run(cursor, "backup.scaffolding")
        for step in scaffolding:
            cursor.execute(step["take_down"])
        for table in tables:
            with archive.open(_member(table)) as rows, cursor.copy(table["copy_in"]) as copy:
                shutil.copyfileobj(rows, copy)
        for step in reversed(scaffolding):
            cursor.execute(step["put_up"])
        for name, value in manifest.sequences.items():
            _run(cursor, "backup.set_sequence", name=name, value=value)
        _run(cursor, "backup.release_leases")
        upgrade_to(connection, "head")


def _save(cursor: _Cursor, archive: ZipFile, table: Row) -> Table:
    with (
        archive.open(_member(table), "w", force_zip64=True) as rows,
        cursor.copy(table["copy_out"]) as copy,
    ):
        for row in copy:
            rows.write(row)
    return Table(columns=table["columns"], rows=cursor.rowcount)


def _member(table: Row) -> str:
    return f"{table['name']}.tsv"


def _revision(cursor: _Cursor) -> str:
    return str(_run(cursor, "schema.revision")[0]["version_num"])


def _run(cursor: _Cursor, query: str, **values: object) -> list[Row]:
    text, *arguments = bind(query, values)
    cursor.execute(text, arguments)
    return cursor.fetchall() if cursor.description else []


@contextmanager
def _cursor(dsn: str) -> Iterator[tuple[sqlalchemy.Connection, _Cursor]]:
    """One transaction, as Alembic takes it and as COPY does."""
    try:
        with transaction(dsn) as connection:
            driver = cast("psycopg.Connection[Any]", connection.connection.driver_connection)
            yield connection, psycopg.RawCursor(driver, row_factory=dict_row)
    except (psycopg.Error, sqlalchemy.exc.DBAPIError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise SetupError(f"The database failed ({cause}), and nothing was changed.") from None
