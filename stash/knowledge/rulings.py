"""What people decide about pairs of facts. The timeline obeys it from then on."""

from collections.abc import Sequence

from stash.knowledge.reconciling import Reconciled, reconcile
from stash.runtime import Runtime
from stash.store import contradictions
from stash.store.changes import Change
from stash.store.contradictions import Method, NewPair, Pair, Resolution


async def resolve(
    change: Change, runtime: Runtime, pairs: Sequence[Pair], resolution: str | None
) -> Reconciled:
    """Any text that is not a `Resolution` keeps both facts. None leaves them in dispute."""
    ends = sorted({fact_id for pair in pairs for fact_id in pair.ends})
    await _decide(change, [pair.id for pair in pairs], resolution)
    if resolution == Resolution.NEITHER:
        await change.run("timeline.reject", ids=ends)
    return await reconcile(change, runtime, fact_ids=ends)


async def rule(
    change: Change,
    runtime: Runtime,
    old_id: int,
    new_id: int,
    resolution: Resolution | None,
    method: Method = Method.ASSERTED,
) -> tuple[int, Reconciled]:
    """Rule on two facts, in place of any earlier ruling. Returns the contradiction's id."""
    pairs = await contradictions.of_facts(change, [old_id])
    pairs = [pair for pair in pairs if pair.ends == {old_id, new_id}]
    ids = [pair.id for pair in pairs if pair.old_id == old_id and not pair.forgotten][:1]
    if replaced := [pair.id for pair in pairs if pair.id not in ids]:
        await change.run("forgetting.delete", ids=replaced)
    ids = ids or await contradictions.add(change, [NewPair(old_id, new_id, method)])
    await _decide(change, ids, resolution)
    return ids[0], await reconcile(change, runtime, fact_ids=[old_id, new_id])


async def _decide(change: Change, ids: Sequence[int], resolution: str | None) -> None:
    await change.run("contradictions.decide", ids=ids, resolution=resolution)
    await change.note(ids, "asserted" if resolution is None else "resolved")
