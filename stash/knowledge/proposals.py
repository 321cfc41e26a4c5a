"""Takes what a reasoner and the callers propose for some episodes through the gates."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from stash.domain.english import relate, terms
from stash.domain.evidence import Evidence
from stash.domain.gates import Held, Policy, Promoted, Proposal, SourceEpisode, check
from stash.domain.statements import Relation
from stash.knowledge import claims, indexing
from stash.knowledge.claims import CLAIMED, NewClaim
from stash.knowledge.indexing import Embedded
from stash.knowledge.reconciling import reconcile
from stash.runtime import Runtime
from stash.store import cascade, evidence, strain
from stash.store.changes import Change
from stash.store.evidence import Filed


class Outcome(NamedTuple):
    counts: Counter[str]
    # For each proposal, the fact that it became or added to.
    fact_ids: list[int | None]


async def embed(runtime: Runtime, namespace_id: int, proposals: Sequence[Proposal]) -> Embedded:
    """A fact that is its whole episode word for word takes the episode's vectors."""
    texts = [proposal.statement.content for proposal in proposals]
    episode_ids = [proposal.episode_id for proposal in proposals]
    reused = await runtime.index.reuse(namespace_id, dict(zip(episode_ids, texts, strict=True)))
    return {**reused, **await indexing.prepare(runtime, (t for t in texts if t not in reused))}


async def apply(
    change: Change,
    runtime: Runtime,
    episode_ids: Sequence[int],
    proposals: Sequence[Proposal],
    embedded: Embedded,
    origin: str,
) -> Outcome:
    """Make the proposals that pass all that is derived from these episodes.

    What was derived from them before keeps its id if it is proposed again, and otherwise goes,
    unless a person asserted it, forgot it, ruled on it or built on it.
    """
    rows = await change.rows("evidence.episodes", ids=list(set(episode_ids)))
    episodes = {row["id"]: SourceEpisode(**row) for row in rows}
    corrected = [episode.corrects_id for episode in episodes.values() if episode.corrects_id]
    before: dict[int | None, list[Filed]] = defaultdict(list)
    for taken in await evidence.filed(change, [*episodes, *corrected]):
        before[taken.episode_id].append(taken)
        if taken.policy in (Policy.ASSERTED, Policy.IMPORTED):
            episodes.pop(taken.episode_id, None)

    passed, held = await asyncio.to_thread(_check, proposals, episodes, origin)
    supported = await claims.keep(change, runtime, list(episodes), held, embedded)
    found = list(dict.fromkeys([*passed.values(), *supported]))
    earlier = {
        one: old
        for one in found
        if (episode := episodes.get(one.episode_id))
        and (old := _earlier(one, [*before[episode.id], *before[episode.corrects_id]]))
        and not (old.forgotten and old.episode_id != episode.id)
    }
    outdated = [old for episode_id in episodes for old in before[episode_id] if not old.forgotten]
    touched_ids = await _replace(change, earlier, outdated)
    reconciled = await reconcile(
        change, runtime, [one for one in found if one not in earlier], touched_ids, embedded
    )
    filed = reconciled.filed | {
        one: reconciled.now(old.fact_id) for one, old in earlier.items() if not old.forgotten
    }
    fact_ids = [filed.get(passed[at]) if at in passed else None for at in range(len(proposals))]
    reconciled.counts["claims_held"] = len(held)
    return Outcome(reconciled.counts, fact_ids)


