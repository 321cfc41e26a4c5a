"""The right to consolidate one namespace, which expires unless its holder renews it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from stash.database.connections import Database
from stash.database.queries import Connection
from stash.store.changes import Actor, Change
from stash_worker.stage import Counts

LENGTH = timedelta(seconds=10)
RENEWAL = LENGTH / 5
# How long a frozen worker can keep a transaction's locks from the one that takes over.
_FROZEN_MILLISECONDS = 25_000


class LeaseLostError(Exception):
    """Another worker has the namespace now, or it was deleted."""


@dataclass(frozen=True, slots=True)
class Lease:
    database: Database
    namespace_id: int
    namespace: str
    token: int
    wanted_at: datetime
    asked: bool
    """A caller wanted this run, not only the schedule."""
    stalls: int
    """How many turns in a row died, or lost their lease or connection, and finished no step."""

    @asynccontextmanager
    async def changing(self, operation: str, *, lock: bool = True) -> AsyncIterator[Change]:
        """A change that commits only if the lease is still this one."""
        async with self.database.transaction() as connection:
            change = Change(connection, self.namespace_id, Actor("worker", operation))
            await change.run("leases.limit_transaction", milliseconds=_FROZEN_MILLISECONDS)
            if lock:
                await change.lock()
            yield change
            # Last, because it locks the lease's row: nobody can claim it before the commit.
            await self.renew(connection)

    async def renew(self, connection: Connection) -> None:
        if not await connection.value(
            "leases.renew", namespace_id=self.namespace_id, token=self.token, length=LENGTH
        ):
            raise LeaseLostError

    async def set_stalls(self, connection: Connection, stalls: int) -> None:
        await connection.run(
            "leases.set_stalls", namespace_id=self.namespace_id, token=self.token, stalls=stalls
        )

    async def tally(self, connection: Connection, counts: Counts) -> None:
        if counted := {name: amount for name, amount in counts.items() if amount}:
            await connection.run(
                "leases.tally",
                namespace_id=self.namespace_id,
                names=list(counted),
                amounts=list(counted.values()),
            )

    async def release(self, counts: Counts, errors: Sequence[str], *, ended: bool) -> None:
        """Unless the run has ended, the namespace stays wanted and joins the end of the queue."""
        async with self.database.transaction() as connection:
            await self.tally(connection, counts)
            await connection.run(
                "leases.release",
                namespace_id=self.namespace_id,
                token=self.token,
                wanted_at=self.wanted_at,
                errors=errors,
                ended=ended,
            )


async def claim(database: Database, paths: Sequence[str], busy: Sequence[int] = ()) -> Lease | None:
    """Take a namespace at or below the paths that is wanted, not held, and not one of `busy`."""
    async with database.connect() as connection:
        row = await connection.row("leases.claim", paths=paths, busy=busy, length=LENGTH)
    return Lease(database, **row) if row else None
