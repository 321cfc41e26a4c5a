"""Undoing an import: its records are erased, and what they changed is settled again."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from stash.database.queries import Row
from stash.domain.records import Kind
from stash.knowledge.forgetting import erase
from stash.runtime import Runtime
from stash.store import cascade
from stash.store.changes import Actor, Change
from stash.store.kinds import DIGESTS, KINDS, NEED_ONE_SOURCE
from stash.transfer.ledger import Import, drop_if_empty


class Undone(NamedTuple):
    entry: Import
    erased: int
    # How many of its records stay, by the other import that holds them.
    kept: Counter[int]


async def roll_back(runtime: Runtime, actor: Actor, import_id: int) -> Undone:
    """Erase what only this import brought. A second rollback changes nothing."""
    erased, kept = 0, Counter[int]()
    async with runtime.database.transaction() as connection:
        await connection.run("imports.plan_for_growth")
        entry = await connection.row("imports.hold", id=import_id)
        if entry and not entry["rolled_back_at"]:
            await connection.run("imports.take_turn", namespace_ids=entry["covers"])
            for namespace_id in entry["covers"]:
                change = Change(connection, namespace_id, actor)
                await change.lock()
                for heir in await change.rows("imports.hand_over", import_id=import_id):
                    kept[heir["import_id"]] += heir["records"]
                erased += await _take_back(change, runtime, import_id, entry["created_at"])
            change = Change(connection, entry["namespace_id"], actor)
            await change.run("imports.mark_rolled_back", id=import_id)
            await change.note([import_id], "rolled_back")
            await drop_if_empty(connection, actor, entry["created"])
        return Undone(await connection.row("imports.get", id=import_id), erased, kept)


async def _take_back(change: Change, runtime: Runtime, import_id: int, began: datetime) -> int:
    erased = 0
    given = {"import_id": import_id, "need_one_source": NEED_ONE_SOURCE}
    if brought := await change.value("imports.brought", **given):
        # What cites the import's records, directly or through a fact.
        citing = await cascade.dependants(change, brought)
        citing = list({*citing, *await cascade.dependants(change, citing)}.difference(brought))
        confirmations = await _reopen_hypotheses(change, citing, began)
        shared = await change.rows("imports.digests_among", ids=citing, kinds=DIGESTS)
        # What callers added since, such as a subgoal under an imported goal, stays without it.
        alone = {name: kind for name, kind in KINDS.items() if kind.stands_alone}
        await change.run("imports.detach", ids=citing, kinds=list(alone), **given)
        erased = await erase(change, runtime, [*brought, *confirmations])
        for kind in alone.values():
            for column in kind.mentions:
                await change.run(f"imports.unmention {kind.table} {column}")
        await _digest_again(change, shared)
    await change.run("imports.leave", import_id=import_id, created_at=began)
    return erased


async def _reopen_hypotheses(change: Change, citing: list[int], began: datetime) -> list[int]:
    """Undo what the worker concluded from the import; it then weighs the evidence that is left.

    Returns the episodes that recorded its confirmations.
    """
    rows = await change.rows("imports.reopen_hypotheses", ids=citing, began=began)
    for row in rows:
        await change.note([row["id"]], row["status"])
    return [episode_id for row in rows for episode_id in row["confirmations"]]


async def _digest_again(change: Change, digests: list[Row]) -> None:
    """A summary or pattern that the worker widened with the import is made again from the rest."""
    named = [id_ for digest in digests for id_ in (digest["id"], *digest["source_ids"])]
    left = set(await change.value("imports.left", ids=named))
    again: dict[str, list[int]] = {Kind.SUMMARY: [], Kind.PATTERN: []}
    for digest in digests:
        if digest["id"] not in left:
            again[digest["kind"]] += sorted(left.intersection(digest["source_ids"]))[:1]
    await change.run("sessions.open", ids=again[Kind.SUMMARY])
    await change.run("derived.look_again", ids=again[Kind.PATTERN], event="added")
