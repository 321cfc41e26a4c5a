"""Causal links as chains of boxes, each cause above its effects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import networkx as nx

_BOX_WIDTH, _BOX_HEIGHT = 224, 104
_COLUMN_GAP, _ROW_GAP = 14, 40
_MOST_COLUMNS = 3
# A wider picture scrolls sideways on a phone, so its rows start at the left, where they are seen.
_CENTRED_COLUMNS = 2
_MARGIN = 6
_LANE_WIDTH = 10
_ARROW_CLEARANCE = 3

Link = Mapping[str, Any]
Fact = Mapping[str, Any]


class Box(NamedTuple):
    fact: Fact
    x: float
    y: float
    # How many of the fact's causes and effects the picture leaves out.
    more_causes: int
    more_effects: int
    width: int = _BOX_WIDTH
    height: int = _BOX_HEIGHT


class Arrow(NamedTuple):
    link: Link
    path: str


@dataclass(frozen=True, slots=True)
class Chain:
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def draw_chains(links: Sequence[Link], facts: Mapping[int, Fact]) -> list[Chain]:
    """One picture for each connected group of links, the longest first."""
    graph = nx.DiGraph()
    for link in links:
        graph.add_edge(link["cause_fact_id"], link["effect_fact_id"], link=link)
    groups = sorted(nx.weakly_connected_components(graph), key=len, reverse=True)
    return [_draw(graph.subgraph(group), facts) for group in groups]


def _rows(graph: Any) -> list[list[int]]:
    """The facts by depth. A link that closes a cycle has no say in that."""
    acyclic = nx.DiGraph()
    acyclic.add_nodes_from(graph)
    for cause, effect in sorted(graph.edges):
        if not nx.has_path(acyclic, effect, cause):
            acyclic.add_edge(cause, effect)
    rows = [sorted(row) for row in nx.topological_generations(acyclic)]
    # A cause with none of its own sits just above its first effect, rather than at the top.
    depth = {fact: number for number, row in enumerate(rows) for fact in row}
    for fact in list(rows[0]):
        rows[0].remove(fact)
        rows[min(depth[effect] for effect in acyclic[fact]) - 1].append(fact)
    return [
        row[at : at + _MOST_COLUMNS] for row in rows for at in range(0, len(row), _MOST_COLUMNS)
    ]


def _draw(graph: Any, facts: Mapping[int, Fact]) -> Chain:
    rows = _rows(graph)
    step = _BOX_WIDTH + _COLUMN_GAP
    columns = max(map(len, rows))
    boxes: dict[int, Box] = {}

    def below_its_causes(fact: int) -> float:
        return fmean([boxes[cause].x for cause in graph.pred[fact] if cause in boxes] or [0])

    for depth, row in enumerate(rows):
        indent = (columns - len(row)) / 2 if columns <= _CENTRED_COLUMNS else 0
        for column, fact in enumerate(sorted(row, key=below_its_causes)):
            x = _MARGIN + (indent + column) * step
            y = _MARGIN + depth * (_BOX_HEIGHT + _ROW_GAP) + _ROW_GAP / 2
            causes = facts[fact]["causes"] - graph.in_degree[fact]
            effects = facts[fact]["effects"] - graph.out_degree[fact]
            boxes[fact] = Box(facts[fact], x, y, causes, effects)

    right = _MARGIN + columns * step - _COLUMN_GAP
    arrows = []
    lanes: dict[tuple[str, int], float] = {}
    for cause, effect, link in graph.edges(data="link"):
        start, end = boxes[cause], boxes[effect]
        if end.y - start.y == _BOX_HEIGHT + _ROW_GAP:
            arrows.append(Arrow(link, _to_next_row(start, end)))
        else:
            # Arrows that fan in to one effect, or out from one cause, share a lane.
            fans_in = graph.in_degree[effect] > graph.out_degree[cause]
            fan = ("in", effect) if fans_in else ("out", cause)
            lane = lanes.setdefault(fan, right + (len(lanes) + 1) * _LANE_WIDTH)
            arrows.append(Arrow(link, _round_the_side(start, end, lane)))
    height = 2 * _MARGIN + len(rows) * (_BOX_HEIGHT + _ROW_GAP)
    return Chain(right + len(lanes) * _LANE_WIDTH + _MARGIN, height, list(boxes.values()), arrows)


def _ends(start: Box, end: Box) -> tuple[float, float, float, float]:
    middle = _BOX_WIDTH / 2
    return start.x + middle, start.y + _BOX_HEIGHT, end.x + middle, end.y - _ARROW_CLEARANCE


def _to_next_row(start: Box, end: Box) -> str:
    x1, y1, x2, y2 = _ends(start, end)
    bend = y1 + _ROW_GAP / 2
    return f"M{x1},{y1} C{x1},{bend} {x2},{y1 + _ROW_GAP / 6} {x2},{y2 - 8} V{y2}"


def _round_the_side(start: Box, end: Box, lane: float) -> str:
    """Through the gaps between rows, so that it passes behind no box."""
    x1, y1, x2, y2 = _ends(start, end)
    return f"M{x1},{y1} v{_ROW_GAP / 4} H{lane} V{y2 - _ROW_GAP / 3} H{x2} V{y2}"
