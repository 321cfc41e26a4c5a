"""Stores the episodes of an import as its files are read: the new ones, then the corrections."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from stash.domain import paths
from stash.domain.errors import ConflictError
from stash.domain.records import Kind
from stash.knowledge.corrections import correct_episode
from stash.knowledge.episodes import store_episodes
from stash.recall.index import Index, Prepared
from stash.store import episodes as stored
from stash.store import tombstones
from stash.store.changes import Change
from stash.transfer.ledger import Destination, Importing, importing
from stash.transfer.progress import Progress, in_batches, in_thread
from stash.transfer.readers import notes
from stash.transfer.readers.intake import Intake
from stash.transfer.readers.items import ITEM, ITEMS_HEADER, Item


class _Row(NamedTuple):
    item: Item
    ref: str
    digest: str
    # For a text that may be edited and imported again, a digest of what came.
    version: str | None
    prepared: Prepared

    @classmethod
    def of(cls, item: Item) -> "_Row":
        text, ref = item.episode.content, item.episode.ref or ""
        version = None if item.if_changed == "keep" else _version(item, ref)
        return cls(item, ref, stored.digest(text), version, Index.deferred(text))

    def in_ledger(self, episode_id: int) -> dict[str, object]:
        return {"id": episode_id, "ref": self.version and self.ref, "version": self.version}


def _version(item: Item, ref: str) -> str:
    """Digest a note's file name and own text, which are the same wherever the file is moved to."""
    name = ref.rpartition(":")[0] if item.episode.source == notes.SOURCE else ref
    text = item.episode.content.partition("\n\n")[2] if item.titled else item.episode.content
    return stored.digest(f"{name}\n{text}")


def _batches(items: Iterator[Item]) -> AsyncIterator[list[_Row]]:
    return in_batches(map(_Row.of, items), lambda row: len(row.item.episode.content))


