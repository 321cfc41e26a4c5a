"""Episodes and facts as reasoners are shown them."""

from collections.abc import Sequence
from datetime import timedelta, timezone

from stash.database.queries import Connection
from stash.domain.echoes import own_words
from stash.domain.episodes import Claim
from stash.domain.records import Record
from stash_worker.reasoners.base import Episode, Fact
from stash_worker.stage import Batch


async def as_episodes(batch: Batch, records: Sequence[Record]) -> list[Episode]:
    async with batch.runtime.database.connect() as connection:
        rows = await connection.rows(
            "derived.episodes", namespace_id=batch.namespace_id, ids=[r.id for r in records]
        )
    details = {row["id"]: row for row in rows}
    return [
        Episode(
            record.id,
            own_words(record.content),
            record.occurred_at.astimezone(timezone(timedelta(minutes=row["utc_offset"] or 0))),
            row["speaker"],
            row["role"],
            [Claim(**claim) for claim in row["claims"] or ()],
        )
        for record in records
        if (row := details.get(record.id))
    ]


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
