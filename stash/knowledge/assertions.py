"""Facts that no reasoner proposed: confirmed hypotheses, corrections and imports."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from stash.domain.english import read_assertion, relate
from stash.domain.episodes import NewEpisode
from stash.domain.evidence import Evidence
from stash.domain.gates import Policy, SourceEpisode
from stash.domain.records import ASSERTED, Kind, NewRecord
from stash.domain.statements import Relation, Statement
from stash.knowledge import indexing, rulings
from stash.knowledge.episodes import store_episodes
from stash.knowledge.indexing import Embedded
from stash.knowledge.neighbourhood import ALWAYS
from stash.knowledge.reconciling import FACTS_A_REPLAY, reconcile
from stash.recall.index import Prepared
from stash.runtime import Runtime
from stash.store import contradictions, evidence, facts, topics
from stash.store.changes import Change
from stash.store.contradictions import Resolution


class Draft(NamedTuple):
    episode: NewEpisode
    statement: Statement
    prepared: Prepared


async def draft_assertion(
    runtime: Runtime, text: str, *, source: str, confidence: float = 0.9, speaker: str | None = None
) -> Draft:
    """Read and embed a sentence, with no transaction open."""
    statement = await asyncio.to_thread(read_assertion, text, datetime.now(UTC), speaker)
    [prepared] = await runtime.index.prepare([text])
    statement = replace(statement, content=text, confidence=confidence, tentative=False)
    return Draft(NewEpisode(text, source=source), statement, prepared)


async def record(change: Change, runtime: Runtime, draft: Draft) -> Evidence:
    """Store the episode that records an assertion."""
    [episode_id] = await store_episodes(change, runtime.index, [draft.episode], [draft.prepared])
    [row] = await change.rows("evidence.episodes", ids=[episode_id])
    support = SourceEpisode(**row).support(draft.statement.confidence)
    statement = replace(draft.statement, quote="")
    return Evidence(
        episode_id, 0, statement, draft.episode.content, support, Policy.ASSERTED, ASSERTED, start=0
    )


async def assert_fact(change: Change, runtime: Runtime, draft: Draft) -> int:
    """The fact that says this: a new one, or one that was there and now has more evidence."""
    one = await record(change, runtime, draft)
    reconciled = await reconcile(
        change, runtime, [one], embedded={draft.episode.content: draft.prepared}
    )
    return reconciled.filed[one]


async def found(
    change: Change, runtime: Runtime, given: Sequence[Evidence], embedded: Embedded
) -> list[int]:
    """Store a fact for each piece of evidence, for the caller to reconcile."""
    ids = await change.add(
        [
            NewRecord(
                Kind.FACT,
                one.statement.content,
                confidence=one.support.weight,
                occurred_at=one.since,
                expires_at=one.support.expires_at,
            )
            for one in given
        ]
    )
    filings = list(zip(ids, given, strict=True))
    await facts.describe(change, {fact_id: one.statement for fact_id, one in filings})
    await evidence.add(change, filings)
    texts = {fact_id: one.statement.content for fact_id, one in filings}
    await indexing.index(change, runtime, texts, embedded)
    return ids


async def adopt(
    change: Change, runtime: Runtime, fact_ids: Sequence[int], *, trusted: bool = False
) -> dict[int, int]:
    """Bring facts that were copied in into the timeline, and return the id that each now has.

    One that says what a local fact says joins it. One that clashes with a local fact disputes it
    or, if trusted, supersedes it.
    """
    await change.run("evidence.mark_adopted", ids=fact_ids, apart=True)
    now: dict[int, int] = {}
    for start in range(0, len(fact_ids), FACTS_A_REPLAY):
        some = fact_ids[start : start + FACTS_A_REPLAY]
        same = await _local_equals(change, some)
        if same:
            await change.run("evidence.mark_adopted", ids=list(same), apart=False)
            await facts.merge(change, same)
        reconciled = await reconcile(change, runtime, fact_ids={same.get(i, i) for i in some})
        now = {old: reconciled.now(new) for old, new in now.items()} if reconciled.merged else now
        now |= {fact_id: reconciled.now(same.get(fact_id, fact_id)) for fact_id in some}
        if trusted:
            await _overrule(change, runtime, [i for i in some if now[i] == i])
    return now


async def _local_equals(change: Change, fact_ids: Sequence[int]) -> dict[int, int]:
    """For each of these facts that holds, a local one that holds and says the same."""
    holding = set(await change.value("adoption.holding", ids=fact_ids, adopted=True))
    filed = await evidence.load(change, dict.fromkeys(holding, ALWAYS))
    firsts = {one.fact_id: one for one in sorted(filed, key=lambda one: one.order, reverse=True)}
    equals = [
        (one.fact_id, nominee.fact_id)
        for nominee in await topics.nominate(change, list(firsts.values()))
        for one in nominee.askers
        if one.fact_id and relate(nominee.statement, one.statement) is Relation.SAME
    ]
    local = set(await change.value("adoption.holding", ids=[i for _, i in equals], adopted=False))
    return {fact_id: other for fact_id, other in sorted(equals) if other in local}


async def _overrule(change: Change, runtime: Runtime, fact_ids: Sequence[int]) -> None:
    """A fact is disputed with only a few rivals at a time, so this goes on until none is left."""
    while True:
        pairs = await contradictions.of_facts(change, fact_ids)
        pairs = [pair for pair in pairs if pair.open and not pair.forgotten]
        ends = list({fact_id for pair in pairs for fact_id in pair.ends})
        local = set(await change.value("adoption.holding", ids=ends, adopted=False))
        if not (pairs := [pair for pair in pairs if len(pair.ends & local) == 1]):
            return
        if newer := [pair for pair in pairs if pair.old_id in local]:
            await rulings.resolve(change, runtime, newer, Resolution.NEW)
        else:
            await rulings.resolve(change, runtime, pairs, Resolution.OLD)
