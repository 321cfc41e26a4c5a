"""Keeps facts equal to what their evidence and people's decisions say."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from stash.domain.evidence import Evidence
from stash.domain.timeline import replay
from stash.knowledge.neighbourhood import gather
from stash.knowledge.recording import Recording
from stash.knowledge.wording import Embedded
from stash.runtime import Runtime
from stash.store import strain, topics, versions
from stash.store.changes import Change

FACTS_A_REPLAY = 200
# A fact that holds again can meet facts that the first replay had no reason to read.
_REPLAYS = 3


class Settled(NamedTuple):
    counts: Counter[str]
    # The fact that each piece of new evidence is filed under.
    filed: dict[Evidence, int]
    # The facts that became part of others.
    merged: dict[int, int]

    def now(self, fact_id: int) -> int:
        while fact_id in self.merged:
            fact_id = self.merged[fact_id]
        return fact_id


async def settle(
    change: Change,
    runtime: Runtime,
    new: Sequence[Evidence] = (),
    fact_ids: Collection[int] = (),
    embedded: Embedded | None = None,
) -> Settled:
    """File new evidence, and look again at facts whose evidence or standing has changed."""
    settled = Settled(Counter(), {}, {})
    suspects = set(fact_ids)
    for _ in range(_REPLAYS):
        times: list[datetime | None] = [one.at for one in new]
        if suspects:
            times.append(await change.value("evidence.earliest", ids=list(suspects)))
        if not (since := min(filter(None, times), default=None)):
            break
        around = await gather(change, new, suspects, since)
        spans = replay([*around.evidence, *new], around.endings(), around.rulings)
        recording = Recording(change, runtime, around, spans, suspects)
        await recording.write(embedded or {})
        settled.counts.update(recording.counts)
        settled.merged.update(recording.merged)
        for span in spans:
            arrived = [one for one in span.evidence if one.fact_id is None]
            settled.filed.update(dict.fromkeys(arrived, recording.ids[span]))
        new, suspects = (), set(recording.unsettled())
    settled.filed.update({one: settled.now(fact_id) for one, fact_id in settled.filed.items()})
    return settled


async def resettle(change: Change, runtime: Runtime, ids: Sequence[int]) -> None:
    """After records of any kind were forgotten or restored, and before any is erased."""
    ids = [*ids, *await versions.settle(change, ids)]
    affected: list[int] = await change.value("timeline.affected", ids=ids)
    for start in range(0, len(affected), FACTS_A_REPLAY):
        some = affected[start : start + FACTS_A_REPLAY]
        # Those that are still there are given their topics again.
        await topics.remove(change, some)
        await settle(change, runtime, fact_ids=some)
    linked = await change.value("strain.linked_by", ids=ids)
    await strain.refresh(change, {*affected, *linked}, spread=False)
