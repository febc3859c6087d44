"""Numbered cells, each with a list of occupants, one agent at a time. Rules call this, so it compiles."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Vector, interpreted, rare, resized, scratch, unchecked, vector
from abm.errors import InputError, SpaceError
from abm.memory import require_memory
from abm.population import Rows
from abm.spaces.base import Space
from abm.spaces.neighbor_table import NeighborTable

if TYPE_CHECKING:
    from abm.agent import Agent

MAX_CELLS = 2**31 - 1
_BYTES_FOR_A_CELL = 10
NOWHERE = -1
UNLIMITED = MAX_CELLS
_TRIES_FOR_AN_EMPTY_CELL = 16


class CellSpace(Space):
    """A subclass calls `_set_adjacency`, and supplies `_cell_at`, `_position_of`, `_cells_within`.

    The cells adjacent to `cell` are `cell + offsets[starts[p]:starts[p + 1]]`, where `p = patterns[cell]`.
    All the inner cells of a grid share one pattern.
    """

    _settled = ("single", "regular")

    def __init__(self, shape: tuple[int, ...], capacity: int | None, radius: int) -> None:
        self.shape = shape
        self.size = size = math.prod(shape)
        if size > MAX_CELLS:
            raise InputError(f"a space can have {MAX_CELLS:,} cells, and this one asks for {size:,}")
        require_memory(size, "cells", _BYTES_FOR_A_CELL)
        if capacity is not None and operator.index(capacity) < 1:
            raise InputError(f"capacity must be at least 1, or None for no limit, not {capacity}")
        self.room = UNLIMITED if capacity is None else min(int(capacity), UNLIMITED)
        self.single = self.room == 1
        self.radius = radius
        self.table = NeighborTable()
        self.heads: Vector = vector(size, np.int32)  # the first occupant of each cell
        self.cells: Vector = vector(0, np.int32)  # by row
        # Only cells that can be shared need a count, and links between their occupants.
        self.loads: Vector = vector(0 if self.single else size, np.int32)
        self.next: Vector = vector(0, np.int32)
        self.previous: Vector = vector(0, np.int32)
        self.placed = 0
        # The empty cells are listed only once guessing has failed to find one.
        self.empties: Vector = vector(0, np.int32)
        self.empty_index: Vector = vector(0, np.int32)
        self.empty_count = -1

    def _set_adjacency(self, patterns: NDArray[Any], starts: NDArray[Any], offsets: NDArray[Any]) -> None:
        self.patterns: Vector = patterns.data
        self.starts: Vector = starts.data
        self.offsets: Vector = offsets.data
        degrees = starts[1:] - starts[:-1]
        self.common_degree = int(degrees[0]) if len(degrees) and (degrees == degrees[0]).all() else 0
        self.regular = self.common_degree > 0

    @property
    def capacity(self) -> int | None:
        """How many agents a cell holds; None for any number."""
        return None if self.room == UNLIMITED else self.room

    def _cell_at(self, pos: Any) -> int:
        raise NotImplementedError

    def _position_of(self, cell: int) -> Any:
        raise NotImplementedError

    def _cells_within(self, cell: int, radius: int) -> list[int]:
        raise NotImplementedError

    def _resize(self, keep: Rows, capacity: int) -> None:
        self.cells = resized(self.cells, keep, capacity, fill=NOWHERE)
        if not self.single:
            self.next = resized(self.next, keep, capacity)
            self.previous = resized(self.previous, keep, capacity)

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        cells, heads = np.asarray(self.cells), np.asarray(self.heads)
        occupied = cells[cells != NOWHERE]
        self.table.forget()
        heads[occupied] = new_rows[heads[occupied]]
        self.next, self.previous = (new_rows[np.asarray(links)].data for links in (self.next, self.previous))

    def _prepare(self) -> None:
        if self.single:
            self.table.fill_if_wanted(self)

    @unchecked
    def _cell_of(self, agent: Agent) -> int:
        cell: int = self.cells[agent._row]
        if cell == NOWHERE:
            self._refuse_unplaced(agent)
        return cell

    @unchecked
    def _adjacency(self, cell: int) -> tuple[int, int]:
        """The cell's stretch of `offsets`."""
        pattern = self.patterns[cell]
        return self.starts[pattern], self.starts[pattern + 1]

    @unchecked
    def _has_room(self, cell: int) -> bool:
        return self.heads[cell] == 0 if self.single else self.loads[cell] < self.room  # type: ignore[no-any-return]

    @unchecked
    def _vacate(self, row: int) -> None:
        cell = self.cells[row]
        if cell == NOWHERE:
            return
        self.cells[row] = NOWHERE
        self.placed -= 1
        self.table.forget()
        if self.single:
            self.heads[cell] = 0
        else:
            before, after = self.previous[row], self.next[row]
            self.next[before] = after  # row 0 absorbs the writes at either end of the list
            self.previous[after] = before
            self.heads[cell] = self.heads[cell] if before else after
            self.loads[cell] -= 1
        if self.empty_count >= 0 and self.heads[cell] == 0:
            self.empties[self.empty_count] = cell
            self.empty_index[cell] = self.empty_count
            self.empty_count += 1

    @unchecked
    def _relocate(self, row: int, cell: int) -> None:
        self._vacate(row)
        first = self.heads[cell]
        if self.empty_count >= 0 and first == 0:
            self.empty_count -= 1
            last = self.empties[self.empty_index[cell]] = self.empties[self.empty_count]
            self.empty_index[last] = self.empty_index[cell]
        self.heads[cell] = row
        self.cells[row] = cell
        self.placed += 1
        self.table.forget()
        if not self.single:
            self.next[row], self.previous[row] = first, 0
            self.previous[first] = row
            self.loads[cell] += 1

    @unchecked
    def _move_to_cell(self, agent: Agent, cell: int) -> None:
        if cell != self.cells[agent._row]:
            if not self._has_room(cell):
                raise SpaceError(f"there is no room for {agent} at {self._position_of(cell)}")
            self._relocate(agent._row, cell)

    @unchecked
    def _place_beside(self, child: Agent, parent: Agent) -> None:
        if self.cells[parent._row] != NOWHERE:
            self._move_to_cell(child, self.cells[parent._row])

    def position(self, agent: Agent) -> Any:
        """Where the agent is, or None."""
        self._require_member(agent)
        cell = self.cells[agent._row]
        return None if cell == NOWHERE else self._position_of(cell)

    def move(self, agent: Agent, pos: Any) -> None:
        """Put the agent at `pos`, or take it off the space if that is None."""
        self._require_member(agent)
        if pos is None:
            self._vacate(agent._row)
        else:
            self._move_to_cell(agent, self._cell_at(pos))

    def is_empty(self, pos: Any) -> bool:
        return self.heads[self._cell_at(pos)] == 0  # type: ignore[no-any-return]

    def has_room(self, pos: Any) -> bool:
        return self._has_room(self._cell_at(pos))

    def agent_at(self, pos: Any) -> Any:
        """The agent at `pos` (the latest to arrive, if there are several), or None."""
        return self.agents[self.heads[self._cell_at(pos)]]

    def agents_at(self, pos: Any) -> list[Any]:
        return self._occupants(self._cell_at(pos), 0)

    def cellmates(self, agent: Agent) -> list[Any]:
        return self._occupants(self._cell_of(agent), agent._row)

    @unchecked
    def _occupants(self, cell: int, except_row: int) -> list[Any]:
        found = scratch(1 if self.single else self.loads[cell])
        count = 0
        row = self.heads[cell]
        while row:
            found[count] = row
            count += row != except_row
            row = 0 if self.single else self.next[row]
        return self.agents.first(found, count)

    def adjacent(self, pos: Any, radius: int | None = None) -> list[Any]:
        """The positions round `pos`."""
        reach = self.radius if radius is None else _checked_radius(radius)
        return [self._position_of(cell) for cell in self._cells_within(self._cell_at(pos), reach)]

    @unchecked
    def neighbors(self, agent: Agent, radius: int | None = None) -> list[Any]:
        cell = self._cell_of(agent)
        if radius is None or radius == self.radius:
            return self._occupants_of(cell, self.offsets, *self._adjacency(cell))
        cells = self._cells_within(cell, _checked_radius(radius))
        return self._occupants_of(0, cells, 0, len(cells))

    @unchecked
    def _occupants_of(self, origin: int, offsets: Any, first: int, end: int) -> list[Any]:
        heads = self.heads
        count = 0
        if self.single:
            found = scratch(end - first)
            for k in range(first, end):
                # No branch: whether a cell is occupied is the hardest thing for a processor to guess.
                row = found[count] = heads[origin + offsets[k]]
                count += row != 0
            return self.agents.first(found, count)
        total = 0
        for k in range(first, end):
            total += self.loads[origin + offsets[k]]
        found = scratch(total)
        for k in range(first, end):
            row = heads[origin + offsets[k]]
            while row:
                found[count] = row
                count += 1
                row = self.next[row]
        return self.agents.first(found, count)

    @unchecked
    def _random_adjacent(self, cell: int) -> int:
        first, end = self._adjacency(cell)
        return cell + self.offsets[first + self.random._below(end - first)] if end > first else NOWHERE

    @unchecked
    def random_neighbor(self, agent: Agent) -> Any:
        if not self.single:
            return self._any_neighbor(agent)
        # One guess favours no neighbour over another, and on a full grid it always succeeds.
        table, row = self.table, agent._row
        if row >= table.rows:
            guess = self._guess_neighbor(agent)
        elif self.regular:
            degree = self.common_degree
            guess = table.occupants[row * degree + self.random._below(degree)]
        else:
            first = table.starts[row]
            degree = table.starts[row + 1] - first
            guess = table.occupants[first + self.random._below(degree)] if degree else 0
        return self.population.living_agents[guess] if guess else self._after_a_wrong_guess(agent)

    @rare
    @unchecked
    def _guess_neighbor(self, agent: Agent) -> int:
        self.table.misses += 1
        cell = self._random_adjacent(self._cell_of(agent))
        return 0 if cell == NOWHERE else self.heads[cell]

    @rare
    def _after_a_wrong_guess(self, agent: Agent) -> Any:
        return self._any_neighbor(agent)

    @unchecked
    def move_to_adjacent(self, agent: Agent) -> bool:
        origin = self._cell_of(agent)
        cell = self._random_adjacent(origin)
        if cell == NOWHERE:
            return False
        if not self._has_room(cell):
            free = [near for near in self._cells_within(origin, self.radius) if self._has_room(near)]
            if not free:
                return False
            cell = free[self.random._below(len(free))]
        self._relocate(agent._row, cell)
        return True

    @unchecked
    def move_to_empty(self, agent: Agent) -> bool:
        self._require_member(agent)
        cell = self._random_empty()
        if cell != NOWHERE:
            self._relocate(agent._row, cell)
        return cell != NOWHERE

    @unchecked
    def _random_empty(self) -> int:
        if self.empty_count < 0:
            for _ in range(_TRIES_FOR_AN_EMPTY_CELL if self.size else 0):
                cell = self.random._below(self.size)
                if self.heads[cell] == 0:
                    return cell
            self._list_empties()
        return self.empties[self.random._below(self.empty_count)] if self.empty_count else NOWHERE

    @interpreted
    def _list_empties(self) -> None:
        empties = np.flatnonzero(np.asarray(self.heads) == 0).astype(np.int32)
        self.empty_count = len(empties)
        self.empties = resized(empties.data, slice(None), self.size)
        self.empty_index = vector(self.size, np.int32)
        np.asarray(self.empty_index)[empties] = np.arange(len(empties))


def _checked_radius(radius: int) -> int:
    if radius < 0:
        raise SpaceError(f"a radius cannot be negative, and this one is {radius}")
    return operator.index(radius)
