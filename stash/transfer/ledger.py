"""The ledger: which import brought which records, and the one transaction that each import is."""

import uuid
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from stash.database.queries import Connection
from stash.domain import paths
from stash.domain.errors import ConflictError, StashError
from stash.runtime import Runtime
from stash.store import namespaces
from stash.store.changes import Actor, Change


class Import(TypedDict):
    # Null after a dry run.
    id: int | None
    namespace: str
    name: str
    # `imported`, `rolled_back` or `dry_run`.
    status: str
    added: int
    corrected: int
    duplicates: int
    # Of those added, how many of each kind.
    kinds: dict[str, int]
    # Open contradictions between what came and what was here.
    conflicts: int
    trusted: bool
    actor: str
    created_at: datetime
    rolled_back_at: datetime | None


@dataclass(frozen=True, slots=True)
class Destination:
    runtime: Runtime
    actor: Actor
    # Absolute.
    namespace: str
    name: str
    trusted: bool = False
    dry_run: bool = False
    # Equal for two imports of the same files to the same place.
    fingerprint: str | None = None


@dataclass(slots=True)
class Importing:
    """An import under way. Nobody sees any of it until all of it is committed."""

    to: Destination
    id: int
    # By path below the destination. None holds its namespace's lock until the import asks for it.
    changes: dict[str, Change]
    new_namespaces: set[int]
    added: Counter[str] = field(default_factory=Counter)
    corrected: int = 0
    duplicates: int = 0
    conflicts: int = 0
    # Rows that were not stored because they were forgotten here.
    forgotten: int = 0
    # The first and last id of each run of the records that it brought or found here already.
    held: list[list[int]] = field(default_factory=list)
    entry: Import | None = None

    def hold(self, ids: Iterable[int]) -> None:
        for record_id in ids:
            if self.held and self.held[-1][1] == record_id - 1:
                self.held[-1][1] = record_id
            else:
                self.held.append([record_id, record_id])

    async def enter(self, change: Change, rows: Sequence[Mapping[str, Any]]) -> None:
        """Record rows of `stash.imported` as this import's."""
        if rows:
            self.hold(row["id"] for row in rows)
            await change.run("imports.enter", import_id=self.id, rows=rows)

    @asynccontextmanager
    async def in_bulk(self) -> AsyncIterator[None]:
        """The first step, which only adds and enters records. Terms are counted at its end."""
        connection = self.changes[paths.ROOT].connection
        await connection.run("imports.count_terms_later", later=True)
        yield
        await connection.run("imports.count_terms_later", later=False)
        await connection.run("imports.count_terms", import_id=self.id)

    @property
    def result(self) -> Import:
        assert self.entry is not None
        if self.to.dry_run:
            return {**self.entry, "id": None, "namespace": self.to.namespace, "status": "dry_run"}
        return self.entry


class _DryRunOverError(Exception):
    """Ends the transaction without a commit."""


@asynccontextmanager
async def importing(to: Destination, below: Collection[str]) -> AsyncIterator[Importing]:
    """A dry run does all that an import does, and then commits nothing."""
    database = to.runtime.database
    slugs = {path: paths.join(to.namespace, path) for path in {paths.ROOT, *below}}
    created: list[str] = []
    if not to.dry_run:
        # Committed at once, or a writer to a new namespace would wait for the whole import.
        async with database.connect() as connection:
            created = await namespaces.add_missing(connection, list(slugs.values()))
    try:
        with suppress(_DryRunOverError):
            async with database.transaction() as connection:
                under_way = await _begin(connection, to, slugs, created)
                yield under_way
                await _finish(under_way)
                if to.dry_run:
                    raise _DryRunOverError
    except StashError:
        with suppress(StashError):
            async with database.transaction() as connection:
                await drop_if_empty(connection, to.actor, created)
        raise


async def repeat(to: Destination) -> Import | None:
    """Enter an import that need not read its files, because the last one of them still stands."""
    async with to.runtime.database.transaction() as connection:
        await connection.run("imports.plan_for_growth")
        earlier = await connection.row("imports.same_files", fingerprint=to.fingerprint)
    if earlier is None:
        return None
    async with importing(to, ()) as under_way:
        change = under_way.changes[paths.ROOT]
        if not await change.value("imports.repeat", id=under_way.id, earlier_id=earlier["id"]):
            raise ConflictError("These files were rolled back just now. Import them again.")
        under_way.duplicates = earlier["rows"]
    return under_way.result


async def _begin(
    connection: Connection, to: Destination, slugs: Mapping[str, str], created: list[str]
) -> Importing:
    await connection.run("imports.plan_for_growth")
    changes, new = {}, set()
    for path, slug in slugs.items():
        namespace_id = await namespaces.find(connection, slug)
        if namespace_id is None:
            # A dry run must not make writers to the real path wait for it.
            made = f"/{uuid.uuid4()}" if to.dry_run else slug
            namespace_id = await namespaces.ensure(connection, made)
        if slug in created:
            new.add(namespace_id)
        changes[path] = Change(connection, namespace_id, to.actor)
    # Whoever holds several namespaces takes them in the order of their ids.
    changes = dict(sorted(changes.items(), key=lambda pair: pair[1].namespace_id))
    namespace_ids = [change.namespace_id for change in changes.values()]
    await connection.run("imports.take_turn", namespace_ids=namespace_ids)
    import_id = await changes[paths.ROOT].value(
        "imports.add", name=to.name, trusted=to.trusted, covers=namespace_ids, created=created
    )
    return Importing(to, import_id, changes, new)


async def _finish(done: Importing) -> None:
    change = done.changes[paths.ROOT]
    await change.run(
        "imports.count",
        id=done.id,
        kinds=dict(+done.added),
        corrected=done.corrected,
        duplicates=done.duplicates,
        conflicts=done.conflicts,
        # What is restored later is then imported by the same files.
        fingerprint=None if done.forgotten else done.to.fingerprint,
        firsts=[first for first, _ in done.held],
        lasts=[last for _, last in done.held],
    )
    await change.note([done.id], "imported")
    done.entry = await change.row("imports.get", id=done.id)


async def drop_if_empty(connection: Connection, actor: Actor, slugs: Sequence[str]) -> None:
    """Remove namespaces that an import created, unless something else has come to use them."""
    for slug in sorted(slugs, reverse=True):
        # One that a writer is using is skipped, and the next statement sees every earlier write.
        namespace_id = await connection.value("imports.hold_namespace", slug=slug)
        if heir_id := await connection.value("imports.heir_if_empty", namespace_id=namespace_id):
            await connection.run("imports.bequeath", namespace_id=namespace_id, heir_id=heir_id)
            await namespaces.erase(Change(connection, heir_id, actor), [namespace_id])
