"""From settings to a database with the current schema."""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import asyncpg

from stash.settings import Settings
from stash.store.child import run_in_child
from stash.store.local.sharing import local_server
from stash.store.queries import Connection
from stash.store.schema import needs_migration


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
    if asyncio.run(_needs_migration(dsn)):
        run_in_child("stash.store.migrations", dsn=dsn)


async def _needs_migration(dsn: str) -> bool:
    raw = await asyncpg.connect(dsn, statement_cache_size=0)
    try:
        return await needs_migration(Connection(raw))  # type: ignore[arg-type]
    finally:
        await raw.close()
