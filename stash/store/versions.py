"""The versions of corrected episodes."""

from collections.abc import Sequence

from stash.store import facts
from stash.store.changes import Change
from stash.store.facts import Note


async def settle(change: Change, ids: Sequence[int]) -> list[int]:
    """Make the newest version that is left the current one, and give it the ref.

    Returns the episodes whose standing changed.
    """
    moved = await change.rows("versions.line_up", ids=ids)
    await facts.note(change, [Note(r["id"], r["status"], r["superseded_by"]) for r in moved])
    if released := await change.rows("versions.release_refs", ids=ids):
        await change.run(
            "versions.give_refs",
            ids=[row["current_id"] for row in released],
            refs=[row["ref"] for row in released],
        )
    return [row["id"] for row in moved]
