"""The resources that one Stash process holds."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from subprocess import Popen

from stash.database.connections import Database, open_database
from stash.database.setup import prepared_database
from stash.providers.judge import Judge, shared_judge
from stash.recall.index import Index
from stash.settings import Settings

StartWorker = Callable[[], "Popen[bytes]"]


@dataclass(frozen=True, slots=True)
class Runtime:
    settings: Settings
    database: Database
    index: Index
    judge: Judge
    # How `consolidate` gets a worker when none is running. Only the command line knows how.
    start_worker: StartWorker | None = None


@asynccontextmanager
async def open_runtime(
    settings: Settings, start_worker: StartWorker | None = None
) -> AsyncIterator[Runtime]:
    """Connect to a migrated database. Models load on first use, or with `index.load()`."""
    async with AsyncExitStack() as stack:
        dsn = await asyncio.to_thread(stack.enter_context, prepared_database(settings))
        database = await stack.enter_async_context(open_database(dsn, settings.pool_size))
        yield Runtime(
            settings,
            database,
            Index(settings, database),
            shared_judge(settings.cache),
            start_worker,
        )
