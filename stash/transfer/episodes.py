"""Stores staged episodes: those that are new, then the corrections."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from stash.domain.errors import ConflictError
from stash.domain.records import Kind
from stash.knowledge.corrections import correct_episode
from stash.knowledge.episodes import store_episodes
from stash.recall.index import Index, Prepared
from stash.store import episodes as stored
from stash.store.changes import Change
from stash.transfer.ledger import Destination, Import, Importing, importing
from stash.transfer.progress import Progress, in_batches
from stash.transfer.readers import notes
from stash.transfer.readers.items import ITEM, Item
from stash.transfer.readers.staging import Staged


class _Row(NamedTuple):
    item: Item
    prepared: Prepared

    @property
    def ref(self) -> str:
        return self.item.episode.ref or ""

    @property
    def digest(self) -> str:
        return stored.digest(self.item.episode.content)

    @property
    def version(self) -> str:
        """Of a note, its file's name and its text: the same wherever the file is moved to."""
        name = self.ref.rpartition(":")[0] if self.item.episode.source == notes.SOURCE else self.ref
        return stored.digest(f"{name}\n{self.item.episode.content}")

    def in_ledger(self, episode_id: int) -> dict[str, object]:
        if self.item.if_changed == "keep":
            return {"id": episode_id}
        return {"id": episode_id, "ref": self.ref, "version": self.version}


def _decode(line: bytes) -> _Row:
    item = ITEM.validate_json(line)
    return _Row(item, Index.deferred(item.episode.content))


async def import_episodes(to: Destination, staged: Staged, progress: Progress) -> Import:
    # For each namespace and ref, the version that is to replace what is stored.
    edits: dict[tuple[str, str], str] = {}
    async with importing(to, staged.namespaces) as under_way:
        done = 0
        async with under_way.in_bulk():
            async for batch in in_batches(staged.lines(), _decode):
                for _, rows in groupby(batch, lambda row: row.item.namespace):
                    await _add_new(under_way, list(rows), edits)
                done += len(batch)
                progress("Storing", done, staged.count)
        if edits:
            await _correct(under_way, staged, edits, progress)
        under_way.duplicates = staged.count - under_way.added.total() - under_way.corrected
    return under_way.result


async def _add_new(
    under_way: Importing, rows: Sequence[_Row], edits: dict[tuple[str, str], str]
) -> None:
    change = under_way.changes[rows[0].item.namespace]
    known = await stored.by_refs(change.connection, change.namespace_id, [row.ref for row in rows])
    digests = {ref: referenced.digest for ref, referenced in known.items()}
    revisable = [row for row in rows if row.item.if_changed != "keep"]
    versions, seen = await _imported_before(change, revisable)
    new = []
    for row in rows:
        if row.ref not in digests:
            if row.item.if_changed != "correct" or row.version not in seen:
                digests[row.ref] = row.digest
                new.append(row)
        elif _is_unchanged(row, versions.get(row.ref), digests[row.ref]):
            edits.pop((row.item.namespace, row.ref), None)
        elif row.item.if_changed == "correct":
            edits[row.item.namespace, row.ref] = row.version
        elif row.item.if_changed == "refuse":
            raise ConflictError(
                f"{row.item.place}: the ref {row.ref!r} already names other content. Choose "
                "another ref, or give --correct to replace that content. Nothing was imported."
            )
    if new:
        index = under_way.to.runtime.index
        episodes, prepared = [row.item.episode for row in new], [row.prepared for row in new]
        ids = await store_episodes(change, index, episodes, prepared)
        await under_way.enter(
            change, [row.in_ledger(id_) for row, id_ in zip(new, ids, strict=True)]
        )
        under_way.added[Kind.EPISODE] += len(new)


def _is_unchanged(row: _Row, last_version: str | None, stored_digest: str) -> bool:
    """A file that is as it was at the last import must not undo a correction made since."""
    return row.version == last_version if last_version else row.digest == stored_digest


async def _imported_before(change: Change, rows: Sequence[_Row]) -> tuple[dict[str, str], set[str]]:
    """The version of each ref that was imported last, and which versions came under any ref."""
    if not rows:
        return {}, set()
    found = await change.rows(
        "imports.versions", refs=[row.ref for row in rows], versions=[row.version for row in rows]
    )
    latest = {row["ref"]: row["latest"] for row in found}
    return latest, {row["version"] for row in found if row["seen"]}


async def _correct(
    under_way: Importing, staged: Staged, edits: dict[tuple[str, str], str], progress: Progress
) -> None:
    """Last, because only this needs the namespaces' locks. What was forgotten stays so."""
    edited = {namespace for namespace, _ in edits}
    for namespace, change in under_way.changes.items():
        if namespace in edited:
            await change.lock()
    total = len(edits)
    async for batch in in_batches(staged.lines(), _decode):
        for row in batch:
            if edits.get((row.item.namespace, row.ref)) != row.version:
                continue
            del edits[row.item.namespace, row.ref]
            change = under_way.changes[row.item.namespace]
            if old_id := await change.value("imports.correctable", ref=row.ref):
                runtime, episode = under_way.to.runtime, row.item.episode
                new_id = await correct_episode(change, runtime, old_id, episode, row.prepared)
                await under_way.enter(change, [row.in_ledger(new_id)])
                under_way.corrected += 1
            progress("Correcting", total - len(edits), total)
