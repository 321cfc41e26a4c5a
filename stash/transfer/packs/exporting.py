"""Writes namespaces as a pack."""

import asyncio
from collections.abc import Sequence
from posixpath import commonpath
from typing import IO, Any

from typing_extensions import TypedDict

from stash.database.queries import bind
from stash.domain import paths
from stash.domain.errors import TooLargeError
from stash.domain.limits import describe_size
from stash.runtime import Runtime
from stash.transfer.packs.format import DETAILS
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
    async with runtime.database.transaction() as connection:
        await connection.run("imports.plan_for_growth")
        for namespace in await connection.rows(
            "packs.namespaces", paths=named, knowledge=knowledge
        ):
            values = {"namespace_id": namespace.pop("id"), "knowledge": knowledge}
            writer.namespace({"path": paths.relative(root, namespace.pop("slug")), **namespace})
            # One statement, so one moment's view of a namespace however long this takes.
            cursor = await connection.raw.cursor(*bind("packs.records", values))
            while rows := await cursor.fetch(_RECORDS_A_FETCH):
                await asyncio.to_thread(_write, writer, rows)
                progress("Exporting", writer.records, 0)
                if limit and writer.size > limit:
                    raise TooLargeError(
                        f"The pack is over the limit of {describe_size(limit)} for a result. "
                        "Use `stash export` or GET /v1/files/export."
                    )
    return {"records": writer.records, "sha256": writer.finish()}


def _write(writer: PackWriter, rows: Sequence[Any]) -> None:
    for row in rows:
        carried = DETAILS[row["type"]].model_fields
        details = {name: value for name, value in (row["details"] or {}).items() if name in carried}
        writer.record({**row, "details": details})
