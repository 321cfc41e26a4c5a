"""The resources that one Stash process holds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from stash.recall.index import Index
from stash.settings import Settings
from stash.store.database import Database, open_database
from stash.store.setup import prepared_database


@dataclass(frozen=True, slots=True)
class Runtime:
    settings: Settings
    database: Database
    index: Index


@asynccontextmanager
async def open_runtime(settings: Settings) -> AsyncIterator[Runtime]:
    """Connect to a migrated database. Models load on first use, or with `index.load()`."""
    async with AsyncExitStack() as stack:
        dsn = await asyncio.to_thread(stack.enter_context, prepared_database(settings))
        database = await stack.enter_async_context(open_database(dsn, settings.pool_size))
        yield Runtime(settings, database, Index(settings, database))
