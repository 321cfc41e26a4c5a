"""Reading the graph of entities: a neighbourhood, or whole communities."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import cast

from typing_extensions import TypedDict

from stash.database.queries import Connection, Row
from stash.domain.communities import summarise
from stash.store.facts import index_key
from stash.store.relationships import Relationship

_EDGES = 150
_EDGES_A_COMMUNITY = 10
# A community is described from this many of its relationships, and by as many entities.
_CENTRAL = 30


class Entity(TypedDict):
    name: str
    # Steps from the entity that was asked about.
    depth: int


class GraphEdge(Relationship):
    community_id: int | None


class Community(TypedDict):
    id: int
    namespace: str
    # How many entities it has. `entities` names the best connected.
    size: int
    entities: list[str]
    summary: str
    fact_ids: list[int]


async def neighbourhood(
    connection: Connection, namespace_ids: Sequence[int], keys: Sequence[str], depth: int
) -> tuple[list[Entity], list[GraphEdge], bool]:
    """Breadth first, the newest relationships first. The flag says whether there are more."""
    depths = dict.fromkeys(keys, 0)
    names: dict[str, str] = {}
    edges: dict[int, Row] = {}
    cut = False
    for step in range(depth):
        if not (frontier := [key for key, away in depths.items() if away == step]):
            break
        for row in await connection.rows(
            "relationships.page_of_entity",
            namespace_ids=namespace_ids,
            keys=frontier,
            limit=_EDGES + 1,
            offset=0,
        ):
            if len(edges) == _EDGES and row["id"] not in edges:
                cut = True
                continue
            edges[row["id"]] = row | {"community_id": None}
            for name in row["from_entity"], row["to_entity"]:
                depths.setdefault(key := index_key(name), step + 1)
                names.setdefault(key, name)
    for row in await connection.rows(
        "communities.of_relationships",
        namespace_ids=[edge["namespace_id"] for edge in edges.values()],
        ids=list(edges),
    ):
        edges[row["id"]]["community_id"] = row["community_id"]
    entities = [Entity(name=names[key], depth=away) for key, away in depths.items() if key in names]
    return entities, cast(list[GraphEdge], list(edges.values())), cut


async def communities(
    connection: Connection, wanted: Sequence[tuple[int, int]]
) -> tuple[list[Community], list[GraphEdge]]:
    """Communities by namespace and id, and the most central relationships of each."""
    rows = await connection.rows(
        "communities.members",
        namespace_ids=[namespace_id for namespace_id, _ in wanted],
        ids=[community_id for _, community_id in wanted],
        limit=_CENTRAL,
    )
    found: list[Community] = []
    shown: list[GraphEdge] = []
    for _, members in groupby(rows, lambda row: row["community_id"]):
        central = list(members)
        found.append(_community(central))
        shown += [
            cast(GraphEdge, {name: row[name] for name in GraphEdge.__annotations__})
            for row in central[:_EDGES_A_COMMUNITY]
        ]
    return found, shown


def _community(rows: Sequence[Row]) -> Community:
    ends = [(row["from_key"], row["from_entity"]) for row in rows]
    ends += [(row["to_key"], row["to_entity"]) for row in rows if not row["bridge"]]
    names, degree = dict(reversed(ends)), Counter(key for key, _ in ends)
    return Community(
        id=rows[0]["community_id"],
        namespace=rows[0]["namespace"],
        # The stored count lags behind forgetting until the worker has run.
        size=len(names) if len(rows) < _CENTRAL else rows[0]["entities"],
        entities=[names[key] for key, _ in degree.most_common(_CENTRAL)],
        summary=summarise((row["fact"], row["status"]) for row in rows),
        fact_ids=[row["source_fact_id"] for row in rows],
    )
