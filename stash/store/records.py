"""Records of any kind, by id."""

from collections.abc import Sequence

from stash.database.queries import Connection, Row
from stash.domain.records import Kind, Record


def as_record(row: Row) -> Record:
    """From a row of `stash.live`."""
    return Record(**{**row, "kind": Kind(row["kind"])})


async def find(connection: Connection, record_id: int) -> Record | None:
    row = await connection.row("records.find", id=record_id)
    return as_record(row) if row else None


async def load(connection: Connection, namespace_id: int, ids: Sequence[int]) -> list[Record]:
    """Those of the records that are not forgotten, by id."""
    rows = await connection.rows("records.load", namespace_id=namespace_id, ids=ids)
    return [as_record(row) for row in rows]
