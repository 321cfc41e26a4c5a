"""Hiding and deleting records together with all that rests on them.

A record is hidden by name, and then it is the root of its forgetting, or it goes with a root
because it lost what it rests on.
"""

from collections.abc import Sequence

from stash.store.changes import Change


async def hide(change: Change, ids: Sequence[int]) -> dict[int, str]:
    """Hide the records by name. Returns the kind of each record that went, by id."""
    return await _hide(change, {record_id: record_id for record_id in ids})


async def hide_unsupported(change: Change, ids: Sequence[int]) -> dict[int, str]:
    """Hide those of the records that have lost what they rest on."""
    return await _hide(change, await unsupported(change, ids))


async def _hide(change: Change, roots: dict[int, int]) -> dict[int, str]:
    hidden: dict[int, str] = {}
    while roots:
        rows = await change.rows("forgetting.hide", ids=list(roots), roots=list(roots.values()))
        hidden |= {row["id"]: row["type"] for row in rows}
        roots = await unsupported(change, await dependants(change, [row["id"] for row in rows]))
    return hidden


async def unhide(change: Change, root: int, ids: Sequence[int]) -> list[int]:
    """Show the records and their dependants, but none other than `root` that was hidden by name."""
    shown: list[int] = []
    while rows := await change.rows("forgetting.unhide", ids=ids, root=root):
        shown += [row["id"] for row in rows]
        ids = await dependants(change, [row["id"] for row in rows])
    return shown


async def delete(change: Change, ids: Sequence[int]) -> list[int]:
    """Delete the records and those that cannot stay without them, hidden or not."""
    deleted: list[int] = []
    while ids:
        resting = await dependants(change, ids)
        deleted += [row["id"] for row in await change.rows("forgetting.delete", ids=ids)]
        ids = await orphans(change, resting)
    await change.note(deleted, "erased")
    return deleted


async def unsupported(change: Change, ids: Sequence[int]) -> dict[int, int]:
    """The root to blame for each of the records that is unsupported."""
    return {row["id"]: row["root"] for row in await change.rows("forgetting.unsupported", ids=ids)}


async def dependants(change: Change, ids: Sequence[int]) -> list[int]:
    return list(await change.value("forgetting.dependants", ids=ids))


async def went_with(change: Change, roots: Sequence[int]) -> list[int]:
    return list(await change.value("forgetting.went_with", ids=roots))


async def orphans(change: Change, ids: Sequence[int]) -> list[int]:
    return list(await change.value("forgetting.orphans", ids=ids))
