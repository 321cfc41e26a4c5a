"""The graph of entities."""

from pydantic import Field
from typing_extensions import TypedDict

from stash.dispatch.arguments import Id, InNamespaces, Label, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.errors import InvalidInputError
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


class ListEntities(Page):
    name: Label | None = None
    """The start of any words of the name. Letter case and accents do not count."""
    community: Id | None = None
    """A community from query_graph, whose members to list."""


class EntityName(TypedDict):
    name: str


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


@operation(Scope.READ, audience="people")
async def list_entities(call: Call, arguments: ListEntities) -> list[EntityName]:
    """Find entities by name, the closest first, or list those of a community."""
    if (arguments.name is None) == (arguments.community is None):
        raise InvalidInputError("Give either name or community.")
    if arguments.name:
        return await call.page("entities.matching", arguments, key=facts.index_key(arguments.name))
    return await call.page("entities.of_community", arguments)
