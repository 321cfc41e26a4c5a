"""Stores standing statements, whether the worker found them or a caller pinned them."""

import asyncio
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from stash.database.queries import Row
from stash.domain.errors import TooLargeError
from stash.domain.limits import KB
from stash.domain.records import ASSERTED, Kind, NewRecord, Record, Source
from stash.domain.sentences import split_sentences
from stash.store import records
from stash.store.changes import Change

PIN_BYTES = 8 * KB
_MOST_HEIRS = 20


class Standing(NamedTuple):
    source: Source
    category: str | None = None
    weight: float = 0.0
    pinned: bool = False


async def put(change: Change, found: Sequence[Standing], origin: str = ASSERTED) -> list[int]:
    """Add the statements or revise those that exist, and return their ids."""
    given = {(each.source.id, each.source.quote or ""): each for each in found}
    known = await change.rows("standing.citing", ids=list({source_id for source_id, _ in given}))
    # One that was forgotten stays so, unless a caller asks for it again.
    ids = {
        (row["source_id"], row["content"]): row["id"]
        for row in known
        if row["is_live"] or origin != ASSERTED
    }
    new = [key for key in given if key not in ids]
    added = [
        NewRecord(Kind.STANDING, key[1], origin=origin, sources=[given[key].source]) for key in new
    ]
    ids.update(zip(new, await change.add(added), strict=True))
    await change.run(
        "standing.put",
        ids=[ids[key] for key in given],
        categories=[each.category for each in given.values()],
        weights=[each.weight for each in given.values()],
        pins=[each.pinned for each in given.values()],
    )
    return [ids[key] for key in given]


def check_size(content: str) -> None:
    if len(content.encode()) > PIN_BYTES:
        raise TooLargeError(
            f"A pin is in every prompt, so it may hold {PIN_BYTES // KB} KB at most. "
            "Remember the sentences that matter, and pin those."
        )


async def pin_episode(change: Change, episode_id: int) -> None:
    """Pin each sentence by itself, so that one can be outdated or forgotten without the others."""
    for episode in await records.load(change.connection, change.namespace_id, [episode_id]):
        check_size(episode.content)
        sentences = split_sentences(episode.content)
        await pin(change, [Source(episode.id, text, start) for start, text in sentences])


async def pin(change: Change, sources: Sequence[Source]) -> None:
    ids = await put(change, [Standing(source, pinned=True) for source in sources])
    await change.run("records.set_status", ids=ids, status="current")
    await change.note(ids, "pinned")


async def unpin(change: Change, ids: Sequence[int]) -> None:
    """A statement that the worker found as well keeps its ordinary place in the profile."""
    await change.note(ids, "unpinned")
    await change.run("standing.unpin", ids=ids)


async def hand_down(change: Change, old_id: int, new_id: int) -> None:
    """Give a corrected episode's statements to its new version, before the worker has read that.

    A changed one goes to the sentence most like it, and its pin to all that is new.
    """
    rows = [row for row in await change.rows("standing.citing", ids=[old_id]) if row["is_live"]]
    if not rows:
        return
    old, new = await records.load(change.connection, change.namespace_id, [old_id, new_id])
    heirs = await asyncio.to_thread(_heirs, rows, old.content, new)
    ids = dict(zip(heirs, await put(change, list(heirs.values())), strict=True))
    dismissed = ids.keys() & {row["content"] for row in rows if row["status"] == "dismissed"}
    await change.set_status([ids[text] for text in dismissed], "dismissed")


def _heirs(rows: Sequence[Row], old: str, new: Record) -> dict[str, Standing]:
    before = {text for _, text in split_sentences(old)}
    after = {text: Source(new.id, text, start) for start, text in split_sentences(new.content)}
    added = [text for text in after if text not in before][:_MOST_HEIRS]
    pins = {row["content"] for row in rows if row["pinned"] and row["status"] == "current"}
    passes_on = pins and (pins >= before or not pins.issubset(after))
    heirs = {text: Standing(after[text], pinned=True) for text in added if passes_on}
    for row in rows:
        said = row["content"]
        rivals = added if row["status"] == "current" else []
        for text in [said] if said in after else get_close_matches(said, rivals, 1, cutoff=0.5):
            pinned = row["pinned"] or (text in heirs and heirs[text].pinned)
            heirs[text] = Standing(after[text], row["category"], row["weight"], pinned)
    return heirs
