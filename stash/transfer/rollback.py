"""Undoing an import: its records are erased, and what they changed is settled again."""

from stash.knowledge.forgetting import erase
from stash.runtime import Runtime
from stash.store.changes import Actor, Change
from stash.transfer.ledger import Import, drop_if_empty


async def roll_back(runtime: Runtime, actor: Actor, import_id: int) -> tuple[Import, int]:
    """Returns the entry, and how many records went. A second rollback changes nothing."""
    erased = 0
    async with runtime.database.transaction() as connection:
        await connection.run("imports.plan_for_growth")
        entry = await connection.row("imports.hold", id=import_id)
        if entry and not entry["rolled_back_at"]:
            await connection.run("imports.take_turn", namespace_ids=entry["covers"])
            for namespace_id in entry["covers"]:
                change = Change(connection, namespace_id, actor)
                await change.lock()
                if brought := await change.value("imports.brought", import_id=import_id):
                    erased += await erase(change, runtime, brought)
                await change.run(
                    "imports.leave", import_id=import_id, created_at=entry["created_at"]
                )
            change = Change(connection, entry["namespace_id"], actor)
            await change.run("imports.mark_rolled_back", id=import_id)
            await change.note([import_id], "rolled_back")
            await drop_if_empty(connection, actor, entry["created"])
        return await connection.row("imports.get", id=import_id), erased
