"""Forgetting, undoing it, and erasing for good."""

from datetime import datetime
from typing import Self

from pydantic import model_validator
from typing_extensions import TypedDict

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
from stash.knowledge import forgetting
from stash.recall.hits import Hit
from stash.recall.search import Options, search
from stash.recall.terms import terms
from stash.store import namespaces

_CANDIDATES = 10
# These only repeat other records, and go when those do.
_DIGESTS = (Kind.PATTERN, Kind.SUMMARY)


class Forget(InNamespaces):
    id: OptionalId = None
    """The record to forget, from a recall or a list."""
    about: Query | None = None
    """Words that the memory holds. Acts only if exactly one memory holds them all."""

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
    candidates: list[Hit]


class Restored(TypedDict):
    ok: bool
    restored: list[int]


class Purged(TypedDict):
    ok: bool
    erased: int


class Restorable(Gone):
    namespace: str
    forgotten_at: datetime
    erased_at: datetime


@operation(Scope.WRITE, audience="core", destructive=True)
async def forget(call: Call, arguments: Forget) -> Forgotten:
    """Forget a memory and all that rests on it. A fact takes its sentences out of its episodes.

    If `about` is not one clear match, nothing changes and candidates are listed: choose one and
    call again with its id. A person can undo it for 7 days.
    """
    target, candidates = (arguments.id, []) if arguments.id else await _match(call, arguments)
    if target is None:
        return {
            "ok": False,
            "message": "Nothing was forgotten: no single memory holds all of these words.",
            "forgotten": [],
            "shortened_episode_ids": [],
            "candidates": candidates,
        }
    record = await call.find(target)
    async with call.changing(record.namespace_id) as change:
        await call.still_there(change, [record])
        hidden, shortened = await forgetting.forget(change, call.runtime, [target])
    return {
        "ok": True,
        "message": f"Forgotten. `stash restore {target}` undoes it.",
        "forgotten": [{"id": record_id, "type": kind} for record_id, kind in hidden.items()],
        "shortened_episode_ids": shortened,
        "candidates": [],
    }


async def _match(call: Call, arguments: Forget) -> tuple[int | None, list[Hit]]:
    """The one memory that holds every word, if there is one. Similarity alone never deletes."""
    about = arguments.about or ""
    namespace_ids = await call.covered(arguments.namespaces)
    found = await search(call.runtime.index, namespace_ids, about, Options(limit=_CANDIDATES))
    call.notices.extend(found.notices)
    hits = [hit for hit in found.hits if hit["type"] not in _DIGESTS]
    wanted = set(terms(about))
    holding = [hit for hit in hits if wanted and wanted <= set(terms(hit["content"]))]
    return (holding[0]["id"] if len(holding) == 1 else None), holding or hits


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
    """List the ids that can be restored, and when each will be erased."""
    return await call.page(
        "forgetting.page", arguments, window=call.runtime.settings.restore_window
    )


@operation(Scope.ADMIN, audience="people", destructive=True)
async def purge(call: Call, arguments: Purge) -> Purged:
    """Erase a record and all that rests on it, or a whole namespace, now and for good."""
    if arguments.id is None:
        return {"ok": True, "erased": await _purge_namespace(call, arguments.namespace or "")}
    namespace_id, root = await _locate(call, arguments.id)
    async with call.changing(namespace_id) as change:
        if root is None:
            await forgetting.forget(change, call.runtime, [arguments.id])
        return {"ok": True, "erased": await forgetting.erase(change, call.runtime, [arguments.id])}


async def _purge_namespace(call: Call, path: str) -> int:
    doomed = await call.covered([path])
    if not doomed:
        raise NotFoundError(f"namespace: there is no {path}. `stash namespace list` shows them.")
    # The parent inherits the audit log. The caller's own root has no parent, and stays, emptied.
    heir_id = await call.namespace_id(path.rpartition("/")[0] or "/")
    async with call.changing(heir_id) as change:
        return await namespaces.erase(change, doomed)
