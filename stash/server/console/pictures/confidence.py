"""Confidence over time as steps, in percentages so that the chart fits any width."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

# Changes that came moments apart must still be told from each other.
_EVEN_SHARE = 0.35


class Step(NamedTuple):
    at: datetime
    change: str
    confidence: float
    start: float
    end: float
    level: float


def confidence_steps(history: Sequence[Mapping[str, Any]], now: datetime) -> list[Step]:
    """One step for each change that moved confidence, from a history in order of time."""
    moves: list[Mapping[str, Any]] = []
    for change in history:
        if change["confidence"] not in (None, moves[-1]["confidence"] if moves else None):
            moves.append(change)
    if not moves:
        return []
    began = moves[0]["at"]
    span = max((max(now, moves[-1]["at"]) - began).total_seconds(), 1e-6)
    places = [
        100 * (1 - _EVEN_SHARE) * (move["at"] - began).total_seconds() / span
        + 100 * _EVEN_SHARE * number / len(moves)
        for number, move in enumerate(moves)
    ]
    return [
        Step(
            move["at"],
            move["change"],
            move["confidence"],
            start,
            end,
            100 - 100 * move["confidence"],
        )
        for move, start, end in zip(moves, places, [*places[1:], 100.0], strict=True)
    ]
