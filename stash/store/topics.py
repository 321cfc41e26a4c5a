"""The index that nominates which facts a statement is compared with."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from stash.domain.evidence import Evidence
from stash.domain.spans import Span
from stash.domain.statements import Statement
from stash.domain.timeline import COMPARED
from stash.store.changes import Change
from stash.store.evidence import read_statement


class Nominee(NamedTuple):
    fact_id: int
    at: datetime
    statement: Statement
    # The evidence that shares a topic with it.
    askers: list[Evidence]


def hashed(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


async def nominate(change: Change, evidence: Sequence[Evidence]) -> Iterator[Nominee]:
    askers: dict[int, list[Evidence]] = defaultdict(list)
    for one in evidence:
        for key in one.topics:
            askers[hashed(key)].append(one)
    asked = {(topic, one.at) for topic, sharing in askers.items() for one in sharing}
    rows = await change.rows(
        "topics.nominate",
        topics=[topic for topic, _ in asked],
        times=[at for _, at in asked],
        limit=COMPARED,
    )
    return (
        Nominee(
            row["fact_id"],
            row["at"],
            read_statement(row["statement"]),
            list(dict.fromkeys(one for topic in row["topics"] for one in askers[topic])),
        )
        for row in rows
    )


async def add(change: Change, spans: Mapping[int, Span]) -> None:
    rows = [
        (fact_id, topic, span.closed_at)
        for fact_id, span in spans.items()
        for topic in {hashed(key) for one in span.telling for key in one.topics}
    ]
    if rows:
        fact_ids, keys, untils = zip(*rows, strict=True)
        await change.run("topics.add", fact_ids=fact_ids, topics=keys, untils=untils)


async def remove(change: Change, fact_ids: Sequence[int]) -> None:
    if fact_ids:
        await change.run("topics.remove", ids=fact_ids)
