"""A failure that keeps coming back becomes a pattern. Counting needs no reasoner."""

from functools import partial

from stash.domain.records import Kind, NewRecord, Source
from stash.domain.text import shorten
from stash.store.changes import Change
from stash_worker import derived
from stash_worker.stage import ANY_CHANGE, Batch, Counts, Plan, Stage

_ORIGIN = "worker"
_MOST_CITED = 5
_PART_TOKENS = 100


async def _think(batch: Batch) -> Plan:
    return Plan(partial(_write, batch))


async def _write(batch: Batch, change: Change) -> Counts:
    patterns: dict[int, NewRecord] = {}
    for failure_id in await change.value("notes.subjects_of", ids=batch.ids, kind=Kind.FAILURE):
        repeats = await change.rows("notes.evidence", id=failure_id, limit=_MOST_CITED)
        # Two mentions in passing, or one that somebody took the trouble to record.
        recurs = len(repeats) >= 2 or any(repeat["kind"] == Kind.FAILURE for repeat in repeats)
        # One that repeats an earlier failure is part of that one's pattern.
        if recurs and not await change.rows("notes.citing", ids=[failure_id]):
            failure = await change.row("failures.get", id=failure_id)
            attempt, reason, lesson = (
                shorten(failure[part], _PART_TOKENS) for part in ("content", "reason", "lesson")
            )
            patterns[derived.theme_of("failure", failure_id)] = NewRecord(
                Kind.PATTERN,
                f"A failure keeps recurring: {attempt}\nReason: {reason}\nLesson: {lesson}",
                confidence=round(1 - 1 / (len(repeats) + 2), 2),
                origin=_ORIGIN,
                sources=[Source(failure_id), *(Source(repeat["id"]) for repeat in repeats)],
            )
    written = await derived.put(change, batch.runtime.index, patterns)
    return {"failure_patterns_found": len(written.added)}


STAGE = Stage("failure_patterns", {Kind.NOTE}, ANY_CHANGE, _think)
