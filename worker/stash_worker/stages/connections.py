"""Patterns, the hypotheses that they suggest, and causes that no one episode states."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from stash.database.queries import Connection
from stash.domain.records import Kind, NewRecord, Source
from stash.knowledge import decay
from stash.store import hypotheses
from stash.store.changes import Change
from stash_worker import derived
from stash_worker.material import facts_about, holding_facts
from stash_worker.reasoners.base import Fact, Pattern, Reasoner
from stash_worker.reasoners.builtin import patterns as rules
from stash_worker.stage import NEW, Batch, Counts, Event, Plan, Stage
from stash_worker.stages import causes

_WITH_TRAIT = 12
_ABOUT_ENTITY = 20
_NEAREST = 4
_NEAR_ENOUGH = 0.3
_PROPOSED_CONFIDENCE = 0.4


def stage(reasoner: Reasoner) -> Stage:
    think = partial(_think, reasoner)
    return Stage("connections", {Kind.FACT}, NEW, think, reasoner.portions.connect)


async def _think(reasoner: Reasoner, batch: Batch) -> Plan:
    async with batch.runtime.database.connect() as connection:
        new = await holding_facts(connection, batch.namespace_id, batch.ids)
        related = await _related(connection, batch, new, by_meaning=reasoner.reads_meaning)
        known = await holding_facts(connection, batch.namespace_id, related)
    found = await reasoner.connect(new, known)

    async def write(change: Change) -> Counts:
        redone = set(batch.redo) - found.unanswered
        links = await causes.write(change, found.causes, redone, reasoner.origin)
        counts = await _write_patterns(batch, change, found.patterns, reasoner.origin)
        await derived.drop_leftovers(change, Kind.PATTERN, redone, (), reasoner.origin)
        return {"causal_links_found": links, **counts}

    cited = {fact_id for pattern in found.patterns for fact_id in pattern.fact_ids}
    # A model may work into its wording any fact that it was shown.
    consulted = [fact for fact in known if reasoner.reads_meaning or fact.id in cited]
    return Plan(write, consulted, found.unanswered)


async def _related(
    connection: Connection, batch: Batch, new: Sequence[Fact], *, by_meaning: bool
) -> list[int]:
    """The ids of other facts worth seeing beside the new ones, likeliest first."""
    namespace_id, ids = batch.namespace_id, [fact.id for fact in new]
    related: list[int] = []
    if by_meaning:
        near = await batch.runtime.index.similar(connection, namespace_id, ids, Kind.FACT, _NEAREST)
        ranked = sorted(
            (rank, -fact.cosine, fact.id)
            for each in near.values()
            for rank, fact in enumerate(each)
            if fact.cosine >= _NEAR_ENOUGH
        )
        related += [fact_id for *_, fact_id in ranked]
    related += await connection.value(
        "connections.with_trait",
        namespace_id=namespace_id,
        ids=ids,
        limit=_WITH_TRAIT,
        fewest=rules.FEWEST,
    )
    entities = [fact.entity_key for fact in new if by_meaning or rules.is_trouble(fact)]
    related += await facts_about(connection, namespace_id, entities, _ABOUT_ENTITY)
    return [fact_id for fact_id in dict.fromkeys(related) if fact_id not in ids]


async def _write_patterns(
    batch: Batch, change: Change, patterns: Sequence[Pattern], origin: str
) -> dict[str, int]:
    if not patterns:
        return {}
    themed = {await _theme(change, pattern): pattern for pattern in patterns}
    records = {
        theme: NewRecord(
            Kind.PATTERN,
            pattern.content,
            confidence=pattern.confidence,
            origin=origin,
            sources=[Source(fact_id) for fact_id in pattern.fact_ids],
        )
        for theme, pattern in themed.items()
    }
    added, revised = await derived.put(change, batch.runtime.index, records)
    proposed = await _propose(change, {theme: themed[theme] for theme in added}, origin)
    await decay.start(change, [*added.values(), *revised.values(), *proposed])
    return {"patterns_found": len(added), "hypotheses_proposed": len(proposed)}


async def _theme(change: Change, pattern: Pattern) -> int:
    """A pattern that shares two facts with an earlier one is a new version of it."""
    if pattern.theme:
        return derived.theme_of(pattern.theme)
    for earlier in await change.rows("connections.patterns", ids=pattern.fact_ids):
        if earlier["theme"] and len(set(pattern.fact_ids).intersection(earlier["fact_ids"])) >= 2:
            return int(earlier["theme"])
    return derived.theme_of(sorted(pattern.fact_ids)[:2])


async def _propose(change: Change, patterns: Mapping[int, Pattern], origin: str) -> Collection[int]:
    """Each theme's hypothesis is proposed once. From then on it is the caller's to refine."""
    themed = {derived.theme_of("hypothesis", theme): each for theme, each in patterns.items()}
    known = await derived.with_themes(change, themed)
    ids = {
        theme: await hypotheses.add(
            change, *pattern.conjecture, _PROPOSED_CONFIDENCE, pattern.fact_ids, origin
        )
        for theme, pattern in themed.items()
        if pattern.conjecture and not known[theme]
    }
    await change.run("derived.add_themes", ids=list(ids.values()), themes=list(ids))
    return ids.values()


async def _keep_up(batch: Batch) -> Plan:
    """A pattern holds while all its facts do. One that lost a fact is looked for among the rest."""

    async def write(change: Change) -> Counts:
        survivors = set()
        for pattern in await change.rows("connections.patterns", ids=batch.ids):
            status = "current" if pattern["holding_ids"] == pattern["fact_ids"] else "superseded"
            turns = pattern["is_live"] and pattern["status"] not in (status, "expired")
            if turns:
                await change.set_status([pattern["id"]], status)
            if (turns or pattern["id"] in batch.ids) and len(pattern["holding_ids"]) >= 2:
                survivors.add(pattern["holding_ids"][0])
        await derived.look_again(change, survivors, Event.ADDED)
        return {}

    return Plan(write)


UPKEEP = (
    Stage("outdated_patterns", {Kind.FACT}, {Event.CHANGED}, _keep_up),
    Stage("forgotten_patterns", {Kind.PATTERN}, {Event.FORGOTTEN, Event.RESTORED}, _keep_up),
)
