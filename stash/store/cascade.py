"""Hiding and deleting records together with all that rests on them.

A record is hidden by name, and then it is the root of its forgetting, or it goes with a root
because it lost what it rests on.
"""

from collections.abc import Sequence

from stash.store.changes import Change
from stash.store.kinds import NEED_ONE_SOURCE


async def hide_unsupported(change: Change, ids: Sequence[int]) -> dict[int, str]:
    """Hide those of the records that have lost what they rest on."""
    return await hide(change, await unsupported(change, ids))


async def hide(change: Change, roots: dict[int, int]) -> dict[int, str]:
    """Hide records, each with the root given. Returns the kind of each that went, by id."""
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
    return await _roots(change, "forgetting.unsupported", ids)


async def outlived(change: Change, ids: Sequence[int]) -> dict[int, int]:
    """The versions of these episodes that come before a forgotten one, each with its root."""
    return await _roots(change, "versions.outlived", ids)


async def taken_along(change: Change, ids: Sequence[int]) -> dict[int, int]:
    """What rests on none of these hidden records, but is part of what was asked to go."""
    return await outlived(change, ids) | await _roots(change, "forgetting.taken_along", ids)


async def _roots(change: Change, query: str, ids: Sequence[int]) -> dict[int, int]:
    rows = await change.rows(query, ids=ids, kinds=NEED_ONE_SOURCE) if ids else ()
    return {row["id"]: row["root"] for row in rows}


async def dependants(change: Change, ids: Sequence[int]) -> list[int]:
    return list(await change.value("forgetting.dependants", ids=ids))


async def went_with(change: Change, roots: Sequence[int]) -> list[int]:
    return list(await change.value("forgetting.went_with", ids=roots))


async def orphans(change: Change, ids: Sequence[int]) -> list[int]:
    return list(await change.value("forgetting.orphans", ids=ids, kinds=NEED_ONE_SOURCE))
