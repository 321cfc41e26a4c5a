"""Recall: from a query to hits, in three round trips to the database."""

from collections.abc import Sequence
from typing import NamedTuple

from stash.domain.records import Kind
from stash.providers.onnx import Floats
from stash.recall import hits
from stash.recall.aspects import Query, understand
from stash.recall.candidates import Candidate, Second, fetch, list_period
from stash.recall.hits import Hit
from stash.recall.index import Index
from stash.recall.options import Options
from stash.recall.packing import pack
from stash.recall.query import Keywords, read_keywords
from stash.recall.ranking import in_order, rank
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
NOT_FETCHED = (
    "Text that is not in English is found by keyword alone until the worker has fetched the "
    "multilingual model."
)


class Found(NamedTuple):
    hits: list[Hit]
    notices: list[str]
    # Whether hits were shortened or left out for the sake of `max_tokens`.
    is_cut: bool = False
    # The query's local embedding, if the search needed one.
    vector: Floats | None = None


async def search(index: Index, namespace_ids: Sequence[int], text: str, options: Options) -> Found:
    """The best hits in exactly these namespaces, with absolute paths."""
    notices: list[str] = []
    if not namespace_ids or (options.since and not options.spans(options.since)):
        return Found([], notices)
    if not index.ready:
        await index.load()
    async with index.database.connect() as connection:
        keywords = await read_keywords(connection, namespace_ids, text, options, index.local)
        lists = keywords.asks_for_list and options.shows(Kind.EPISODE)
        listed = await list_period(connection, namespace_ids, keywords, options) if lists else []
    vector = None
    if listed or (lists and not keywords.times.is_ambiguous) or not keywords.size:
        ranked = in_order(listed)
    else:
        query, candidates = await gather(index, namespace_ids, keywords, options, notices)
        ranked, vector = rank(query, candidates), query.english.vector
        if ranked and options.rerank:
            ranked = await rerank(index, text, ranked, notices)
    if not ranked:
        return Found([], notices, vector=vector)

    # Hits merge, so a page takes a few more records than it has places, and at times many more.
    for best in (ranked[: options.limit + SPARE], ranked):
        async with index.database.connect() as connection:
            rows = await hits.load(connection, best)
        entries = hits.merge(best, rows, options, keywords.asks_why)
        page = arrange(entries, rows, options, keywords.weights)
        if (
            len(page) == options.limit
            or best[-1] is ranked[-1]
            or best[-1].score < options.min_score
        ):
            break
    hits.cite(page, ranked)
    shown, is_cut = pack(page, keywords.searched, options.max_tokens)
    return Found(shown, notices, is_cut, vector)


async def gather(
    index: Index,
    namespace_ids: Sequence[int],
    keywords: Keywords,
    options: Options,
    notices: list[str],
) -> tuple[Query, list[Candidate]]:
    """The query as ranking sees it, and the passages to rank."""
    [english] = await index.local.embed([keywords.text])
    multilingual = second = None
    if index.remote:
        text = keywords.text[:REMOTE_CHARACTERS]
        if vectors := await index.remote.embed_within([text], REMOTE_SECONDS):
            second = Second(index.space, vectors[0])
        else:
            notices.append(DEGRADED)
    elif index.multilingual and keywords.meets_foreign:
        if index.multilingual.is_fetched:
            [multilingual] = await index.multilingual.embed([keywords.text])
            second = Second(index.space, multilingual.vector)
        else:
            notices.append(NOT_FETCHED)
    query = understand(keywords, english, multilingual)
    async with index.database.connect() as connection:
        return query, await fetch(connection, namespace_ids, query, second, options)
