"""The graph of entities."""

from pydantic import Field
from typing_extensions import TypedDict

from stash.dispatch.arguments import InNamespaces, Label
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.store import facts, graph
from stash.store.graph import Community, Entity, GraphEdge


class QueryGraph(InNamespaces):
    entity: Label | None = None
    """The entity to start from. Leave it out for the communities."""
    depth: int = Field(1, ge=1, le=10)
    """How many relationships to follow from the entity."""
    limit: int = Field(20, ge=1, le=100)
    """How many communities to return."""
    offset: int = Field(0, ge=0, lt=2**31)
    """How many communities to skip."""


class Graph(TypedDict):
    entities: list[Entity]
    relationships: list[GraphEdge]
    communities: list[Community]


@operation(Scope.READ)
async def query_graph(call: Call, arguments: QueryGraph) -> Graph:
    """Show what an entity is related to. With no entity, show the communities of entities that
    belong together, the largest first, each with a summary made from its facts."""
    namespace_ids = await call.covered(arguments.namespaces)
    limit, offset = arguments.limit, arguments.offset
    async with call.runtime.database.connect() as connection:
        if not arguments.entity:
            rows = await connection.rows(
                "communities.largest", namespace_ids=namespace_ids, limit=limit + 1, offset=offset
            )
            if len(rows) > limit:
                call.notices.append(f"There are more communities: raise offset by {limit}.")
            wanted = [(row["namespace_id"], row["community_id"]) for row in rows[:limit]]
            communities, edges = await graph.communities(connection, wanted)
            return Graph(entities=[], relationships=edges, communities=communities)

        keys = await facts.entity_keys(
            connection, namespace_ids, arguments.entity, with_targets=True
        )
        entities, edges, cut = await graph.neighbourhood(
            connection, namespace_ids, keys, arguments.depth
        )
        if cut:
            call.notices.append(
                f"The neighbourhood was cut to {len(edges)} relationships. "
                "query_relationships pages through all of an entity's."
            )
        around = [(e["namespace_id"], e["community_id"]) for e in edges if e["community_id"]]
        wanted = list(dict.fromkeys(around))[offset : offset + limit]
        communities, _ = await graph.communities(connection, wanted)
        return Graph(entities=entities, relationships=edges, communities=communities)
