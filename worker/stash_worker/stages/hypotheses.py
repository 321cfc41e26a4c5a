"""The notes for and against a hypothesis set its confidence, and past a threshold its status."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from stash.domain.confidence import combine, occasion
from stash.domain.records import Kind
from stash.knowledge.hypotheses import confirm, draft_confirmation
from stash.settings import Settings
from stash.store import hypotheses, records
from stash.store.changes import Change
from stash.store.hypotheses import HypothesisStatus
from stash_worker.reasoners.base import Effect
from stash_worker.stage import ANY_CHANGE, Batch, Counts, Plan, Stage

_OPEN = ("proposed", "testing")
_MOST_EVIDENCE = 1000
_MOST_NAMED = 5


def weigh(prior: float, support: float, refutation: float) -> float:
    """Support closes the gap to 1, and refutation the gap to 0. In a clash, neither wins."""
    for_it, against = support * (1 - refutation), refutation * (1 - support)
    return round(prior + (1 - prior) * for_it - prior * against, 4)


class _Balance(NamedTuple):
    confidence: float
    status: HypothesisStatus | None
    """None if there is no evidence."""
    episode_ids: list[int]
    """The weightiest on the side that prevails."""


async def _think(batch: Batch) -> Plan:
    runtime = batch.runtime
    async with runtime.database.connect() as connection:
        within = {"namespace_id": batch.namespace_id}
        ids = await connection.value(
            "notes.subjects_of", **within, ids=batch.ids, kind=Kind.HYPOTHESIS
        )
        priors = {
            row["id"]: row["prior"]
            for row in await connection.rows("notes.open_hypotheses", **within, ids=ids)
        }
        evidence = {
            key: await connection.rows("notes.evidence", **within, id=key, limit=_MOST_EVIDENCE)
            for key in priors
        }
        balances = {key: _balance(priors[key], evidence[key], runtime.settings) for key in priors}
        cited = [key for balance in balances.values() for key in balance.episode_ids]
        consulted = await records.load(connection, batch.namespace_id, [*priors, *cited])
    open_ones = [record for record in consulted if record.id in priors and record.status in _OPEN]
    drafts = {
        record.id: await draft_confirmation(runtime, record.content)
        for record in open_ones
        if balances[record.id].status == "confirmed"
    }

    async def write(change: Change) -> Counts:
        counts: Counter[str] = Counter()
        for record in open_ones:
            confidence, status, episode_ids = balances[record.id]
            if confidence != record.confidence:
                await change.run("notes.set_confidence", id=record.id, confidence=confidence)
                await change.note([record.id], "weighed")
                counts["hypotheses_updated"] += 1
            if status == "confirmed":
                await confirm(change, runtime, record.id, drafts[record.id], episode_ids)
                counts["hypotheses_auto_confirmed"] += 1
            elif status == "rejected":
                # By id, so that the reason keeps no words of an episode that is later forgotten.
                reason = f"Refuted by episode {', '.join(map(str, episode_ids))}."
                await hypotheses.reject(change, record.id, reason)
                counts["hypotheses_auto_rejected"] += 1
            elif status and status != record.status:
                await hypotheses.move(change, record.id, status)
        return counts

    return Plan(write, consulted)


def _balance(prior: float, evidence: Sequence[Any], settings: Settings) -> _Balance:
    supporting = [row for row in evidence if row["effect"] == Effect.SUPPORTS]
    refuting = [row for row in evidence if row["effect"] == Effect.REFUTES]
    support, refutation = _combined(supporting), _combined(refuting)
    confidence = weigh(prior, support, refutation)
    if support > refutation and confidence >= settings.hypothesis_auto_confirm_threshold:
        return _Balance(confidence, "confirmed", _named(supporting))
    if refutation > support and 1 - confidence >= settings.hypothesis_auto_reject_threshold:
        return _Balance(confidence, "rejected", _named(refuting))
    return _Balance(confidence, "testing" if evidence else None, [])


def _combined(evidence: Sequence[Any]) -> float:
    return combine(
        (occasion(row["session"], row["occurred_at"]), row["weight"]) for row in evidence
    )


def _named(evidence: Sequence[Any]) -> list[int]:
    weightiest = sorted(evidence, key=lambda row: -row["weight"])[:_MOST_NAMED]
    return sorted(row["id"] for row in weightiest)


STAGE = Stage("hypotheses", {Kind.NOTE}, ANY_CHANGE, _think)
