"""Opens connections to whichever of a DSN's servers takes writes, directly or through a pooler."""

import asyncio
import json
import os
from dataclasses import dataclass, field
from typing import Any

import asyncpg
import pydantic_core
from pgvector.asyncpg import register_vector

from stash.database.dsn import Server, read_servers
from stash.database.queries import Connection
from stash.domain.errors import UnavailableError

CONNECTION_ERRORS = (
    OSError,
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)

# With these, the server notices within half a minute that a machine holding a lock has vanished.
_KEEPALIVES = {
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}


class UnreachableError(UnavailableError):
    """Only `cause` names hosts and roles: that is for the operator, not for callers."""

    def __init__(self, cause: str) -> None:
        super().__init__("The database does not answer. Try again in a moment.")
        self.cause = cause


@dataclass(eq=False, slots=True)
class Session:
    raw: "asyncpg.Connection[asyncpg.Record]"
    server: Server
    pooled: bool
    read_only: bool
    # Behind a pooler nothing outlives a transaction, so each one must set these.
    local_settings: dict[str, str] = field(default_factory=dict)

    async def configure(self, settings: dict[str, str]) -> None:
        await Connection(self.raw).run(
            "session.configure",
            names=list(settings),
            settings=list(settings.values()),
            local=self.pooled,
        )


class Connector:
    def __init__(self, dsn: str) -> None:
        self._servers = read_servers(dsn)
        self._direct: set[Server] = set()

    async def open(self) -> Session:
        causes = []
        for server in self._servers.copy():
            try:
                async with asyncio.timeout(server.timeout):
                    session = await self._open(server)
            except (*CONNECTION_ERRORS, OverflowError, UnicodeError) as error:
                causes.append(f"{server.label}: {_cause(error)}")
                continue
            # A lone server that has turned read-only can still recall.
            if not session.read_only or len(self._servers) == 1:
                self._servers.sort(key=server.__ne__)
                return session
            session.raw.terminate()
            causes.append(f"{server.label}: read-only")
        raise UnreachableError("; ".join(causes))

    async def _open(self, server: Server) -> Session:
        prepares = server in self._direct
        raw = await connect(server, prepares=prepares)
        try:
            found = await Connection(raw).row("session.describe")
            # A pooler makes up the process id that it announces.
            pooled = found["pid"] != raw.get_server_pid()
            if prepares != pooled:
                session = Session(raw, server, pooled, found["read_only"])
                await _set_up(session, found)
                return session
        except asyncpg.DuplicatePreparedStatementError:
            pooled = True  # One has taken the place of the server.
        except BaseException:
            raw.terminate()
            raise
        await raw.close()
        (self._direct.discard if pooled else self._direct.add)(server)
        return await self._open(server)


async def connect(server: Server, *, prepares: bool) -> "asyncpg.Connection[asyncpg.Record]":
    """Named prepared statements save a round trip each, but do not survive a pooler."""
    return await asyncpg.connect(
        server.url,
        ssl=server.tls,
        timeout=server.timeout,
        statement_cache_size=512 if prepares else 0,
        max_cached_statement_lifetime=0,
    )


async def _set_up(session: Session, found: dict[str, Any]) -> None:
    settings = {}
    if found["compiles"]:
        settings["jit"] = "off"  # Compiling takes far longer than any of Stash's queries.
    if found["search_path"]:
        settings["search_path"] = found["search_path"]
    if session.pooled:
        session.local_settings = settings
    else:
        await session.configure(settings | _KEEPALIVES)
    if found["vector_schema"]:
        await register_vector(session.raw, schema=found["vector_schema"])
    await session.raw.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        encoder=lambda value: pydantic_core.to_json(value).decode(),
        decoder=json.loads,
    )


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return str(error).partition("\n")[0]
