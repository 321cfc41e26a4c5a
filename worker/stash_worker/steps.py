"""One step of one stage: think with no connection held, then commit effects and checkpoint."""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from stash.domain.errors import SetupError, UnavailableError
from stash.domain.records import Kind, Record
from stash.providers.errors import BadReplyError, ModelOutageError
from stash.runtime import Runtime
from stash.store import records
from stash.store.changes import Change
from stash_worker.lease import Lease, LeaseLostError
from stash_worker.log import MOST_TRIES, Item, Log
from stash_worker.stage import Batch, Event, Plan, Seen, Stage

logger = logging.getLogger(__name__)

_UNANSWERED = "The model's reply about it was cut off or malformed."
_UNFINISHED = "The step did not finish: it took too long, or its worker died each time."
MOST_STALLS = 3
# A language model's calls have their own limit, and a long episode may need hundreds of them.
STEP_SECONDS = 600


class _StaleError(Exception):
    """Something that the plan rests on was forgotten or edited while the stage was thinking."""


class Steps:
    def __init__(self, runtime: Runtime, lease: Lease, log: Log, errors: list[str]) -> None:
        self._runtime = runtime
        self._lease = lease
        self._log = log
        self._errors = errors
        self._stalls = lease.stalls

    async def take(self, stage: Stage, items: Sequence[Item]) -> None:
        """A batch that fails is halved, down to the one record that is at fault."""
        if self._stalls >= MOST_STALLS:
            return await self._set_aside(stage, items)
        seconds = None if self._runtime.settings.has_language_model else STEP_SECONDS
        try:
            async with asyncio.timeout(seconds):
                await self._attempt(stage, items)
        except TimeoutError:
            await self._set_aside(stage, items)
        except (ModelOutageError, SetupError, LeaseLostError):
            raise
        except UnavailableError:
            # The database also ends a transaction that takes too long, and would do so each time.
            with suppress(UnavailableError):
                async with self._runtime.database.probe() as connection:
                    await self._lease.set_stalls(connection, self._stalls + 1)
            raise
        except BadReplyError as error:
            await self._narrow(stage, items, str(error))
        except Exception as error:
            if len(items) == 1:
                logger.exception("Stage %s failed on record %d", stage.name, items[0].record_id)
            # The exception's own message may quote memory.
            await self._narrow(stage, items, f"Stash failed on it ({type(error).__name__}).")

    async def _set_aside(self, stage: Stage, items: Sequence[Item]) -> None:
        """Leave each record one last try, which it has alone. After that try it is parked."""
        spent = [replace(item, tries=max(item.tries, MOST_TRIES - 2)) for item in items]
        later = dict.fromkeys((item.record_id for item in items), _UNFINISHED)
        await self._commit(stage, spent, Plan(), later)

    async def _narrow(self, stage: Stage, items: Sequence[Item], error: str) -> None:
        if middle := len(items) // 2:
            await self.take(stage, items[:middle])
            await self.take(stage, items[middle:])
        else:
            await self._commit(stage, items, Plan(), {items[0].record_id: error})

    async def _attempt(self, stage: Stage, items: Sequence[Item]) -> None:
        started = time.monotonic()
        ids = list(dict.fromkeys(item.record_id for item in items))
        redo = {item.record_id for item in items if item.redo}
        follows_changes = not {Event.CHANGED, Event.FORGOTTEN}.isdisjoint(stage.events)
        while True:
            async with self._runtime.database.connect() as connection:
                found = await records.load(connection, self._lease.namespace_id, ids)
            found = [record for record in found if not _is_corrected(record)]
            batch = Batch(self._runtime, self._lease.namespace_id, ids, found, redo)
            plan = await stage.think(batch) if found or follows_changes else Plan()
            later: dict[int, str | None] = dict.fromkeys(plan.unanswered, _UNANSWERED)
            if not follows_changes:
                # They wait, at no cost, in case they are restored.
                later |= dict.fromkeys(set(ids) - {record.id for record in found})
            try:
                return await self._commit(stage, items, plan, later, found, started)
            except _StaleError:
                continue

    async def _commit(
        self,
        stage: Stage,
        items: Sequence[Item],
        plan: Plan,
        later: Mapping[int, str | None],
        read: Sequence[Record] = (),
        started: float | None = None,
    ) -> None:
        async with self._lease.changing(stage.name) as change:
            await _require_unchanged(change, [*read, *plan.consulted])
            counts = dict(await plan.write(change))
            await self._log.advance(change, stage, items, later)
            if started is not None:
                counts[f"seconds:{stage.name}"] = time.monotonic() - started
            await self._lease.tally(change.connection, counts)
            if self._stalls:
                await self._lease.set_stalls(change.connection, 0)
        self._stalls = 0
        self._log.committed(stage, items)
        self._errors.extend(
            f"Record {item.record_id} was parked by the {stage.name} stage after {MOST_TRIES} "
            f"tries. {error} Use requeue to try again."
            for item in items
            if item.tries + 1 >= MOST_TRIES and (error := later.get(item.record_id))
        )


def _is_corrected(record: Record) -> bool:
    return record.kind is Kind.EPISODE and record.status == "superseded"


async def _require_unchanged(change: Change, seen: Sequence[Seen]) -> None:
    if before := {record.id: (record.content, record.status) for record in seen}:
        now = await records.load(change.connection, change.namespace_id, list(before))
        if before != {record.id: (record.content, record.status) for record in now}:
            raise _StaleError