class _Edits:
    """The rows that are to replace what is stored, kept on disk until the last step."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        # By namespace and ref. Of several rows with one ref, the last counts.
        self.versions: dict[tuple[str, str], str | None] = {}

    def add(self, row: _Row) -> None:
        self.versions[row.item.namespace, row.ref] = row.version
        self.file.write(ITEM.dump_json(row.item, warnings=False) + b"\n")


class _OtherNamespaceError(Exception):
    """An item belongs in a namespace that the import did not begin with."""


async def import_episodes(to: Destination, intake: Intake, progress: Progress) -> Importing:
    try:
        return await _store(to, intake.items(progress), {paths.ROOT})
    except _OtherNamespaceError:
        # An import must take all of its namespaces at once, so transcripts are read in full first.
        with TemporaryFile() as spool:
            await in_thread(partial(intake.write, spool), progress)
            tally = intake.tally
            return await _store(to, _spooled(spool, tally.count, progress), tally.namespaces)


def _spooled(file: IO[bytes], count: int, progress: Progress) -> Iterator[Item]:
    file.seek(len(ITEMS_HEADER))
    for done, line in enumerate(file, 1):
        progress("Storing", done, count)
        yield ITEM.validate_json(line)


def _within(items: Iterator[Item], namespaces: Collection[str]) -> Iterator[Item]:
    for item in items:
        if item.namespace not in namespaces:
            raise _OtherNamespaceError
        yield item


async def _store(to: Destination, items: Iterator[Item], namespaces: Collection[str]) -> Importing:
    batches = _batches(_within(items, namespaces))
    # Most files that are refused are refused here, before a namespace is made for them.
    batch = await anext(batches)
    with TemporaryFile() as file:
        edits = _Edits(file)
        async with importing(to, namespaces) as under_way:
            async with under_way.in_bulk():
                while batch:
                    for _, rows in groupby(batch, lambda row: row.item.namespace):
                        await _add_new(under_way, list(rows), edits)
                    under_way.duplicates += len(batch)
                    batch = await anext(batches, [])
            await _correct(under_way, edits)
            under_way.duplicates -= under_way.added.total() + under_way.corrected
    return under_way


async def _add_new(under_way: Importing, rows: Sequence[_Row], edits: _Edits) -> None:
    change = under_way.changes[rows[0].item.namespace]
    known = await stored.by_refs(change.connection, change.namespace_id, [row.ref for row in rows])
    under_way.hold(referenced.id for referenced in known.values())
    digests = {ref: referenced.digest for ref, referenced in known.items()}
    versions, seen = await _imported_before(change, [row for row in rows if row.version])
    new = []
    for row in rows:
        if row.ref not in digests:
            if row.item.if_changed == "correct" and row.version in seen:
                under_way.hold([seen[row.version]])
            else:
                digests[row.ref] = row.digest
                new.append(row)
        elif _is_unchanged(row, versions.get(row.ref), digests[row.ref]):
            edits.versions.pop((row.item.namespace, row.ref), None)
        elif row.item.if_changed == "correct":
            edits.add(row)
        elif row.item.if_changed == "refuse":
            raise ConflictError(
                f"{row.item.place}: the ref {row.ref!r} already names other content. Choose "
                "another ref, or give --correct to replace that content. Nothing was imported."
            )
    if new := await _without_erased(under_way, change, new):
        index = under_way.to.runtime.index
        episodes, prepared = [row.item.episode for row in new], [row.prepared for row in new]
        ids = await store_episodes(change, index, episodes, prepared)
        await under_way.enter(
            change, [row.in_ledger(id_) for row, id_ in zip(new, ids, strict=True)]
        )
        under_way.added[Kind.EPISODE] += len(new)


async def _without_erased(under_way: Importing, change: Change, rows: list[_Row]) -> list[_Row]:
    """Leave out what was forgotten here and has since been erased, even from an edited text."""
    if not (rows and await change.value("imports.has_tombstones")):
        return rows
    names = [(f"{row.ref}\n{row.digest}", row.version or "", row.ref) for row in rows]
    erased = await tombstones.among(change, [name for three in names for name in three])
    kept = []
    for row, (exact, version, ref) in zip(rows, names, strict=True):
        text = row.item.episode.content
        if exact in erased or version in erased:
            text = ""
        elif ref in erased and row.version:
            text = await tombstones.without_erased(change, ref, text)
        if text == row.item.episode.content:
            kept.append(row)
        elif text.strip():
            item = replace(row.item, episode=replace(row.item.episode, content=text))
            kept.append((await asyncio.to_thread(_Row.of, item))._replace(version=row.version))
    under_way.forgotten += len(rows) - len(kept)
    return kept


def _is_unchanged(row: _Row, last_version: str | None, stored_digest: str) -> bool:
    """A file that is as it was at the last import must not undo a correction made since."""
    return row.version == last_version if last_version else row.digest == stored_digest


async def _imported_before(
    change: Change, rows: Sequence[_Row]
) -> tuple[dict[str, str], dict[str | None, int]]:
    """Find each ref's last imported version, and the episode of each version under any ref."""
    if not rows:
        return {}, {}
    found = await change.rows(
        "imports.versions", refs=[row.ref for row in rows], versions=[row.version for row in rows]
    )
    latest = {row["ref"]: row["latest"] for row in found}
    return latest, {row["version"]: row["seen_id"] for row in found if row["seen_id"]}


async def _correct(under_way: Importing, edits: _Edits) -> None:
    """Apply the edits last, because only they need the namespaces' locks."""
    edited = {namespace for namespace, _ in edits.versions}
    for namespace, change in under_way.changes.items():
        if namespace in edited:
            await change.lock()
    edits.file.seek(0)
    async for batch in _batches(map(ITEM.validate_json, edits.file)):
        for row in batch:
            if edits.versions.get((row.item.namespace, row.ref)) != row.version:
                continue
            del edits.versions[row.item.namespace, row.ref]
            change = under_way.changes[row.item.namespace]
            if old_id := await change.value("imports.correctable", ref=row.ref):
                runtime, episode = under_way.to.runtime, row.item.episode
                new_id = await correct_episode(change, runtime, old_id, episode, row.prepared)
                await under_way.enter(change, [row.in_ledger(new_id)])
                under_way.corrected += 1
            else:
                under_way.forgotten += 1
