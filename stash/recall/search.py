"""Recall: from a query to hits, in three round trips to the database."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from stash.recall import candidates, hits
from stash.recall.candidates import Candidate, Remote
from stash.recall.hits import Hit
from stash.recall.index import Index
from stash.recall.options import Options
from stash.recall.packing import pack
from stash.recall.query import Query, read_keywords, understand
from stash.recall.ranking import rank
from stash.recall.reranking import rerank
from stash.recall.succession import arrange

__all__ = ["Found", "Hit", "Options", "search"]

REMOTE_SECONDS = 2.0
REMOTE_CHARACTERS = 2000
SPARE = 3

DEGRADED = (
    "Recall is degraded: the embedding model did not answer, so these hits were found by keyword "
    "and by the local model alone."
)


class Found(NamedTuple):
    hits: list[Hit]
    notices: list[str]
    # Whether hits were shortened or left out for the sake of `max_tokens`.
    is_cut: bool = False


async def search(index: Index, namespace_ids: Sequence[int], text: str, options: Options) -> Found:
    """The best hits in exactly these namespaces, with absolute paths."""
    notices: list[str] = []
    if not namespace_ids or (options.since and not options.spans(options.since)):
        return Found([], notices)
    query, found = await gather(index, namespace_ids, text, options, notices)
    ranked = rank(query, found)
    if ranked and options.rerank:
        ranked = await rerank(index, text, ranked, notices)
    if not ranked:
        return Found([], notices)

    # Hits merge, so a page takes a few more records than it has places, and at times many more.
    for best in (ranked[: options.limit + SPARE], ranked):
        async with index.database.connect() as connection:
            rows = await hits.load(connection, best)
        entries = hits.merge(best, rows, options, query.keywords.asks_why)
        page = arrange(entries, rows, options, query.keywords.weights)
        if (
            len(page) == options.limit
            or best[-1] is ranked[-1]
            or best[-1].score < options.min_score
        ):
            break
    hits.cite(page, ranked)
    shown, is_cut = pack(page, query.keywords.searched, options.max_tokens)
    return Found(shown, notices, is_cut)


async def gather(
    index: Index, namespace_ids: Sequence[int], text: str, options: Options, notices: list[str]
) -> tuple[Query, list[Candidate]]:
    """The query as ranking sees it, and the passages to rank."""
    if not index.ready:
        await index.load()
    now = options.as_of or datetime.now(UTC)
    async with index.database.connect() as connection:
        keywords = await read_keywords(connection, namespace_ids, text, now, index.local)
    (embedding,) = await index.local.embed([keywords.text])
    query = understand(keywords, embedding)
    if not keywords.size:
        return query, []
    remote = None
    if index.remote:
        vectors = await index.remote.embed_within([text[:REMOTE_CHARACTERS]], REMOTE_SECONDS)
        if vectors:
            remote = Remote(index.space, vectors[0])
        else:
            notices.append(DEGRADED)
    async with index.database.connect() as connection:
        return query, await candidates.fetch(connection, namespace_ids, query, remote, options)
