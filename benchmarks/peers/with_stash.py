"""Stash with default settings, through the official MCP client over SSE."""

import asyncio
from contextlib import asynccontextmanager

from benchmarks.datasets import RECALL_ARGUMENTS
from stash.domain.limits import BATCH_ITEMS

# A load counts as done only once it is embedded, so each call stays within what a write embeds.
_BATCH_CHARACTERS = 200_000


class Stash:
    configurations = ("default", "after consolidation")

    def __init__(self, service):
        self.service = service
        self.refs = {}

    async def configure(self, configuration):
        if configuration == "after consolidation":
            await asyncio.to_thread(self.service.consolidate)

    async def background(self):
        while True:
            await asyncio.to_thread(self.service.call, "consolidate")

    @asynccontextmanager
    async def client(self):
        async with self.service.mcp("sse") as tools:
            yield _Client(tools, self.refs)


class _Client:
    def __init__(self, tools, refs):
        self.tools = tools
        self.refs = refs

    async def write(self, name, turn):
        stored = await self.tools.call("remember", namespace=name, **turn.item())
        self.refs[stored["id"]] = turn.ref

    async def load(self, name, turns):
        for batch in _batches(turns):
            items = [turn.item() for turn in batch]
            stored = await self.tools.call("remember_many", namespace=name, items=items)
            self.refs.update(zip(stored["ids"], (turn.ref for turn in batch), strict=True))

    async def search(self, name, query):
        hits = await self.tools.call("recall", query=query, namespaces=name, **RECALL_ARGUMENTS)
        return [self.refs.get(episode) for hit in hits for episode in hit["episode_ids"]]


def _batches(turns):
    batch, size = [], 0
    for turn in turns:
        if batch and (len(batch) == BATCH_ITEMS or size + len(turn.content) > _BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        batch.append(turn)
        size += len(turn.content)
    yield batch
