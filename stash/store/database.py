"""The connection pool."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import asyncpg
import pydantic_core
from pgvector.asyncpg import register_vector

from stash.store.queries import Connection


class Database:
    def __init__(self, pool: "asyncpg.Pool[asyncpg.Record]") -> None:
        self.pool = pool

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        """A connection on which each statement commits by itself."""
        async with self.pool.acquire() as raw:
            yield Connection(raw)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connect() as connection, connection.raw.transaction():
            yield connection


@asynccontextmanager
async def open_database(dsn: str, pool_size: int) -> AsyncIterator[Database]:
    async with asyncpg.create_pool(
        dsn, min_size=1, max_size=pool_size, init=_register_types, reset=_keep_session
    ) as pool:
        yield Database(pool)


async def _register_types(raw: Any) -> None:
    await register_vector(raw)
    await raw.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        encoder=lambda value: pydantic_core.to_json(value).decode(),
        decoder=json.loads,
    )


async def _keep_session(raw: Any) -> None:
    """Stash leaves no session state, so the pool's reset would be a wasted round trip."""
