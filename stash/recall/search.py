"""Recall: from a query to hits, in three round trips to the database."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from stash.domain.errors import UnavailableError
from stash.recall import candidates, hits
from stash.recall.candidates import Candidate, Remote
from stash.recall.hits import Hit
from stash.recall.index import Index
from stash.recall.options import Options
from stash.recall.packing import pack
from stash.recall.query import Query, read_wording, understand
from stash.recall.ranking import Scored, rank
from stash.store.queries import Row

__all__ = ["Found", "Hit", "Options", "search"]

REMOTE_SECONDS = 2.0
REMOTE_CHARACTERS = 2000
RERANKED = 30
RERANKER_SHARE = 0.4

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
    if not ranked:
        return Found([], notices)

    # Hits merge, so a page takes a few more records than it has places, and sometimes many more.
    for count in (RERANKED if options.rerank else 0, len(ranked)):
        best = ranked[: max(count, options.limit + 4)]
        async with index.database.connect() as connection:
            rows = await hits.load(connection, best)
        if options.rerank and count == RERANKED:
            ranked = await _rerank(index, text, best, rows, notices) + ranked[len(best) :]
        page = hits.arrange(ranked[: len(best)], rows, options)
        if len(page) == options.limit or len(best) == len(ranked):
            break
        if best[-1].score < options.min_score:
            break

    shown, is_cut = pack(page, query.wording.searched, options.max_tokens)
    return Found(shown, notices, is_cut)


async def gather(
    index: Index, namespace_ids: Sequence[int], text: str, options: Options, notices: list[str]
) -> tuple[Query, list[Candidate]]:
    """The query as ranking sees it, and the passages to rank."""
    if not index.ready:
        await index.load()
    now = options.as_of or datetime.now(UTC)
    async with index.database.connect() as connection:
        wording = await read_wording(connection, namespace_ids, text, now, index.local)
    (embedding,) = await index.local.embed([wording.text])
    query = understand(wording, embedding)
    if not wording.size:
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


async def _rerank(
    index: Index, text: str, best: Sequence[Scored], rows: dict[int, Row], notices: list[str]
) -> list[Scored]:
    if not index.reranker:
        notices.append("rerank had no effect: the server has no STASH_RERANKER.")
        return list(best)
    head = [scored for scored in best[:RERANKED] if scored.passage.record_id in rows]
    passages = []
    for scored in head:
        row = rows[scored.passage.record_id]
        passages.append(
            row["text"][scored.passage.start - row["text_start"] :][: scored.passage.length]
        )
    try:
        scores = await index.reranker.score(text[:REMOTE_CHARACTERS], passages)
    except UnavailableError as error:
        notices.append(f"These hits are not reranked. {error}")
        return list(best)
    # The best share their scores out anew, so that a score means what it does without a reranker.
    blended = [
        (1 - RERANKER_SHARE) * scored.score + RERANKER_SHARE * score
        for scored, score in zip(head, scores, strict=True)
    ]
    order = sorted(range(len(head)), key=lambda place: -blended[place])
    moved = [replace(head[place], score=old.score) for place, old in zip(order, head, strict=True)]
    return moved + list(best[RERANKED:])
