"""Seeing what was decided about a record, and undoing it."""

from typing_extensions import TypedDict

from stash.dispatch.arguments import ById
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.knowledge import decisions
from stash.knowledge.decisions import Decision


class Undone(TypedDict):
    ok: bool
    # The record that the decision had changed.
    id: int
    message: str


@operation(Scope.READ, audience="people")
async def list_decisions(call: Call, arguments: ById) -> list[Decision]:
    """List the decisions that bear on a record and can be undone, newest first."""
    record = await call.find(arguments.id)
    async with call.runtime.database.connect() as connection:
        rows = await connection.rows(
            "decisions.about", namespace_id=record.namespace_id, id=record.id
        )
    return [
        Decision(id=row["id"], decision=row["decision"], at=row["at"], detail=row["detail"])
        for row in rows
    ]


@operation(Scope.WRITE, audience="people")
async def undo(call: Call, arguments: ById) -> Undone:
    """Take back a correction, a ruling, a link, a replacement or a verdict on a hypothesis, by the
    id that it returned or that list_decisions gives."""
    record = await call.find(arguments.id)
    async with call.changing(record.namespace_id) as change:
        decision, changed_id = await decisions.undo(change, call.runtime, record.id)
    return {"ok": True, "id": changed_id, "message": f"The {decision} is undone."}
