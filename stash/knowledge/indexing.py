"""Makes facts and claims recallable, with vectors made before the transaction opened."""

from collections.abc import Iterable, Mapping

from stash.recall.index import Prepared
from stash.runtime import Runtime
from stash.store.changes import Change

Embedded = Mapping[str, Prepared]


async def prepare(runtime: Runtime, texts: Iterable[str]) -> Embedded:
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, await runtime.index.prepare(distinct, patient=True), strict=True))


async def index(
    change: Change, runtime: Runtime, texts: Mapping[int, str], embedded: Embedded
) -> None:
    """A text that nobody foresaw is found by keyword until the worker embeds it."""
    prepared = [embedded.get(text) or runtime.index.deferred(text) for text in texts.values()]
    await runtime.index.add(change, list(texts), prepared)
