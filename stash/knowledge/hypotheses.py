"""Turning a hypothesis into a fact, for a caller or for the worker."""

from collections.abc import Sequence

from stash.domain.records import Source
from stash.knowledge.assertions import Draft, assert_fact, draft_assertion
from stash.runtime import Runtime
from stash.store import hypotheses
from stash.store.changes import Change

_CONFIRMED_CONFIDENCE = 0.9


async def draft_confirmation(runtime: Runtime, content: str) -> Draft:
    """The slow part, before the transaction opens."""
    return await draft_assertion(
        runtime, content, source="hypothesis", confidence=_CONFIRMED_CONFIDENCE
    )


async def confirm(
    change: Change,
    runtime: Runtime,
    hypothesis_id: int,
    draft: Draft,
    evidence_ids: Sequence[int] = (),
) -> int:
    """Returns the fact's id. The two say the same, so each is forgotten with the other."""
    await hypotheses.move(change, hypothesis_id, "confirmed")
    fact_id = await assert_fact(change, runtime, draft)
    await change.run("hypotheses.conclude", id=hypothesis_id, fact_id=fact_id, reason=None)
    episode_id = await change.value("hypotheses.newest_source", id=fact_id)
    grounds = [(episode_id, Source(source_id)) for source_id in (hypothesis_id, *evidence_ids)]
    await change.cite([(hypothesis_id, Source(fact_id)), *grounds])
    return fact_id
