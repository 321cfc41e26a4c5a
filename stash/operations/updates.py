"""Reviewing which statements outdate which."""

from datetime import datetime
from typing import Annotated, Literal

from typing_extensions import TypedDict

from stash.dispatch.arguments import AnyCase, ById, OptionalId, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.errors import NotFoundError
from stash.domain.records import Kind
from stash.domain.updates import Status
from stash.knowledge.updates import decide, involving, repeats

_RESOLUTIONS = {
    "confirmed": Status.CONFIRMED,
    "dismissed": Status.DISMISSED,
    "open": Status.POSSIBLE,
}


class ListUpdates(Page):
    status: Annotated[Literal["possible", "confirmed", "dismissed", "all"], AnyCase] = "possible"
    """Which to list. `possible` ones wait for a decision."""
    record_id: OptionalId = None
    """Only those about this fact or episode."""


class ResolveUpdate(ById):
    resolution: Annotated[Literal["confirmed", "dismissed", "open"], AnyCase]
    """`confirmed` supersedes the older statement, `dismissed` keeps both, and `open` undoes
    either."""


class ListedUpdate(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    status: str
    reasoner: str
    confidence: float | None
    old_id: int
    new_id: int
    old_quote: str
    new_quote: str
    old_speaker: str | None
    new_speaker: str | None
    old_occurred_at: datetime
    new_occurred_at: datetime


@operation(Scope.READ, audience="people")
async def list_updates(call: Call, arguments: ListUpdates) -> list[ListedUpdate]:
    """List pairs of statements of which the newer outdates the older, or may, newest first."""
    statuses = list(_RESOLUTIONS.values()) if arguments.status == "all" else [arguments.status]
    ids = None
    if arguments.record_id:
        record = await call.find(arguments.record_id, argument="record_id")
        async with call.changing(record.namespace_id, lock=False) as change:
            ids = [update.id for update in await involving(change, record)]
    return await call.page("updates.page", arguments, statuses=statuses, ids=ids)


@operation(Scope.WRITE, audience="people")
async def resolve_update(call: Call, arguments: ResolveUpdate) -> ListedUpdate:
    """Say whether the newer statement of an update outdates the older. It can be said again."""
    record = await call.find(arguments.id, Kind.UPDATE)
    one = {"namespace_ids": [record.namespace_id], "ids": [record.id], "limit": 1, "offset": 0}
    status = _RESOLUTIONS[arguments.resolution]
    async with call.changing(record.namespace_id) as change:
        row: ListedUpdate | None = await change.row("updates.page", **one, statuses=list(Status))
        if not row:
            raise NotFoundError(f"id: a statement of update {record.id} is forgotten or corrected.")
        quotes = row["old_quote"], row["new_quote"]
        await decide(change, call.runtime, await repeats(change, row["new_id"], quotes), status)
    return {**row, "status": status, "reasoner": "asserted"}
