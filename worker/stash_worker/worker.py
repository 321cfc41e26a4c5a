"""Takes turns in the namespaces that are wanted, on a schedule or until none is."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from stash.domain.errors import SetupError, UnavailableError
from stash.knowledge import backlog
from stash.runtime import Runtime
from stash_worker.lease import LENGTH, RENEWAL, Lease, claim
from stash_worker.outages import Outage
from stash_worker.pipeline import pipeline
from stash_worker.reasoners.choice import Reasoners, open_reasoners
from stash_worker.turn import Turn

logger = logging.getLogger(__name__)

# Namespaces at a time, so that one long step holds up no other.
_LANES = 4
# Polled, because LISTEN does not pass through a pooler. It reads an index that is empty when idle.
_POLL_SECONDS = 0.25
_PAUSE_AFTER_FAILURE = 2.0


class Worker:
    def __init__(self, runtime: Runtime, paths: Sequence[str], reasoners: Reasoners) -> None:
        self._runtime = runtime
        self._paths = paths
        self._reasoners = reasoners
        self._id = uuid.uuid4()
        self._embedder_outage = Outage(UnavailableError, SetupError)

    async def drain(self) -> None:
        """Return when no namespace is wanted, whichever workers served them."""
        turns: dict[asyncio.Task[None], Lease] = {}
        try:
            while True:
                while lease := await self._claim(list(turns.values())):
                    turns[asyncio.create_task(self._turn(lease))] = lease
                if turns:
                    done, _ = await asyncio.wait(
                        turns, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                    )
                    turns = {turn: held for turn, held in turns.items() if turn not in done}
                    await asyncio.gather(*done)
                elif await self._any_wanted():
                    await asyncio.sleep(_POLL_SECONDS)
                else:
                    return
        finally:
            for turn in turns:
                turn.cancel()
            await asyncio.gather(*turns, return_exceptions=True)

    async def serve(self, interval: timedelta) -> None:
        """Run until cancelled, through any outage of the database."""
        scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        for job, period in ((self._announce, RENEWAL), (self._want_what_is_due, interval)):
            scheduler.add_job(
                _quietly,
                "interval",
                [job],
                seconds=period.total_seconds(),
                next_run_time=datetime.now(UTC),
            )
        scheduler.start()
        try:
            while True:
                try:
                    if await self._any_wanted():
                        await self.drain()
                except UnavailableError as error:
                    logger.warning("%s", error)
                    await asyncio.sleep(_PAUSE_AFTER_FAILURE)
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            scheduler.shutdown(wait=False)
            await self._retire()

    async def _turn(self, lease: Lease) -> None:
        stages = pipeline(self._reasoners(lease))
        await Turn(self._runtime, lease, stages, self._embedder_outage).take()

    async def _claim(self, held: Sequence[Lease]) -> Lease | None:
        # A namespace that keeps stalling gets no new company, lest that share its fate and blame.
        if len(held) == _LANES or any(lease.stalls > 1 for lease in held):
            return None
        # A lease of ours that ran out during a long step is still good if nobody has taken it.
        busy = [lease.namespace_id for lease in held]
        return await claim(self._runtime.database, self._paths, busy)

    async def _any_wanted(self) -> bool:
        async with self._runtime.database.connect() as connection:
            return bool(await connection.value("leases.any_wanted", paths=self._paths))

    async def _want_what_is_due(self) -> None:
        await backlog.want(self._runtime, self._paths, asked=False)

    async def _announce(self) -> None:
        async with self._runtime.database.connect() as connection:
            await connection.run(
                "leases.announce_worker", id=self._id, paths=self._paths, length=LENGTH
            )

    async def _retire(self) -> None:
        with suppress(UnavailableError):
            async with self._runtime.database.probe() as connection:
                await connection.run("leases.retire_worker", id=self._id)


async def _quietly(job: Callable[[], Awaitable[None]]) -> None:
    """The main loop reports an outage, and shutting down is no failure."""
    with suppress(UnavailableError, asyncio.CancelledError):
        await job()


@asynccontextmanager
async def open_worker(runtime: Runtime, paths: Sequence[str]) -> AsyncIterator[Worker]:
    async with open_reasoners(runtime) as reasoners:
        yield Worker(runtime, paths, reasoners)


async def consolidate(runtime: Runtime, paths: Sequence[str]) -> list[backlog.Summary]:
    """One run in this process, beside any other workers, until the backlog is drained."""
    run = await backlog.Run.ask(runtime, paths)
    async with open_worker(runtime, paths) as worker:
        await worker.drain()
    return await run.summaries()
