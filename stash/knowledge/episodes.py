"""The one way in for episodes."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

import asyncpg

from stash.database.queries import Connection
from stash.domain.episodes import NewEpisode
from stash.domain.errors import ConflictError
from stash.recall.index import Index, Prepared
from stash.runtime import Runtime
from stash.store import episodes as stored
from stash.store import namespaces
from stash.store.changes import Actor, Change


class Stored(NamedTuple):
    ids: list[int]
    # The id of each namespace, by its path.
    namespace_ids: dict[str, int]
    prepared: list[Prepared]
    # Says so if a ref names an episode that is forgotten, wholly or in part.
    notice: str | None


async def remember_episodes(
    runtime: Runtime,
    paths: Sequence[str],
    actor: Actor,
    episodes: Sequence[NewEpisode],
    then: Callable[[Change, list[int]], Awaitable[None]] | None = None,
) -> Stored:
    """Embed, then commit all of the episodes and their new namespaces, or nothing.

    `then` is given each namespace's ids in the same transaction.
    """
    prepared = await runtime.index.prepare([episode.content for episode in episodes])
    places: dict[str, list[int]] = defaultdict(list)
    for place, path in enumerate(paths):
        places[path].append(place)

    async def store(connection: Connection) -> Stored:
        # Namespaces, like episodes, go in a fixed order, so that two batches cannot deadlock.
        if len(places) > 1:
            await namespaces.add_missing(connection, list(places))
        homes = {path: await namespaces.ensure(connection, path) for path in places}
        ids: dict[int, int] = {}
        forgotten: list[int] = []
        for path in sorted(homes, key=homes.__getitem__):
            change, some = Change(connection, homes[path], actor), places[path]
            added = await store_episodes(
                change, runtime.index, [episodes[at] for at in some], [prepared[at] for at in some]
            )
            ids.update(zip(some, added, strict=True))
            if then:
                await then(change, added)
            if referenced := [ids[at] for at in some if episodes[at].ref]:
                forgotten += await change.value("forgetting.roots_of", ids=referenced)
        return Stored([ids[at] for at in range(len(episodes))], homes, prepared, _notice(forgotten))

    while True:
        try:
            async with runtime.database.transaction() as connection:
                return await store(connection)
        except asyncpg.UniqueViolationError as error:
            # Another writer committed one of these refs first; the next try finds its episode.
            if error.constraint_name != "episodes_by_ref":
                raise


def _notice(roots: Sequence[int]) -> str | None:
    if not roots:
        return None
    undo = ", ".join(f"`stash restore {root}`" for root in sorted(set(roots))[:5])
    return (
        f"What was forgotten under a ref stays forgotten, and was not stored again. {undo} brings "
        "it back. To store it anew, leave out the ref."
    )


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
