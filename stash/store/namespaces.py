"""The namespace tree. Paths here are absolute and normalised."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from typing_extensions import TypedDict

from stash.database.queries import Connection
from stash.domain import paths
from stash.store.changes import Change


class Namespace(TypedDict):
    id: int
    slug: str
    name: str
    description: str
    created_at: datetime


async def find(connection: Connection, path: str) -> int | None:
    namespace_id: int | None = await connection.value("namespaces.find", slug=path)
    return namespace_id


async def add_missing(connection: Connection, wanted: Sequence[str]) -> list[str]:
    """Create the namespaces and their ancestors, and return those that are new."""
    slugs = sorted({slug for path in wanted for slug in paths.lineage(path)})
    return [row["slug"] for row in await connection.rows("namespaces.add_missing", slugs=slugs)]


async def ensure(connection: Connection, path: str) -> int:
    while (namespace_id := await find(connection, path)) is None:
        await add_missing(connection, [path])
    return namespace_id


async def covered(
    connection: Connection,
    roots: Sequence[str],
    alone: Sequence[str] = (),
    *,
    with_users: bool = True,
) -> list[int]:
    """The ids of the roots with their descendants, and of the namespaces in `alone` without."""
    query = "namespaces.covered" if with_users else "namespaces.covered_without_users"
    ids: list[int] = await connection.value(query, paths=roots, alone=alone)
    return ids


async def erase(heir: Change, namespace_ids: Sequence[int]) -> int:
    """Delete the namespaces, but only empty the heir's own. Returns the number of records."""
    erased = 0
    for namespace_id in sorted(namespace_ids):
        change = replace(heir, namespace_id=namespace_id)
        await change.lock()
        await change.run("namespaces.hold")
        erased += await change.value("namespaces.empty")
        if namespace_id != heir.namespace_id:
            await change.run("namespaces.drop", heir_id=heir.namespace_id)
    await heir.note(namespace_ids, "namespace erased")
    return erased
