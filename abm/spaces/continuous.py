"""A box in which positions are real numbers.

Agents are filed in bins, so a search looks only at those nearby. Where the box has far more bins of the search
radius than agents, the bins repeat like tiles, so that a crowd in one corner of a vast box is still spread out.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
from numpy.typing import NDArray

from abm.engine.hints import prefetch, usually
from abm.engine.markers import Component, Vector, resized, scratch, unchecked, vector
from abm.errors import InputError, SpaceError
from abm.population import Classes, Rows
from abm.spaces.base import Space
from abm.spaces.cells import NOWHERE

if TYPE_CHECKING:
    from abm.agent import Agent

_BINS_FOR_EACH_ROW, _ROOM_TO_GROW = 2, 2
_MOST_BINS_ALONG = 2**40
_SLACK = 2.0**-48  # of a side; more than rounding can move a position


class Side(Component):
    """One dimension: its length, its bins, and each agent's coordinate along it."""

    _settled = ("torus",)

    def __init__(self, length: float, torus: bool) -> None:
        self.length, self.torus = float(length), torus
        self.bins = 1
        self.scale = 0.0
        self.at: Vector = vector(0, np.float64)

    def divide(self, width: float, most_bins: float) -> None:
        """Into stretches of at least this width, which take turns at the bins."""
        stretches = int(min(max(self.length / width, 1), _MOST_BINS_ALONG))
        self.bins = min(stretches, max(int(most_bins), 1))
        self.scale = (stretches - stretches % self.bins) / self.length

    def holds(self, at: float) -> bool:
        return math.isfinite(at) if self.torus else 0 <= at <= self.length

    def wrapped(self, at: float) -> float:
        if 0 <= at < self.length or not self.torus:
            return float(at)
        at %= self.length
        return at if at < self.length else 0.0  # a tiny negative number rounds up to the length

    @unchecked
    def bin_of(self, at: float) -> int:
        stretch = int(at * self.scale)
        return stretch if 0 <= stretch < self.bins else stretch % self.bins

    @unchecked
    def bins_near(self, at: float, radius: float) -> tuple[int, int]:
        """The first bin that the radius reaches, and how many it does, going round."""
        reach = min(radius, self.length) + _SLACK * self.length
        low, high = at - reach, at + reach
        if not self.torus:
            low, high = max(low, 0.0), min(high, self.length)
        first = math.floor(low * self.scale)
        return first if usually(0 <= first < self.bins) else first % self.bins, min(
            math.floor(high * self.scale) - first + 1, self.bins
        )

    @unchecked
    def after(self, index: int) -> int:
        return index + 1 if index + 1 < self.bins else 0

    @unchecked
    def gap(self, start: float, end: float) -> float:
        """The shorter way from one coordinate inside the box to another."""
        gap = end - start
        if self.torus and abs(gap) > 0.5 * self.length:
            return gap - math.copysign(self.length, gap)
        return gap

    @unchecked
    def span(self, start: float, end: float) -> float:
        """The length of `gap`, or its negative, for less work."""
        gap = end - start
        return min(abs(gap), self.length - abs(gap)) if self.torus else gap


