"""Notes on goals, failures and hypotheses, from the episodes that bear on them.

A note holds the episode's own words and changes no status. Later stages draw the conclusions.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from stash.domain.records import ASSERTED, Kind, NewRecord, Record, Source
from stash.domain.roles import is_trusted
from stash.domain.text import shorten
from stash.recall.search import Options, search
from stash.store import cascade, records
from stash.store.changes import Change
from stash_worker import derived
from stash_worker.material import as_episodes
from stash_worker.reasoners.base import Effect, Episode, Finding, Reasoner, Subject
from stash_worker.stage import NEW, Batch, Counts, Event, Plan, Stage

# Of each kind. Older failures are found by meaning.
_NEWEST_SUBJECTS = 200
_EARLIER = Options(limit=8, min_score=0.3)
_NOTE_TOKENS = 80
_LABELS = {
    Effect.PROGRESS: "Progress",
    Effect.COMPLETE: "Suggested complete",
    Effect.REPEAT: "Repeated",
    Effect.SUPPORTS: "Supports",
    Effect.REFUTES: "Refutes",
}


def stage(reasoner: Reasoner) -> Stage:
    reads = {Kind.EPISODE, Kind.FAILURE, Kind.HYPOTHESIS}
    return Stage("review", reads, NEW, partial(_think, reasoner), reasoner.portions.review)


async def _think(reasoner: Reasoner, batch: Batch) -> Plan:
    subjects = await _subjects(batch)
    if not subjects:
        return Plan()
    earlier = await _earlier_episodes(batch)
    stored = [record for record in batch.records if record.kind is Kind.EPISODE]
    # A failure that is recorded may itself repeat an earlier one.
    reports = [
        Episode(record.id, f"{failure.text} (failed: {failure.reason})", record.occurred_at)
        for record in batch.records
        if record.kind is Kind.FAILURE and (failure := subjects.get(record.id))
    ]
    told = await as_episodes(batch, [*stored, *earlier])
    episodes = {episode.id: episode for episode in (*told, *reports) if episode.has_words}

    def may_bear(episode: Episode, subject: Subject) -> bool:
        is_report = episode.id in subjects
        if subject.kind is Kind.HYPOTHESIS:
            return is_trusted(episode.role) and not is_report and episode.id not in subject.grounds
        if subject.kind is Kind.FAILURE:
            return episode.id > subject.id and episode.id in batch.ids
        return not is_report and episode.id in batch.ids

    open_to = [s for s in subjects.values() if any(may_bear(e, s) for e in episodes.values())]
    effect = [e for e in episodes.values() if any(may_bear(e, s) for s in open_to)]
    if not effect:
        return Plan()
    review = await reasoner.review(effect, open_to)
    findings = _one_each(
        [f for f in review.findings if may_bear(episodes[f.episode_id], subjects[f.subject_id])],
        subjects,
    )
    redone = set(batch.redo) - review.unanswered
    write = partial(_write, findings, episodes, redone, reasoner.origin)
    consulted = [subjects[finding.subject_id] for finding in findings]
    return Plan(write, [*consulted, *earlier], review.unanswered.intersection(batch.ids))


async def _subjects(batch: Batch) -> dict[int, Subject]:
    async with batch.runtime.database.connect() as connection:
        load = partial(
            connection.rows,
            "notes.subjects",
            namespace_id=batch.namespace_id,
            limit=_NEWEST_SUBJECTS,
        )
        new_failures = [record.id for record in batch.records if record.kind is Kind.FAILURE]
        rows = await load(failure_ids=new_failures)
        if sum(row["kind"] == Kind.FAILURE for row in rows) >= _NEWEST_SUBJECTS:
            index = batch.runtime.index
            near = await index.similar(connection, batch.namespace_id, batch.ids, Kind.FAILURE, 2)
            nearest = [failure.id for each in near.values() for failure in each]
            rows = await load(failure_ids=new_failures + nearest)
    return {
        row["id"]: Subject(
            **row | {"kind": Kind(row["kind"]), "grounds": frozenset(row["grounds"])}
        )
        for row in rows
    }


async def _earlier_episodes(batch: Batch) -> list[Record]:
    """Memory may already hold the evidence for a hypothesis that a caller has just put forward."""
    found: set[int] = set()
    for record in batch.records:
        if record.kind is Kind.HYPOTHESIS and record.origin == ASSERTED:
            near = await search(batch.runtime.index, [batch.namespace_id], record.content, _EARLIER)
            found.update(*(hit["episode_ids"] for hit in near.hits))
    async with batch.runtime.database.connect() as connection:
        loaded = await records.load(connection, batch.namespace_id, list(found - set(batch.ids)))
    return [record for record in loaded if record.status == "current"]


def _one_each(findings: Sequence[Finding], subjects: Mapping[int, Subject]) -> list[Finding]:
    """One for each episode and subject. A recorded failure repeats only the first of its kind."""
    kept: dict[tuple[int, int | None], Finding] = {}
    for finding in sorted(findings, key=lambda each: (each.subject_id, -each.weight)):
        about = None if finding.episode_id in subjects else finding.subject_id
        kept.setdefault((finding.episode_id, about), finding)
    return sorted(kept.values())


async def _write(
    findings: Sequence[Finding],
    episodes: Mapping[int, Episode],
    redone: set[int],
    origin: str,
    change: Change,
) -> Counts:
    known = {
        (row["episode_id"], row["subject_id"], row["effect"]): row["id"]
        for row in await change.rows("notes.citing", ids=[f.episode_id for f in findings])
    }
    keys = {
        finding: (finding.episode_id, finding.subject_id, finding.effect) for finding in findings
    }
    found_again = [known[key] for key in keys.values() if key in known]
    await derived.drop_leftovers(change, Kind.NOTE, redone, found_again, origin)
    new = [finding for finding, key in keys.items() if key not in known]
    ids = await change.add([_note(f, episodes[f.episode_id], origin) for f in new])
    await change.run("notes.add", ids=ids, about_ids=[finding.subject_id for finding in new])

    def subjects_with(*effects: Effect) -> int:
        return len({finding.subject_id for finding in new if finding.effect in effects})

    return {
        "goals_annotated": subjects_with(Effect.PROGRESS, Effect.COMPLETE),
        "goals_suggested_complete": subjects_with(Effect.COMPLETE),
        "failure_repeats_detected": sum(finding.effect is Effect.REPEAT for finding in new),
    }


def _note(finding: Finding, episode: Episode, origin: str) -> NewRecord:
    words = shorten(" ".join(finding.quote.split()), _NOTE_TOKENS)
    return NewRecord(
        Kind.NOTE,
        f"{_LABELS[finding.effect]} ({episode.occurred_at:%Y-%m-%d}): {words}",
        finding.effect,
        round(finding.weight, 2),
        episode.occurred_at,
        origin=origin,
        sources=[Source(finding.subject_id), Source(episode.id, finding.quote)],
    )


async def _withdraw(batch: Batch) -> Plan:
    """An episode that was corrected is no longer evidence."""
    corrected = list(set(batch.ids) - {record.id for record in batch.records})

    async def write(change: Change) -> Counts:
        await cascade.delete(change, await change.value("notes.on_corrected", ids=corrected))
        return {}

    return Plan(write)


UPKEEP = Stage("outdated_notes", {Kind.EPISODE}, {Event.CHANGED}, _withdraw)
