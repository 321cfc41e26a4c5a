"""Episodes become facts, and with them contradictions, relationships and stated causes."""

import asyncio
from collections.abc import Sequence
from functools import partial

from stash.domain.gates import Proposal, read_claims
from stash.domain.records import Kind
from stash.domain.roles import is_trusted
from stash.knowledge import proposals as knowledge
from stash.store.changes import Change
from stash_worker import derived
from stash_worker.material import as_episodes, with_context
from stash_worker.reasoners.base import Episode, Extraction, Reasoner
from stash_worker.stage import NEW, Batch, Counts, Event, Plan, Stage
from stash_worker.stages import causes


def stage(reasoner: Reasoner) -> Stage:
    return Stage("facts", {Kind.EPISODE}, NEW, partial(_think, reasoner), reasoner.portions.read)


async def _think(reasoner: Reasoner, batch: Batch) -> Plan:
    episodes = await as_episodes(batch, batch.records)
    if reasoner.reads_meaning:
        episodes = await with_context(batch, episodes)
    readable = [episode for episode in episodes if is_trusted(episode.role) and episode.has_words]
    extraction = await reasoner.read(readable)
    # What is applied replaces what an episode gave before, so half an answer must not.
    held_back = extraction.unanswered.intersection(batch.redo)
    episodes = [episode for episode in episodes if episode.id not in held_back]
    ids = [episode.id for episode in episodes]
    readings = {key: reading for key, reading in extraction.readings.items() if key in ids}
    stated = await causes.resolve(batch, readings)
    proposals = await asyncio.to_thread(_proposals, episodes, extraction, reasoner)
    proposals += stated.proposals
    prepared = await knowledge.embed(batch.runtime, batch.namespace_id, proposals)

    async def write(change: Change) -> Counts:
        outcome = await knowledge.apply(
            change, batch.runtime, ids, proposals, prepared, reasoner.origin
        )
        facts = {
            (proposal.episode_id, proposal.statement): fact_id
            for proposal, fact_id in zip(proposals, outcome.fact_ids, strict=True)
            if fact_id
        }
        redone = set(batch.redo).intersection(ids)
        links = await causes.write(change, stated.links(facts), redone, reasoner.origin)
        again = {fact_id for (episode_id, _), fact_id in facts.items() if episode_id in redone}
        await derived.look_again(change, again, Event.REDO)
        read = len(set(ids) - extraction.unanswered)
        return {**outcome.counts, "episodes_read": read, "causal_links_found": links}

    context = [turn for episode in readable for turn in episode.before]
    return Plan(write, [*stated.consulted, *context], extraction.unanswered)


def _proposals(
    episodes: Sequence[Episode], extraction: Extraction, reasoner: Reasoner
) -> list[Proposal]:
    proposals = []
    for episode in episodes:
        claimed = read_claims(episode.claims, episode.text, episode.speaker, episode.occurred_at)
        for claim, statement in zip(episode.claims, claimed, strict=True):
            verdict = extraction.verdicts.get((episode.id, claim))
            if verdict or episode.id not in extraction.unanswered:
                proposals.append(Proposal(episode.id, statement, claimed=True, verdict=verdict))
        if reading := extraction.readings.get(episode.id):
            context = " ".join(f"{turn.speaker}: {turn.text}" for turn in episode.before)
            propose = partial(Proposal, by_rule=not reasoner.reads_meaning, context=context)
            proposals += [propose(episode.id, statement) for statement in reading.statements]
    return proposals
