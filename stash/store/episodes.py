"""Episodes: what happened, stored verbatim."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from stash.database.queries import Connection
from stash.domain.episodes import NewEpisode
from stash.domain.records import Kind, NewRecord
from stash.store.changes import Change


class Episode(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    status: str
    superseded_by: int | None
    occurred_at: datetime
    created_at: datetime
    expires_at: datetime | None
    speaker: str | None
    role: str | None
    session: str | None
    source: str | None
    tags: list[str]
    ref: str | None
    metadata: dict[str, Any] | None


class Referenced(NamedTuple):
    id: int
    digest: str


def digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()


async def by_refs(
    connection: Connection, namespace_id: int, refs: Sequence[str]
) -> dict[str, Referenced]:
    """The episodes that hold these refs, forgotten ones included."""
    if not refs:
        return {}
    rows = await connection.rows("episodes.by_refs", namespace_id=namespace_id, refs=refs)
    return {row["ref"]: Referenced(row["id"], row["digest"]) for row in rows}


async def add(change: Change, episodes: Sequence[NewEpisode]) -> list[int]:
    ids = await change.add(
        [
            NewRecord(
                Kind.EPISODE,
                episode.content,
                occurred_at=episode.occurred_at,
                expires_at=episode.expires_at,
            )
            for episode in episodes
        ]
    )
    rows = [
        {
            "id": episode_id,
            "speaker": episode.speaker,
            "role": episode.role,
            "session": episode.session,
            "source": episode.source,
            "tags": episode.tags,
            "ref": episode.ref,
            "digest": digest(episode.content) if episode.ref else None,
            "claims": episode.claims or None,
            "metadata": episode.metadata or None,
            "utc_offset": episode.minutes_east,
        }
        for episode_id, episode in zip(ids, episodes, strict=True)
    ]
    await change.run("episodes.add", episodes=rows)
    return ids
