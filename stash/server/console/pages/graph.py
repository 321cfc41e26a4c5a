"""The graph of entities, and causal chains. The pictures import networkx, so they load late."""

from stash.server.console.visit import Page, Visit

_COMMUNITIES, _LINKS, _LISTED = 6, 40, 20
# The width of a picture, and the most entities that stay legible in it.
_SMALL, _LARGE = (420, 8), (900, 15)


async def entities(visit: Visit) -> Page:
    entity = visit.asked("entity")
    return await (_neighbourhood(visit, entity) if entity else _communities(visit))


async def _communities(visit: Visit) -> Page:
    from stash.server.console.pictures.entities import draw_entities

    graph = await visit.read("query_graph", limit=_COMMUNITIES + 1, offset=visit.offset())
    visit.notices.clear()  # They tell an agent how to ask for more; the page has links for that.
    communities = graph["communities"][:_COMMUNITIES]
    for community in communities:
        edges = [edge for edge in graph["relationships"] if edge["community_id"] == community["id"]]
        community["picture"] = draw_entities(edges, *_SMALL)
    more = len(graph["communities"]) > _COMMUNITIES
    listing = visit.paged(communities, _COMMUNITIES, "offset", more=more)
    return Page("entities", {"listing": listing})


async def _neighbourhood(visit: Visit, entity: str) -> Page:
    from stash.server.console.pictures.entities import draw_entities

    graph = await visit.read("query_graph", entity=entity, depth=2, limit=1)
    visit.notices.clear()
    centre = next((found["name"] for found in graph["entities"]), entity)
    context = {
        "pictures": {
            screen: draw_entities(graph["relationships"], *size, centre)
            for screen, size in (("narrow", _SMALL), ("broad", _LARGE))
        },
        "entities": len(graph["entities"]),
        "facts": await visit.listing("query_facts", _LISTED, "facts", entity=entity),
        "related": await visit.listing("query_relationships", _LISTED, "related", entity=entity),
    }
    return Page("entity", context)


async def causes(visit: Visit) -> Page:
    from stash.server.console.pictures.chains import draw_chains

    listing = await visit.listing("list_causal_links", _LINKS)
    return Page("causes", {"chains": draw_chains(listing.items), "listing": listing})
