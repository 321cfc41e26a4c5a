"""The namespace tree. Paths here are absolute and normalised."""

from collections.abc import Sequence
from datetime import datetime

from typing_extensions import TypedDict

from stash.domain import paths
from stash.store.queries import Connection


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


async def covered(connection: Connection, roots: Sequence[str]) -> list[int]:
    """The ids of the namespaces and of their descendants."""
    ids: list[int] = await connection.value("namespaces.covered", paths=roots)
    return ids
