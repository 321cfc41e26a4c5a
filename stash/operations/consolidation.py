"""Running consolidation, and dealing with what it could not finish."""

import asyncio
import time
from datetime import datetime

from typing_extensions import TypedDict

from stash.dispatch.arguments import Id, InNamespaces, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.errors import UnavailableError
from stash.domain.records import Kind
from stash.knowledge.backlog import Run, Summary

# Clients commonly give up on a tool after a minute.
PATIENCE_SECONDS = 50
_POLL_SECONDS = 0.05
_NO_PROGRESS = "No episode was read in this time. The chat model may be slow or hung."


class Parked(TypedDict):
    id: int
    namespace: str
    type: Kind
    content: str
    stages: list[str]
    tries: int
    error: str
    parked_at: datetime


class Requeued(TypedDict):
    ok: bool
    requeued: list[int]


class Queued(TypedDict):
    ok: bool
    episodes: int


class Requeue(InNamespaces):
    id: Id | None = None
    """One parked record. Without it, all that are parked in the namespaces."""


@operation(Scope.WRITE)
async def consolidate(call: Call, arguments: InNamespaces) -> list[Summary]:
    """Turn new episodes into facts, links and patterns now, and summarise open sessions. The
    worker does this on a schedule, so call it only when you need the results at once. It waits up
    to 50 s and returns one summary per namespace; `pending` counts the episodes still to do."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    run = await Run.ask(call.runtime, [call.absolute(path) for path in arguments.namespaces])
    started = None
    while unserved := await run.unserved():
        if time.monotonic() > deadline:
            call.notices.append(
                f"Consolidation is still running after {PATIENCE_SECONDS} s. Call again to wait."
            )
            break
        if started and started.returncode:
            raise UnavailableError("Consolidation could not run. The server's log has the cause.")
        async with call.runtime.database.connect() as connection:
            has_worker = await connection.value("leases.have_workers", namespace_ids=unserved)
        if call.runtime.start_worker and not has_worker:
            started = call.runtime.start_worker()
        await asyncio.sleep(_POLL_SECONDS)
    summaries = await run.summaries()
    if unserved and call.runtime.settings.has_language_model:
        for summary in summaries:
            if summary["pending"] and not (summary["episodes_read"] or summary["errors"]):
                summary["errors"] = [_NO_PROGRESS]
    return summaries


@operation(Scope.WRITE, audience="people")
async def reconsolidate(call: Call, arguments: InNamespaces) -> Queued:
    """Queue every episode to be read again, as `stash consolidate --redo` does. Unchanged facts
    keep their ids, and what people asserted, corrected, resolved or forgot stays so."""
    episodes = 0
    for namespace_id in await call.covered(arguments.namespaces):
        async with call.changing(namespace_id) as change:
            if queued := await change.value("progress.redo"):
                await change.note([namespace_id], "queued")
                episodes += queued
    return {"ok": True, "episodes": episodes}


@operation(Scope.READ, audience="people")
async def list_parked(call: Call, arguments: Page) -> list[Parked]:
    """Records that consolidation gave up on, with the cause. They are still recallable."""
    return await call.page("progress.parked", arguments)


@operation(Scope.WRITE, audience="people")
async def requeue(call: Call, arguments: Requeue) -> Requeued:
    """Have the next run try parked records again."""
    if arguments.id:
        covered = [(await call.find(arguments.id)).namespace_id]
    else:
        covered = await call.covered(arguments.namespaces)
    async with call.runtime.database.connect() as connection:
        with_parked = await connection.value("progress.with_parked", namespace_ids=covered)
    requeued: list[int] = []
    for namespace_id in with_parked:
        async with call.changing(namespace_id) as change:
            ids = await change.value("progress.requeue", id=arguments.id)
            await change.note(ids, "requeued")
        requeued += ids
    return {"ok": True, "requeued": requeued}
