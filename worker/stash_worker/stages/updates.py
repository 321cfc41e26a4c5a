"""Compares each episode with the stored notes most like it, to find what it outdates."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from stash.database.queries import Row
from stash.domain.records import Kind, Record
from stash.domain.roles import is_trusted
from stash.domain.updates import BINDING, Status, Update, overlap
from stash.knowledge.reconciling import reconcile
from stash.recall import passages, related
from stash.store import cascade, records, updates
from stash.store.changes import Actor, Change
from stash.store.updates import NewUpdate
from stash_worker.material import as_episodes
from stash_worker.reasoners.base import Episode, Reasoner
from stash_worker.reasoners.comparisons import Compared, Comparison, Excerpt, Outdating
from stash_worker.stage import Batch, Counts, Event, Plan, Stage

NAME = "updates"
# So many notes are compared, of those that are at least this nearly as alike as the most alike.
_NOMINATED, _NEARLY = 4, 0.7
# Of a long document, so many passages are compared: about its first 20 KB.
_PASSAGES = 32
_RULE_STATUSES = (Status.NOMINATED, Status.AGREED, Status.DISMISSED)


def stage(reasoner: Reasoner) -> Stage:
    return Stage(NAME, {Kind.EPISODE}, {Event.QUEUED}, partial(_think, reasoner))


async def _think(reasoner: Reasoner, batch: Batch) -> Plan:
    ids = [record.id for record in batch.records]
    async with batch.runtime.database.connect() as connection:
        rows = await related.fetch(connection, batch.namespace_id, ids, _PASSAGES)
        known = await updates.of_episodes(
            Change(connection, batch.namespace_id, Actor("worker", NAME)), ids
        )
        nominated = [u for u in known if u.status == Status.NOMINATED and u.has_begun]
        others = {row["other_id"] for row in rows if row["is_older"]}.union(
            *((u.old_id, u.new_id) for u in nominated)
        )
        others -= set(
            await connection.value(
                "updates.unreadable", namespace_id=batch.namespace_id, ids=list(others)
            )
        )
        consulted = await records.load(connection, batch.namespace_id, list(others - set(ids)))
    stored = {record.id: record for record in [*batch.records, *consulted]}
    episodes = {each.id: each for each in await as_episodes(batch, list(stored.values()))}
    nominated = [u for u in nominated if u.old_id in episodes and u.new_id in episodes]
    comparisons = [_nomination(update, episodes) for update in nominated]
    comparisons += await asyncio.to_thread(list, _comparisons(rows, stored, episodes))
    compared = await reasoner.compare(batch.runtime, comparisons)
    unanswered = {end.id for pair in compared.unanswered for end in (pair.old, pair.new)} & set(ids)

    # An episode that arrived late may be what a newer one outdates, so that one is read again.
    newer = await asyncio.to_thread(related.rank, rows, older=False)
    again = {other.id for near in newer.values() for other in near}.difference(ids)

    async def write(change: Change) -> Counts:
        await change.run("queue.add", ids=list(again))
        decided = [u for u in nominated if unanswered.isdisjoint((u.old_id, u.new_id))]
        await _decide_nominations(change, decided, compared)
        before = await updates.of_episodes(change, ids)
        await _reconcile(change, batch, before)
        findings = await _admissible(change, compared.findings)
        changed = await _replace(change, set(ids) - unanswered, before, findings, compared.origin)
        await _reconcile(change, batch, changed)
        return {"updates_found": len(findings)}

    return Plan(write, consulted, unanswered)


def _nomination(update: Update, episodes: Mapping[int, Episode]) -> Comparison:
    old, new = (
        Excerpt(id_, 0, quote, episodes[id_].occurred_at, episodes[id_].speaker)
        for id_, quote in ((update.old_id, update.old_quote), (update.new_id, update.new_quote))
    )
    return Comparison(old, new, nomination_id=update.id)


def _comparisons(
    rows: Sequence[Row], stored: Mapping[int, Record], episodes: Mapping[int, Episode]
) -> Iterator[Comparison]:
    for (episode_id, start), near in sorted(related.rank(rows).items()):
        episode = episodes.get(episode_id)
        if not (episode and is_trusted(episode.role)):
            continue
        window = stored[episode_id].content[start : start + 2 * passages.PASSAGE_BYTES]
        own = Excerpt(
            episode_id,
            start,
            next(passages.split(window)).text,
            episode.occurred_at,
            episode.speaker,
        )
        for other in near[:_NOMINATED]:
            if other.likeness < _NEARLY * near[0].likeness:
                break
            # What Stash itself returned is no evidence for anything.
            if other.id in episodes and own.text in episode.text:
                yield Comparison(Excerpt(*other[:5]), own, is_nearest=other is near[0])


async def _decide_nominations(change: Change, open_: Sequence[Update], compared: Compared) -> None:
    agreed = {f.comparison.nomination_id for f in compared.findings if f.status != Status.SAME}
    still_open = await records.load(change.connection, change.namespace_id, [u.id for u in open_])
    for status, agrees in ((Status.AGREED, True), (Status.DISMISSED, False)):
        ids = [
            r.id for r in still_open if r.status == Status.NOMINATED and (r.id in agreed) == agrees
        ]
        await updates.decide(change, ids, status, compared.origin)


async def _admissible(change: Change, findings: Sequence[Outdating]) -> list[NewUpdate]:
    """Leaves out what the facts already show, and what can be said only of facts that are not."""
    findings = [finding for finding in findings if not finding.comparison.nomination_id]
    rows = await change.rows(
        "updates.circumstances",
        old_ids=[finding.old.id for finding in findings],
        old_quotes=[finding.old.quote for finding in findings],
        new_ids=[finding.new.id for finding in findings],
        new_quotes=[finding.new.quote for finding in findings],
    )
    admitted = []
    for (pair, old, new, status, confidence), row in zip(findings, rows, strict=True):
        if status is Status.CONFLICT and not row["have_facts"]:
            status = Status.POSSIBLE
        if status is Status.CONFIRMED and row["is_foreign"]:
            status = Status.POSSIBLE
        is_known = status is Status.POSSIBLE and row["are_joined"]
        if not is_known and (row["have_facts"] or status is not Status.SAME):
            admitted.append(NewUpdate(old, new, pair.new.occurred_at, status, confidence))
    return admitted


async def _replace(
    change: Change, ids: set[int], before: Sequence[Update], found: Sequence[NewUpdate], origin: str
) -> list[Update]:
    """Make these the findings for the episodes. Returns the updates that came or went."""
    decided = [update for update in before if update.asserted]
    stale = {
        (u.old_id, u.old_quote, u.new_id, u.status): u
        for u in before
        if u.new_id in ids and not u.asserted and u.status not in _RULE_STATUSES
    }
    wanted = {
        (each.old.id, each.old.quote or "", each.new.id, str(each.status)): each
        for each in found
        if each.new.id in ids
        and not any(
            (u.old_id, u.new_id) == (each.old.id, each.new.id)
            and overlap(u.old_quote, each.old.quote or "")
            for u in decided
        )
    }
    gone = [update for key, update in stale.items() if key not in wanted]
    await cascade.delete(change, [update.id for update in gone])
    added = await updates.add(change, [wanted[key] for key in wanted if key not in stale], origin)
    now = await updates.of_episodes(change, ids) if added else []
    return [*gone, *(update for update in now if update.id in added)]


async def _reconcile(change: Change, batch: Batch, found: Sequence[Update]) -> None:
    binding = (Status.AGREED, *BINDING)
    fact_ids = {i for update in found if update.status in binding for i in update.fact_ids}
    await reconcile(change, batch.runtime, fact_ids=fact_ids)
