"""Forgetting, restoring and erasing, for every kind of record alike."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from stash.database.queries import Connection
from stash.domain.errors import ConflictError
from stash.domain.records import Kind
from stash.domain.repetitions import Sought
from stash.knowledge import redaction
from stash.knowledge.reconciling import reconcile_after
from stash.runtime import Runtime
from stash.settings import Settings
from stash.store import cascade, tombstones
from stash.store.changes import Change
from stash.store.kinds import RECALLABLE

_SWEEP_SIZE = 500


class Forgetting(NamedTuple):
    # The kind of each record that is now hidden, by id.
    hidden: dict[int, str]
    # Episodes that stay, without the words of a forgotten statement.
    shortened: list[int]
    # The kind of each record that has a forgotten statement's value and says something else of it.
    still_held: dict[int, str]


async def forget(change: Change, runtime: Runtime, ids: Sequence[int]) -> Forgetting:
    """Hide the records, their earlier versions and all that rests on them, and take statements
    and their repetitions out of episodes."""
    hidden: dict[int, str] = {}
    changed: set[int] = set()
    sought: list[Sought] = []
    holders: set[int] = set()
    roots = {record_id: record_id for record_id in ids}
    while roots:
        went = await cascade.hide(change, roots)
        episodes: list[int] = []
        if named := await redaction.statements(change, list(roots)):
            holders.update(await redaction.holding(change, named))
            episodes += await redaction.take_out(change, named, holders)
        unsaid = [i for i, kind in went.items() if kind == Kind.FACT and i not in roots]
        if echoed := await redaction.statements(change, unsaid):
            episodes += await redaction.take_out(change, echoed, None)
        went |= await _hide_after_cutting(change, episodes)
        hidden |= went
        changed.update(episodes)
        sought += named
        roots = await cascade.taken_along(change, list(went))
    shortened = await _show_changes(change, runtime, hidden, changed)
    held = await redaction.still_holding(change, sought, holders)
    return Forgetting(hidden, shortened, held)


async def hide(change: Change, runtime: Runtime, ids: Sequence[int]) -> None:
    """Hide just these records and what rests on them. An earlier version holds again."""
    hidden = await cascade.hide(change, {record_id: record_id for record_id in ids})
    await _show_changes(change, runtime, hidden, set())


async def follow_cuts(change: Change, runtime: Runtime, episode_id: int) -> None:
    """Follow up a new version of an episode that has lost words to earlier forgettings."""
    hidden = await _hide_after_cutting(change, [episode_id])
    hidden |= await cascade.hide(change, await cascade.taken_along(change, list(hidden)))
    await _show_changes(change, runtime, hidden, {episode_id})


async def restore(change: Change, runtime: Runtime, root: int) -> list[int]:
    """Undo a forgetting, except for what another one still keeps hidden."""
    episodes = await change.value("redactions.episodes_cut_by", ids=[root])
    # Records can rest on each other in a circle, so show them all and then hide what must be.
    went = await cascade.went_with(change, [root])
    resting = await cascade.dependants(change, episodes)
    shown = await cascade.unhide(change, root, [*went, *episodes, *resting])
    changed = [i for i in episodes if (await redaction.redact(change, i)).is_changed]
    if previous := await change.value("versions.current_before", id=root):
        await redaction.carry_over(change, previous, root)
    still_hidden = await cascade.hide_unsupported(change, shown)
    still_hidden |= await cascade.hide(change, await cascade.outlived(change, shown))
    if root in still_hidden:
        blocker = (await change.row("forgetting.locate", id=root))["forgotten_with"]
        raise ConflictError(f"id: {root} rests on {blocker}. Restore that first.")
    restored = [record_id for record_id in shown if record_id not in still_hidden]
    await change.note(restored, "restored")
    await change.run("forgetting.read_again", ids=changed, root=root)
    await _reindex(change, runtime, list({*restored, *changed}))
    await reconcile_after(change, runtime, [*restored, *episodes])
    return restored


async def erase(change: Change, runtime: Runtime, ids: Sequence[int]) -> int:
    """Delete records, forgotten or not, with all that rests on them. Returns how many went.

    Only what was forgotten by name first takes words out of episodes, and leaves tombstones.
    """
    for row in await change.rows("versions.to_hand_back", ids=ids):
        await redaction.carry_over(change, row["id"], row["previous_id"])
    named = await change.value("forgetting.named", ids=ids)
    ids, erased = [*ids, *await change.value("versions.forgotten_before", ids=named)], 0
    # A forgotten fact that loses its last source goes too, and its cuts must then stay made.
    while ids:
        episodes = await change.value("redactions.episodes_cut_by", ids=ids)
        cut_off: list[int] = []
        for episode_id in episodes:
            redacted = await redaction.redact(change, episode_id, erasing=ids)
            cut_off += redacted.cut_off
            # The first release cut whole sentences, so words that were not named can come back.
            if redacted.is_changed:
                await _reindex(change, runtime, [episode_id])
                await change.run("forgetting.read_again", ids=[episode_id], root=None)
        await change.run("forgetting.leave_to_others", ids=ids, episode_ids=episodes)
        orphans = await cascade.orphans(change, cut_off)
        if named:
            went = await cascade.went_with(change, ids)
            await tombstones.add_records(change, [*went, *orphans])
        await hide(change, runtime, ids)
        deleted = await cascade.delete(change, [*await cascade.went_with(change, ids), *orphans])
        ids, erased = list(set(deleted).difference(ids)), erased + len(deleted)
    return erased


async def namespaces_to_sweep(connection: Connection, settings: Settings) -> list[int]:
    due: list[int] = await connection.value(
        "forgetting.namespaces_due", window=settings.restore_window
    )
    return due


async def sweep(change: Change, runtime: Runtime) -> bool:
    """Forget some of what has expired, and erase some of what is past restoring.

    Returns whether there may be more.
    """
    window = runtime.settings.restore_window
    due = await change.row("forgetting.due", window=window, limit=_SWEEP_SIZE)
    if due["expired"]:
        await hide(change, runtime, due["expired"])
    if due["overdue"]:
        await erase(change, runtime, due["overdue"])
    return _SWEEP_SIZE in map(len, due.values())


async def _hide_after_cutting(change: Change, episodes: Sequence[int]) -> dict[int, str]:
    resting = await cascade.dependants(change, episodes)
    return await cascade.hide_unsupported(change, [*episodes, *resting])


async def _show_changes(
    change: Change, runtime: Runtime, hidden: dict[int, str], changed: set[int]
) -> list[int]:
    """Bring the history, the index and the timeline up to date. Returns the shortened episodes."""
    shortened = await _reindex(change, runtime, sorted(changed))
    await change.note(shortened, "shortened")
    await change.note(list(hidden), "forgotten")
    await runtime.index.remove(change, list(hidden))
    await reconcile_after(change, runtime, [*hidden, *changed])
    return shortened


async def _reindex(change: Change, runtime: Runtime, ids: Sequence[int]) -> list[int]:
    """Index again those of the records that are shown, and return their ids."""
    rows = await change.rows("forgetting.recallable", ids=ids, kinds=RECALLABLE) if ids else []
    indexed = [row["id"] for row in rows]
    prepared = await asyncio.to_thread(lambda: [runtime.index.deferred(r["content"]) for r in rows])
    await runtime.index.remove(change, indexed)
    await runtime.index.add(change, indexed, prepared)
    return indexed
