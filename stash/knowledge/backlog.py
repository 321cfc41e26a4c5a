"""Asking the workers for a run, and reading what it did."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast, get_type_hints

from typing_extensions import TypedDict

from stash.knowledge import decay, forgetting
from stash.runtime import Runtime
from stash.store import namespaces, progress
from stash.store.progress import Progress

# A session is over when its latest episode is this old, or when a caller asks for a run.
QUIET_SESSION = timedelta(minutes=30)


class Summary(TypedDict):
    namespace: str
    episodes_read: int
    facts_created: int
    facts_deduplicated: int
    claims_held: int
    pending: int
    parked: int
    duration: str
    relationships_found: int
    causal_links_found: int
    patterns_found: int
    contradictions_found: int
    contradictions_auto_resolved: int
    goals_annotated: int
    goals_suggested_complete: int
    failure_repeats_detected: int
    failure_patterns_found: int
    hypotheses_proposed: int
    hypotheses_auto_confirmed: int
    hypotheses_auto_rejected: int
    hypotheses_updated: int
    summaries_written: int
    facts_decayed: int
    facts_expired: int
    llm_calls: int
    errors: list[str]


_FIELDS = list(get_type_hints(Summary))


async def want(runtime: Runtime, paths: Sequence[str], *, asked: bool) -> datetime:
    """Mark the namespaces that have work to do, and return the database's time."""
    settings = runtime.settings
    async with runtime.database.connect() as connection:
        covered = await namespaces.covered(connection, paths)
    unembedded = await runtime.index.backlog(covered)
    async with runtime.database.connect() as connection:
        quiet = timedelta() if asked else QUIET_SESSION
        due = {
            *unembedded,
            *await connection.value("progress.with_work", namespace_ids=covered, quiet=quiet),
            *await decay.due_namespaces(connection, settings, covered),
            *set(await forgetting.namespaces_to_sweep(connection, settings)).intersection(covered),
        }
        now: datetime = await connection.value("leases.want", namespace_ids=list(due), asked=asked)
    return now


async def read(runtime: Runtime, paths: Sequence[str]) -> list[Progress]:
    async with runtime.database.connect() as connection:
        covered = await namespaces.covered(connection, paths)
        return await progress.load(connection, covered, runtime.index.space)


@dataclass(frozen=True, slots=True)
class Run:
    """A run that a caller asked for. Any worker may serve it."""

    runtime: Runtime
    paths: Sequence[str]
    before: dict[int, Progress]
    since: datetime

    @classmethod
    async def ask(cls, runtime: Runtime, paths: Sequence[str]) -> "Run":
        before = {each.namespace_id: each for each in await read(runtime, paths)}
        return cls(runtime, paths, before, await want(runtime, paths, asked=True))

    async def unserved(self) -> list[int]:
        async with self.runtime.database.connect() as connection:
            ids: list[int] = await connection.value(
                "leases.unserved", namespace_ids=list(self.before), since=self.since
            )
        return ids

    async def summaries(self) -> list[Summary]:
        """By path, with the namespaces in which something happened or is left first."""
        summaries = [self._summary(after) for after in await read(self.runtime, self.paths)]
        return sorted(summaries, key=lambda summary: (_is_idle(summary), summary["namespace"]))

    def _summary(self, after: Progress) -> Summary:
        done = Counter(after.tallies)
        if before := self.before.get(after.namespace_id):
            done.subtract(before.tallies)
        is_recent = after.errors_at is not None and after.errors_at >= self.since
        summary = {name: round(done[name]) for name in _FIELDS} | {
            "namespace": after.namespace,
            "pending": after.pending,
            "parked": after.parked,
            "duration": f"{done['seconds']:.3f}s",
            "errors": after.errors if is_recent else [],
        }
        return cast(Summary, summary)


def _is_idle(summary: Summary) -> bool:
    return not any(value for value in summary.values() if not isinstance(value, str))
