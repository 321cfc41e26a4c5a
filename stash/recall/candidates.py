"""Fetching the hundred or so passages that are worth ranking, in one round trip."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from asyncpg import BitString, Range
from pgvector import HalfVector

from stash.database.queries import Connection
from stash.providers.onnx import Floats
from stash.providers.remote_embedder import sketch
from stash.recall.aspects import Query
from stash.recall.options import Options
from stash.recall.query import Keywords
from stash.recall.times import as_ranges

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


class Second(NamedTuple):
    """The query's vector from a remote model, or from the multilingual one."""

    space: str
    vector: Floats


class Candidate(NamedTuple):
    """A row of `stash.candidates`. `stash.listed` gives only the fields that have no default."""

    namespace_id: int
    record_id: int
    start: int
    length: int
    traits: int
    thread: int | None
    voice: str | None
    occurred: float
    # Bit n is set if the passage holds the query's nth term.
    matched: int = 0
    tokens: bytes | None = None
    cosine: float | None = None
    second_cosine: float | None = None
    # The turns around it, nearest first, and what a fact rests on. None if not looked up.
    earlier: list[int] | None = None
    later: list[int] | None = None
    sources: list[int] | None = None
    second_tokens: bytes | None = None
    # Whether it tells of a day in a period that the query names.
    tells_of_period: bool = False


async def fetch(
    connection: Connection,
    namespace_ids: Sequence[int],
    query: Query,
    second: Second | None,
    options: Options,
) -> list[Candidate]:
    keywords = query.keywords
    periods = keywords.times.periods
    total = sum(keywords.weights.values())
    words = list(keywords.expressions.values())
    seeds = max(SEEDS, 3 * options.limit)
    expressions = (_rarest(keywords, matches) for matches in MATCHES)
    arguments = _filters(options) | {
        "namespace_ids": namespace_ids,
        "size": keywords.size,
        "periods": as_ranges(periods),
        "periods_and_after": [Range(start, end + TOLD_WITHIN) for start, end in periods],
        "voice": keywords.voice,
        "seeks": keywords.seeks,
        "words": words,
        "shares": [weight / total for weight in keywords.weights.values()],
        "any_word": _joined("|", words),
        "expressions": list(dict.fromkeys(filter(None, expressions))),
        "loose": _rarest(keywords, DATED_MATCHES) if periods else None,
        "vector": HalfVector(query.english.vector),
        "space": second and second.space,
        "second_vector": second and HalfVector(second.vector),
        "second_sketch": second and BitString.frombytes(sketch(second.vector)),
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


async def list_period(
    connection: Connection, namespace_ids: Sequence[int], keywords: Keywords, options: Options
) -> list[Candidate]:
    """What occurred in the query's period or tells of it, nearest to the present first."""
    times = keywords.times
    return await connection.tuples(
        Candidate,
        "search.listed",
        namespace_ids=namespace_ids,
        periods=as_ranges(times.periods),
        occurred=as_ranges(times.listed),
        now=times.now,
        future=times.wants_future,
        voice=keywords.voice if keywords.name else None,
        most=max(SEEDS, 3 * options.limit),
        **_filters(options),
    )


def _filters(options: Options) -> dict[str, object]:
    is_timed = options.since or options.latest
    return {
        "speaker": options.speaker,
        "session": options.session,
        "source": options.source,
        "tags": options.tags,
        "metadata": options.metadata or None,
        "kinds": options.searched_kinds,
        "span": Range(options.since, options.latest, upper_inc=True) if is_timed else None,
        "as_of": options.as_of,
        "history": options.include_history,
    }


def _rarest(keywords: Keywords, matches: int) -> str | None:
    """A text-search expression for about so many passages: those whose terms are together rarest.

    It takes terms to be independent. A rare one is enough alone; common ones must come together.
    """
    present = [
        (f"({keywords.expressions[term]})", count / keywords.size)
        for term, count in keywords.counts.items()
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


def _joined(operator: str, operands: Iterable[str]) -> str | None:
    return operator.join(operands) or None
