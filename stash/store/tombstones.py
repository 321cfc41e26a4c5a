"""Hashes of what was forgotten and then erased, which keep an import from bringing it back."""

import asyncio
from collections.abc import Iterable, Sequence

from stash.domain.redaction import Cut, Redacted, Text
from stash.store.changes import Change


async def among(change: Change, names: Sequence[str]) -> set[str]:
    """Return those of the names that belonged to something erased.

    A name is a pack's key, an imported version, a ref, or a ref and a digest on two lines.
    """
    return set(await change.value("tombstones.among", names=names))


async def add_records(change: Change, ids: Sequence[int]) -> None:
    """Mark records that are about to be erased."""
    names: list[str] = []
    for row in await change.rows("tombstones.names", ids=ids):
        names += filter(None, row["names"])
        if content := row["content"]:
            clauses = await asyncio.to_thread(Text(content).keys_of, [Cut(0, len(content))])
            await add_clauses(change, row["ref"], clauses)
    await change.run("tombstones.add", names=names)


async def add_clauses(change: Change, ref: str, keys: Iterable[str]) -> None:
    await change.run("tombstones.add", names=[ref, *(f"{ref}\n{key}" for key in keys)])


async def without_erased(change: Change, ref: str, content: str) -> str:
    """Return the text without the clauses that were erased from the episode with this ref."""
    if not await among(change, [ref]):
        return content
    text = Text(content)
    keys = await asyncio.to_thread(lambda: [key for keys in text.keys.values() for key in keys])
    found = await among(change, [f"{ref}\n{key}" for key in keys])
    erased = {name[len(ref) + 1 :] for name in found}
    return await asyncio.to_thread(lambda: Redacted(content, text.cuts_for(erased)).text)
