"""Fetching the hundred or so passages that are worth ranking, in one round trip."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from asyncpg import BitString, Range
from pgvector import HalfVector

from stash.database.queries import Connection
from stash.providers.onnx import Floats
from stash.providers.remote_embedder import sketch
from stash.recall.options import Options
from stash.recall.query import Keywords, Query

SEEDS = 60
# Every seed brings the turn before it. This many of the best bring `REACH` turns on each side.
SURROUNDED = 14
REACH = 2
NEAREST = 64
# People tell of a day's events for some days after.
TOLD_WITHIN = timedelta(days=7)

# In a large scope, the terms are combined so as to match about this many passages: first, then
# if that matched too many, and then within a period that the query names.
MATCHES = (2000, 40)
DATED_MATCHES = 20_000
MOST_COMBINED = 7


class Remote(NamedTuple):
    space: str
    vector: Floats


class Candidate(NamedTuple):
    """A row of `stash.candidates`."""

    namespace_id: int
    record_id: int
    start: int
    length: int
    traits: int
    thread: int | None
    voice: str | None
    occurred: float
    # Bit n is set if the passage holds the query's nth term.
    matched: int
    tokens: bytes | None
    cosine: float | None
    remote_cosine: float | None
    # Of the whole record, in bytes.
    size: int
    # The turns around it, nearest first, and what a fact rests on. None if not looked up.
    earlier: list[int] | None
    later: list[int] | None
    sources: list[int] | None


async def fetch(
    connection: Connection,
    namespace_ids: Sequence[int],
    query: Query,
    remote: Remote | None,
    options: Options,
) -> list[Candidate]:
    keywords = query.keywords
    total = sum(keywords.weights.values())
    words = [_quoted(term) for term in keywords.searched]
    seeds = max(SEEDS, 3 * options.limit)
    timed = options.since or options.latest
    expressions = (_rarest(keywords, matches) for matches in MATCHES)
    arguments = {
        "namespace_ids": namespace_ids,
        "size": keywords.size,
        "labels": _joined("&", map(_quoted, options.labels)),
        "metadata": options.metadata or None,
        "span": Range(options.since, options.latest, upper_inc=True) if timed else None,
        "as_of": options.as_of,
        "history": options.include_history,
        "periods": [Range(start, end + TOLD_WITHIN) for start, end in keywords.periods],
        "voice": keywords.voice,
        "seeks": keywords.seeks,
        "words": words,
        "shares": [weight / total for weight in keywords.weights.values()],
        "any_word": _joined("|", words),
        "expressions": list(dict.fromkeys(filter(None, expressions))),
        "loose": _rarest(keywords, DATED_MATCHES) if keywords.periods else None,
        "vector": HalfVector(query.vector),
        "space": remote and remote.space,
        "remote_vector": remote and HalfVector(remote.vector),
        "remote_sketch": remote and BitString.frombytes(sketch(remote.vector)),
        "breadth": max(NEAREST, seeds),
        "seeds": seeds,
        "surrounded": SURROUNDED,
        "reach": REACH,
    }

    async def select(whole: bool) -> list[Candidate]:
        return await connection.tuples(Candidate, "search.candidates", whole=whole, **arguments)

    found = await select(options.exact)
    # What the indexes found may be hidden, or be all one long record.
    is_short = len({candidate.record_id for candidate in found}) < options.limit
    return await select(True) if is_short and keywords.size > seeds and not options.exact else found


def _rarest(keywords: Keywords, matches: int) -> str | None:
    """A text-search expression for about so many passages: those whose terms are together rarest.

    It takes terms to be independent. A rare one is enough alone; common ones must come together.
    """
    present = [
        (_quoted(term), count / keywords.size)
        for term, count in zip(keywords.searched, keywords.counts.values(), strict=True)
        if count
    ]

    def rarer_than(most: float, terms: list[tuple[str, float]], among: float) -> str | None:
        choices = []
        for place, (term, share) in enumerate(terms):
            if among * share <= most:
                choices.append(term)
            elif rest := rarer_than(most, terms[place + 1 : MOST_COMBINED], among * share):
                choices.append(f"{term}&({rest})")
        return _joined("|", choices)

    all_of = _joined("&", (term for term, _ in present[:MOST_COMBINED]))
    return rarer_than(matches / 3, present, keywords.size) or all_of


def _quoted(term: str) -> str:
    """A term is never read as syntax."""
    return "'" + term.replace("\\", "\\\\").replace("'", "''") + "'"


def _joined(operator: str, operands: Iterable[str]) -> str | None:
    return operator.join(operands) or None
