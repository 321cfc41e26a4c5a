"""Blending a reranker's opinion into the best hits."""

import math
from collections.abc import Sequence
from itertools import accumulate

from stash.domain.errors import SetupError, UnavailableError
from stash.recall import context
from stash.recall.index import Index
from stash.recall.ranking import Scored

RERANKED = 24
# What the reranker's log-odds count beside those of the score.
WEIGHT = 0.28
QUERY_CHARACTERS = 500
# A turn shorter than this is read after this much of the turn before it.
CONTEXT_CHARACTERS = 120


async def rerank(
    index: Index, text: str, ranked: Sequence[Scored], notices: list[str]
) -> list[Scored]:
    """The best share their scores out anew, so a score means what it does without a reranker."""
    passages = [scored.passage for scored in ranked[:RERANKED]]
    conversations = context.conversations([scored.passage for scored in ranked])
    async with index.database.connect() as connection:
        rows = await connection.rows(
            "search.texts",
            namespace_ids=[passage.namespace_id for passage in passages],
            ids=[passage.record_id for passage in passages],
            starts=[passage.start for passage in passages],
            conversations=list(conversations),
            context=CONTEXT_CHARACTERS,
        )
    text = text[:QUERY_CHARACTERS]
    read = accumulate(len(text) + len(row["text"]) for row in rows)
    rows = rows[: sum(size <= index.reranker.most_characters for size in read)]
    try:
        opinions = await index.reranker.score(text, [row["text"] for row in rows])
    except (UnavailableError, SetupError) as error:
        notices.append(f"These hits are not reranked. {error}")
        return list(ranked)
    blended = {
        row["place"]: _log_odds(ranked[row["place"]].score) + WEIGHT * _log_odds(opinion)
        for row, opinion in zip(rows, opinions, strict=True)
    }
    reordered = list(ranked)
    for place, old in zip(blended, sorted(blended, key=lambda at: -blended[at]), strict=True):
        reordered[place] = ranked[old]._replace(score=ranked[place].score)
    return reordered


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))
