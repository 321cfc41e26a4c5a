"""Connections and transactions, with the database's troubles put in words for the caller."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import asyncpg
from prometheus_client import Counter

from stash.database.connector import CONNECTION_ERRORS, Connector, Session, UnreachableError
from stash.database.pool import Pool
from stash.database.queries import Connection
from stash.domain.errors import UnavailableError

PROBE_SECONDS = 2

_TROUBLES = {
    "lost": "The connection to the database was lost, so a change may or may not have been made. "
    "Try again in a moment; with a `ref`, `remember` is safe to repeat.",
    "disk_full": "The database's disk is full, so the change was not made. "
    "Free some space on it and try again.",
    "read_only": "The database is read-only at present, so the change was not made. "
    "Try again in a moment.",
    "overloaded": "The database is short of memory or could not use its disk. "
    "Try again in a moment; its log has the cause.",
    "interrupted": "The database cancelled the call because it took too long or clashed with "
    "another. Try again.",
}
# By SQLSTATE, or by its first two characters for a whole class.
_STATES = {
    **dict.fromkeys(("08", "57"), "lost"),
    "53100": "disk_full",
    "25006": "read_only",
    **dict.fromkeys(("53", "58"), "overloaded"),
    **dict.fromkeys(("40", "55P03", "57014"), "interrupted"),
}

ERRORS = Counter("stash_database_errors_total", "Calls that the database failed.", ["cause"])
for _cause in (*_TROUBLES, "unreachable"):
    ERRORS.labels(_cause)


class Database:
    def __init__(self, dsn: str, pool_size: int) -> None:
        connector = Connector(dsn)
        self._pool = Pool("main", connector, pool_size)
        self._probes = Pool("probes", connector, 1)

    def connect(self) -> AbstractAsyncContextManager[Connection]:
        """A connection on which each statement commits by itself."""
        return _borrowed(self._pool, in_transaction=False)

    def transaction(self) -> AbstractAsyncContextManager[Connection]:
        return _borrowed(self._pool, in_transaction=True)

    @asynccontextmanager
    async def probe(self) -> AsyncIterator[Connection]:
        """Like `connect`, but never queued behind calls, and over within `PROBE_SECONDS`."""
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                async with _borrowed(self._probes, in_transaction=False) as connection:
                    yield connection
        except TimeoutError:
            raise UnreachableError("no answer in time") from None

    async def close(self) -> None:
        await self._pool.close()
        await self._probes.close()


@asynccontextmanager
async def open_database(dsn: str, pool_size: int) -> AsyncIterator[Database]:
    """Connections open on first use."""
    database = Database(dsn, pool_size)
    try:
        yield database
    finally:
        await database.close()


@asynccontextmanager
async def _borrowed(pool: Pool, *, in_transaction: bool) -> AsyncIterator[Connection]:
    try:
        session = await pool.acquire()
    except UnreachableError:
        ERRORS.labels("unreachable").inc()
        raise
    give_back = pool.release
    try:
        if in_transaction:
            async with _transaction(session):
                yield Connection(session.raw)
        else:
            yield _Enclosing(session) if session.local_settings else Connection(session.raw)
    except CONNECTION_ERRORS as error:
        if not (trouble := _trouble(error, session)):
            raise
        if trouble in ("lost", "read_only"):
            # The others lead to the same server, and another may have taken over.
            session.raw.terminate()
            pool.drop_idle()
        ERRORS.labels(trouble).inc()
        raise UnavailableError(_TROUBLES[trouble]) from error
    except (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt):
        give_back = pool.abandon
        raise
    finally:
        give_back(session)


@asynccontextmanager
async def _transaction(session: Session) -> AsyncIterator[None]:
    """After a cancellation the pool rolls back: here that would wait for the server."""
    transaction = session.raw.transaction(isolation="read_committed")
    await transaction.start()
    try:
        if session.local_settings:
            await session.configure(session.local_settings)
        yield
    except Exception:
        try:
            await transaction.rollback()
        except CONNECTION_ERRORS:
            session.raw.terminate()
        raise
    await transaction.commit()


def _trouble(error: Exception, session: Session) -> str | None:
    # What asyncpg raises between a server's farewell and the closing of its socket.
    if isinstance(error, asyncpg.InternalClientError):
        return "lost"
    state = getattr(error, "sqlstate", None) or ""
    return _STATES.get(state) or _STATES.get(state[:2], "lost" if session.raw.is_closed() else None)


class _Enclosing(Connection):
    """Gives each statement a transaction, which is the only place for settings behind a pooler."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.raw)
        self._session = session

    async def rows(self, query: str, /, **values: Any) -> Any:
        return await self._enclose(super().rows, query, values)

    async def row(self, query: str, /, **values: Any) -> Any:
        return await self._enclose(super().row, query, values)

    async def value(self, query: str, /, **values: Any) -> Any:
        return await self._enclose(super().value, query, values)

    async def run(self, query: str, /, **values: Any) -> None:
        try:
            await self._enclose(super().run, query, values)
        except asyncpg.ActiveSQLTransactionError:  # Such as VACUUM.
            await super().run(query, **values)

    async def _enclose(
        self, method: Callable[..., Awaitable[Any]], query: str, values: dict[str, Any]
    ) -> Any:
        async with _transaction(self._session):
            return await method(query, **values)
