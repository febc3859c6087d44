"""A cache of who lives next to whom, for spaces on which nobody is moving."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from abm.engine.markers import Component, Vector, interpreted, unchecked, vector

if TYPE_CHECKING:
    from abm.spaces.cells import CellSpace

_MOST_ENTRIES = 2**29


class NeighborTable(Component):
    """For each row, the occupant of each adjacent cell. It saves four dependent loads, and changes no result."""

    def __init__(self) -> None:
        self.rows = 0  # how many it covers
        self.misses = 0  # look-ups since the last move
        self.starts: Vector = vector(0, np.int32)  # needed only where cells differ in degree
        self.occupants: Vector = vector(0, np.int32)

    def forget(self) -> None:
        self.rows = self.misses = 0

    @unchecked
    def fill_if_wanted(self, space: CellSpace) -> None:
        rows = space.population.rows
        # Waiting for as many look-ups as there are agents keeps the cost small, even if someone then moves.
        if self.misses < rows:
            return
        self.misses = 0
        stride = space.common_degree
        entries = rows * stride
        for row in range(0 if space.regular else rows):
            first, end = space._adjacency(space.cells[row]) if space.cells[row] >= 0 else (0, 0)
            entries += end - first
        if entries > _MOST_ENTRIES:
            return
        self._allocate(0 if space.regular else rows + 1, entries)
        at = 0
        for row in range(rows):
            if space.regular:
                at = row * stride
            if (cell := space.cells[row]) >= 0:
                first, end = space._adjacency(cell)
                for k in range(first, end):
                    self.occupants[at + k - first] = space.heads[cell + space.offsets[k]]
                at += end - first
            if not space.regular:
                self.starts[row + 1] = at
        self.rows = rows

    @interpreted
    def _allocate(self, starts: int, entries: int) -> None:
        self.starts, self.occupants = vector(starts, np.int32), vector(entries, np.int32)
