"""Everything that a grid and a network have in common: numbered cells, each with a list of occupants."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
from numpy.typing import NDArray

from abm.agentset import AgentSet
from abm.engine.markers import Vector, interpreted, resized, scratch, unchecked, vector
from abm.errors import InputError, SpaceError
from abm.population import Rows, row_numbers
from abm.spaces.base import Space

if TYPE_CHECKING:
    from abm.agent import Agent

MAX_CELLS = 2**31 - 1
_NOWHERE = -1
_UNLIMITED = MAX_CELLS
_TRIES_FOR_AN_EMPTY_CELL = 16


class DiscreteSpace(Space):
    """A subclass supplies the adjacency table and `_cell_at`, `_cells_at`, `_position_of`, `_cells_within`.

    The cells adjacent to `cell` are `cell + offsets[starts[p]:starts[p + 1]]`, where `p = patterns[cell]`.
    All the inner cells of a grid share one pattern.
    """

    patterns: Vector
    starts: Vector
    offsets: Vector

    def __init__(self, shape: tuple[int, ...], capacity: int | None, radius: int) -> None:
        self.shape = shape
        self.size = size = int(np.prod(shape, dtype=object))
        if size > MAX_CELLS:
            raise InputError(f"a space can have {MAX_CELLS:,} cells, and this one asks for {size:,}")
        if capacity is not None and operator.index(capacity) < 1:
            raise InputError(f"capacity must be at least 1, or None for no limit, not {capacity}")
        self.room = _UNLIMITED if capacity is None else min(int(capacity), _UNLIMITED)
        self.radius = radius
        self.heads: Vector = vector(size, np.int32)  # the first occupant of each cell
        self.cells: Vector = vector(0, np.int32)  # by row
        # Only cells that can be shared need a count, and links between their occupants.
        self.loads: Vector = vector(size if self.room > 1 else 0, np.int32)
        self.next: Vector = vector(0, np.int32)
        self.previous: Vector = vector(0, np.int32)
        self.placed = 0
        # The empty cells are listed only once guessing has failed to find one.
        self.empties: Vector = vector(0, np.int32)
        self.empty_index: Vector = vector(0, np.int32)
        self.empty_count = -1

    @property
    def capacity(self) -> int | None:
        """How many agents a cell holds; None for any number."""
        return None if self.room == _UNLIMITED else self.room

    def _cell_at(self, pos: Any) -> int:
        raise NotImplementedError

    def _cells_at(self, positions: Any) -> NDArray[Any]:
        raise NotImplementedError

    def _position_of(self, cell: int) -> Any:
        raise NotImplementedError

    def _cells_within(self, cell: int, radius: int) -> list[int]:
        raise NotImplementedError

    def _resize(self, keep: Rows, capacity: int) -> None:
        self.cells = resized(self.cells, keep, capacity, fill=_NOWHERE)
        if self.room > 1:
            self.next = resized(self.next, keep, capacity)
            self.previous = resized(self.previous, keep, capacity)

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        cells, heads = np.asarray(self.cells), np.asarray(self.heads)
        occupied = cells[cells != _NOWHERE]
        heads[occupied] = new_rows[heads[occupied]]
        self.next, self.previous = new_rows[self.next].data, new_rows[self.previous].data

    # One agent at a time. All of this compiles.

    @unchecked
    def _cell_of(self, agent: Agent) -> int:
        cell: int = self.cells[agent._row]
        if cell == _NOWHERE:
            agent._require_present()
            raise SpaceError(f"{agent} is not on the space; place it first, with scatter() or its pos")
        return cell

    @unchecked
    def _has_room(self, cell: int) -> bool:
        return self.heads[cell] == 0 if self.room == 1 else self.loads[cell] < self.room  # type: ignore[no-any-return]

    @unchecked
    def _vacate(self, row: int) -> None:
        cell = self.cells[row]
        if cell == _NOWHERE:
            return
        self.cells[row] = _NOWHERE
        self.placed -= 1
        if self.room == 1:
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
        if self.room > 1:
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
        if self.cells[parent._row] != _NOWHERE:
            self._move_to_cell(child, self.cells[parent._row])

    def _require_member(self, agent: Agent) -> None:
        agent._require_present()
        if agent._population is not self.population:
            raise SpaceError(f"{agent} belongs to another model")

    def position(self, agent: Agent) -> Any:
        """Where the agent is, or None."""
        self._require_member(agent)
        cell = self.cells[agent._row]
        return None if cell == _NOWHERE else self._position_of(cell)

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
        found = scratch(1 if self.room == 1 else self.loads[cell])
        count = 0
        row = self.heads[cell]
        while row:
            found[count] = row
            count += row != except_row
            row = 0 if self.room == 1 else self.next[row]
        return self.agents.first(found, count)

    def adjacent(self, pos: Any, radius: int | None = None) -> list[Any]:
        """The positions round `pos`."""
        reach = self.radius if radius is None else _checked_radius(radius)
        return [self._position_of(cell) for cell in self._cells_within(self._cell_at(pos), reach)]

    @unchecked
    def neighbors(self, agent: Agent, radius: int | None = None) -> list[Any]:
        cell = self._cell_of(agent)
        if radius is None or radius == self.radius:
            pattern = self.patterns[cell]
            return self._occupants_of(cell, self.offsets, self.starts[pattern], self.starts[pattern + 1])
        cells = self._cells_within(cell, _checked_radius(radius))
        return self._occupants_of(0, cells, 0, len(cells))

    @unchecked
    def _occupants_of(self, origin: int, offsets: Any, first: int, end: int) -> list[Any]:
        heads = self.heads
        count = 0
        if self.room == 1:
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
        pattern = self.patterns[cell]
        first = self.starts[pattern]
        degree = self.starts[pattern + 1] - first
        return cell + self.offsets[first + self.random._below(degree)] if degree else _NOWHERE  # type: ignore[no-any-return]

    @unchecked
    def random_neighbor(self, agent: Agent) -> Any:
        if self.room == 1:
            # One guess favours no neighbour over another, and on a full grid it always succeeds.
            cell = self._random_adjacent(self._cell_of(agent))
            if cell == _NOWHERE:
                return None
            if row := self.heads[cell]:
                return self.agents[row]
        return self._any_neighbor(agent)

    @unchecked
    def _any_neighbor(self, agent: Agent) -> Any:
        found = self.neighbors(agent)
        return found[self.random._below(len(found))] if found else None

    @unchecked
    def move_to_adjacent(self, agent: Agent) -> bool:
        origin = self._cell_of(agent)
        cell = self._random_adjacent(origin)
        if cell == _NOWHERE:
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
        if cell != _NOWHERE:
            self._relocate(agent._row, cell)
        return cell != _NOWHERE

    @unchecked
    def _random_empty(self) -> int:
        if self.empty_count < 0:
            for _ in range(_TRIES_FOR_AN_EMPTY_CELL if self.size else 0):
                cell = self.random._below(self.size)
                if self.heads[cell] == 0:
                    return cell
            self._list_empties()
        return self.empties[self.random._below(self.empty_count)] if self.empty_count else _NOWHERE  # type: ignore[no-any-return]

    @interpreted
    def _list_empties(self) -> None:
        empties = np.flatnonzero(np.asarray(self.heads) == 0).astype(np.int32)
        self.empty_count = len(empties)
        self.empties = resized(empties.data, slice(None), self.size)
        self.empty_index = vector(self.size, np.int32)
        np.asarray(self.empty_index)[empties] = np.arange(len(empties))

    # Many agents at once, for setting up and observing.

    def scatter(self, agents: Agent | Iterable[Agent]) -> None:
        """Put the agents in random cells that have room."""
        rows = self._rows_of(agents)
        if not len(rows):
            return
        rng = self.population.model.rng
        if self.room == _UNLIMITED and self.size:
            self._settle(rows, rng.integers(0, self.size, len(rows)))
            return
        room = self._room_without(rows)
        if (total := int(room.sum())) < len(rows):
            raise SpaceError(f"the space has room for {total:,} more agents, not {len(rows):,}")
        places = rng.choice(total, len(rows), replace=False)
        if self.room == 1:
            self._settle(rows, places if total == self.size else np.flatnonzero(room)[places])
        else:
            self._settle(rows, np.searchsorted(np.cumsum(room), places, side="right"))

    def place(self, agents: Agent | Iterable[Agent], positions: Any) -> None:
        """Put the agents at these positions: one for each, or one for all."""
        rows = self._rows_of(agents)
        if not len(rows):
            return
        cells = self._cells_at(positions)
        if cells.ndim and len(cells) != len(rows):
            raise SpaceError(f"{len(cells)} positions were given for {len(rows)} agents")
        cells = np.broadcast_to(cells, rows.shape)
        if self.room != _UNLIMITED:
            crowded = np.flatnonzero(np.bincount(cells, minlength=self.size) > self._room_without(rows))
            if len(crowded):
                raise SpaceError(
                    f"there is no room for all the agents at {self._position_of(int(crowded[0]))}"
                )
        self._settle(rows, cells)

    def fill(self, agents: Iterable[Agent]) -> None:
        """Put one agent in each empty cell, in the order of `to_array(...).ravel()`."""
        rows = self._rows_of(agents)
        empty = self._room_without(rows) == self.room
        if (count := np.count_nonzero(empty)) != len(rows):
            raise SpaceError(f"filling the space takes {count:,} agents, not {len(rows):,}")
        self._settle(rows, np.arange(count, dtype=np.int32) if count == self.size else np.flatnonzero(empty))

    def _rows_of(self, agents: Agent | Iterable[Agent]) -> NDArray[np.int32]:
        if not isinstance(agents, AgentSet):
            agents = AgentSet([agents] if isinstance(agents, mesa.Agent) else agents)
        if agents._population is not None:
            self._attach(agents._population.model)
        return row_numbers(agents.rows())

    def _already_placed(self, rows: NDArray[np.int32]) -> NDArray[np.int32]:
        return rows[np.asarray(self.cells).take(rows) != _NOWHERE] if self.placed else rows[:0]

    def _room_without(self, rows: NDArray[np.int32]) -> NDArray[Any]:
        """The room in each cell if these agents left."""
        room = (np.asarray(self.heads) == 0) if self.room == 1 else self.room - np.asarray(self.loads)
        np.add.at(room, np.asarray(self.cells)[self._already_placed(rows)], True)
        return room  # type: ignore[no-any-return]

    def _settle(self, rows: NDArray[np.int32], cells: NDArray[Any]) -> None:
        for row in self._already_placed(rows).tolist():
            self._vacate(row)
        heads = np.asarray(self.heads)
        np.asarray(self.cells)[rows] = cells
        self.placed += len(rows)
        self.empty_count = -1
        if self.room == 1:
            heads[cells] = rows
            return
        order = np.argsort(cells, kind="stable")
        rows, cells = rows[order], cells[order]
        first, last = np.diff(cells, prepend=-1) != 0, np.diff(cells, append=-1) != 0
        following = np.where(first, heads[cells], np.roll(rows, 1))
        np.asarray(self.next)[rows] = following
        np.asarray(self.previous)[rows] = 0
        np.asarray(self.previous)[following] = rows
        heads[cells[last]] = rows[last]
        np.add.at(np.asarray(self.loads), cells, 1)

    def cell_numbers(self, cls: type = mesa.Agent) -> NDArray[np.int32]:
        """The cell of each agent of a class, in the order of `model.column`; -1 if it is not on the space."""
        return np.array(np.asarray(self.cells)[self.population.select(cls)])

    def counts(self, cls: type = mesa.Agent) -> NDArray[np.int64]:
        """How many agents of a class each cell holds, in the shape of the space."""
        return np.bincount(self.cell_numbers(cls) + 1, minlength=self.size + 1)[1:].reshape(self.shape)

    def to_array(self, cls: type[Agent], field: str, empty: Any = 0) -> NDArray[Any]:
        """A field's values in the shape of the space. A cell with several agents shows the youngest."""
        values = self.population.model.column(cls, field)
        dtype = object if values.dtype == object or empty is None else np.result_type(values.dtype, empty)
        laid_out = np.full(self.size + 1, empty, dtype)  # the extra cell takes those that are nowhere
        laid_out[np.asarray(self.cells)[self.population.select(cls)]] = values
        return laid_out[:-1].reshape(self.shape)

    def edge_ends(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """For an array in the shape of the space, its values at the two ends of each adjacency."""
        raise NotImplementedError

    def degrees(self) -> NDArray[Any]:
        """How many cells are adjacent to each, in the shape of the space."""
        return np.diff(np.asarray(self.starts))[np.asarray(self.patterns)].reshape(self.shape)


def _checked_radius(radius: int) -> int:
    if radius < 0:
        raise SpaceError(f"a radius cannot be negative, and this one is {radius}")
    return operator.index(radius)
