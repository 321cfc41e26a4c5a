"""A connection pool in which no wait on a dead or frozen server is endless.

A time limit on statements cannot tell a frozen server from a long import or a wait for a lock. So
when a connection has been out for a while, the pool asks its server on another whether it is alive.
asyncpg's pool does not tell who is borrowed from where, and its release waits for the server.
"""

import asyncio
import logging
import time
from collections import Counter, deque
from contextlib import suppress

import asyncpg
from prometheus_client import Gauge, Histogram

from stash.database.connector import (
    CONNECTION_ERRORS,
    Connector,
    Session,
    UnreachableError,
    connect,
)
from stash.database.dsn import Server
from stash.database.queries import Connection
from stash.domain.errors import UnavailableError

logger = logging.getLogger(__name__)

WAIT_SECONDS = 30
IDLE_SECONDS = 240  # Firewalls and load balancers drop connections that idle much longer.
SUSPECT_SECONDS = 2
CHECK_SECONDS = 3
# A pooler queues the check behind other work, so its silence means less.
MISSED_CHECKS = 2
MISSED_CHECKS_POOLED = 10

CONNECTIONS = Gauge("stash_pool_connections", "Database connections.", ["pool", "state"])
LIMIT = Gauge("stash_pool_limit", "Connections that the pool may open.", ["pool"])
WAITING = Gauge("stash_pool_waiting", "Calls that wait for a free connection.", ["pool"])
WAITS = Histogram(
    "stash_pool_wait_seconds",
    "Waits of the calls that found every connection busy.",
    ["pool"],
    buckets=(0.001, 0.01, 0.1, 1, 10),
)


class Pool:
    def __init__(self, name: str, connector: Connector, size: int) -> None:
        self._connector = connector
        self._slots = asyncio.Semaphore(size)
        self._idle: deque[tuple[Session, float]] = deque()
        self._borrowed: dict[Session, float] = {}
        self._missed: Counter[Server] = Counter()
        self._failure: tuple[float, str] | None = None
        self._tasks = {asyncio.create_task(self._watch())}
        self._waiting, self._waits = WAITING.labels(name), WAITS.labels(name)
        LIMIT.labels(name).set(size)
        CONNECTIONS.labels(name, "idle").set_function(lambda: len(self._idle))
        CONNECTIONS.labels(name, "busy").set_function(lambda: len(self._borrowed))

    async def acquire(self) -> Session:
        asked = time.monotonic()
        await self._take_slot()
        try:
            session = self._reuse() or await self._open(asked)
        except BaseException:
            self._slots.release()
            raise
        self._borrowed[session] = time.monotonic()
        return session

    def release(self, session: Session) -> None:
        del self._borrowed[session]
        if not session.raw.is_closed():
            self._idle.append((session, time.monotonic()))
        self._slots.release()

    def abandon(self, session: Session) -> None:
        """Take back a connection whose statement was cancelled, without waiting for the server."""

        async def settle() -> None:
            try:
                with suppress(*CONNECTION_ERRORS):
                    async with asyncio.timeout(CHECK_SECONDS):
                        await Connection(session.raw).run("session.settle")
            finally:
                session.raw.terminate()
                self.release(session)

        task = asyncio.create_task(settle())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def drop_idle(self, idle_since: float = float("inf")) -> None:
        while self._idle and self._idle[0][1] < idle_since:
            self._idle.popleft()[0].raw.terminate()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.drop_idle()
        for session in list(self._borrowed):
            session.raw.terminate()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _take_slot(self) -> None:
        if not self._slots.locked():
            await self._slots.acquire()
            return
        try:
            with self._waiting.track_inprogress(), self._waits.time():
                async with asyncio.timeout(WAIT_SECONDS):
                    await self._slots.acquire()
        except TimeoutError:
            raise UnavailableError(
                f"Every database connection stayed busy for {WAIT_SECONDS} s. Try again; if this "
                "is frequent, raise STASH_POOL_SIZE."
            ) from None

    def _reuse(self) -> Session | None:
        while self._idle:
            session, _ = self._idle.pop()
            if not session.raw.is_closed():
                return session
        return None

    async def _open(self, asked: float) -> Session:
        # Those who queued behind a failed attempt do not each sit through another.
        if self._failure and self._failure[0] > asked:
            raise UnreachableError(self._failure[1])
        try:
            session = await self._connector.open()
        except UnreachableError as error:
            if not self._failure or self._failure[1] != error.cause:
                logger.warning("The database does not answer (%s).", error.cause)
            self._failure = time.monotonic(), error.cause
            raise
        if self._failure:
            logger.info("The database answers again, at %s.", session.server.label)
            self._failure = None
        return session

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(SUSPECT_SECONDS / 2)
            now = time.monotonic()
            self.drop_idle(now - IDLE_SECONDS)
            late = [s for s, since in self._borrowed.items() if now - since > SUSPECT_SECONDS]
            if late:
                await self._check([s for s in late if s.server == late[0].server])
            else:
                self._missed.clear()

    async def _check(self, late: list[Session]) -> None:
        server, pooled = late[0].server, late[0].pooled
        try:
            backends = await _backends(server)
        except (asyncpg.PostgresError, ConnectionRefusedError):
            # Full or shutting down: it is alive, and closes its connections itself.
            del self._missed[server]
        except CONNECTION_ERRORS:
            self._missed[server] += 1
            if self._missed[server] >= (MISSED_CHECKS_POOLED if pooled else MISSED_CHECKS):
                logger.warning("%s has stopped answering; closing its connections.", server.label)
                del self._missed[server]
                self.drop_idle()
                for session in [s for s in self._borrowed if s.server == server]:
                    session.raw.terminate()
        else:
            del self._missed[server]
            for session in late:
                # Its backend has gone without a word, as when an address moves to another machine.
                if not pooled and session.raw.get_server_pid() not in backends:
                    self.drop_idle()
                    session.raw.terminate()


async def _backends(server: Server) -> set[int]:
    async with asyncio.timeout(CHECK_SECONDS):
        raw = await connect(server, prepares=False)
        try:
            return {row["pid"] for row in await Connection(raw).rows("session.backends")}
        finally:
            raw.terminate()
