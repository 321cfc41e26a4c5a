"""Relationships as a picture of named entities and labelled arrows.

A force layout knows nothing of text, so it only says where each entity would like to be. Each
then takes the nearest place where its name, its arrows and their labels cover the least.
"""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from stash.server.console.formatting import abbreviated, clip
from stash.server.console.pictures.sheet import Points, Sheet
from stash.store.facts import index_key

Relationship = Mapping[str, Any]


class _Style(NamedTuple):
    character_width: float
    padding: int
    height: int


_NAME = _Style(character_width=7.3, padding=11, height=28)
_RELATION = _Style(character_width=6.2, padding=3, height=15)
_NAME_CHARACTERS, _RELATION_CHARACTERS = 22, 18
_MARGIN = 8
_STEP = 18
_AREA_PER_ENTITY = 23_000
_SHORTEST_ARROW = 64
_CLEARANCE = np.array([10.0, 10.0])
_ARROW_GAP = 4
_ALONG_THE_ARROW = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8])[:, None]


@dataclass(slots=True)
class Label:
    text: str
    half: Points
    centre: Points


class Entity(NamedTuple):
    name: str
    label: Label
    is_hub: bool


class Arrow(NamedTuple):
    relationship: Relationship
    start: Points
    end: Points
    label: Label


class Picture(NamedTuple):
    corner: Points
    size: Points
    entities: list[Entity]
    arrows: list[Arrow]


def draw_entities(
    relationships: Sequence[Relationship], width: int, most: int, centre: str | None = None
) -> Picture | None:
    """Up to `most` entities around the centre, or the busiest one, with an arrow for each pair."""
    graph = _graph(relationships)
    order = _outwards_from_hubs(graph, index_key(centre or ""))[:most]
    graph = graph.subgraph(order).copy()
    if not graph.number_of_edges():
        return None
    area = len(graph) * _AREA_PER_ENTITY
    size = np.array([min(width, 1.6 * math.sqrt(area)), max(area / width, 0.7 * math.sqrt(area))])
    wishes = _force_layout(graph, size)
    sheet = Sheet(size)
    short = abbreviated([name for _, name in graph.nodes(data="name")], _NAME_CHARACTERS)
    entities: dict[str, Entity] = {}
    arrows: list[Arrow] = []
    for key in order:
        if not graph.degree[key]:
            continue
        name = graph.nodes[key]["name"]
        label = _label(short[name], _NAME)
        related = [
            (entities[other].label, edge["relationship"])
            for other, edge in graph[key].items()
            if other in entities
        ]
        label.centre = _best_place(sheet, size, label.half, wishes[key], related)
        sheet.add_text(label.centre, label.half)
        for other, relationship in related:
            outgoing = index_key(relationship["from_entity"]) == key
            ends = (label, other) if outgoing else (other, label)
            arrows.append(_arrow(sheet, *ends, relationship))
        entities[key] = Entity(name, label, is_hub=not entities)
    labels = [drawn.label for drawn in entities.values()] + [drawn.label for drawn in arrows]
    low = np.min([label.centre - label.half for label in labels], axis=0) - _MARGIN
    high = np.max([label.centre + label.half for label in labels], axis=0) + _MARGIN
    return Picture(low, high - low, list(entities.values()), arrows)


def _graph(relationships: Sequence[Relationship]) -> Any:
    graph = nx.Graph()
    for relationship in relationships:
        names = {
            index_key(relationship[end]): relationship[end] for end in ("from_entity", "to_entity")
        }
        if len(names) == 2 and not graph.has_edge(*names):
            graph.add_nodes_from((key, {"name": name}) for key, name in names.items())
            graph.add_edge(*names, relationship=relationship)
    return graph


def _outwards_from_hubs(graph: Any, first: str) -> list[str]:
    """In this order, any number of the first entities hang together."""
    order: dict[str, None] = {}
    for hub in sorted(graph, key=lambda key: (key != first, -graph.degree[key])):
        if hub not in order:
            order |= dict.fromkeys(nx.bfs_tree(graph, hub))
    return list(order)


def _force_layout(graph: Any, size: Points) -> dict[str, Points]:
    points = np.array(list(nx.spring_layout(graph, seed=1, iterations=30).values()))
    shares = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(min=1e-9)
    return dict(zip(graph, (0.08 + 0.84 * shares) * size, strict=True))


def _label(text: str, style: _Style) -> Label:
    units = sum(
        1.8 if unicodedata.east_asian_width(character) in "WF" else 1 + 0.25 * character.isupper()
        for character in text
    )
    half = np.array([units * style.character_width / 2 + style.padding, style.height / 2])
    return Label(text, half, np.zeros(2))


def _relation_label(relationship: Relationship) -> Label:
    text, status = clip(relationship["relation_type"], _RELATION_CHARACTERS), relationship["status"]
    text += "" if status == "current" else f" ({status})"
    return _label(text.replace("_", " "), _RELATION)


def _rim(centre: Points, half: Points, towards: Points) -> Points:
    """Where a line from the centre of a box leaves it."""
    heading = towards - centre
    reach = (np.abs(heading) / (half + _ARROW_GAP)).max(axis=-1, keepdims=True)
    point: Points = centre + heading / reach.clip(min=1)
    return point


def _best_place(
    sheet: Sheet,
    size: Points,
    half: Points,
    wish: Points,
    related: Sequence[tuple[Label, Relationship]],
) -> Points:
    axes = (
        np.arange(half[axis], max(size[axis] - half[axis], half[axis] + 1), _STEP)
        for axis in (0, 1)
    )
    places = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    cost = np.hypot(*(places - wish).T) / 20 + sheet.under_boxes(places, half + _CLEARANCE)
    for other, relationship in related:
        starts, ends = _rim(other.centre, other.half, places), _rim(places, half, other.centre)
        words = _relation_label(relationship).half
        # The arrow must show on both sides of its label.
        showing = np.hypot(*(starts - _rim((starts + ends) / 2, words, starts)).T)
        length = np.hypot(*(ends - starts).T)
        cost += 5 * sheet.under_lines(starts, ends)
        cost += sheet.under_boxes((starts + ends) / 2, words + _ARROW_GAP)
        cost += (_SHORTEST_ARROW - length).clip(min=0) + 3 * (14 - showing).clip(min=0)
        cost += length / 40
    place: Points = places[cost.argmin()]
    return place


def _arrow(sheet: Sheet, source: Label, target: Label, relationship: Relationship) -> Arrow:
    start = _rim(source.centre, source.half, target.centre)
    end = _rim(target.centre, target.half, source.centre)
    label = _relation_label(relationship)
    places = start + (end - start) * _ALONG_THE_ARROW
    label.centre = places[sheet.under_boxes(places, label.half + _ARROW_GAP).argmin()]
    sheet.add_line(start, end)
    sheet.add_text(label.centre, label.half)
    return Arrow(relationship, start, end, label)
