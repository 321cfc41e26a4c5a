"""The graph of entities, and causal chains. The pictures import networkx, so they load late."""

from typing import Any

from stash.server.console.visit import Page, Visit
from stash.store.facts import index_key

_COMMUNITIES, _LINKS, _LISTED, _NAMES = 6, 40, 20, 60
# The width of a picture, and the most entities that stay legible in it.
_SMALL, _LARGE = (420, 8), (900, 15)


async def entities(visit: Visit) -> Page:
    if community := visit.asked("community"):
        names = await visit.listing("list_entities", _NAMES, community=community)
        return Page("community", {"names": names})
    entity = visit.asked("entity")
    return await (_neighbourhood(visit, entity) if entity else _communities(visit))


async def _communities(visit: Visit) -> Page:
    from stash.server.console.pictures.entities import draw_entities

    for offset in visit.pages_to_try(_COMMUNITIES):
        graph = await visit.read("query_graph", limit=_COMMUNITIES + 1, offset=offset)
        if graph["communities"]:
            break
    communities = graph["communities"][:_COMMUNITIES]
    for community in communities:
        edges = [edge for edge in graph["relationships"] if edge["community_id"] == community["id"]]
        community["picture"] = draw_entities(edges, *_SMALL)
    more = len(graph["communities"]) > _COMMUNITIES
    listing = visit.paged(communities, _COMMUNITIES, "offset", more=more)
    return Page("entities", {"listing": listing})


async def _neighbourhood(visit: Visit, entity: str) -> Page:
    from stash.server.console.pictures.entities import draw_entities

    names = await visit.listing("list_entities", _LISTED, "names", name=entity)
    if len(names.items) == 1 and not names.earlier:
        entity = names.items[0]["name"]
    others = [item for item in names.items if index_key(item["name"]) != index_key(entity)]
    context: dict[str, Any] = {
        "entity": entity,
        "names": names._replace(items=others),
        "facts": await visit.listing("list_mentions", _LISTED, "facts", entity=entity),
    }
    if len(others) < len(names.items):
        graph = await visit.read("query_graph", entity=entity, depth=2, limit=1)
        context |= {
            "pictures": {
                screen: draw_entities(graph["relationships"], *size, entity)
                for screen, size in (("narrow", _SMALL), ("broad", _LARGE))
            },
            "entities": len(graph["entities"]),
            "related": await visit.listing(
                "query_relationships", _LISTED, "related", entity=entity
            ),
        }
    return Page("entity", context)


async def causes(visit: Visit) -> Page:
    listing = await visit.listing("list_causal_links", _LINKS, fact_id=visit.asked("fact"))
    return Page("causes", {"chains": await chains(visit, listing.items), "listing": listing})


async def chains(visit: Visit, links: list[Any]) -> list[Any]:
    """Pictures of these links, which know each fact's status and the links that are left out."""
    from stash.server.console.pictures.chains import draw_chains

    ends = ("cause_fact_id", "effect_fact_id")
    facts = await visit.previews(link[end] for link in links for end in ends)
    return draw_chains([link for link in links if all(link[end] in facts for end in ends)], facts)
