"""One call of an operation. The caller's scope is applied here and nowhere else."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any

from stash.dispatch.arguments import InNamespace, InNamespaces
from stash.domain import paths
from stash.domain.access import Caller
from stash.domain.errors import InvalidInputError, NotFoundError
from stash.domain.records import Kind, Record
from stash.runtime import Runtime
from stash.store import namespaces, records
from stash.store.changes import Actor, Change, changing

_PATH_KEYS = ("namespace", "slug")


@dataclass(frozen=True, slots=True)
class Call:
    runtime: Runtime
    caller: Caller
    operation: str
    notices: list[str] = field(default_factory=list)
    # A call on a user's behalf reaches, by id, only the records under these absolute paths.
    user_roots: Sequence[str] = (paths.ROOT,)
    # Whether a read covers the namespaces of the users below those that it names.
    with_users: bool = True

    @property
    def actor(self) -> Actor:
        return Actor(self.caller.name, self.operation)

    def absolute(self, path: str) -> str:
        return paths.join(self.caller.root, path)

    def relative(self, path: str) -> str:
        return paths.relative(self.caller.root, path)

    def sees(self, path: str) -> bool:
        return paths.contains(self.caller.root, path) and any(
            paths.contains(root, path) for root in self.user_roots
        )

    def as_seen(self, result: Any) -> Any:
        """The result with each `namespace` and `slug` relative to the caller's root."""
        if self.caller.root == paths.ROOT:
            return result
        if isinstance(result, list):
            return [self.as_seen(item) for item in result]
        if isinstance(result, dict):
            return {
                key: self.relative(value)
                if key in _PATH_KEYS and isinstance(value, str)
                else self.as_seen(value)
                for key, value in result.items()
            }
        return result

    async def covered(self, named: Sequence[str]) -> list[int]:
        """The ids that a read of these namespaces covers."""
        roots: list[str] = []
        alone: list[str] = []
        for path in named:
            kind = alone if path.endswith(paths.ALONE) else roots
            kind.append(self.absolute(path.removesuffix(paths.ALONE)))
        async with self.runtime.database.connect() as connection:
            return await namespaces.covered(connection, roots, alone, with_users=self.with_users)

    async def page(self, query: str, arguments: InNamespaces, **more: object) -> list[Any]:
        """The rows of a statement that takes `namespace_ids` and the arguments by name."""
        namespace_ids = await self.covered(arguments.namespaces)
        async with self.runtime.database.connect() as connection:
            return await connection.rows(
                query, namespace_ids=namespace_ids, **dict(arguments), **more
            )

    async def namespace_beside(self, arguments: InNamespace, records: Sequence[Record]) -> int:
        """The namespace for a new record that rests on these: theirs, unless there are none."""
        if not records:
            return await self.namespace_id(arguments.namespace)
        homes = {record.namespace for record in records}
        named = self.absolute(arguments.namespace)
        if len(homes) > 1 or not paths.contains(named, records[0].namespace):
            shown = " and ".join(sorted(self.relative(home) for home in homes))
            raise InvalidInputError(
                f"namespace: the records named are in {shown}, and a record lives in the same "
                "namespace as those it rests on. Name records of one namespace, and write to it."
            )
        return records[0].namespace_id

    async def namespace_id(self, path: str) -> int:
        """The namespace to write to, created if it is new."""
        async with self.runtime.database.connect() as connection:
            return await namespaces.ensure(connection, self.absolute(path))

    async def find(self, record_id: int, *kinds: Kind, argument: str = "id") -> Record:
        """A record that the caller may see. A foreign one is the same as none."""
        async with self.runtime.database.connect() as connection:
            record = await records.find(connection, record_id)
        if record and self.sees(record.namespace) and (not kinds or record.kind in kinds):
            return record
        wanted = " or ".join(kinds).replace("_", " ") or "record"
        raise NotFoundError(
            f"{argument}: there is no {wanted} {record_id}. Take the id from a recall or a list."
        )

    async def still_there(self, change: Change, found: Sequence[Record]) -> None:
        """Under the lock, refuse to build on a record that was forgotten since it was found."""
        ids = {record.id for record in found}
        if len(await records.load(change.connection, change.namespace_id, list(ids))) < len(ids):
            raise NotFoundError("A record that this call names has just been forgotten.")

    def changing(
        self, namespace_id: int, *, lock: bool = True
    ) -> AbstractAsyncContextManager[Change]:
        return changing(self.runtime.database, namespace_id, self.actor, lock=lock)
