"""The profile: what an agent is told without asking, and the pins that add to it."""

from datetime import datetime
from typing import cast

from pgvector import HalfVector
from pydantic import Field
from typing_extensions import TypedDict

from stash.database.queries import Row
from stash.dispatch.arguments import ById, InNamespaces, Page, Query
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import limits
from stash.domain.access import Scope
from stash.domain.errors import ConflictError, NotFoundError
from stash.domain.memory_block import as_markdown
from stash.domain.records import Kind, Record, Source
from stash.knowledge import standing
from stash.recall import profile as reading
from stash.store.changes import Change

_QUOTING = (Kind.FACT, Kind.CLAIM, Kind.STANDING)
_PINNABLE = (Kind.EPISODE, *_QUOTING, Kind.FAILURE, Kind.PATTERN, Kind.SUMMARY)


class ReadProfile(InNamespaces):
    query: Query | None = None
    """The task at hand. If not all fits, what bears on it is kept."""
    max_tokens: int = Field(1500, ge=10)
    """The size that the text must fit."""


class Pin(ById):
    pinned: bool = True
    """False takes the pin away."""


class Profile(TypedDict):
    text: str
    # The records that the lines quote, in order.
    episode_ids: list[int]
    left_out: int


class Statement(TypedDict):
    id: int
    namespace: str
    episode_id: int
    content: str
    group: str
    status: str
    pinned: bool
    occurred_at: datetime
    speaker: str | None
    outdated_by: str | None


class Done(TypedDict):
    ok: bool
    message: str


async def _entries(call: Call, named: InNamespaces, query: str | None = None) -> list[list[Row]]:
    scope = await call.covered(named.namespaces)
    embedded = await call.runtime.index.local.embed([query] if query else [])
    vector = HalfVector(embedded[0].vector) if embedded else None
    async with call.runtime.database.connect() as connection:
        return await reading.foremost(connection, scope, vector)


@operation(Scope.READ)
async def profile(call: Call, arguments: ReadProfile) -> Profile:
    """Get what always applies, as Markdown: pins, health and safety, rules, identity and
    preferences, in the user's own words. `briefing` starts with it."""
    entries = await _entries(call, arguments, arguments.query)
    budget = min(arguments.max_tokens, limits.RESULT_TOKENS * 3 // 4)
    rows, sections = reading.fit(entries, [budget] * 3, call.relative)
    if left_out := len(reading.without_repeats(entries)) - len(rows):
        call.notices.append(f"{left_out} more did not fit {budget} tokens. Raise max_tokens.")
    text = as_markdown(sections).replace("\n## ", "\n\n## ").strip()
    return {"text": text, "episode_ids": [row["episode_id"] for row in rows], "left_out": left_out}


@operation(Scope.READ, audience="people")
async def list_standing(call: Call, arguments: Page) -> list[Statement]:
    """List the statements of the profile with their ids, foremost first."""
    rows = reading.without_repeats(await _entries(call, arguments))
    shown = (
        row | {"group": reading.group_of(row), "pinned": row["tier"] == 0}
        for row in rows[arguments.offset :][: arguments.limit]
    )
    return [
        cast(Statement, {key: row.get(key) for key in Statement.__annotations__}) for row in shown
    ]


@operation(Scope.WRITE)
async def pin(call: Call, arguments: Pin) -> Done:
    """Pin a memory, so that every briefing and profile includes it, or unpin it. What replaces a
    pinned statement inherits the pin."""
    record = await call.find(arguments.id, *_PINNABLE)
    async with call.changing(record.namespace_id) as change:
        await call.still_there(change, [record])
        quoted = await _quoted(change, record)
        if not arguments.pinned:
            found = await _leading_to(change, record, quoted)
            await standing.unpin(change, [row["first_id"] for row in found if row["tier"] == 0])
        elif record.status in ("superseded", "expired") or (record.kind in _QUOTING and not quoted):
            remedy = f"Pin {record.superseded_by}" if record.superseded_by else "Use remember"
            raise ConflictError(f"id: {record.kind} {record.id} no longer holds. {remedy} instead.")
        elif record.kind is Kind.EPISODE:
            await standing.pin_episode(change, record.id)
        else:
            await standing.pin(change, [quoted or Source(record.id)])
    return {"ok": True, "message": "Pinned." if arguments.pinned else "Unpinned."}


@operation(Scope.WRITE, audience="people")
async def dismiss_standing(call: Call, arguments: ById) -> Done:
    """Take a statement off the profile for good. It can still be recalled, and `pin` undoes it."""
    record = await call.find(arguments.id, *_PINNABLE)
    async with call.changing(record.namespace_id) as change:
        found = await _leading_to(change, record, await _quoted(change, record))
        if not found:
            raise NotFoundError(f"id: {record.id} has no place of its own in the profile.")
        await change.set_status([row["first_id"] for row in found], "dismissed")
    return {"ok": True, "message": f"Dismissed. `stash pin {record.id}` undoes it."}


async def _quoted(change: Change, record: Record) -> Source | None:
    said = await change.row("standing.quoted", id=record.id) if record.kind in _QUOTING else None
    return Source(said["episode_id"], said["quote"] or record.content) if said else None


async def _leading_to(change: Change, record: Record, quoted: Source | None) -> list[Row]:
    """Find the profile's lines that show this record, its repeats, or what it has replaced."""
    entries = await reading.foremost(change.connection, [record.namespace_id])
    # A guessed successor is only shown beside a statement, and does not speak for it.
    rows = [entry[0] for entry in entries]

    def shows(row: Row) -> bool:
        if quoted and quoted.quote and row["episode_id"] == quoted.id:
            return quoted.quote in row["content"] or row["content"] in quoted.quote
        return record.id in (row["first_id"], row["episode_id"])

    wordings = {reading.wording(row) for row in rows if shows(row)}
    return [row for row in rows if reading.wording(row) in wordings]
