"""Keeps facts equal to what their evidence and people's decisions say."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from stash.domain.evidence import Evidence
from stash.domain.judgements import Judgements
from stash.domain.timeline import replay
from stash.knowledge.indexing import Embedded
from stash.knowledge.neighbourhood import gather
from stash.knowledge.timeline_writer import TimelineWriter
from stash.runtime import Runtime
from stash.store import strain, topics, versions
from stash.store.changes import Change

FACTS_A_REPLAY = 200
# A fact that holds again can meet facts that the first replay had no reason to read.
_REPLAYS = 3


class Reconciled(NamedTuple):
    counts: Counter[str]
    # The fact that each piece of new evidence is filed under.
    filed: dict[Evidence, int]
    # The facts that became part of others.
    merged: dict[int, int]

    def now(self, fact_id: int) -> int:
        while fact_id in self.merged:
            fact_id = self.merged[fact_id]
        return fact_id


async def reconcile(
    change: Change,
    runtime: Runtime,
    new: Sequence[Evidence] = (),
    fact_ids: Collection[int] = (),
    embedded: Embedded | None = None,
) -> Reconciled:
    """File new evidence, and look again at facts whose evidence or standing has changed."""
    reconciled = Reconciled(Counter(), {}, {})
    touched_ids = set(fact_ids)
    for _ in range(_REPLAYS):
        times: list[datetime | None] = [one.at for one in new]
        if touched_ids:
            times.append(await change.value("evidence.earliest", ids=list(touched_ids)))
        if not (since := min(filter(None, times), default=None)):
            break
        around = await gather(change, new, touched_ids, since)
        judgements = Judgements(around.updates, around.recorded)
        spans = replay([*around.evidence, *new], around.endings(), around.rulings, judgements)
        writer = TimelineWriter(change, runtime, around, spans, touched_ids)
        await writer.write(embedded or {})
        reconciled.counts.update(writer.counts)
        reconciled.merged.update(writer.merged)
        for span in spans:
            arrived = [one for one in span.evidence if one.fact_id is None]
            reconciled.filed.update(dict.fromkeys(arrived, writer.ids[span]))
        new, touched_ids = (), set(writer.prolonged())
    reconciled.filed.update(
        {one: reconciled.now(fact_id) for one, fact_id in reconciled.filed.items()}
    )
    return reconciled


async def reconcile_after(change: Change, runtime: Runtime, ids: Sequence[int]) -> None:
    """After records of any kind were forgotten or restored, and before any is erased."""
    ids = [*ids, *await versions.settle(change, ids)]
    affected: list[int] = await change.value("timeline.affected", ids=ids)
    for start in range(0, len(affected), FACTS_A_REPLAY):
        some = affected[start : start + FACTS_A_REPLAY]
        # Those that are still there are given their topics again.
        await topics.remove(change, some)
        await reconcile(change, runtime, fact_ids=some)
    linked = await change.value("strain.linked_by", ids=ids)
    await strain.refresh(change, {*affected, *linked}, spread=False)
