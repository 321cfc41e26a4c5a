"""Stores and loads updates: which statement outdates which."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from stash.domain.records import Kind, NewRecord, Source
from stash.domain.updates import Status, Update
from stash.store.changes import Change


class NewUpdate(NamedTuple):
    old: Source
    new: Source
    # When the newer episode occurred.
    at: datetime
    status: Status
    confidence: float | None = None
    fact_id: int | None = None


async def add(change: Change, found: Sequence[NewUpdate], origin: str) -> list[int]:
    if not found:
        return []
    ids = await change.add(
        [
            NewRecord(
                Kind.UPDATE,
                "",
                status=each.status,
                confidence=each.confidence,
                occurred_at=each.at,
                origin=origin,
                sources=[each.old, each.new],
            )
            for each in found
        ]
    )
    await change.run(
        "updates.add",
        ids=ids,
        old_ids=[each.old.id for each in found],
        new_ids=[each.new.id for each in found],
        fact_ids=[each.fact_id for each in found],
    )
    return ids


async def of_episodes(change: Change, ids: Collection[int]) -> list[Update]:
    """Those that have one of these episodes at either end."""
    rows = await change.rows("updates.of_episodes", ids=list(ids)) if ids else []
    return [Update(**row | {"status": Status(row["status"])}) for row in rows]


async def decide(
    change: Change, ids: Sequence[int], status: Status, origin: str | None = None
) -> None:
    if ids:
        await change.run("updates.decide", ids=ids, status=status, origin=origin)
        await change.note(ids, status)