def _check(
    proposals: Sequence[Proposal], episodes: Mapping[int, SourceEpisode], origin: str
) -> tuple[dict[int, Evidence], list[NewClaim]]:
    """The evidence that each proposal gives, by its place in the list, and what was held back."""
    checked: dict[int, dict[int, Promoted | Held]] = defaultdict(dict)
    for at, proposal in enumerate(proposals):
        if (episode := episodes.get(proposal.episode_id)) and (result := check(proposal, episode)):
            checked[episode.id][at] = result
    passed: dict[int, Evidence] = {}
    held: list[NewClaim] = []
    for episode_id, results in checked.items():
        episode = episodes[episode_id]
        claimed: list[int] = []
        for position, at in enumerate(sorted(results, key=lambda at: results[at].start or 0)):
            result, source = results[at], CLAIMED if proposals[at].claimed else origin
            if isinstance(result, Held):
                held.append(NewClaim(episode, position, result, source))
                continue
            statement = replace(result.statement, quote="")
            support = episode.support(statement.confidence)
            passed[at] = Evidence(
                episode_id,
                position,
                statement,
                result.statement.quote,
                support,
                result.policy,
                source,
                start=result.start,
            )
            claimed += [at] if proposals[at].claimed else []
        # Where the caller and the reasoner read the same thing, the caller's reading stands.
        for at in (results.keys() & passed.keys()).difference(claimed) if claimed else ():
            twins = (passed[other] for other in claimed if _is_twin(passed[at], passed[other]))
            passed[at] = next(twins, passed[at])
    return passed, held


def _earlier(one: Evidence, before: Sequence[Filed]) -> Filed | None:
    """The earlier reading of the same thing, in this episode or in the one that it corrects."""
    if same := [old for old in before if old.statement.content == one.statement.content]:
        return min(same, key=lambda old: abs(old.position - one.position))
    words = set(terms(one.statement.value)) if before else set()
    alike = (old for old in before if words <= set(terms(old.quote)) or old.quote == one.quote)
    return next((old for old in alike if _is_twin(one, old)), None)


def _is_twin(one: Evidence, other: Evidence | Filed) -> bool:
    """Two readings of one thing, which different readers may have put in different terms."""
    first, second = one.statement, other.statement
    if relate(second, first) is Relation.SAME:
        return True
    if first.negated != second.negated or not (
        one.quote in other.quote or other.quote in one.quote
    ):
        return False
    these, those = (set(terms(f"{each.entity} {each.value}")) for each in (first, second))
    return bool(these and those) and (these <= those or those <= these)


async def _replace(
    change: Change, earlier: Mapping[Evidence, Filed], outdated: Sequence[Filed]
) -> Collection[int]:
    """File new readings under the facts that the old ones made. Returns the facts to look at."""
    renewed = [(old.fact_id, one) for one, old in earlier.items() if not old.forgotten]
    old_readings: dict[tuple[int, int], list[Filed]] = defaultdict(list)
    new_readings: dict[tuple[int, int], list[Evidence]] = defaultdict(list)
    for old in outdated:
        old_readings[old.fact_id, old.episode_id].append(old)
    for fact_id, one in renewed:
        new_readings[fact_id, one.episode_id].append(one)

    def essence(readings: Sequence[Evidence | Filed]) -> set[object]:
        return {(each.position, each.statement, each.origin) for each in readings}

    dropped = old_readings.keys() - new_readings.keys()
    losing = list({fact_id for fact_id, _ in dropped})
    relied_on = await change.value("evidence.relied_on", ids=losing) if losing else ()
    differing = [key for key in dropped if key[0] not in relied_on] + [
        key for key, new in new_readings.items() if essence(new) != essence(old_readings[key])
    ]
    if not differing:
        return ()
    touched_ids = {fact_id for fact_id, _ in differing}
    touched_ids.update(await change.value("timeline.partners", ids=list(touched_ids)))
    await evidence.remove(change, [old for key in differing for old in old_readings[key]])
    await evidence.add(change, [(key[0], one) for key in differing for one in new_readings[key]])
    if losing and (baseless := await change.value("evidence.baseless", ids=losing)):
        ties = await change.rows("links.of_facts", ids=baseless)
        await cascade.delete(change, baseless)
        await strain.refresh(change, {tie["other_id"] for tie in ties}, spread=False)
    return touched_ids
