"""Which of a pack's records are new, which are here already, and what each is called here."""

import asyncio
import re
from array import array
from collections.abc import AsyncIterator, Iterator, Sequence
from enum import IntEnum
from typing import Any

from pydantic_core import from_json

from stash.domain.records import Kind
from stash.store import episodes, tombstones
from stash.store.changes import Change
from stash.store.kinds import KINDS
from stash.transfer.packs.verifying import Section
from stash.transfer.progress import in_batches

# A record's key is its id where it was first stored, and the microsecond at which that was.
_FIRST_ID = re.compile(r"(\d{1,18})@\d+")

Line = dict[str, Any]


class State(IntEnum):
    NEW = 0
    KNOWN = 1
    # Forgotten here, or without what it rests on. It does not come back.
    GONE = 2


class Matches:
    def __init__(self, section: Section) -> None:
        self.section = section
        self.states = bytearray(len(section.ids))
        self.local_ids = array("q", bytes(8 * len(section.ids)))
        # New episodes whose ref names other content here, and which come without it.
        self.ref_is_taken: set[int] = set()
        self.erased = 0

    def state(self, pack_id: int) -> State:
        place = self.section.place_of(pack_id)
        return State.GONE if place is None else State(self.states[place])

    def local(self, pack_id: int | None) -> int | None:
        place = self.section.place_of(pack_id)
        return None if place is None or self.states[place] == State.GONE else self.local_ids[place]

    def put(self, pack_id: int, state: State, local_id: int = 0) -> None:
        place = self.section.place_of(pack_id)
        assert place is not None
        self.states[place], self.local_ids[place] = state, local_id

    async def ids(self, state: State, kind: Kind | None = None) -> list[int]:
        chosen = (
            local_id
            for place, local_id in enumerate(self.local_ids)
            if self.states[place] == state and kind in (None, self.section.kind_at(place))
        )
        return await asyncio.to_thread(list, chosen)

    def lines(self, with_sources: bool = False) -> Iterator[Line]:
        """Decode the section's records, or at least those that cite any."""
        lines = self.section.lines()
        return (from_json(line) for line in lines if not with_sources or b'"sources":[{' in line)

    def batches(self, with_sources: bool = False) -> AsyncIterator[list[Line]]:
        return in_batches(self.lines(with_sources), lambda line: len(line["content"]))


async def match(change: Change, section: Section) -> Matches:
    matches = Matches(section)
    async for batch in matches.batches():
        await _look_up(change, matches, batch)
    # Records can rest on later ones, and on each other.
    while any(matches.states) and State.NEW in matches.states and await _drop_unsupported(matches):
        pass
    return matches


async def _look_up(change: Change, matches: Matches, batch: Sequence[Line]) -> None:
    first_ids = (_FIRST_ID.fullmatch(line["key"]) for line in batch)
    refs = [line["details"].get("ref") for line in batch]
    digests = [episodes.digest(line["content"]) for line in batch]
    names = [
        (line["key"], f"{ref}\n{digest}")
        for line, ref, digest in zip(batch, refs, digests, strict=True)
    ]
    erased = set()
    if await change.value("imports.has_tombstones"):
        erased = await tombstones.among(change, [name for two in names for name in two])
    found = await change.rows(
        "packs.look_up",
        keys=[line["key"] for line in batch],
        kinds=[line["type"] for line in batch],
        first_ids=[int(first[1]) if first else None for first in first_ids],
        refs=refs,
        digests=digests,
    )
    for line, row, its_names in zip(batch, found, names, strict=True):
        if row["known_id"]:
            matches.put(line["id"], State.KNOWN if row["is_live"] else State.GONE, row["known_id"])
        elif erased.intersection(its_names):
            matches.put(line["id"], State.GONE)
            matches.erased += 1
        else:
            matches.put(line["id"], State.NEW, row["new_id"])
            if row["ref_is_taken"]:
                matches.ref_is_taken.add(line["id"])


async def _drop_unsupported(matches: Matches) -> bool:
    dropped = False
    async for batch in matches.batches(with_sources=True):
        for line in batch:
            if matches.state(line["id"]) is State.NEW and not _is_supported(line, matches):
                matches.put(line["id"], State.GONE)
                dropped = True
    return dropped


def _is_supported(line: Line, matches: Matches) -> bool:
    """What follows from episodes or facts that were here already is worked out here, not copied."""
    states = {
        matches.state(source["source_id"]) if "source_id" in source else State.NEW
        for source in line["sources"]
    }
    if KINDS[line["type"]].needs_one_source:
        return State.NEW in states
    is_recomputed = KINDS[line["type"]].recomputed and not line["details"].get("pinned")
    if is_recomputed and State.NEW not in states:
        return False
    return State.GONE not in states
