"""Forgetting, undoing it, and erasing for good."""

import asyncio
from datetime import datetime
from typing import Self

from pydantic import model_validator
from typing_extensions import TypedDict

from stash.database.queries import Row
from stash.dispatch.arguments import (
    Arguments,
    ById,
    Id,
    InNamespaces,
    OptionalId,
    Page,
    Path,
    Query,
)
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.errors import ConflictError, NotFoundError
from stash.domain.records import Kind
from stash.domain.sentences import split_sentences
from stash.knowledge import forgetting, redaction
from stash.knowledge.forgetting import Forgetting
from stash.recall.hits import Hit
from stash.recall.search import Options, search
from stash.recall.terms import terms
from stash.store import namespaces
from stash.store.changes import Change
from stash.store.kinds import DIGESTS

_CANDIDATES = 10
_COMPARED = 50
_TOKENS_A_HIT = 200
_OPENING = 300


class Forget(InNamespaces):
    id: OptionalId = None
    """The record to forget, from a recall or a list."""
    about: Query | None = None
    """Words of the memory. Acts only if exactly one memory has them all in one sentence."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.id is None) == (self.about is None):
            raise ValueError("Give either id or about")
        return self


class Purge(Arguments):
    id: Id | None = None
    """A record to erase, forgotten or not."""
    namespace: Path | None = None
    """A namespace to erase, with its descendants."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.id is None) == (self.namespace is None):
            raise ValueError("Give either id or namespace")
        return self


class Gone(TypedDict):
    id: int
    type: str


class Forgotten(TypedDict):
    ok: bool
    message: str
    forgotten: list[Gone]
    shortened_episode_ids: list[int]
    # Up to 20 records of the namespace that say something else about the same value.
    still_held: list[Gone]
    candidates: list[Hit]


class Restored(TypedDict):
    ok: bool
    restored: list[int]


class Purged(TypedDict):
    ok: bool
    erased: int
    still_held: list[Gone]


class Restorable(Gone):
    namespace: str
    forgotten_at: datetime
    erased_at: datetime
    occurred_at: datetime
    content: str | None
    speaker: str | None


@operation(Scope.WRITE, audience="core", destructive=True)
async def forget(call: Call, arguments: Forget) -> Forgotten:
    """Forget a memory, its earlier versions and all that rests on it. A fact takes its words out
    of every episode that says it.

    If `about` is not one clear match, nothing changes and candidates are listed: choose one and
    call again with its id. A person can undo it for 7 days.
    """
    target, candidates = (arguments.id, []) if arguments.id else await _match(call, arguments)
    done = Forgetting({}, [], {})
    message = "Nothing was forgotten: these words are not the whole of one memory alone."
    if target is not None:
        namespace_id, _ = await _locate(call, target)
        async with call.changing(namespace_id) as change:
            done = await _forget(call, change, target)
        state = "Forgotten." if done.hidden else "It is forgotten already."
        message = f"{state} `stash restore {target}` undoes it."
    if done.still_held:
        named = ", ".join(f"{kind} {record_id}" for record_id, kind in done.still_held.items())
        message += f" These say something else, and still hold its value: {named}."
    return {
        "ok": target is not None,
        "message": message,
        "forgotten": _listed(done.hidden),
        "shortened_episode_ids": done.shortened,
        "still_held": _listed(done.still_held),
        "candidates": candidates,
    }


async def _forget(call: Call, change: Change, record_id: int) -> Forgetting:
    """A record that is forgotten by name already is left as it is."""
    if await change.value("forgetting.named", ids=[record_id]):
        sought = await redaction.statements(change, [record_id])
        holders = await redaction.holding(change, sought)
        return Forgetting({}, [], await redaction.still_holding(change, sought, holders))
    done = await forgetting.forget(change, call.runtime, [record_id])
    if not done.hidden:
        raise NotFoundError(f"id: record {record_id} has just been erased.")
    return done


def _listed(kinds: dict[int, str]) -> list[Gone]:
    return [{"id": record_id, "type": kind} for record_id, kind in kinds.items()]


