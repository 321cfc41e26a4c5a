"""Finds communities again around the relationships that changed, and nowhere else."""

import asyncio
from collections.abc import Mapping, Sequence

from stash.database.queries import Row
from stash.domain.communities import LARGEST, Edge, Membership, cluster
from stash.domain.records import Kind
from stash.store.changes import Change
from stash_worker.stage import ANY_CHANGE, Batch, Counts, Plan, Stage

# The relationships that one batch may regroup, and that are asked at each end of a new one.
_REGION = 600
_ASKED = 3


async def think(batch: Batch) -> Plan:
    within = {"namespace_id": batch.namespace_id}
    async with batch.runtime.database.connect() as connection:
        changed = await connection.rows(
            "communities.changed", **within, ids=batch.ids, limit=_ASKED
        )
        new = [row for row in changed if row["holds"] and not row["community_id"]]
        ended = {row["id"]: row["community_id"] for row in changed if not row["holds"]}
        touched = {*ended.values(), *(found for row in new for found in row["nearby"])} - {None}
        # A graph that fits in one region is regrouped whole.
        some = await connection.value("communities.of_some", **within, limit=_REGION)
        touched |= set(some) if len(some) < _REGION else set()
        rows = await connection.rows("communities.sizes", **within, ids=list(touched))
        sizes = {row["id"]: row["size"] for row in rows}
        region = _smallest(sizes)
        rows = await connection.rows("communities.edges", **within, ids=region)
    edges = [Edge(**row) for row in rows if row["id"] not in ended]
    joined, loose = _join_outside(new, sizes, set(region))
    members = joined + await asyncio.to_thread(list, cluster(edges + loose, len(some)))

    async def write(change: Change) -> Counts:
        await change.run(
            "communities.assign",
            ended=list(ended),
            ids=[member.id for member in members],
            community_ids=[member.community_id for member in members],
            bridges=[member.bridge for member in members],
        )
        return {}

    return Plan(write)


def _smallest(sizes: Mapping[int, int]) -> list[int]:
    room, chosen = _REGION, []
    for community_id, size in sizes.items():
        if (room := room - size) >= 0:
            chosen.append(community_id)
    return chosen


def _join_outside(
    new: Sequence[Row], sizes: dict[int, int], region: set[int]
) -> tuple[list[Membership], list[Edge]]:
    """A relationship whose neighbours are all outside the region simply joins them."""
    joined, loose = [], []
    for row in new:
        roomy = sorted(found for found in row["nearby"] if found and sizes[found] < LARGEST)
        if roomy and region.isdisjoint(row["nearby"]):
            sizes[roomy[0]] += 1
            joined.append(Membership(row["id"], roomy[0], bridge=False))
        else:
            loose.append(Edge(row["id"], row["from_key"], row["to_key"]))
    return joined, loose


STAGE = Stage("communities", reads={Kind.RELATIONSHIP}, events=ANY_CHANGE, think=think)
