"""Blending a reranker's opinion into the best hits."""

from collections.abc import Sequence

from stash.domain.errors import SetupError, UnavailableError
from stash.recall import hits
from stash.recall.index import Index
from stash.recall.ranking import Scored

RERANKED = 30
SHARE = 0.4
QUERY_CHARACTERS = 500


async def rerank(
    index: Index, text: str, ranked: Sequence[Scored], notices: list[str]
) -> list[Scored]:
    """The best share their scores out anew, so a score means what it does without a reranker."""
    async with index.database.connect() as connection:
        rows = await hits.load(connection, ranked[:RERANKED])
    best = [scored for scored in ranked[:RERANKED] if scored.passage.record_id in rows]
    passages = []
    for passage in (scored.passage for scored in best):
        row = rows[passage.record_id]
        passages.append(row["text"][passage.start - row["text_start"] :][: passage.length])
    try:
        opinions = await index.reranker.score(text[:QUERY_CHARACTERS], passages)
    except (UnavailableError, SetupError) as error:
        notices.append(f"These hits are not reranked. {error}")
        return list(ranked)
    blended = [
        (1 - SHARE) * scored.score + SHARE * opinion
        for scored, opinion in zip(best, opinions, strict=True)
    ]
    order = sorted(range(len(best)), key=lambda place: -blended[place])
    moved = [best[place]._replace(score=old.score) for place, old in zip(order, best, strict=True)]
    return [*moved, *ranked[RERANKED:]]
