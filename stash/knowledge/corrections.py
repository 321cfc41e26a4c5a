"""Replaces a fact or an episode, keeping the old one as history."""

from dataclasses import replace

from stash.domain.english.reading import STATES
from stash.domain.english.words import entity_key, terms
from stash.domain.episodes import NewEpisode
from stash.domain.records import Source
from stash.domain.statements import Statement
from stash.knowledge import assertions, rulings
from stash.knowledge.assertions import Draft
from stash.knowledge.episodes import store_episodes
from stash.knowledge.reconciling import reconcile_after
from stash.recall.index import Prepared
from stash.runtime import Runtime
from stash.store import facts
from stash.store.changes import Change
from stash.store.contradictions import Method, Resolution
from stash.store.facts import Fact


async def correct_fact(
    change: Change, runtime: Runtime, old_id: int, draft: Draft
) -> tuple[int, int]:
    """The old fact holds until now. Returns the new fact, and the episode to forget to undo it."""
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
    change: Change, runtime: Runtime, old_id: int, episode: NewEpisode, prepared: Prepared
) -> int:
    """The old text stops counting at once. Facts that the new text also gives keep their ids."""
    [new_id] = await store_episodes(change, runtime.index, [replace(episode, ref=None)], [prepared])
    await change.run("versions.add", old_id=old_id, new_id=new_id)
    await reconcile_after(change, runtime, [old_id])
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
