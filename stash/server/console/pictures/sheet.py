"""A coarse map of what a picture already holds, for finding room for the next thing."""

import numpy as np
from numpy.typing import NDArray

# One point, or many, with x and y on the last axis.
Points = NDArray[np.float64]

_CELL = 5
_TEXT_INK, _LINE_INK = 6.0, 1.0
_LINE_SAMPLES = np.linspace(0, 1, 24)


class Sheet:
    def __init__(self, size: Points) -> None:
        self._ink = np.zeros((size // _CELL).astype(int) + 1)

    def _cells(self, points: Points) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
        return self._along(0, points[..., 0]), self._along(1, points[..., 1])

    def _along(self, axis: int, coordinates: Points) -> NDArray[np.int_]:
        return (coordinates / _CELL).astype(int).clip(0, self._ink.shape[axis] - 1)

    def add_text(self, centre: Points, half: Points) -> None:
        (left, top), (right, bottom) = self._cells(centre - half), self._cells(centre + half)
        self._ink[left : right + 1, top : bottom + 1] = _TEXT_INK

    def add_line(self, start: Points, end: Points) -> None:
        along = np.linspace(start, end, int(np.hypot(*(end - start))) // 2 + 2)
        cells = self._cells(along)
        self._ink[cells] = np.maximum(self._ink[cells], _LINE_INK)

    def under_boxes(self, centres: Points, half: Points) -> Points:
        """The ink that a box would cover at each of the centres."""
        totals = self._ink.cumsum(0).cumsum(1)
        (left, top), (right, bottom) = self._cells(centres - half), self._cells(centres + half)
        covered: Points = (
            totals[right, bottom] - totals[left, bottom] - totals[right, top] + totals[left, top]
        )
        return covered

    def under_lines(self, starts: Points, ends: Points) -> Points:
        """The ink that each line would cross."""
        columns, rows = (
            self._along(axis, starts[:, axis] + np.outer(_LINE_SAMPLES, (ends - starts)[:, axis]))
            for axis in (0, 1)
        )
        crossed: Points = self._ink[columns, rows].sum(axis=0)
        return crossed
