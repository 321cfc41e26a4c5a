"""Consolidation in the test's own process."""

from contextlib import asynccontextmanager

import pytest

from stash_worker.worker import consolidate
from tests.support.in_process import open_stash
from tests.support.scripted_reasoner import answering


async def drain(stash, path="/", redo=False):
    """Consolidate the path and all below it, and return the path's own summary."""
    if redo:
        await stash.call("reconsolidate", namespaces=path)
    summaries = await consolidate(stash.runtime, [path])
    return next((summary for summary in summaries if summary["namespace"] == path), None)


async def remember_all(stash, texts, namespace="/", **fields):
    items = [{"content": text, **fields} for text in texts]
    return (await stash.call("remember_many", items=items, namespace=namespace))["ids"]


async def contents(stash, operation="query_facts", **arguments):
    return sorted(record["content"] for record in await stash.call(operation, **arguments))


@asynccontextmanager
async def with_model(database_url, model, **settings):
    chosen = {"reasoner_model": "scripted", "openai_base_url": model.url, **settings}
    async with open_stash(database_url, **chosen) as stash:
        yield stash


@pytest.fixture
async def reasoned(database_url, model):
    """Like `stash`, with `model` as its reasoner."""
    model.chat = answering()
    async with with_model(database_url, model) as stash:
        yield stash
