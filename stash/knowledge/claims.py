"""Keeps what the gates held back, and promotes claims that together have enough support."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from stash.database.queries import Row
from stash.domain.confidence import weigh
from stash.domain.evidence import Evidence
from stash.domain.gates import PROMOTION, Gate, Held, Policy, SourceEpisode, meaning
from stash.domain.records import Kind, NewRecord, Source
from stash.knowledge import indexing
from stash.knowledge.indexing import Embedded
from stash.runtime import Runtime
from stash.store import cascade, strengths
from stash.store.changes import Change
from stash.store.evidence import as_evidence, dump_statement
from stash.store.topics import hashed

# The origin of a caller's own claim.
CLAIMED = "claimed"
_POOLED = 50


class NewClaim(NamedTuple):
    episode: SourceEpisode
    position: int
    held: Held
    origin: str

    @property
    def meaning(self) -> int:
        return hashed(meaning(self.held.statement))


async def keep(
    change: Change,
    runtime: Runtime,
    episode_ids: Sequence[int],
    claims: Sequence[NewClaim],
    embedded: Embedded,
) -> list[Evidence]:
    """Make these the claims of these episodes. Returns those that are now evidence for a fact."""
    wanted = {(claim.episode.id, claim.meaning, str(claim.held.gate)): claim for claim in claims}
    stale = []
    for row in await change.rows("claims.of_episodes", ids=episode_ids):
        if not wanted.pop((row["episode_id"], row["meaning"], row["gate"]), row["forgotten"]):
            stale.append(row["id"])
    if stale:
        await cascade.delete(change, stale)
    await _add(change, runtime, list(wanted.values()), embedded)
    doubtful = {claim.meaning for claim in claims if claim.held.gate is Gate.CONFIDENCE}
    return await _promote(change, list(doubtful), set(episode_ids)) if doubtful else []


async def _add(
    change: Change, runtime: Runtime, claims: Sequence[NewClaim], embedded: Embedded
) -> None:
    if not claims:
        return
    weights = [weigh([claim.episode.support(claim.held.statement.confidence)]) for claim in claims]
    fades = [strengths.fade(runtime.settings, weight) for weight in weights]
    ids = await change.add(
        [
            NewRecord(
                Kind.CLAIM,
                held.statement.content,
                status="expired" if faded.expired else "held",
                confidence=faded.confidence,
                occurred_at=episode.occurred_at,
                expires_at=episode.expires_at,
                origin=origin,
                sources=[Source(episode.id, held.statement.quote or None, held.start)],
            )
            for (episode, _, held, origin), faded in zip(claims, fades, strict=True)
        ]
    )
    stored = dict(zip(ids, claims, strict=True))
    rows = [
        {
            "id": claim_id,
            "meaning": claim.meaning,
            "position": claim.position,
            "gate": claim.held.gate,
            "reason": claim.held.reason,
            "statement": dump_statement(claim.held.statement),
        }
        for claim_id, claim in stored.items()
    ]
    await change.run("claims.add", claims=rows)
    await strengths.write(change, dict(zip(ids, zip(weights, fades, strict=True), strict=True)))
    # What a model proposed and its episode does not say can be listed, but is never recalled.
    texts = {
        claim_id: claim.held.statement.content
        for claim_id, claim in stored.items()
        if claim.origin == CLAIMED or claim.held.gate is Gate.CONFIDENCE
    }
    await indexing.index(change, runtime, texts, embedded)


async def _promote(change: Change, meanings: Sequence[int], batch: set[int]) -> list[Evidence]:
    pools: dict[tuple[int, str, str], list[Row]] = defaultdict(list)
    for row in await change.rows("claims.pooled", meanings=meanings, limit=_POOLED):
        # A meaning leaves out small words, and "with" must not support "without".
        name, value = row["statement"]["property"], row["statement"]["value"]
        pools[row["meaning"], name.replace("_", " ").casefold(), value].append(row)
    promoted: list[int] = []
    found: list[Evidence] = []
    for rows in pools.values():
        unfiled = {"policy": Policy.SUPPORT, "fact_id": None, "adopted_at": None}
        pool = [(row, as_evidence(row | unfiled)) for row in rows]
        if weigh(one.support for _, one in pool).strength >= PROMOTION:
            promoted += [row["id"] for row in rows if row["status"] != "promoted"]
            found += [
                one for row, one in pool if row["status"] != "promoted" or one.episode_id in batch
            ]
    if promoted:
        await change.set_status(promoted, "promoted")
    return found
