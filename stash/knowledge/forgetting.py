"""Forgetting, restoring and erasing, for every kind of record alike."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stash.database.queries import Connection
from stash.domain.errors import ConflictError
from stash.domain.records import RECALLABLE
from stash.knowledge.reconciling import reconcile_after
from stash.knowledge.redaction import episodes_quoted_by, redact
from stash.runtime import Runtime
from stash.settings import Settings
from stash.store import cascade
from stash.store.changes import Change

_SWEEP_SIZE = 500


class Forgetting(NamedTuple):
    # The kind of each record that is now hidden, by id.
    hidden: dict[int, str]
    # Episodes that stay, without the sentences of a forgotten fact.
    shortened: list[int]


async def forget(change: Change, runtime: Runtime, ids: Sequence[int]) -> Forgetting:
    """Hide the records and all that rests on them, and take facts' sentences out of episodes."""
    hidden = await cascade.hide(change, ids)
    episodes = await episodes_quoted_by(change, ids)
    changed = await _redact(change, episodes)
    hidden |= await cascade.hide_unsupported(
        change, [*episodes, *await cascade.dependants(change, episodes)]
    )
    shortened = [episode_id for episode_id in changed if episode_id not in hidden]
    await change.note(shortened, "shortened")
    await _reindex(change, runtime, shortened)
    await _after_hiding(change, runtime, list(hidden), also_touched=episodes)
    return Forgetting(hidden, shortened)


async def restore(change: Change, runtime: Runtime, root: int) -> list[int]:
    """Undo a forgetting, except for what another one still keeps hidden."""
    episodes = await episodes_quoted_by(change, [root])
    # Records can rest on each other in a circle, so show them all and then hide what must be.
    went = await cascade.went_with(change, [root])
    shown = await cascade.unhide(change, root, went + await cascade.dependants(change, episodes))
    changed = await _redact(change, episodes)
    if blocker := (await cascade.unsupported(change, [root])).get(root):
        raise ConflictError(f"id: {root} rests on {blocker}. Restore that first.")
    still_hidden = await cascade.hide_unsupported(change, shown)
    restored = [record_id for record_id in shown if record_id not in still_hidden]
    await change.note(restored, "restored")
    await _reindex(change, runtime, list({*restored, *changed}))
    await reconcile_after(change, runtime, [*restored, *episodes])
    return restored


async def erase(change: Change, runtime: Runtime, ids: Sequence[int]) -> int:
    """Delete records, forgotten or not, with all that rests on them. Returns how many went.

    Only a fact that was forgotten first takes its sentences with it.
    """
    cut_off: list[int] = []
    erasing = set(ids)
    for episode_id in await episodes_quoted_by(change, await cascade.went_with(change, ids)):
        cut_off += (await redact(change, episode_id, erasing))[1]
    hidden = await cascade.hide(change, ids)
    await _after_hiding(change, runtime, list(hidden))
    doomed = [*ids, *await cascade.went_with(change, ids), *await cascade.orphans(change, cut_off)]
    return len(await cascade.delete(change, doomed))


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
        await forget(change, runtime, due["expired"])
    if due["overdue"]:
        await erase(change, runtime, due["overdue"])
    return _SWEEP_SIZE in map(len, due.values())


async def _after_hiding(
    change: Change, runtime: Runtime, hidden: Sequence[int], also_touched: Sequence[int] = ()
) -> None:
    await change.note(hidden, "forgotten")
    await runtime.index.remove(change, hidden)
    await reconcile_after(change, runtime, [*hidden, *also_touched])


async def _redact(change: Change, episodes: Iterable[int]) -> list[int]:
    return [episode_id for episode_id in episodes if (await redact(change, episode_id))[0]]


async def _reindex(change: Change, runtime: Runtime, ids: Sequence[int]) -> None:
    if rows := await change.rows("forgetting.recallable", ids=ids, kinds=list(RECALLABLE)):
        prepared = [runtime.index.deferred(row["content"]) for row in rows]
        indexed = [row["id"] for row in rows]
        await runtime.index.remove(change, indexed)
        await runtime.index.add(change, indexed, prepared)
