"""Keeping what the worker derives in step: one record for each theme, and none left over."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from stash.domain.records import Kind, NewRecord
from stash.recall.index import Index
from stash.store import cascade
from stash.store.changes import Change
from stash_worker.stage import Event


class Written(NamedTuple):
    """Record ids by theme."""

    added: dict[int, int]
    revised: dict[int, int]


def theme_of(*parts: object) -> int:
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


async def with_themes(change: Change, themes: Collection[int]) -> Mapping[int, list[Any]]:
    """The records of each theme, forgotten ones included, oldest first."""
    found = defaultdict(list)
    for row in await change.rows("derived.themes", themes=list(themes)):
        found[row["theme"]].append(row)
    return found


async def put(change: Change, index: Index, records: Mapping[int, NewRecord]) -> Written:
    """Add or revise the recallable record of each theme, unless someone forgot it by name."""
    if not records:
        return Written({}, {})
    known = await with_themes(change, records)
    new: list[int] = []
    revised: dict[int, int] = {}
    for theme, record in records.items():
        if any(row["is_dismissed"] for row in known[theme]):
            continue
        live = [row for row in known[theme] if row["is_live"]]
        if not live:
            new.append(theme)
            continue
        # A restored record meets the one that had taken its place.
        await cascade.delete(change, [row["id"] for row in live[1:]])
        if _differs(live[0], record):
            await _revise(change, live[0]["id"], record)
            revised[theme] = live[0]["id"]
    added = dict(zip(new, await change.add([records[theme] for theme in new]), strict=True))
    await change.run("derived.add_themes", ids=list(added.values()), themes=new)
    await index.remove(change, list(revised.values()))
    written = added | revised
    texts = [index.deferred(records[theme].content) for theme in written]
    await index.add(change, list(written.values()), texts)
    return Written(added, revised)


def _differs(row: Any, record: NewRecord) -> bool:
    before = (row["content"], row["status"], row["origin"], set(row["source_ids"]))
    cited = {source.id for source in record.sources}
    return before != (record.content, record.status, record.origin, cited)


async def _revise(change: Change, record_id: int, record: NewRecord) -> None:
    await change.run(
        "derived.revise",
        id=record_id,
        content=record.content,
        status=record.status,
        confidence=record.confidence,
        origin=record.origin,
        occurred_at=record.occurred_at,
    )
    await change.cite((record_id, source) for source in record.sources)
    await change.note([record_id], "revised")


async def drop_leftovers(
    change: Change,
    kind: Kind,
    source_ids: Collection[int],
    found_again: Sequence[int],
    origin: str,
) -> None:
    """Erase what another reasoner derived from these sources and this one did not find again."""
    if not source_ids:
        return
    await change.run("derived.claim_origin", ids=found_again, origin=origin)
    leftovers = await change.value(
        "derived.of_other_reasoners", source_ids=list(source_ids), kind=kind, origin=origin
    )
    await cascade.delete(change, leftovers)


async def look_again(change: Change, fact_ids: Collection[int], event: Event) -> None:
    """Put facts in the log once more, for the stages that connect them."""
    if fact_ids:
        await change.run("derived.look_again", ids=list(fact_ids), event=event)
