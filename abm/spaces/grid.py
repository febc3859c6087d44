"""A rectangle of cells."""

from __future__ import annotations

import itertools
import operator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from abm.engine.hints import usually
from abm.engine.markers import unchecked
from abm.errors import InputError, SpaceError, suggest
from abm.spaces.discrete import DiscreteSpace

MAX_RADIUS = 20
# Replicates build the same grid over and over, so the last small one's tables, which never change, are shared.
_LARGEST_SHARED = 250_000
_SMALL_TABLES: dict[Any, tuple[NDArray[Any], ...]] = {}
_NEIGHBORHOODS = ("moore", "von_neumann")


class Grid(DiscreteSpace):
    """Cells at `(x, y)`, from `(0, 0)` to `(width - 1, height - 1)`, between walls or on a torus.

    A cell's neighbourhood is the square ("moore") or diamond ("von_neumann") within `radius`, less the cell.
    With `matrix`, pictures show a position as (row, column), with row 0 at the top, as an array is printed.
    """

    def __init__(
        self,
        width: int,
        height: int,
        *,
        torus: bool = False,
        capacity: int | None = None,
        neighborhood: Literal["moore", "von_neumann"] = "moore",
        radius: int = 1,
        matrix: bool = False,
    ) -> None:
        self.width, self.height, radius = map(operator.index, (width, height, radius))
        if min(self.width, self.height) < 1:
            raise InputError(f"a grid needs a width and height of at least 1, not {width} and {height}")
        if neighborhood not in _NEIGHBORHOODS:
            raise InputError(f"unknown neighborhood {neighborhood!r}; {suggest(neighborhood, _NEIGHBORHOODS)}")
        if not 1 <= radius <= MAX_RADIUS:
            raise InputError(
                f"a grid's radius must be from 1 to {MAX_RADIUS}, not {radius}; neighbors(radius) has no limit"
            )
        super().__init__((self.width, self.height), capacity, radius)
        self.reciprocal, self.shift = reciprocal_of(self.height)
        self.torus, self.matrix = bool(torus), matrix
        self.neighborhood = neighborhood
        self.diagonals = neighborhood == "moore"
        geometry = self.shape, self.torus, self.diagonals, radius
        tables = _SMALL_TABLES.get(geometry) or self._tabulate_adjacency()
        if self.size <= _LARGEST_SHARED:
            _SMALL_TABLES.clear()
            _SMALL_TABLES[geometry] = tables
        self._set_adjacency(*tables)
        middle = self.width // 2 * self.height + self.height // 2
        self.inner_pattern: int = self.patterns[middle]
        self.inner_adjacency = super()._adjacency(middle)

    def _tabulate_adjacency(self) -> tuple[NDArray[Any], ...]:
        (xs, x_kinds), (ys, y_kinds) = (_distinct_places(side, self.radius) for side in self.shape)
        examples = [x * self.height + y for x in xs for y in ys]
        offsets = [[near - cell for near in self._cells_within(cell, self.radius)] for cell in examples]
        return (
            np.add.outer(x_kinds * len(ys), y_kinds).ravel(),
            np.array([0, *itertools.accumulate(map(len, offsets))]),
            np.fromiter(itertools.chain.from_iterable(offsets), np.int32),
        )

    @unchecked
    def _adjacency(self, cell: int) -> tuple[int, int]:
        if usually(self.patterns[cell] == self.inner_pattern):
            return self.inner_adjacency
        return super()._adjacency(cell)

    @unchecked
    def _prefetch_round(self, cell: int) -> None:
        super()._prefetch_round(cell - self.height)
        super()._prefetch_round(cell)
        super()._prefetch_round(cell + self.height)

    @unchecked
    def _steps(self, at: int, side: int, reach: int) -> range:
        """The steps along one side that stay on the grid, and reach no cell twice."""
        if self.torus:
            return range(-min(reach, (side - 1) // 2), min(reach, side // 2) + 1)
        return range(-min(reach, at), min(reach, side - 1 - at) + 1)

    @unchecked
    def _cells_within(self, cell: int, radius: int) -> list[int]:
        x, y = self._position_of(cell)
        cells = []
        for dx in self._steps(x, self.width, radius):
            column = (x + dx) % self.width * self.height
            for dy in self._steps(y, self.height, radius if self.diagonals else radius - abs(dx)):
                if dx or dy:
                    cells.append(column + (y + dy) % self.height)
        return cells

    def contains(self, pos: tuple[int, int]) -> bool:
        """Whether an agent can be sent there. On a torus, any position wraps round to a cell."""
        x, y = pos
        return self.torus or (0 <= x < self.width and 0 <= y < self.height)

    def _cell_at(self, pos: Any) -> int:
        x, y = pos
        x, y = operator.index(x), operator.index(y)
        if not (0 <= x < self.width and 0 <= y < self.height):
            if not self.torus:
                raise SpaceError(f"({x}, {y}) is outside the {self.width} by {self.height} grid")
            x, y = x % self.width, y % self.height
        return x * self.height + y

    def _cells_at(self, positions: Any) -> NDArray[Any]:
        pairs = np.asarray(positions)
        if pairs.dtype.kind not in "iu" or pairs.ndim not in (1, 2) or pairs.shape[-1] != 2:
            raise SpaceError("positions on a grid are pairs of whole numbers, (x, y)")
        outside = ((pairs < 0) | (pairs >= self.shape)).any(axis=-1)
        if outside.any():
            self._cell_at(pairs[outside][0].tolist())  # raises, unless it wraps round
        return np.asarray(np.ravel_multi_index(tuple(pairs.T), self.shape, mode="wrap"))

    @unchecked
    def _position_of(self, cell: int) -> tuple[int, int]:
        x = cell * self.reciprocal >> self.shift
        return x, cell - x * self.height

    def edge_ends(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        values = np.asarray(values).reshape(self.shape)
        w, h = self.shape
        pairs = [(values[:0], values[:0])]
        for dx in self._steps(0, w, self.radius):
            dys = self._steps(0, h, self.radius if self.diagonals else self.radius - abs(dx))
            for dy in dys if self.torus else range(1 - dys.stop, dys.stop):
                step, back = ((dx % w, dy % h), (-dx % w, -dy % h)) if self.torus else ((dx, dy), (-dx, -dy))
                if step < back or step == (0, 0):
                    continue  # the opposite step counts these edges
                if not self.torus:
                    low, high = max(-dy, 0), h - max(dy, 0)
                    pairs.append((values[: w - dx, low:high], values[dx:, low + dy : high + dy]))
                    continue
                far = np.concatenate([values[dx:], values[:dx]]) if dx else values
                far = np.concatenate([far[:, dy:], far[:, :dy]], axis=1) if dy else far
                # Half way round, a step undoes itself, so half the cells give all its edges.
                part = np.s_[:] if step != back else np.s_[: w // 2] if dx else np.s_[:, : h // 2]
                pairs.append((values[part], far[part]))
        here, there = (np.concatenate(end, axis=None) for end in zip(*pairs, strict=True))
        return here, there


def reciprocal_of(divisor: int) -> tuple[int, int]:
    """A factor and a shift that divide any cell's number exactly (Granlund and Montgomery, 1994)."""
    shift = 31 + (divisor - 1).bit_length()
    return -(-(2**shift) // divisor), shift


def _distinct_places(side: int, radius: int) -> tuple[list[int], NDArray[np.int16]]:
    """Along one side, the places that differ in how near the ends they are, and which each place is like."""
    places = [*range(min(side, radius + 1)), *range(max(radius + 1, side - radius), side)]
    kinds = np.full(side, radius, np.int16)
    kinds[places] = np.arange(len(places))
    return places, kinds
