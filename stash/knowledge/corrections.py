"""Replaces a fact or an episode, keeping the old one as history."""

import asyncio
from dataclasses import replace

from stash.domain.english import STATES, entity_key, terms
from stash.domain.episodes import NewEpisode
from stash.domain.records import Source
from stash.domain.statements import MARK, Statement
from stash.knowledge import assertions, forgetting, redaction, rulings, standing
from stash.knowledge.assertions import Draft
from stash.knowledge.episodes import store_episodes
from stash.knowledge.reconciling import reconcile_after
from stash.recall.index import Prepared
from stash.runtime import Runtime
from stash.store import facts, tombstones
from stash.store.changes import Change
from stash.store.contradictions import Method, Resolution
from stash.store.facts import Fact


async def correct_fact(
    change: Change, runtime: Runtime, old_id: int, draft: Draft
) -> tuple[int, int]:
    """The old fact holds until the new begins. Returns the new fact, and the episode for it."""
    [old] = await facts.load(change.connection, change.namespace_id, [old_id])
    draft = draft._replace(statement=_filed_like(draft.statement, old))
    embedded = {draft.statement.content: draft.prepared}
    one = await assertions.record(change, runtime, draft)
    [new_id] = await assertions.found(change, runtime, [one], embedded)
    ruling_id, reconciled = await rulings.rule(
        change, runtime, old_id, new_id, Resolution.NEW, Method.CORRECTION
    )
    await change.cite([(ruling_id, Source(one.episode_id))])
    return reconciled.now(new_id), one.episode_id


async def correct_episode(
    change: Change,
    runtime: Runtime,
    old_id: int,
    episode: NewEpisode,
    prepared: Prepared,
    *,
    is_typed: bool = False,
) -> int:
    """The old text stops counting at once, and what quotes words that remain carries over.

    Unless a caller typed the new text, what was forgotten or erased from the old stays out of it.
    """
    if episode.ref and not is_typed:
        content = await tombstones.without_erased(change, episode.ref, episode.content) or MARK
        if content != episode.content:
            claims = [claim for claim in episode.claims if claim.value in content]
            episode = replace(episode, content=content, claims=claims)
            prepared = await asyncio.to_thread(runtime.index.deferred, content)
    [new_id] = await store_episodes(change, runtime.index, [replace(episode, ref=None)], [prepared])
    await change.run("versions.add", old_id=old_id, new_id=new_id)
    is_cut = await redaction.carry_over(change, old_id, new_id, is_typed=is_typed)
    await standing.hand_down(change, old_id, new_id)
    await reconcile_after(change, runtime, [old_id])
    if is_cut:
        await forgetting.follow_cuts(change, runtime, new_id)
    return new_id


def _filed_like(new: Statement, old: Fact) -> Statement:
    """A correction that still speaks of the old entity and property is found under their names."""
    entity = entity_key(old["entity"])
    if entity == entity_key(new.entity) or entity not in entity_key(new.content):
        return new
    wanted = set(terms(old["property"].replace("_", " ")))
    if new.property == STATES or (wanted and wanted <= set(terms(new.entity))):
        return replace(new, entity=old["entity"], property=old["property"])
    return new