async def _match(call: Call, arguments: Forget) -> tuple[int | None, list[Hit]]:
    """The one memory that has every word in one sentence, and says nothing else, if there is one.

    Similarity alone never deletes.
    """
    about = arguments.about or ""
    namespace_ids = await call.covered(arguments.namespaces)
    options = Options(limit=_COMPARED, max_tokens=_COMPARED * _TOKENS_A_HIT)
    found = await search(call.runtime.index, namespace_ids, about, options)
    call.notices.extend(found.notices)
    hits = [hit for hit in found.hits if hit["type"] not in DIGESTS]
    async with call.runtime.database.connect() as connection:
        rows = await connection.rows("forgetting.matches", ids=[hit["id"] for hit in hits])
    wanted = set(terms(about))
    meant = await asyncio.to_thread(lambda: {row["id"]: _meant(row, wanted) for row in rows})
    memories = set().union(*meant.values())
    if len(memories) == 1 and None not in memories:
        return memories.pop(), []
    return None, ([hit for hit in hits if meant.get(hit["id"])] or hits)[:_CANDIDATES]


def _meant(row: Row, wanted: set[str]) -> set[int | None]:
    """What the words name in a record: itself, facts of it, or None for a part with no id."""

    def holds(text: str) -> bool:
        return bool(wanted) and wanted.issubset(terms(text))

    if row["kind"] != Kind.EPISODE:
        return {row["id"]} if holds(row["content"]) else set()
    sentences = [sentence.text for sentence in split_sentences(row["content"])]
    facts = {fact["id"]: fact["quote"] or "" for fact in row["facts"] if holds(fact["content"])}
    meant: set[int | None] = set(facts)
    for sentence in filter(holds, sentences):
        if not any(quote in sentence for quote in facts.values()):
            is_whole = len(sentences) == 1 and ";" not in sentence
            meant.add(row["id"] if is_whole else None)
    return meant


async def _locate(call: Call, record_id: int) -> tuple[int, int | None]:
    """The namespace of a record, forgotten or not, and the root of its forgetting."""
    async with call.runtime.database.connect() as connection:
        found = await connection.row("forgetting.locate", id=record_id)
    if not found or not call.sees(found["namespace"]):
        raise NotFoundError(f"id: there is no record {record_id}. It may have been erased.")
    return found["namespace_id"], found["forgotten_with"]


@operation(Scope.WRITE, audience="people")
async def restore(call: Call, arguments: ById) -> Restored:
    """Undo the forgetting of a record, until the worker erases it."""
    namespace_id, root = await _locate(call, arguments.id)
    if root is None:
        raise ConflictError(f"id: {arguments.id} is not forgotten.")
    if root != arguments.id:
        raise ConflictError(f"id: {arguments.id} went with {root}. Restore that instead.")
    async with call.changing(namespace_id) as change:
        return {"ok": True, "restored": await forgetting.restore(change, call.runtime, root)}


@operation(Scope.READ, audience="people")
async def list_forgotten(call: Call, arguments: Page) -> list[Restorable]:
    """List what can be restored, and when each will be erased. Only a key that may restore is
    shown how each begins."""
    return await call.page(
        "forgetting.page",
        arguments,
        window=call.runtime.settings.restore_window,
        may_restore=call.caller.scope.covers(Scope.WRITE),
        characters=_OPENING,
    )


@operation(Scope.ADMIN, audience="people", destructive=True)
async def purge(call: Call, arguments: Purge) -> Purged:
    """Erase a record and all that rests on it, or a whole namespace, now and for good."""
    if arguments.id is None:
        erased = await _purge_namespace(call, arguments.namespace or "")
        return {"ok": True, "erased": erased, "still_held": []}
    namespace_id, _ = await _locate(call, arguments.id)
    async with call.changing(namespace_id) as change:
        done = await _forget(call, change, arguments.id)
        erased = await forgetting.erase(change, call.runtime, [arguments.id])
    return {"ok": True, "erased": erased, "still_held": _listed(done.still_held)}


async def _purge_namespace(call: Call, path: str) -> int:
    doomed = await call.covered([path])
    if not doomed:
        raise NotFoundError(f"namespace: there is no {path}. `stash namespace list` shows them.")
    # The parent inherits the audit log. The caller's own root has no parent, and stays, emptied.
    heir_id = await call.namespace_id(path.rpartition("/")[0] or "/")
    async with call.changing(heir_id) as change:
        if heir_id in doomed:
            await change.run("tombstones.clear")
        return await namespaces.erase(change, doomed)
