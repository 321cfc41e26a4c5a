"""Keeps the words of forgotten statements out of episodes, reversibly until they are erased."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from stash.database.queries import Row
from stash.domain.originals import STATEMENTS, Citation, Original
from stash.domain.redaction import Cut, Quoted, Text, whole_words
from stash.domain.repetitions import Place, Sought, repetitions
from stash.domain.roles import is_trusted
from stash.store import tombstones
from stash.store.changes import Change
from stash.store.evidence import read_statement

_EPISODES_A_READ = 50
_MOST_NAMED = 20


class Loaded(NamedTuple):
    row: Row
    original: Original
    # The roots of cuts that have been erased since, though not by name.
    gone: set[int]


class Redaction(NamedTuple):
    is_changed: bool
    # The records that have lost this source for good.
    cut_off: list[int]


async def load(change: Change, episode_id: int) -> Loaded:
    """Read an episode's original, without the cuts of forgettings that have been restored."""
    [row] = await change.rows("redactions.originals", ids=[episode_id])
    stored = await change.rows("redactions.cuts", id=episode_id)
    cited = await change.rows("redactions.citations", id=episode_id)

    def build() -> Original:
        cuts = {one["root"]: [Cut(*cut) for cut in one["spans"]] for one in stored}
        claims = {one["root"]: one["claims"] for one in stored}
        original = Original(Text(row["content"]), row["claims"] or [], [], cuts, claims)
        shown = original.redacted(cuts)
        for one in cited:
            if not one.pop("withheld_for") and one["start"] is not None:
                one["start"] = shown.original_at(one["start"])
            original.citations.append(Citation(**one))
        for root in (one["root"] for one in stored if one["is_named"] is False):
            del cuts[root]
        return original

    gone = {one["root"] for one in stored if one["is_named"] is None}
    return Loaded(row, await asyncio.to_thread(build), gone)


async def save(change: Change, row: Row, original: Original, cut_off: Sequence[int] = ()) -> bool:
    """Store an episode as its cuts leave it. Returns whether the text that is shown changed."""
    redacted, claims, shown = await asyncio.to_thread(original.under, original.cuts)
    await change.run("redactions.clear", id=row["id"], cut_off=cut_off)
    await change.run(
        "redactions.show",
        id=row["id"],
        content=redacted.text,
        claims=claims or None,
        citations=[
            {
                "record_id": one.citation.record_id,
                "root": one.root,
                "start": one.start,
                "quote": one.citation.quote,
                "shown": one.quote,
            }
            for one in shown
        ],
        cuts=[
            {"root": root, "spans": cuts, "claims": original.cut_claims.get(root, [])}
            for root, cuts in original.cuts.items()
        ],
    )
    if original.cuts:
        whole = {"content": original.text.content, "claims": original.claims or None}
        await change.run("redactions.keep_original", id=row["id"], **whole)
    return bool(redacted.text != row["shown"])


async def redact(
    change: Change,
    episode_id: int,
    sought: Sequence[Sought] = (),
    place: Place | None = None,
    erasing: Collection[int] = (),
) -> Redaction:
    """Bring an episode in line with what is forgotten. The cuts of `erasing` are made for good."""
    row, original, gone = await load(change, episode_id)
    await asyncio.to_thread(original.take_out, sought, place)
    cut_off: list[int] = []
    if erased := gone.union(erasing).intersection(original.cuts):
        if row["ref"]:
            cuts = [cut for root in erased for cut in original.cuts[root]]
            keys = await asyncio.to_thread(original.text.keys_of, cuts)
            await tombstones.add_clauses(change, row["ref"], keys)
        cut_off = await asyncio.to_thread(original.erase, erased)
    return Redaction(await save(change, row, original, cut_off), cut_off)


async def carry_over(change: Change, old_id: int, new_id: int, *, is_typed: bool = False) -> bool:
    """Give another version of an episode the citations and cuts of the words that it shares.

    Returns whether it has lost words by that.
    """
    old, (row, new, _) = (await load(change, old_id)).original, await load(change, new_id)
    carried = await asyncio.to_thread(old.pass_on, new, is_typed)
    await change.run("versions.carry_over", ids=carried, old_id=old_id, new_id=new_id)
    return await save(change, row, new)


async def statements(change: Change, ids: Sequence[int]) -> list[Sought]:
    """Those of these hidden records that are statements."""
    found = []
    for row in await change.rows("redactions.statements", ids=ids, kinds=STATEMENTS):
        said = read_statement(row["statement"]) if row["statement"] else None
        about = (said.entity, said.value) if said else ()
        quoted = Quoted(row["quote"], None, row["content"], *about)
        found.append(
            Sought(row["id"], row["root"], quoted, said, row["speaker"], row["episode_id"])
        )
    return found


async def holding(change: Change, sought: Sequence[Sought]) -> list[int]:
    """The records, forgotten or not, that may hold the value of one of these statements."""
    escaped = (re.sub(r"[\\%_]", r"\\\g<0>", one.phrase).split() for one in sought)
    patterns = [f"%{'%'.join(words)}%" for words in escaped if words]
    return list(await change.value("redactions.holding", patterns=patterns)) if patterns else []


async def take_out(
    change: Change, sought: Sequence[Sought], holders: Collection[int] | None
) -> list[int]:
    """Cut statements from their own episodes, and their repetitions from the holders.

    Without `holders` only the echoes go: what assistants and tools repeated in their sessions.
    Returns the episodes that changed.
    """
    around = await change.row("redactions.near", ids=[one.record_id for one in sought])
    own, near = set(around["versions"]), {*around["versions"], *around["turns"]}
    ids = sorted(near if holders is None else own.union(holders))
    unread = set(await change.value("redactions.unread"))
    newest = max(one.episode_id for one in sought)

    def places(rows: Sequence[Row]) -> dict[int, Place]:
        found = {}
        for row in rows:
            if holders is None and (is_trusted(row["role"]) or row["id"] in own):
                continue
            place = Place(row["occurred_at"], row["speaker"], row["role"], row["id"] in near)
            place = replace(place, is_unread=row["id"] in unread)
            if row["id"] in own and row["id"] < newest:
                place = replace(place, corrected_to=row["corrected_to"])
            text = Text(row["content"])
            if row["id"] in own or any(any(repetitions(text, place, one)) for one in sought):
                found[row["id"]] = place
        return found

    changed = []
    for start in range(0, len(ids), _EPISODES_A_READ):
        rows = await change.rows("redactions.originals", ids=ids[start : start + _EPISODES_A_READ])
        for episode_id, place in (await asyncio.to_thread(places, rows)).items():
            if (await redact(change, episode_id, sought, place)).is_changed:
                changed.append(episode_id)
    return changed


async def still_holding(
    change: Change, sought: Sequence[Sought], holders: Collection[int]
) -> dict[int, str]:
    """The kind of each of the first few holders that is shown with the value in it, by id."""
    found: dict[int, str] = {}
    values, ids = [whole_words(one.phrase) for one in sought], sorted(holders)

    def holds(rows: Sequence[Row]) -> dict[int, str]:
        return {r["id"]: r["kind"] for r in rows if any(v.search(r["content"]) for v in values)}

    for start in range(0, len(ids), _EPISODES_A_READ):
        rows = await change.rows("records.load", ids=ids[start : start + _EPISODES_A_READ])
        found |= await asyncio.to_thread(holds, rows)
        if len(found) >= _MOST_NAMED:
            break
    return dict(list(found.items())[:_MOST_NAMED])
