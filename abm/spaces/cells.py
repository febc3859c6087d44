"""Numbered cells, each with a list of occupants, one agent at a time. Rules call this, so it compiles."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from abm.engine.hints import either, prefetch, prefetch_layers, usually
from abm.engine.markers import Vector, interpreted, rare, resized, scratch, unchecked, vector
from abm.errors import InputError, SpaceError
from abm.memory import require_memory
from abm.population import Classes, Rows, compacted, renumber
from abm.spaces.base import Space
from abm.spaces.neighbor_table import NeighborTable

if TYPE_CHECKING:
    from abm.agent import Agent

MAX_CELLS = 2**31 - 1
_BYTES_FOR_A_CELL = 10
NOWHERE = -1
UNLIMITED = MAX_CELLS
_TRIES_FOR_AN_EMPTY_CELL = 16
_USUAL_CROWD = 64  # a power of two

Area: TypeAlias = tuple[Any, int, int]  # offsets from a cell, and the stretch of them to use
_ITSELF: Area = ((0,), 0, 1)


class CellSpace(Space):
    """A subclass calls `_set_adjacency`, and supplies `_cell_at`, `_position_of`, `_cells_within`.

    The cells adjacent to `cell` are `cell + offsets[starts[p]:starts[p + 1]]`, where `p = patterns[cell]`.
    All the inner cells of a grid share one pattern.
    """

    _settled = ("single", "counted", "regular")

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
        self.counted = 1 < self.room < UNLIMITED
        self.radius = radius
        self.table = NeighborTable()
        self.heads: Vector = vector(size, np.int32)  # the first occupant of each cell
        self.cells: Vector = vector(0, np.int32)  # by row
        self.loads: Vector = vector(size if self.counted else 0, np.int32)
        # Only cells that can be shared need links between their occupants.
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
        degree = self.starts[1] if len(starts) > 1 else 0
        self.regular = 0 < len(offsets) == degree * (len(starts) - 1) and bool((np.diff(starts) == degree).all())
        self.common_degree: int = degree if self.regular else 0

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
        self.cells = compacted(self.cells, keep, capacity, fill=NOWHERE)
        if not self.single:
            self.next = compacted(self.next, keep, capacity)
            self.previous = compacted(self.previous, keep, capacity)

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        rows = self.population.rows
        cells, heads = np.asarray(self.cells)[:rows], np.asarray(self.heads)
        occupied = cells[cells != NOWHERE].astype(np.intp)
        self.table.forget()
        heads[occupied] = new_rows.take(heads.take(occupied))
        renumber(self.next, rows, new_rows)
        renumber(self.previous, rows, new_rows)

    def _prepare(self) -> None:
        if self.single:
            self.table.fill_if_wanted(self)

    @unchecked
    def _prefetch(self, far: int, near: int) -> None:
        prefetch(self.cells, far)
        if not self.single:
            prefetch(self.next, far)
            prefetch(self.previous, far)
        prefetch(self.patterns, self.cells[near])
        self._prefetch_round(self.cells[near])

    def _prefetch_round(self, cell: int) -> None:
        prefetch(self.heads, cell)
        prefetch_layers(self, cell)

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
        if self.counted:
            return self.loads[cell] < self.room  # type: ignore[no-any-return]
        return not self.single or self.heads[cell] == 0

    @unchecked
    def _vacate(self, row: int) -> None:
        cell = self.cells[row]
        if cell != NOWHERE:
            self._leave(row, cell)
            self.cells[row] = NOWHERE
            self.placed -= 1

    @unchecked
    def _leave(self, row: int, cell: int) -> None:
        if self.single:
            self.table.forget()
            self.heads[cell] = 0
        else:
            before, after, first = self.previous[row], self.next[row], self.heads[cell]
            self.next[before] = after  # row 0 absorbs the writes at either end of the list
            self.previous[after] = before
            self.next[0] = 0
            self.heads[cell] = either(before != 0, first, after)
        if self.counted:
            self.loads[cell] -= 1
        if not usually(self.empty_count < 0) and self.heads[cell] == 0:
            self.empties[self.empty_count] = cell
            self.empty_index[cell] = self.empty_count
            self.empty_count += 1

    @unchecked
    def _enter(self, row: int, cell: int) -> None:
        first = self.heads[cell]
        if not usually(self.empty_count < 0) and first == 0:
            self.empty_count -= 1
            last = self.empties[self.empty_index[cell]] = self.empties[self.empty_count]
            self.empty_index[last] = self.empty_index[cell]
        self.heads[cell] = row
        self.cells[row] = cell
        if self.single:
            self.table.forget()
        else:
            self.next[row], self.previous[row] = first, 0
            self.previous[first] = row
        if self.counted:
            self.loads[cell] += 1

    @unchecked
    def _relocate(self, row: int, cell: int) -> None:
        if self.cells[row] == NOWHERE:
            self.placed += 1
        else:
            self._leave(row, self.cells[row])
        self._enter(row, cell)

    @unchecked
    def _move_to_cell(self, agent: Agent, cell: int) -> None:
        if cell != self.cells[agent._row]:
            self._require_room(agent, cell)
            self._relocate(agent._row, cell)

    def _require_room(self, agent: Agent, cell: int) -> None:
        if not self._has_room(cell):
            raise SpaceError(f"there is no room for {agent} at {self._position_of(cell)}")

    @unchecked
    def _place_beside(self, child: Agent, parent: Agent) -> None:
        if (cell := self.cells[parent._row]) != NOWHERE:
            self._require_room(child, cell)
            self._enter(child._row, cell)
            self.placed += 1

    @unchecked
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

    def agents_at(self, pos: Any, cls: Classes | None = None) -> list[Any]:
        return self._sharers(self._cell_at(pos), _ITSELF, cls, 0)

    def cellmates(self, agent: Agent, cls: Classes | None = None) -> list[Any]:
        return self._sharers(self._cell_of(agent), _ITSELF, cls, agent._row)

    def adjacent(self, pos: Any, radius: int | None = None) -> list[Any]:
        """The positions round `pos`."""
        reach = self.radius if radius is None else _checked_radius(radius)
        return [self._position_of(cell) for cell in self._cells_within(self._cell_at(pos), reach)]

    @unchecked
    def neighbors(self, agent: Agent, radius: int | None = None, cls: Classes | None = None) -> list[Any]:
        cell = self._cell_of(agent)
        if radius is None or radius == self.radius:
            first, end = self._adjacency(cell)
            return self._occupants(cell, (self.offsets, first, end), cls)
        cells = self._cells_within(cell, _checked_radius(radius))
        return self._occupants(0, (cells, 0, len(cells)), cls)

    @unchecked
    def _occupants(self, origin: int, area: Area, cls: Classes | None) -> list[Any]:
        if not self.single:
            return self._sharers(origin, area, cls, 0)
        offsets, first, end = area
        heads, found, count = self.heads, scratch(end - first), 0
        for k in range(first, end):
            # No branch: whether a cell is occupied is the hardest thing for a processor to guess.
            row = found[count] = heads[origin + offsets[k]]
            count += row != 0 if cls is None else self.population.holds(row, cls)
        return self.agents.first(found, count)

    @unchecked
    def _sharers(self, origin: int, area: Area, cls: Classes | None, except_row: int) -> list[Any]:
        found = scratch(_USUAL_CROWD)
        count = self._gather(origin, area, cls, except_row, found, _USUAL_CROWD - 1)
        if not usually(count < _USUAL_CROWD):
            found = scratch(count + 1)
            self._gather(origin, area, cls, except_row, found, -1)
        return self.agents.first(found, count)

    @unchecked
    def _gather(self, origin: int, area: Area, cls: Classes | None, except_row: int, found: Any, mask: int) -> int:
        """Count the rows wanted, and put them in `found`, where too many wrap round by `mask`."""
        offsets, first, end = area
        count = 0
        for k in range(first, end):
            row = self.heads[origin + offsets[k]]
            if except_row:  # who has often just arrived, and so comes first
                row = either(row == except_row, 0 if self.single else self.next[row], row)
            while True:  # the first turn needs no branch, since row 0 is never wanted and leads nowhere
                found[count & mask] = row
                count += (row != except_row) & self._is_wanted(row, cls)
                row = 0 if self.single else self.next[row]
                if not row:
                    break
        return count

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
        first, end = self._adjacency(origin)
        if not usually(end > first):
            return False
        cell = origin + self.offsets[first + self.random._below(end - first)]
        if not self._has_room(cell) and (cell := self._adjacent_with_room(origin)) == NOWHERE:
            return False
        self._leave(agent._row, origin)
        self._enter(agent._row, cell)
        return True

    @unchecked
    def _adjacent_with_room(self, origin: int) -> int:
        first, end = self._adjacency(origin)
        free, count = scratch(end - first), 0
        for k in range(first, end):
            free[count] = origin + self.offsets[k]
            count += self._has_room(origin + self.offsets[k])
        return free[self.random._below(count)] if count else NOWHERE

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
