"""Writes namespaces as a pack."""

import asyncio
from collections.abc import Sequence
from posixpath import commonpath
from typing import IO, Any

from typing_extensions import TypedDict

from stash.database.queries import Row, bind
from stash.domain import paths
from stash.domain.errors import TooLargeError
from stash.domain.limits import describe_size
from stash.runtime import Runtime
from stash.store import kinds
from stash.store.kinds import KINDS
from stash.transfer.packs.lines import Contents, PackWriter
from stash.transfer.progress import Progress

# Few, because each may be a megabyte.
_RECORDS_A_FETCH = 50


class Exported(TypedDict):
    records: int
    sha256: str


async def export(
    runtime: Runtime,
    named: Sequence[str],
    caller_root: str,
    contents: Contents,
    file: IO[bytes],
    progress: Progress,
    limit: int | None = None,
) -> Exported:
    """Paths in the pack start from what the named namespaces have in common."""
    root = commonpath(named)
    writer = PackWriter(file, paths.relative(caller_root, root), contents)
    knowledge = contents == "knowledge"
    skill = [kind for kind in KINDS if KINDS[kind].in_skill_packs]
    async with runtime.database.transaction() as connection:
        await connection.run("packs.freeze")
        await connection.run("imports.plan_for_growth")
        for namespace in await connection.rows(
            "packs.namespaces", paths=named, knowledge=knowledge
        ):
            namespace_id = namespace.pop("id")
            writer.namespace({"path": paths.relative(root, namespace.pop("slug")), **namespace})
            values = {"namespace_id": namespace_id, "knowledge": knowledge, "skill_kinds": skill}
            cursor = await connection.raw.cursor(*bind("packs.records", values))
            while rows := await cursor.fetch(_RECORDS_A_FETCH):
                details: dict[int, Row] = {}
                for kind in {row["type"] for row in rows}:
                    ids = [row["id"] for row in rows if row["type"] == kind]
                    details |= await kinds.load(connection, namespace_id, KINDS[kind].table, ids)
                await asyncio.to_thread(_write, writer, rows, details)
                progress("Exporting", writer.records, 0)
                if limit and writer.size > limit:
                    raise TooLargeError(
                        f"The pack is over the limit of {describe_size(limit)} for a result. "
                        "Use `stash export` or GET /v1/files/export."
                    )
    return {"records": writer.records, "sha256": writer.finish()}


def _write(writer: PackWriter, rows: Sequence[Any], details: dict[int, Row]) -> None:
    for row in rows:
        own, carried = details.get(row["id"], {}), KINDS[row["type"]].model_fields
        fields = {name: own[name] for name in carried if own.get(name) is not None}
        writer.record({**row, "details": fields})
