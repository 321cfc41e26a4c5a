"""The one way in for episodes."""

from collections import defaultdict
from collections.abc import Sequence

import asyncpg

from stash.database.queries import Connection
from stash.domain.episodes import NewEpisode
from stash.domain.errors import ConflictError
from stash.recall.index import Index, Prepared
from stash.runtime import Runtime
from stash.store import episodes as stored
from stash.store.changes import Actor, Change


async def remember_episodes(
    runtime: Runtime, namespace_ids: Sequence[int], actor: Actor, episodes: Sequence[NewEpisode]
) -> list[int]:
    """Embed, then commit all of the episodes, each in its namespace, or none."""
    prepared = await runtime.index.prepare([episode.content for episode in episodes])
    places: dict[int, list[int]] = defaultdict(list)
    for place, namespace_id in enumerate(namespace_ids):
        places[namespace_id].append(place)

    async def store(connection: Connection) -> list[int]:
        ids: dict[int, int] = {}
        # In a fixed order, so that two overlapping batches cannot deadlock.
        for namespace_id, some in sorted(places.items()):
            change = Change(connection, namespace_id, actor)
            added = await store_episodes(
                change, runtime.index, [episodes[at] for at in some], [prepared[at] for at in some]
            )
            ids.update(zip(some, added, strict=True))
        return [ids[place] for place in range(len(episodes))]

    while True:
        try:
            async with runtime.database.transaction() as connection:
                return await store(connection)
        except asyncpg.UniqueViolationError as error:
            # Another writer committed one of these refs first; the next try finds its episode.
            if error.constraint_name != "episodes_by_ref":
                raise


async def store_episodes(
    change: Change, index: Index, episodes: Sequence[NewEpisode], prepared: Sequence[Prepared]
) -> list[int]:
    """Store and index the episodes, and return their ids. A known `ref` gives the known id."""
    refs = [episode.ref for episode in episodes if episode.ref]
    known = await stored.by_refs(change.connection, change.namespace_id, refs)
    digests = {ref: referenced.digest for ref, referenced in known.items()}
    ids: dict[str | int, int] = {ref: referenced.id for ref, referenced in known.items()}
    # An episode is known by its ref or, without one, by its place in the batch.
    keys: list[str | int] = [episode.ref or place for place, episode in enumerate(episodes)]
    new: dict[str | int, int] = {}
    for place, episode in enumerate(episodes):
        if episode.ref:
            digest = stored.digest(episode.content)
            if digests.setdefault(episode.ref, digest) != digest:
                raise ConflictError(
                    f"ref: {episode.ref!r} already names other content in this namespace. "
                    "Use `correct` to change that episode, or choose another ref."
                )
        if keys[place] not in ids:
            new.setdefault(keys[place], place)
    if new:
        added = await stored.add(change, [episodes[place] for place in new.values()])
        await index.add(change, added, [prepared[place] for place in new.values()])
        ids.update(zip(new, added, strict=True))
    return [ids[key] for key in keys]
