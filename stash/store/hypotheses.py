"""Hypotheses: beliefs that wait for evidence."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from typing_extensions import TypedDict

from stash.domain.errors import ConflictError, NotFoundError
from stash.domain.records import ASSERTED, Kind, NewRecord, Source
from stash.store.changes import Change

HypothesisStatus = Literal["proposed", "testing", "confirmed", "rejected"]


class Hypothesis(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    confidence: float
    status: HypothesisStatus
    verification_plan: str
    method: str
    source_fact_ids: list[int]
    confirmed_fact_id: int | None
    rejection_reason: str | None
    created_at: datetime


async def get(change: Change, hypothesis_id: int) -> Hypothesis:
    hypothesis: Hypothesis | None = await change.row("hypotheses.get", id=hypothesis_id)
    if hypothesis is None:
        raise NotFoundError(f"There is no hypothesis {hypothesis_id}.")
    return hypothesis


async def add(
    change: Change,
    content: str,
    verification_plan: str,
    confidence: float,
    source_ids: Sequence[int],
    origin: str = ASSERTED,
) -> int:
    sources = [Source(source_id) for source_id in source_ids]
    record = NewRecord(
        Kind.HYPOTHESIS, content, "proposed", confidence, origin=origin, sources=sources
    )
    [hypothesis_id] = await change.add([record])
    await change.run(
        "hypotheses.add", id=hypothesis_id, prior=confidence, verification_plan=verification_plan
    )
    return hypothesis_id


async def move(change: Change, hypothesis_id: int, status: HypothesisStatus) -> None:
    """Change the status of a hypothesis that is still open."""
    current = (await get(change, hypothesis_id))["status"]
    if current in ("confirmed", "rejected"):
        raise ConflictError(
            f"id: hypothesis {hypothesis_id} is already {current}. Create a new one to reopen it."
        )
    await change.set_status([hypothesis_id], status)


async def reject(change: Change, hypothesis_id: int, reason: str | None) -> None:
    await move(change, hypothesis_id, "rejected")
    await change.run("hypotheses.conclude", id=hypothesis_id, fact_id=None, reason=reason)
