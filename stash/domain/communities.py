"""Groups of entities that have more to do with each other than with the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stash.domain.text import count_tokens, shorten

# A community is cut at this many relationships, so that looking at one again stays cheap.
LARGEST = 200

_SEED = 1
_SUMMARY_TOKENS = 200


class Edge(NamedTuple):
    id: int
    from_key: str
    to_key: str
    # It led out of its community when that was last looked at.
    bridge: bool = False


class Membership(NamedTuple):
    id: int
    community_id: int
    bridge: bool


def cluster(edges: Iterable[Edge], within: int = 0) -> Iterator[Membership]:
    """Louvain's communities, each named after its oldest edge. An edge goes with its start.

    Edges that are part of a graph of `within` edges are split no finer than the whole would be.
    """
    import networkx

    ordered = sorted(edges)
    present = {edge.from_key for edge in ordered} | {e.to_key for e in ordered if not e.bridge}
    graph = networkx.Graph()
    graph.add_nodes_from(sorted(present))
    # The far end of a bridge belongs to a community that is not at hand.
    graph.add_edges_from((e.from_key, e.to_key) for e in ordered if e.to_key in present)
    resolution = len(ordered) / max(len(ordered), within, 1)
    found = networkx.community.louvain_communities(graph, resolution=resolution, seed=_SEED)
    group_of = {key: number for number, keys in enumerate(found) for key in keys}
    groups: dict[int, list[Edge]] = defaultdict(list)
    for edge in ordered:
        groups[group_of[edge.from_key]].append(edge)
    for number, members in groups.items():
        for place, edge in enumerate(members):
            oldest = members[place - place % LARGEST]
            yield Membership(edge.id, oldest.id, group_of.get(edge.to_key) != number)


def summarise(facts: Iterable[tuple[str, str]]) -> str:
    """As many whole facts as fit, in the order given, each with its status unless it is current."""
    summary = ""
    for fact, status in dict.fromkeys(facts):
        if status != "current":
            fact = f"{fact.removesuffix('.')} ({status.replace('_', ' ')})"
        longer = f"{summary} {fact}{'' if fact.endswith(('.', '!', '。')) else '.'}".lstrip()
        if summary and count_tokens(longer) > _SUMMARY_TOKENS:
            break
        summary = longer
    return shorten(summary, _SUMMARY_TOKENS)
