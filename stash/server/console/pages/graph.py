"""The graph of entities, and causal chains."""

from stash.server.console.visit import Page, Visit

_COMMUNITIES, _LINKS, _RELATIONSHIPS = 6, 40, 30
# The width of a picture, and the most entities that stay legible in it.
_SMALL, _LARGE = (420, 10), (900, 22)


async def entities(visit: Visit) -> Page:
    from stash.server.console.pictures.entities import draw_entities

    if entity := visit.asked("entity"):
        graph = await visit.read("query_graph", entity=entity, depth=2, limit=1)
        visit.notices.clear()
        centre = next((found["name"] for found in graph["entities"]), None)
        return Page(
            "entity",
            {
                "picture": draw_entities(graph["relationships"], *_LARGE, centre),
                "entities": len(graph["entities"]),
                "facts": await visit.listing("query_facts", _RELATIONSHIPS, entity=entity),
            },
        )
    graph = await visit.read("query_graph", limit=_COMMUNITIES + 1, offset=visit.offset())
    visit.notices.clear()
    communities = graph["communities"][:_COMMUNITIES]
    for community in communities:
        edges = [edge for edge in graph["relationships"] if edge["community_id"] == community["id"]]
        community["picture"] = draw_entities(edges, *_SMALL)
    more = len(graph["communities"]) > _COMMUNITIES
    return Page(
        "entities", {"listing": visit.paged(communities, _COMMUNITIES, "offset", more=more)}
    )


async def causes(visit: Visit) -> Page:
    from stash.server.console.pictures.chains import draw_chains

    listing = await visit.listing("list_causal_links", _LINKS)
    return Page("causes", {"chains": draw_chains(listing.items), "listing": listing})
