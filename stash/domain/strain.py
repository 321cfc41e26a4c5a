"""How much a fact is at odds with the facts around it."""

from collections.abc import Iterable
from typing import NamedTuple

CONTRADICTS = "contradicts"
SIMILAR = "similar"

DISAGREEMENT_WEIGHT = 0.5
GEOMETRIC_WEIGHT = 0.3
# Mere likeness says less about support than a caller's link does.
SIMILAR_WEIGHT = 0.5


class Neighbour(NamedTuple):
    # Its confidence, or None if it no longer holds.
    belief: float | None
    relation: str
    # The cosine of two linked facts, once it is known.
    similarity: float | None = None


def strain(belief: float | None, neighbours: Iterable[Neighbour]) -> float:
    """Contradictions add up. Of the links only the worst counts, so a hub is not strained."""
    if belief is None:
        return 0.0
    contradiction = disagreement = distance = 0.0
    for other, relation, similarity in neighbours:
        if relation == CONTRADICTS:
            contradiction += belief * (other or 0)
        # A fact is bound to resemble the one that it superseded.
        elif other is not None or relation != SIMILAR:
            weight = SIMILAR_WEIGHT if relation == SIMILAR else 1
            disagreement = max(disagreement, weight * (belief - (other or 0)) ** 2)
            if other is not None and similarity is not None:
                distance = max(distance, min(1 - similarity, 1))
    logical = contradiction + DISAGREEMENT_WEIGHT * disagreement
    return round(logical + GEOMETRIC_WEIGHT * distance, 4)
