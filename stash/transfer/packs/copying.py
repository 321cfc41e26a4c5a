"""Writes a pack's new records under their local ids. None of it needs the namespace's lock."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import NamedTuple

from stash.domain.episodes import NewEpisode
from stash.domain.records import Kind
from stash.domain.updates import Status
from stash.knowledge.episodes import store_episodes
from stash.recall.index import Prepared
from stash.store import episodes
from stash.store.changes import Change
from stash.store.facts import index_key
from stash.store.kinds import KINDS, RECALLABLE
from stash.transfer.ledger import Importing
from stash.transfer.packs.matching import Line, Matches, State
from stash.transfer.progress import in_batches

# The source of an episode that records a fact which came without its own.
SOURCE = "pack"

_ELSEWHERE = " (elsewhere)"
_COLUMNS = "content status confidence origin created_at occurred_at valid_until expires_at"


class Arriving(NamedTuple):
    id: int
    line: Line
    # Each with its table, the parent first.
    rows: list[tuple[str, Line]]
    prepared: Prepared | None


class Copier:
    def __init__(self, under_way: Importing, change: Change, matches: Matches) -> None:
        self.under_way, self.change, self.matches = under_way, change, matches
        self.index = under_way.to.runtime.index
        # Episodes that bear out facts which were here already.
        self.reinforcing: set[int] = set()

    def new_records(self) -> AsyncIterator[list[Arriving]]:
        new = (self._prepare(line) for line in self.matches.lines() if self._is_new(line["id"]))
        return in_batches(new, lambda record: len(record.line["content"]))

    def _prepare(self, line: Line) -> Arriving:
        place = {"namespace_id": self.change.namespace_id, "id": self._id(line)}
        rows = [(table, row | place) for table, row in self._rows(line)]
        prepared = self.index.deferred(line["content"]) if line["type"] in RECALLABLE else None
        return Arriving(place["id"], line, rows, prepared)

    async def copy_records(self, batch: Sequence[Arriving]) -> None:
        tables: dict[str, list[Line]] = defaultdict(list)
        for record in batch:
            for table, row in record.rows:
                tables[table].append(row)
        mark = await self.change.value("packs.next_arrival")
        for table, rows in tables.items():
            query = "packs.copy_history" if table == "history" else f"packs.copy {table}"
            await self.change.run(query, rows=rows)
        ids = [record.id for record in batch]
        waiting = [record.id for record in batch if record.line["waiting"]]
        await self.change.run("packs.spare_the_worker", mark=mark, ids=ids, waiting=waiting)
        if queued := [r.id for r in batch if r.line["queued"] and r.line["type"] == Kind.EPISODE]:
            await self.change.run("queue.add", ids=queued)
        await self.change.note(ids, "imported", self.under_way.id)
        await self.under_way.enter(self.change, [{"id": r.id, "key": r.line["key"]} for r in batch])
        indexed = {record.id: record.prepared for record in batch if record.prepared}
        await self.index.add(self.change, list(indexed), list(indexed.values()))

    def _rows(self, line: Line) -> list[tuple[str, Line]]:
        local, kind = self.matches.local, KINDS[line["type"]]
        record = {name: line.get(name) for name in _COLUMNS.split()}
        record |= {"kind": line["type"], "superseded_by": local(line.get("superseded_by"))}
        if self._would_overrule(line):
            record |= {"status": Status.POSSIBLE, "origin": SOURCE}
        rows = [("records", record)]
        if kind.table:
            named = {
                name: local(line["details"].get(name)) for name in (*kind.needs, *kind.mentions)
            }
            rows.append((kind.table, line["details"] | named | self._rebuilt(line)))
        if "strength" in line:
            rows.append(("strengths", line["strength"]))
        if first_id := local(line.get("first_id")):
            rows.append(("versions", {"first_id": first_id}))
        if "theme" in line:
            rows.append(("themes", {"theme": line["theme"]}))
        if "last_at" in line:
            rows.append(("open_sessions", {"last_at": line["last_at"]}))
        for event in line["history"]:
            # The audit log must not pass off a pack's word as something that happened here.
            actor = event["actor"].removesuffix(_ELSEWHERE) + _ELSEWHERE
            related_id = local(event.get("related_id"))
            rows.append(("history", event | {"actor": actor, "related_id": related_id}))
        return rows

    def _would_overrule(self, line: Line) -> bool:
        """Whether an update from a pack that is not trusted would outdate a local statement."""
        if line["type"] != Kind.UPDATE or line["status"] not in (Status.CONFIRMED, Status.AGREED):
            return False
        return not (self.under_way.to.trusted or self._is_new(line["details"]["old_id"]))

    def _rebuilt(self, line: Line) -> Line:
        details = line["details"]
        match line["type"]:
            case Kind.EPISODE if line["id"] in self.matches.ref_is_taken:
                return {"ref": None}
            case Kind.EPISODE if "ref" in details:
                return {"ref_digest": "\\x" + episodes.digest(line["content"])}
            case Kind.FACT:
                return {"entity_key": index_key(details["entity"]), "strain": 0}
            case Kind.RELATIONSHIP:
                return {f"{end}_key": index_key(details[f"{end}_entity"]) for end in ("from", "to")}
        return {}

    async def copy_sources(self, batch: Sequence[Line]) -> None:
        """After all of the records, because one may rest on a later one."""
        cited = [
            (line, source)
            for line in batch
            for source in line["sources"]
            if self._is_wanted(line, source)
        ]
        recorded = iter(await self._record([pair for pair in cited if "source_id" not in pair[1]]))
        sources, evidence = [], []
        for line, source in cited:
            record_id = self._id(line)
            source_id = self.matches.local(source.get("source_id")) or next(recorded)
            quoted = source if "source_id" in source else {"quote": line["content"], "start": 0}
            ends = {"record_id": record_id, "source_id": source_id}
            sources.append(ends | {name: quoted.get(name) for name in ("quote", "start")})
            place = {"namespace_id": self.change.namespace_id, "fact_id": record_id}
            evidence += [one | place | {"episode_id": source_id} for one in source["evidence"]]
            if not self._is_new(line["id"]):
                self.reinforcing.add(source_id)
        if sources:
            await self.change.run("packs.copy_sources", rows=sources)
            await self.change.run("packs.copy_evidence", rows=evidence)

    def _is_wanted(self, line: Line, source: Line) -> bool:
        """A fact gains only episodes that this import brings, which a rollback takes back."""
        if "source_id" not in source:
            return self._is_new(line["id"])
        if line["type"] == Kind.FACT:
            return self._is_new(source["source_id"]) and bool(self.matches.local(line["id"]))
        return self._is_new(line["id"]) and bool(self.matches.local(source["source_id"]))

    async def _record(self, unsourced: Sequence[tuple[Line, Line]]) -> list[int]:
        """An episode for each fact that came without any."""
        if not unsourced:
            return []
        new = [
            NewEpisode(
                line["content"],
                occurred_at=datetime.fromisoformat(source["evidence"][0]["at"]),
                expires_at=line.get("expires_at") and datetime.fromisoformat(line["expires_at"]),
                source=SOURCE,
            )
            for line, source in unsourced
        ]
        mark = await self.change.value("packs.next_arrival")
        prepared = await asyncio.to_thread(list, (self.index.deferred(e.content) for e in new))
        ids = await store_episodes(self.change, self.index, new, prepared)
        await self.change.run("packs.spare_the_worker", mark=mark, ids=ids, waiting=[])
        await self.under_way.enter(self.change, [{"id": episode_id} for episode_id in ids])
        return ids

    def _is_new(self, pack_id: int) -> bool:
        return self.matches.state(pack_id) is State.NEW

    def _id(self, line: Line) -> int:
        return self.matches.local(line["id"]) or 0
