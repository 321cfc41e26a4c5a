"""A transaction in one namespace, which records who changed what."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from stash.database.connections import Database
from stash.database.queries import Connection
from stash.domain.records import NewRecord, Source


class Actor(NamedTuple):
    """A key's name and the operation that it called, or the worker and its stage."""

    name: str
    operation: str


@dataclass(frozen=True, slots=True)
class Change:
    connection: Connection
    namespace_id: int
    actor: Actor

    async def run(self, query: str, /, **values: object) -> None:
        """As on the connection, with `namespace_id`, `actor` and `operation` given."""
        await self.connection.run(query, **self.context, **values)

    async def rows(self, query: str, /, **values: object) -> list[Any]:
        return await self.connection.rows(query, **self.context, **values)

    async def row(self, query: str, /, **values: object) -> Any:
        return await self.connection.row(query, **self.context, **values)

    async def value(self, query: str, /, **values: object) -> Any:
        return await self.connection.value(query, **self.context, **values)

    @property
    def context(self) -> dict[str, object]:
        name, operation = self.actor
        return {"namespace_id": self.namespace_id, "actor": name, "operation": operation}

    async def lock(self) -> None:
        """Keep other changes to what is derived in this namespace waiting until the commit."""
        await self.run("records.lock")

    async def add(self, records: Sequence[NewRecord]) -> list[int]:
        """Store records with their sources, and return their ids in order."""
        if not records:
            return []
        ids: list[int] = await self.value(
            "records.add",
            kinds=[record.kind for record in records],
            contents=[record.content for record in records],
            statuses=[record.status for record in records],
            confidences=[record.confidence for record in records],
            occurred=[record.occurred_at for record in records],
            expiries=[record.expires_at for record in records],
            origins=[record.origin for record in records],
        )
        await self.cite(
            (record_id, source)
            for record_id, record in zip(ids, records, strict=True)
            for source in record.sources
        )
        return ids

    async def cite(self, citations: Iterable[tuple[int, Source]]) -> None:
        if pairs := list(citations):
            await self.run(
                "records.cite",
                record_ids=[record_id for record_id, _ in pairs],
                source_ids=[source.id for _, source in pairs],
                quotes=[source.quote for _, source in pairs],
                starts=[source.start for _, source in pairs],
            )

    async def note(self, ids: Sequence[int], change: str, related_id: int | None = None) -> None:
        """Add to the history. `change` is a fixed word such as `reinforced`, never content."""
        if ids:
            await self.run("records.note", ids=ids, change=change, related_id=related_id)

    async def set_status(self, ids: Sequence[int], status: str) -> None:
        await self.run("records.set_status", ids=ids, status=status)
        await self.note(ids, status)


@asynccontextmanager
async def changing(
    database: Database, namespace_id: int, actor: Actor, *, lock: bool = True
) -> AsyncIterator[Change]:
    """Only a change that adds records which rest on nothing may go without the lock."""
    async with database.transaction() as connection:
        change = Change(connection, namespace_id, actor)
        if lock:
            await change.lock()
        yield change
