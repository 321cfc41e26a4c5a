"""Backups as files: never half written, never readable by others, never replaced unasked."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import click

from stash.database import backup
from stash.database.local.sharing import data_folder
from stash.database.schema import current_revision, needs_migration
from stash.database.setup import database_server, inspect_database
from stash.domain.errors import ConflictError, InvalidInputError, SetupError
from stash.home import load_environment
from stash.settings import read_settings

_STREAM = Path("-")


def save(path: Path, *, overwrite: bool) -> None:
    load_environment()
    settings = read_settings()
    if path.is_dir():
        path /= f"stash-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    if path != _STREAM and path.exists():
        if not path.is_file():
            raise InvalidInputError(f"{path} is not a regular file. For standard output, give -.")
        if not overwrite:
            raise ConflictError(f"{path} exists. --force replaces it, and --restore loads it.")
    with _file_errors(path):
        if not settings.postgres_dsn and not data_folder(settings.home).exists():
            raise SetupError(
                f"There is no database in {settings.home}. A backup reads the database itself, "
                "not a server: set STASH_HOME or STASH_POSTGRES_DSN as the server has them."
            )
        with _writing(path) as file, database_server(settings) as dsn:
            if not inspect_database(dsn, current_revision):
                raise SetupError("Stash has never run on this database. Check STASH_POSTGRES_DSN.")
            manifest = backup.back_up(dsn, file)
    destination = "standard output" if path == _STREAM else path
    click.echo(f"Saved {_contents(manifest)} to {destination}.", err=path == _STREAM)


def load(path: Path) -> None:
    load_environment()
    with _file_errors(path), _reading(path) as file, database_server(read_settings()) as dsn:
        inspect_database(dsn, needs_migration)  # Refuses a server that Stash cannot use.
        manifest = backup.restore(dsn, file)
    click.echo(f"Restored {_contents(manifest)}, as of {manifest.created_at:%Y-%m-%d %H:%M} UTC.")


def _contents(manifest: backup.Manifest) -> str:
    counted = ("records", "namespaces", "keys")
    counts = ", ".join(f"{name}: {manifest.tables[name].rows:,}" for name in counted)
    return f"the database ({counts})"


@contextmanager
def _file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"Cannot use {path}: {error.strerror}.") from None


@contextmanager
def _writing(path: Path) -> Iterator[IO[bytes]]:
    if path == _STREAM:
        if sys.stdout.isatty():
            raise InvalidInputError("A backup is not text. Redirect it to a file, or name one.")
        yield sys.stdout.buffer
        return
    descriptor, draft = tempfile.mkstemp(prefix=f"{path.name}.", suffix=".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def _reading(path: Path) -> Iterator[IO[bytes]]:
    """A ZIP file is read from its end, so a stream is first kept on disk."""
    with tempfile.TemporaryFile() if path == _STREAM else path.open("rb") as file:
        if path == _STREAM:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield file
