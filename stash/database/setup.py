"""From settings to a database with the current schema."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeVar

from stash.database.child import run_in_child
from stash.database.connector import CONNECTION_ERRORS, Connector, UnreachableError
from stash.database.local.sharing import local_server
from stash.database.queries import Connection
from stash.database.schema import needs_migration
from stash.domain.errors import SetupError
from stash.settings import Settings

T = TypeVar("T")


@contextmanager
def prepared_database(settings: Settings) -> Iterator[str]:
    """Yield the DSN of a migrated database. This blocks, so async callers use a thread."""
    with database_server(settings) as dsn:
        migrate(dsn)
        yield dsn


def database_server(settings: Settings) -> AbstractContextManager[str]:
    """The configured server, or else Stash's own, whatever its schema."""
    if settings.postgres_dsn:
        return nullcontext(settings.postgres_dsn.get_secret_value())
    return local_server(settings.home, settings.cache)


def migrate(dsn: str) -> None:
    if inspect_database(dsn, needs_migration):
        run_in_child("stash.database.migrations", dsn=dsn)


def inspect_database(dsn: str, question: Callable[[Connection], Awaitable[T]]) -> T:
    """Ask on a connection of its own, with any failure worded for the operator."""

    async def ask() -> T:
        session = await Connector(dsn).open()
        try:
            return await question(Connection(session.raw))
        finally:
            session.raw.terminate()

    try:
        return asyncio.run(ask())
    except UnreachableError as error:
        raise SetupError(
            f"Cannot connect to PostgreSQL ({error.cause}). Check that it is running and that "
            "STASH_POSTGRES_DSN is right, or unset that to let Stash run its own PostgreSQL."
        ) from None
    except CONNECTION_ERRORS as error:
        raise SetupError(
            f"Cannot use the database ({error}). The role in STASH_POSTGRES_DSN must own the "
            "schema `stash`, or be allowed to create it."
        ) from None
