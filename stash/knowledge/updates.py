"""What callers decide about which statement outdates which. No judge overturns it."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from stash.domain.errors import ConflictError
from stash.domain.records import ASSERTED, Kind, Record, Source
from stash.domain.sentences import LONGEST
from stash.domain.text import shorten
from stash.domain.updates import Status, Update, overlap
from stash.knowledge.reconciling import reconcile
from stash.recall import likeness
from stash.runtime import Runtime
from stash.store import records, updates
from stash.store.changes import Change
from stash.store.updates import NewUpdate

_QUOTED_TOKENS = 40
_FINDINGS = (Status.POSSIBLE, Status.CONFIRMED)


class Replacement(NamedTuple):
    """The statements of an older record that a newer text outdates, and the one that does."""

    old: Record
    outdated: list[Source]
    quote: str
    start: int


async def find_statements(runtime: Runtime, old: Record, new_text: str) -> Replacement:
    """Choose the sentences that are meant. This embeds them, so no transaction may be open."""
    embed = likeness.embedder(runtime.index.local)
    found = await asyncio.to_thread(likeness.pairings, old.content, new_text, embed)
    outdated = [Source(old.id, each.old.text, each.old.start) for each in found]
    return Replacement(
        old,
        outdated or [Source(old.id, old.content[:LONGEST], 0)],
        found[0].new.text if found else new_text[:LONGEST],
        found[0].new.start if found else 0,
    )


async def replace(
    change: Change, runtime: Runtime, replacement: Replacement, new_id: int
) -> list[Update]:
    """Supersede the statements, or those that a judge has already found the newer to outdate."""
    old, outdated = replacement.old, replacement.outdated
    if old.kind is Kind.EPISODE and old.status == "superseded":
        raise ConflictError(f"Episode {old.id} was corrected. Name {old.superseded_by} instead.")
    if not (newer := await records.load(change.connection, change.namespace_id, [new_id])):
        raise ConflictError(f"Record {new_id} is forgotten, so it can replace nothing.")
    at, new = newer[0].occurred_at, Source(new_id, replacement.quote, replacement.start)
    if newer[0].kind is Kind.FACT:
        [new, *_] = await statements_of(change, newer[0])
    fact_id = old.id if old.kind is Kind.FACT else None
    if fact_id:
        outdated = (await statements_of(change, old))[:1]
    if new.id in (old_ids := {source.id for source in outdated}):
        raise ConflictError(f"{new_id} and {old.id} are of one episode. Use correct to change it.")
    known = await updates.of_episodes(change, [new.id])
    if opposite := [u for u in known if u.old_id == new.id and u.new_id in old_ids]:
        await decide(change, runtime, opposite, Status.DISMISSED)
    known = [u for u in known if u.old_id in old_ids and u.fact_id == fact_id]
    if known := [u for u in known if u.asserted or u.status in _FINDINGS]:
        await decide(change, runtime, known, Status.CONFIRMED)
        return known
    made = [NewUpdate(source, new, at, Status.CONFIRMED, None, fact_id) for source in outdated]
    ids = await updates.add(change, made, ASSERTED)
    added = [update for update in await updates.of_episodes(change, [new.id]) if update.id in ids]
    await reconcile(change, runtime, fact_ids={i for update in added for i in update.fact_ids})
    return added


def superseded_notice(update: Update) -> str:
    return f'Superseded: "{shorten(update.old_quote, _QUOTED_TOKENS)}".'


async def decide(change: Change, runtime: Runtime, found: Sequence[Update], status: Status) -> None:
    await updates.decide(change, [update.id for update in found], status, ASSERTED)
    await reconcile(change, runtime, fact_ids={i for update in found for i in update.fact_ids})


async def statements_of(change: Change, record: Record) -> list[Source]:
    """Where a fact is stated, newest first. An episode stands for all that it says."""
    if record.kind is Kind.FACT:
        return [Source(**row) for row in await change.rows("updates.stating", id=record.id)]
    return [Source(record.id, record.content, 0)]


async def involving(change: Change, record: Record) -> list[Update]:
    """The updates that have a statement of this fact or episode at either end."""
    said = {source.id: source.quote or "" for source in await statements_of(change, record)}
    return [
        update
        for update in await updates.of_episodes(change, said)
        if overlap(update.old_quote, said.get(update.old_id, ""))
        or overlap(update.new_quote, said.get(update.new_id, ""))
    ]


async def dismiss(change: Change, runtime: Runtime, one: Record, other: Record) -> list[Update]:
    """Say that neither of two records outdates the other. Returns the updates that said so."""
    others = {update.id for update in await involving(change, other)}
    between = [update for update in await involving(change, one) if update.id in others]
    await decide(change, runtime, between, Status.DISMISSED)
    return between


async def repeats(change: Change, episode_id: int, quotes: tuple[str, str]) -> list[Update]:
    """The updates between the same two sentences, which several episodes may each have said."""
    episode_ids = {episode_id}
    while True:
        near = await updates.of_episodes(change, episode_ids)
        found = [update for update in near if (update.old_quote, update.new_quote) == quotes]
        ends = {end for update in found for end in (update.old_id, update.new_id)}
        if ends <= episode_ids:
            return found
        episode_ids |= ends
