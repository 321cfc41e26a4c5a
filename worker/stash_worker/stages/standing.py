"""Marks the rules, preferences, health facts and facts of identity in what a user said."""

import asyncio
from collections.abc import Sequence
from functools import partial
from itertools import islice

from pgvector import HalfVector

from stash.domain.english import own_sentences
from stash.domain.limits import KB
from stash.domain.records import Kind, Source
from stash.domain.roles import is_trusted
from stash.knowledge import standing
from stash.knowledge.standing import Standing
from stash.providers.judge import Judge
from stash.store import cascade
from stash.store.changes import Change
from stash_worker.material import as_episodes
from stash_worker.reasoners.base import Episode, Reasoner
from stash_worker.reasoners.marking import Marker, Marking, Said
from stash_worker.stage import ANY_CHANGE, Batch, Counts, Event, Plan, Portion, Stage

# Of a long document only the opening is read, so that one episode takes seconds at most.
MOST_SENTENCES = 400
# The classifier's findings are kept from this weight on, though the profile asks for more.
LEAST_WEIGHT = 0.2
_ORIGIN = "classifier/1"


def stage(reasoner: Reasoner) -> Stage:
    portion = Portion(bytes=32 * KB)
    return Stage("standing", {Kind.EPISODE}, {Event.QUEUED}, partial(_think, reasoner), portion)


async def _think(reasoner: Reasoner, batch: Batch) -> Plan:
    episodes = await as_episodes(batch, batch.records)
    said = await asyncio.to_thread(_own_sentences, episodes)
    if isinstance(reasoner, Marker):
        origin, marking = reasoner.origin, await reasoner.mark(said)
    else:
        judge = batch.runtime.judge
        found = await judge.each(partial(_classify, judge), (source for source, _ in said))
        origin, marking = _ORIGIN, Marking([each for each in found if each])

    async def write(change: Change) -> Counts:
        kept = set(await standing.put(change, marking.found, origin))
        read = [episode.id for episode in episodes if episode.id not in marking.unanswered]
        # An earlier reading's findings go, but not what a person pinned, dismissed or forgot.
        leftovers = [
            row["id"]
            for row in await change.rows("standing.citing", ids=read)
            if row["id"] not in kept and row["is_derived"] and not row["pinned"]
        ]
        await cascade.delete(change, leftovers)
        return {}

    return Plan(write, unanswered=marking.unanswered)


def _own_sentences(episodes: Sequence[Episode]) -> list[Said]:
    return [
        Said(Source(episode.id, text, start), episode.speaker)
        for episode in episodes
        if is_trusted(episode.role)
        for start, text in islice(own_sentences(episode.text, episode.speaker), MOST_SENTENCES)
    ]


def _classify(judge: Judge, source: Source) -> Standing | None:
    text = source.quote or ""
    # The classifier cannot read other scripts, and would only guess.
    if 2 * len(text.encode("ascii", "ignore")) < len(text):
        return None
    odds = judge.classify(text)
    weight = 1 - odds.pop("none")
    is_standing = weight >= LEAST_WEIGHT
    return Standing(source, max(odds, key=odds.__getitem__), weight) if is_standing else None


async def _index(batch: Batch) -> Plan:
    encode = batch.runtime.index.local.encode
    vectors = (HalfVector(encode(record.content).vector) for record in batch.records)
    embeddings = await asyncio.to_thread(list, vectors)

    async def write(change: Change) -> Counts:
        ids = [record.id for record in batch.records]
        await change.run("standing.embed", ids=ids, embeddings=embeddings)
        await change.run("standing.mark_repeats", ids=batch.ids)
        return {}

    return Plan(write)


UPKEEP = Stage("standing_upkeep", {Kind.STANDING}, ANY_CHANGE, _index)
