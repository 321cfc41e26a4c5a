"""Episodes wait in a queue for the slow stages, so that those hold up no other stage."""

import asyncio
from datetime import timedelta

from stash.domain.errors import SetupError
from stash.domain.records import Kind
from stash.runtime import Runtime
from stash.store.changes import Change
from stash_worker.lease import Lease
from stash_worker.stage import NEW, Batch, Counts, Event, Plan, Stage

# A new episode waits for one such batch at most. A language model takes more, to save calls.
_FOR_THE_JUDGE, _FOR_A_MODEL = 16, 50
_LOADING_SECONDS = 1.0
_WITHOUT_A_JUDGE = timedelta(minutes=10)


async def _enqueue(batch: Batch) -> Plan:
    async def write(change: Change) -> Counts:
        await change.run("queue.add", ids=batch.ids)
        return {}

    return Plan(write)


STAGE = Stage("queue", {Kind.EPISODE}, NEW | {Event.CHANGED, Event.RESTORED}, _enqueue)


async def announce_newest(runtime: Runtime, lease: Lease) -> bool:
    """Put the newest queued episodes in the log, and say whether there is more to do.

    If the judge cannot be downloaded, they are put off and this raises `SetupError`.
    """
    async with lease.database.connect() as connection:
        if not await connection.value("queue.has_work", namespace_id=lease.namespace_id):
            return False
    settings = runtime.settings
    if not settings.has_language_model:
        if not settings.local_judge:
            await _put_off(lease)
            return False
        try:
            await asyncio.to_thread(runtime.judge.start_loading().result, _LOADING_SECONDS)
        except TimeoutError:
            return True
        except SetupError as error:
            await _put_off(lease)
            raise SetupError(f"Without its judge, Stash finds no outdated notes. {error}") from None
    async with lease.changing("queue", lock=False) as change:
        limit = _FOR_A_MODEL if settings.has_language_model else _FOR_THE_JUDGE
        await change.run("queue.announce", limit=limit)
    return True


async def _put_off(lease: Lease) -> None:
    async with lease.changing("queue", lock=False) as change:
        await change.run("queue.put_off", pause=_WITHOUT_A_JUDGE)
