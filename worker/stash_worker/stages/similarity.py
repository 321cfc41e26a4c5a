"""Links each new fact to those that mean nearly the same, which gives both their strain."""

from collections.abc import Mapping, Sequence

from stash.database.queries import Row
from stash.domain.records import Kind
from stash.domain.strain import CONTRADICTS, SIMILAR
from stash.providers.onnx import Floats
from stash.store import links, records, strain
from stash.store.changes import Change
from stash.store.links import Link
from stash_worker.stage import NEW, Batch, Counts, Plan, Stage

_LEAST_COSINE = 0.7
_LINKS_A_FACT = 2
_ORIGIN = "similarity"
_HOLDING = ("current", "disputed")


async def think(batch: Batch) -> Plan:
    index, namespace_id = batch.runtime.index, batch.namespace_id
    ids = [fact.id for fact in batch.records if fact.status in _HOLDING]
    async with batch.runtime.database.connect() as connection:
        nearest = await index.similar(connection, namespace_id, ids, Kind.FACT, _LINKS_A_FACT)
    cosines = {
        (max(fact_id, other.id), min(fact_id, other.id)): min(round(other.cosine, 4), 1.0)
        for fact_id, others in nearest.items()
        for other in others
        if other.cosine >= _LEAST_COSINE
    }

    async def write(change: Change) -> Counts:
        ties = await change.rows("links.of_facts", ids=batch.ids)
        tied = {frozenset((tie["fact_id"], tie["other_id"])) for tie in ties}
        ends = list({end for pair in cosines for end in pair})
        found = await records.load(change.connection, namespace_id, ends)
        holding = {fact.id for fact in found if fact.status in _HOLDING}
        new = [
            Link(*pair, SIMILAR, cosine)
            for pair, cosine in sorted(cosines.items())
            if holding.issuperset(pair) and frozenset(pair) not in tied
        ]
        await links.add(change, new, _ORIGIN)
        # A caller can link a fact before it has been embedded.
        if ties := [t for t in ties if t["similarity"] is None and t["relation"] != CONTRADICTS]:
            ends = [tie[end] for tie in ties for end in ("fact_id", "other_id")]
            await _measure(change, ties, await index.vectors(change.connection, namespace_id, ends))
        return {}

    return Plan(write)


async def _measure(change: Change, ties: Sequence[Row], vectors: Mapping[int, Floats]) -> None:
    measured = {
        tie["id"]: float(vectors[tie["fact_id"]] @ vectors[tie["other_id"]])
        for tie in ties
        if tie["fact_id"] in vectors and tie["other_id"] in vectors
    }
    await change.run("links.measure", ids=list(measured), similarities=list(measured.values()))
    await strain.refresh(change, list(vectors), spread=False)


STAGE = Stage("similarity", reads={Kind.FACT}, events=NEW, think=think)
