"""The built-in rules behind the interface that stages use. They run in a thread."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import cache

from stash.domain.english import read_episode
from stash.providers.local_embedder import LocalEmbedder
from stash.runtime import Runtime
from stash_worker.reasoners.base import (
    Connections,
    Episode,
    Extraction,
    Fact,
    Gist,
    Portions,
    Review,
    Subject,
)
from stash_worker.reasoners.builtin import patterns, review, summaries, updates
from stash_worker.reasoners.comparisons import Compared, Comparison

ORIGIN = "builtin/2"


class BuiltinReasoner:
    origin = ORIGIN
    portions = Portions()
    reads_meaning = False

    def __init__(self, embedder: LocalEmbedder) -> None:
        self._embedder = embedder

    async def read(self, episodes: Sequence[Episode]) -> Extraction:
        readings = (
            (episode.id, read_episode(episode.text, episode.speaker, episode.occurred_at))
            for episode in episodes
        )
        return Extraction(await asyncio.to_thread(dict, readings))

    async def review(self, episodes: Sequence[Episode], subjects: Sequence[Subject]) -> Review:
        encode = cache(self._embedder.encode)

        def cosine(one: str, other: str) -> float:
            return float(encode(one).vector @ encode(other).vector)

        return Review(await asyncio.to_thread(list, review.findings(episodes, subjects, cosine)))

    async def connect(self, new: Sequence[Fact], known: Sequence[Fact]) -> Connections:
        return Connections(await asyncio.to_thread(list, patterns.patterns(new, known)))

    async def compare(self, runtime: Runtime, comparisons: Sequence[Comparison]) -> Compared:
        return await updates.compare(runtime, comparisons)

    async def summarise(self, sessions: Mapping[int, Sequence[Episode]]) -> dict[int, Gist | None]:
        gists = ((key, extract_gist(episodes)) for key, episodes in sessions.items())
        return await asyncio.to_thread(dict, gists)


def extract_gist(episodes: Sequence[Episode]) -> Gist | None:
    procedural = summaries.is_procedure(episodes)
    text = summaries.procedure(episodes) if procedural else summaries.highlights(episodes)
    return Gist(text, procedural, ORIGIN) if text else None