class Continuous(Space):
    """Positions `(x, y)`, or `(x, y, z)` if it has a depth, from 0 to each side's length; walled or a torus.

    `radius` is how far `neighbors()` looks by default. Searches of any radius are exact.
    """

    _settled = ("solid",)

    def __init__(
        self,
        width: float,
        height: float,
        depth: float | None = None,
        *,
        torus: bool = False,
        radius: float | None = None,
    ) -> None:
        self.shape = tuple(float(side) for side in (width, height, depth) if side is not None)
        if not all(1e-100 <= side <= 1e100 for side in self.shape):
            raise InputError(f"the sides of a Continuous space must be from 1e-100 to 1e100, not {self.shape}")
        if radius is not None and not 0 < radius < math.inf:
            raise InputError(f"radius must be above 0 and finite, not {radius}")
        self.width, self.height, self.depth = float(width), float(height), depth and float(depth)
        self.radius = radius and float(radius)
        self.torus, self.solid = bool(torus), depth is not None
        self.x, self.y, self.z = (Side(side, self.torus) for side in (width, height, depth or 1))
        self.bins: Vector = vector(0, np.int32)  # by row

    def _sides(self) -> tuple[Side, ...]:
        return (self.x, self.y, self.z)[: len(self.shape)]

    def _resize(self, keep: Rows, capacity: int) -> None:
        self.bins = resized(self.bins, keep, capacity, fill=NOWHERE)
        for side in self._sides():
            side.at = resized(side.at, keep, capacity)
        self._file_all()

    def _divide(self) -> None:
        rows = min(len(self.bins), _ROOM_TO_GROW * (self.population.rows + 16))
        most, volume = float(min(_BINS_FOR_EACH_ROW * rows, 2**30)), math.prod(self.shape)
        # Shortest first, so that a long thin box spends its bins along its length.
        for done, side in enumerate(sorted(self._sides(), key=lambda side: side.length)):
            root = 1 / (len(self.shape) - done)
            side.divide(self.radius or (4 * volume / most) ** root, most**root)
            most, volume = most / side.bins, volume / side.length

    def _file_all(self) -> None:
        self._divide()
        bins = np.asarray(self.bins)
        rows = np.flatnonzero(bins != NOWHERE)
        found = np.zeros(len(rows), np.int64)
        for side in self._sides():
            found = found * side.bins + (np.asarray(side.at)[rows] * side.scale).astype(np.int64) % side.bins
        bins[rows] = found
        rows = rows[np.argsort(found, kind="stable")]
        heads = np.zeros(self.x.bins * self.y.bins * self.z.bins, np.int32)
        following, previous = np.zeros((2, len(bins)), np.int32)
        together = bins[rows[1:]] == bins[rows[:-1]]
        following[rows[:-1][together]], previous[rows[1:][together]] = rows[1:][together], rows[:-1][together]
        firsts = rows[previous[rows] == 0]
        heads[bins[firsts]] = firsts
        self.heads, self.next, self.previous = heads.data, following.data, previous.data
        self.found: Vector = vector(len(bins), np.int32)

    def contains(self, pos: Any) -> bool:
        """Whether an agent can be sent there. On a torus, any finite position wraps round."""
        x, y, z = self._coordinates(pos)
        return self.x.holds(x) and self.y.holds(y) and self.z.holds(z)

    def _coordinates(self, pos: Any) -> tuple[float, float, float]:
        if len(pos) != len(self.shape):
            raise SpaceError(f"a position in this space has {len(self.shape)} coordinates, not {len(pos)}")
        return pos[0], pos[1], pos[-1] if self.solid else 0.0

    def _inside(self, pos: Any) -> tuple[float, float, float]:
        x, y, z = self._coordinates(pos)
        if usually(0 <= x < self.x.length and 0 <= y < self.y.length and (not self.solid or 0 <= z < self.z.length)):
            return float(x), float(y), float(z)
        if not self.contains(pos):
            raise SpaceError(f"{pos} is outside the space, whose sides are {self.shape}")
        return self.x.wrapped(x), self.y.wrapped(y), self.z.wrapped(z)

    @unchecked
    def _point(self, row: int) -> tuple[float, float, float]:
        return self.x.at[row], self.y.at[row], self.z.at[row] if self.solid else 0.0

    @unchecked
    def _point_of(self, agent: Agent) -> tuple[float, float, float]:
        self._require_member(agent)
        if self.bins[agent._row] == NOWHERE:
            self._refuse_unplaced(agent)
        return self._point(agent._row)

    @unchecked
    def _vacate(self, row: int) -> None:
        if self.bins[row] != NOWHERE:
            before, after = self.previous[row], self.next[row]
            self.previous[after] = before
            if before:
                self.next[before] = after
            else:
                self.heads[self.bins[row]] = after
            self.bins[row] = NOWHERE

    @unchecked
    def _put(self, row: int, x: float, y: float, z: float) -> None:
        self.x.at[row], self.y.at[row] = x, y
        index = self.x.bin_of(x) * self.y.bins + self.y.bin_of(y)
        if self.solid:
            self.z.at[row] = z
            index = index * self.z.bins + self.z.bin_of(z)
        if index != self.bins[row]:
            self._vacate(row)
            first = self.next[row] = self.heads[index]
            self.previous[first], self.previous[row] = row, 0
            self.heads[index], self.bins[row] = row, index

    def _place_beside(self, child: Agent, parent: Agent) -> None:
        if self.bins[parent._row] != NOWHERE:
            self._put(child._row, *self._point(parent._row))

    @unchecked
    def _prefetch(self, far: int, near: int) -> None:
        prefetch(self.bins, far)
        prefetch(self.x.at, far)
        prefetch(self.y.at, far)

    @unchecked
    def position(self, agent: Agent) -> Any:
        """Where the agent is, or None."""
        self._require_member(agent)
        if self.bins[agent._row] == NOWHERE:
            return None
        x, y, z = self._point(agent._row)
        return (x, y, z) if self.solid else (x, y)

    def move(self, agent: Agent, pos: Any) -> None:
        """Put the agent at `pos`, or take it off the space if that is None."""
        self._require_member(agent)
        if pos is None:
            self._vacate(agent._row)
        else:
            self._put(agent._row, *self._inside(pos))

    def offset(self, start: Any, end: Any) -> Any:
        """The shortest vector from one position to another."""
        return self._offset(self._inside(start), self._inside(end))

    def toward(self, agent: Agent, other: Agent) -> Any:
        """The shortest vector from one agent to another."""
        return self._offset(self._point_of(agent), self._point_of(other))

    def _offset(self, start: tuple[float, float, float], end: tuple[float, float, float]) -> Any:
        (x, y, z), (to_x, to_y, to_z) = start, end
        dx, dy = self.x.gap(x, to_x), self.y.gap(y, to_y)
        return (dx, dy, self.z.gap(z, to_z)) if self.solid else (dx, dy)

    def distance(self, start: Any, end: Any) -> float:
        dx, dy, dz = self._coordinates(self.offset(start, end))
        return math.sqrt(dx * dx + dy * dy + dz * dz)

    def neighbors(self, agent: Agent, radius: float | None = None, cls: Classes | None = None) -> list[Any]:
        return self._search(self._point_of(agent), self._reach(radius), cls, agent._row)

    def random_neighbor(self, agent: Agent) -> Any:
        return self._any_neighbor(agent)

    def agents_near(self, pos: Any, radius: float | None = None, cls: Classes | None = None) -> list[Any]:
        """The agents within `radius` of a position, those at exactly that distance included."""
        return self._search(self._inside(pos), self._reach(radius), cls, 0)

    def _reach(self, radius: float | None) -> float:
        reach = self.radius if radius is None else radius
        if reach is None:
            raise SpaceError("give a radius, here or to abm.Continuous")
        if not reach >= 0:
            raise SpaceError(f"a radius must be 0 or more, not {reach}")
        return float(reach)

    @unchecked
    def _search(
        self, point: tuple[float, float, float], radius: float, cls: Classes | None, except_row: int
    ) -> list[Any]:
        x, y, z = point
        i, across = self.x.bins_near(x, radius)
        first_j, up = self.y.bins_near(y, radius)
        first_k, deep = self.z.bins_near(z, radius) if self.solid else (0, 1)
        count = 0
        for _ in range(across):
            j = first_j
            for _ in range(up):
                k = first_k
                for _ in range(deep):
                    row = self.heads[(i * self.y.bins + j) * self.z.bins + k]
                    while row:
                        dx, dy = self.x.span(x, self.x.at[row]), self.y.span(y, self.y.at[row])
                        dz = self.z.span(z, self.z.at[row]) if self.solid else 0.0
                        self.found[count] = row  # kept or overwritten, since a branch here is hard to guess
                        wanted = (row != except_row) & self._is_wanted(row, cls)
                        count += wanted & (dx * dx + dy * dy + dz * dz <= radius * radius)
                        row = self.next[row]
                    k = self.z.after(k)
                j = self.y.after(j)
            i = self.x.after(i)
        rows = scratch(count)
        for index in range(count):
            rows[index] = self.found[index]
        return self.agents.first(rows, count)

    def scatter(self, agents: Agent | Iterable[Agent]) -> None:
        """Put the agents at uniformly random positions."""
        if len(rows := self._rows_of(agents)):
            self._settle(rows, self.population.model.rng.random((len(rows), len(self.shape))) * self.shape)

    def place(self, agents: Agent | Iterable[Agent], positions: Any) -> None:
        """Put the agents at these positions: one for each, or one for all."""
        if len(rows := self._rows_of(agents)):
            points, wanted = np.asarray(positions), (len(rows), len(self.shape))
            if points.dtype.kind not in "iuf" or points.shape not in (wanted, wanted[1:]):
                raise SpaceError(f"give one position of {wanted[1]} numbers, or one for each of {wanted[0]} agents")
            self._settle(rows, np.broadcast_to(points, wanted).astype(float))

    def _settle(self, rows: NDArray[np.int32], points: NDArray[np.float64]) -> None:
        for index in np.flatnonzero(~((points >= 0) & (points < self.shape)).all(axis=1)):
            points[index] = self._inside(tuple(points[index].tolist()))[: len(self.shape)]
        if 100 * len(rows) < self.population.rows:  # too few to be worth filing everyone again
            for row, point in zip(rows.tolist(), points.tolist(), strict=True):
                self._put(row, *self._coordinates(point))
            return
        for side, coordinates in zip(self._sides(), points.T, strict=True):
            np.asarray(side.at)[rows] = coordinates
        np.asarray(self.bins)[rows] = 0
        self._file_all()

    def positions(self, cls: type = mesa.Agent) -> NDArray[np.float64]:
        """A row of coordinates for each agent of a class, in the order of `model.column`; NaN if not placed."""
        rows = self.population.select(cls)
        points: NDArray[Any] = np.column_stack([np.asarray(side.at)[rows] for side in self._sides()])
        points[np.asarray(self.bins)[rows] == NOWHERE] = np.nan
        return points
