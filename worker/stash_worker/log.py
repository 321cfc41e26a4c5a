"""A namespace's numbered log, each stage's checkpoint in it, and the records to try again.

What comes next depends only on what was committed, never on when a worker ran or died. That is
why interrupted runs end in the same records as a clean one.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stash.store.changes import Change
from stash_worker.lease import Lease
from stash_worker.stage import Event, Stage

MOST_TRIES = 3
# How many entries about derived records are numbered at a time.
_WAVE = 1000
# How long the log may grow for the other stages while one waits for a provider.
_LONGEST = 5000


@dataclass(frozen=True, slots=True)
class Item:
    """A record that a stage has yet to finish."""

    record_id: int
    size: int
    redo: bool
    tries: int = 0
    position: int | None = None
    """None for a retry, which is behind the checkpoint."""


class Log:
    def __init__(self, lease: Lease, batch_size: int) -> None:
        self._lease = lease
        self._batch_size = batch_size
        self._entries: list[Any] = []
        self._checkpoints: dict[str, int] = {}

    async def load(self) -> None:
        """Only the lease holder writes these tables, so it can work from a copy."""
        namespace_id = self._lease.namespace_id
        async with self._lease.database.connect() as connection:
            self._entries = await connection.rows("log.entries", namespace_id=namespace_id)
            checkpoints = await connection.rows("log.checkpoints", namespace_id=namespace_id)
        self._checkpoints = {row["stage"]: row["position"] for row in checkpoints}

    async def next(self, stages: Sequence[Stage]) -> tuple[Stage, list[Item]] | None:
        """The first stage that has entries after its checkpoint, or else retries."""
        for stage in stages:
            if items := self._portion(stage, self._unread(stage)):
                return stage, items
        async with self._lease.database.connect() as connection:
            retries = await connection.rows(
                "log.retries", namespace_id=self._lease.namespace_id, limit=_WAVE
            )
        for stage in stages:
            waiting = [
                Item(row["record_id"], row["size"], row["redo"], row["tries"])
                for row in retries
                if row["stage"] == stage.name
            ]
            if items := self._portion(stage, waiting):
                # A record has its last try alone, so that it is never parked for another's fault.
                return stage, [item for item in items if item.tries < MOST_TRIES - 1] or items[:1]
        return None

    def _unread(self, stage: Stage) -> Iterable[Item]:
        checkpoint = self._checkpoints.get(stage.name, 0)
        for entry in self._entries:
            position, event = entry["position"], entry["event"]
            if position > checkpoint and entry["kind"] in stage.reads and event in stage.events:
                yield Item(entry["record_id"], entry["size"], event == Event.REDO, 0, position)

    def _portion(self, stage: Stage, items: Iterable[Item]) -> list[Item]:
        taken: list[Item] = []
        size = 0
        most = min(stage.portion.records, self._batch_size)
        for item in items:
            size += item.size + stage.portion.overhead
            if taken and (len(taken) == most or size > stage.portion.bytes):
                break
            taken.append(item)
        return taken

    async def admit(self, *, all_through: bool) -> bool:
        """Number what has arrived, and say whether anything had.

        New episodes wait until all that came of the last batch is through every stage, and an
        episode stays in the log, and so counts as pending, until then.
        """
        if not all_through and len(self._entries) >= _LONGEST:
            return False
        async with self._lease.changing("log", lock=False) as change:
            if all_through and self._entries:
                await change.run("log.trim", episodes=False)
            admitted = await self._number(change, _WAVE, episodes=False)
            if all_through and not admitted:
                await change.run("log.trim", episodes=True)
                admitted = await self._number(change, self._batch_size, episodes=True)
        if admitted:
            await self.load()
        return admitted

    async def _number(self, change: Change, limit: int, *, episodes: bool) -> bool:
        return bool(await change.value("log.admit", limit=limit, episodes=episodes))

    async def advance(
        self, change: Change, stage: Stage, items: Sequence[Item], later: Mapping[int, str | None]
    ) -> None:
        """Move past the items. `later` has those to come back to, with the error if they failed."""
        if (position := items[-1].position) is not None:
            await change.run("log.advance", stage=stage.name, position=position)
        await change.run("log.clear_retries", stage=stage.name, ids=[i.record_id for i in items])
        if kept := {item.record_id: item for item in items if item.record_id in later}:
            await change.run(
                "log.add_retries",
                stage=stage.name,
                ids=list(kept),
                tries=[item.tries + bool(later[item.record_id]) for item in kept.values()],
                redos=[item.redo for item in kept.values()],
                errors=[later[record_id] for record_id in kept],
                most_tries=MOST_TRIES,
            )

    def committed(self, stage: Stage, items: Sequence[Item]) -> None:
        if (position := items[-1].position) is not None:
            self._checkpoints[stage.name] = position
