"""Episodes and facts as reasoners are shown them."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta, timezone

from stash.database.queries import Connection
from stash.domain.echoes import own_words
from stash.domain.episodes import Claim
from stash.domain.records import Record
from stash.domain.roles import plain_role
from stash_worker.reasoners.base import Episode, Fact, Turn
from stash_worker.stage import Batch

# An episode's context is the end of each of a few turns, until these characters are used up.
_TURNS, _TURN_CHARACTERS, _CONTEXT_CHARACTERS = 6, 240, 400
_LONGEST_TURN = 10_000


async def as_episodes(batch: Batch, records: Sequence[Record]) -> list[Episode]:
    async with batch.runtime.database.connect() as connection:
        rows = await connection.rows(
            "derived.episodes", namespace_id=batch.namespace_id, ids=[r.id for r in records]
        )
    details = {row["id"]: row for row in rows}
    texts = await asyncio.to_thread(list, (own_words(record.content) for record in records))
    return [
        Episode(
            record.id,
            text,
            record.occurred_at.astimezone(timezone(timedelta(minutes=row["utc_offset"] or 0))),
            row["speaker"],
            row["role"],
            [Claim(**claim) for claim in row["claims"] or ()],
        )
        for record, text in zip(records, texts, strict=True)
        if (row := details.get(record.id))
    ]


async def with_context(batch: Batch, episodes: Sequence[Episode]) -> list[Episode]:
    """Add to each episode what people and the assistant said just before it in its session."""
    async with batch.runtime.database.connect() as connection:
        rows = await connection.rows(
            "derived.turns_before",
            namespace_id=batch.namespace_id,
            ids=[episode.id for episode in episodes],
            limit=_TURNS,
            longest=_LONGEST_TURN,
        )
    before: dict[int, list[Turn]] = defaultdict(list)
    for row in rows:
        turns, role = before[row["episode_id"]], plain_role(row["role"])
        text = own_words(row["content"]).strip()[-_TURN_CHARACTERS:]
        if text and role != "tool" and sum(len(turn.text) for turn in turns) < _CONTEXT_CHARACTERS:
            speaker = row["speaker"] or role
            turns.insert(0, Turn(row["id"], row["content"], "current", speaker, text))
    return [replace(episode, before=before[episode.id]) for episode in episodes]


async def holding_facts(
    connection: Connection, namespace_id: int, ids: Sequence[int]
) -> list[Fact]:
    """Those that are current or disputed, in the order given."""
    if not ids:
        return []
    rows = await connection.rows("connections.facts", namespace_id=namespace_id, ids=ids)
    return [Fact(**row) for row in rows]


async def facts_about(
    connection: Connection, namespace_id: int, entity_keys: Sequence[str], each: int
) -> list[int]:
    """The ids of the latest facts about each entity."""
    if not entity_keys:
        return []
    keys = list(dict.fromkeys(entity_keys))
    ids: list[int] = await connection.value(
        "connections.about", namespace_id=namespace_id, entity_keys=keys, limit=each
    )
    return ids
