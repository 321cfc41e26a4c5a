"""The stored notes that a new one may outdate, for its author to decide about."""

from datetime import datetime

from typing_extensions import TypedDict

from stash.domain.episodes import NewEpisode
from stash.domain.roles import is_trusted
from stash.domain.text import shorten
from stash.recall import related
from stash.runtime import Runtime

_MOST = 3
_PASSAGES = 3
_TOKENS = 160


class RelatedNote(TypedDict):
    id: int
    content: str
    occurred_at: datetime


async def related_notes(
    runtime: Runtime, namespace_id: int, episode_id: int, episode: NewEpisode
) -> list[RelatedNote]:
    """The most alike of the older notes that still hold, each without its superseded sentences."""
    if not is_trusted(episode.role):
        return []
    async with runtime.database.connect() as connection:
        rows = await related.fetch(connection, namespace_id, [episode_id], _PASSAGES)
    near = [other for others in related.rank(rows).values() for other in others]
    notes: dict[int, RelatedNote] = {}
    for other in sorted(near, key=lambda other: -other.likeness):
        text = other.text
        for quote in other.superseded:
            text = text.replace(quote, "…")
        if len(notes) < _MOST and any(map(str.isalpha, text)):
            content = shorten(text.strip(), _TOKENS)
            notes.setdefault(
                other.id, RelatedNote(id=other.id, content=content, occurred_at=other.occurred_at)
            )
    return list(notes.values())
