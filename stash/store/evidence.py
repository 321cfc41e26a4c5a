"""The evidence that facts are worked out from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from stash.database.queries import Row
from stash.domain.confidence import COUNTED_OCCASIONS, Support
from stash.domain.evidence import Evidence, tells_of_change
from stash.domain.records import Source
from stash.domain.statements import Statement
from stash.store.changes import Change


class Filed(NamedTuple):
    """Evidence that was taken from an episode before."""

    fact_id: int
    episode_id: int
    position: int
    statement: Statement
    policy: str
    origin: str
    quote: str
    forgotten: bool


@cache
def _statements() -> TypeAdapter[Statement]:
    return TypeAdapter(Statement)


def dump_statement(statement: Statement) -> Any:
    """Without its quote, which lives in `stash.sources` alone, where forgetting finds it."""
    return _statements().dump_python(statement, mode="json", exclude={"quote"}, exclude_none=True)


def read_statement(stored: Any) -> Statement:
    return _statements().validate_python(stored)


def as_support(row: Row) -> Support:
    return Support(*(row[name] for name in Support._fields))


def as_evidence(row: Row) -> Evidence:
    return Evidence(
        row["episode_id"],
        row["position"],
        read_statement(row["statement"]),
        row["quote"],
        as_support(row),
        row["policy"],
        row["origin"],
        row["fact_id"],
        row["adopted_at"],
        row["start"],
    )


async def load(change: Change, since: Mapping[int, datetime]) -> list[Evidence]:
    """For each fact, the evidence that bears on its timeline from the given time on."""
    if not since:
        return []
    rows = await change.rows("evidence.load", ids=list(since), since=list(since.values()))
    return [as_evidence(row) for row in rows]


async def support_before(change: Change, since: Mapping[int, datetime]) -> dict[int, list[Support]]:
    found: dict[int, list[Support]] = defaultdict(list)
    if since:
        for row in await change.rows(
            "evidence.support_before",
            ids=list(since),
            since=list(since.values()),
            limit=COUNTED_OCCASIONS,
        ):
            found[row["fact_id"]].append(as_support(row))
    return found


async def filed(change: Change, episode_ids: Sequence[int]) -> list[Filed]:
    return [
        Filed(**{**row, "statement": read_statement(row["statement"])})
        for row in await change.rows("evidence.filed", ids=episode_ids)
    ]


async def add(change: Change, filings: Sequence[tuple[int, Evidence]]) -> None:
    """File each piece of evidence under a fact. An episode's quotes are kept one to a line."""
    if not filings:
        return
    quotes: dict[tuple[int, int], dict[str, int | None]] = defaultdict(dict)
    for fact_id, one in filings:
        quotes[fact_id, one.episode_id].setdefault(one.quote, one.start)
    await change.cite(
        (fact_id, Source(episode_id, "\n".join(lines), next(iter(lines.values()))))
        for (fact_id, episode_id), lines in quotes.items()
    )
    rows = [
        {
            "fact_id": fact_id,
            "episode_id": one.episode_id,
            "at": one.at,
            "adopted_at": one.adopted_at,
            "weight": one.support.weight,
            "position": one.position,
            "changed": tells_of_change(one.statement),
            "policy": one.policy,
            "origin": one.origin,
            "statement": dump_statement(one.statement),
        }
        for fact_id, one in filings
    ]
    await change.run("evidence.add", evidence=rows)


async def remove(change: Change, gone: Sequence[Evidence | Filed]) -> None:
    if gone:
        keys = {
            "fact_ids": [one.fact_id for one in gone],
            "episode_ids": [one.episode_id for one in gone],
        }
        await change.run("evidence.remove", **keys, positions=[one.position for one in gone])
        await change.run("evidence.uncite", **keys)
