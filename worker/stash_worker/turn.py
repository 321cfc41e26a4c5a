"""One worker's turn in one namespace: a few seconds of chores and stages under its lease."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress

from stash.domain.errors import SetupError, UnavailableError
from stash.knowledge import decay, forgetting
from stash.providers.errors import ModelOutageError
from stash.runtime import Runtime
from stash.store.progress import turn_counts
from stash_worker import queue
from stash_worker.lease import RENEWAL, Lease, LeaseLostError
from stash_worker.log import Log
from stash_worker.outages import Outage
from stash_worker.stage import Stage
from stash_worker.stages.summaries import end_sessions
from stash_worker.steps import Steps

logger = logging.getLogger(__name__)

# After this long, the next commit ends the turn and other namespaces get theirs.
TURN_SECONDS = 2.0
_RELEASE_SECONDS = 2.0


class Turn:
    def __init__(
        self, runtime: Runtime, lease: Lease, stages: Sequence[Stage], embedder_outage: Outage
    ) -> None:
        self._runtime = runtime
        self._lease = lease
        self._stages = stages
        self._embedder_outage = embedder_outage
        self._errors: list[str] = []

    async def take(self) -> None:
        """Raises only if the database fails, and then the run stays wanted."""
        started = time.monotonic()
        ended = False
        renewing = asyncio.create_task(self._keep_lease())
        try:
            ended = await self._work_until(started + TURN_SECONDS)
        except LeaseLostError:
            logger.warning("Lost the lease on %s to another worker.", self._lease.namespace)
        except UnavailableError:
            raise
        except Exception as error:
            logger.exception("Consolidating %s failed", self._lease.namespace)
            self._errors.append(f"Stash failed ({type(error).__name__}); see the worker's log.")
            ended = True
        finally:
            renewing.cancel()
            await self._release(time.monotonic() - started, ended)

    async def _release(self, seconds: float, ended: bool) -> None:
        errors = list(dict.fromkeys(self._errors))
        for error in errors:
            logger.warning("%s: %s", self._lease.namespace, error)
        counts = turn_counts(seconds) | {"errors": len(errors)}
        # A lease that cannot be released expires.
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(_RELEASE_SECONDS):
                await self._lease.release(counts, errors, ended=ended)

    async def _keep_lease(self) -> None:
        with suppress(LeaseLostError):
            while True:
                await asyncio.sleep(RENEWAL.total_seconds())
                with suppress(UnavailableError):
                    async with self._runtime.database.connect() as connection:
                        await self._lease.renew(connection)

    async def _work_until(self, deadline: float) -> bool:
        async with aclosing(self._work()) as commits:
            async for _ in commits:
                if time.monotonic() > deadline:
                    return False
        return True

    async def _work(self) -> AsyncGenerator[None]:
        """Yields after each commit. Chores come first, so that no outage holds them up."""
        for chore in (self._sweep, self._decay, self._embed):
            while await chore():
                yield
        log = Log(self._lease, self._runtime.settings.consolidation_batch_size)
        await log.load()
        steps = Steps(self._runtime, self._lease, log, self._errors)
        stages = list(self._stages)
        while True:
            all_through = len(stages) == len(self._stages)
            if work := await log.next(stages):
                try:
                    await steps.take(*work)
                except (ModelOutageError, SetupError) as error:
                    self._errors.append(str(error))
                    stages.remove(work[0])
                else:
                    if all_through:
                        yield
            elif not (
                await log.admit(all_through=all_through)
                or (all_through and await end_sessions(self._lease))
            ):
                if not (all_through and await self._take_from_queue()):
                    break
                yield
        while await self._embed():
            yield

    async def _take_from_queue(self) -> bool:
        # What is compared must be embedded, and records that stages wrote may not be yet.
        if await self._embed():
            return True
        try:
            return await queue.announce_newest(self._runtime, self._lease)
        except SetupError as error:
            self._errors.append(str(error))
            return False

    async def _sweep(self) -> bool:
        async with self._lease.changing("sweep") as change:
            return await forgetting.sweep(change, self._runtime)

    async def _decay(self) -> bool:
        async with self._lease.changing("decay") as change:
            decayed = await decay.step(change, self._runtime.settings)
            counts = {"facts_decayed": decayed.decayed, "facts_expired": decayed.expired}
            await self._lease.tally(change.connection, counts)
        return decayed.more

    async def _embed(self) -> bool:
        try:
            with self._embedder_outage.watch(self._lease.wanted_at):
                return await self._runtime.index.catch_up(self._lease.namespace_id) > 0
        except (UnavailableError, SetupError) as error:
            self._errors.append(str(error))
            return False
