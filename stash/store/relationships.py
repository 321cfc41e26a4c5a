"""The edge between two entities that a fact states."""

from collections.abc import Mapping
from datetime import datetime

from typing_extensions import TypedDict

from stash.domain.evidence import Evidence
from stash.domain.records import Kind, NewRecord, Source
from stash.store.changes import Change
from stash.store.facts import index_key

_ORIGIN = "fact"


class Relationship(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    from_entity: str
    relation_type: str
    to_entity: str
    confidence: float
    source_fact_id: int
    status: str
    created_at: datetime


async def derive(change: Change, worded_by: Mapping[int, Evidence]) -> int:
    """Give each fact the relationship that its wording states, and return how many are new."""
    if not worded_by:
        return 0
    wanted = {fact_id: triple for fact_id, one in worded_by.items() if (triple := one.relationship)}
    stale = []
    for row in await change.rows("relationships.of_facts", ids=list(worded_by)):
        triple = row["from_entity"], row["relation_type"], row["to_entity"]
        if row["asserted"] or wanted.get(row["fact_id"]) == triple:
            wanted.pop(row["fact_id"], None)
        else:
            stale.append(row["id"])
    if stale:
        await change.run("forgetting.delete", ids=stale)
    ids = await change.add(
        [
            NewRecord(
                Kind.RELATIONSHIP,
                " ".join(triple),
                occurred_at=worded_by[fact_id].since,
                origin=_ORIGIN,
                sources=[Source(fact_id)],
            )
            for fact_id, triple in wanted.items()
        ]
    )
    rows = [
        {
            "id": record_id,
            "fact_id": fact_id,
            "from_entity": start,
            "from_key": index_key(start),
            "relation_type": relation,
            "to_entity": end,
            "to_key": index_key(end),
        }
        for record_id, (fact_id, (start, relation, end)) in zip(ids, wanted.items(), strict=True)
    ]
    if rows:
        await change.run("relationships.add", relationships=rows)
    return len(rows)
