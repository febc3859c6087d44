"""What grids and networks do for many agents at once, when setting up and observing."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
from numpy.typing import NDArray

from abm.arrays import ModelArray, with_python_numbers
from abm.errors import InputError, SpaceError, suggest
from abm.memory import require_memory
from abm.population import row_numbers
from abm.spaces.cells import NOWHERE, UNLIMITED, CellSpace

if TYPE_CHECKING:
    from abm.agent import Agent

_BYTES_FOR_A_LINK = 40


class DiscreteSpace(CellSpace):
    def _cells_at(self, positions: Any) -> NDArray[Any]:
        raise NotImplementedError

    def add_layer(self, name: str, values: Any = 0.0, colors: tuple[Any, Any] | None = None) -> NDArray[Any]:
        """A value for each cell, from one for all or an array in the space's shape. It becomes `space.<name>`.

        `colors` are those in which figures show its least and greatest numbers.
        """
        if not name.isidentifier() or hasattr(self, name):
            raise InputError(f"a layer cannot be called {name!r}; it needs a Python name that the space lacks")
        layer: NDArray[Any] = self._as_layer(values, name)
        setattr(self, name, layer)
        self.layer_colors = {**self.layer_colors, name: colors}
        return layer

    @property
    def layers(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in self.layer_colors}

    def _adopt_layers(self) -> None:
        for name in self.layer_colors:
            if type(values := getattr(self, name)) is not ModelArray or values.shape != self.shape:
                setattr(self, name, self._as_layer(values, name))

    def _as_layer(self, values: Any, name: str) -> Any:
        return with_python_numbers(np.array(self._by_cell(values, name), order="C"))

    def diffuse(self, name: str, rate: float) -> None:
        """Each cell gives this share of a layer's value to the cells next to it, in equal parts. The total is kept.

        As in NetLogo, a cell with fewer neighbours than the most, as at a wall, keeps the parts that are left over.
        """
        if name not in self.layer_colors:
            raise InputError(f"there is no layer {name!r}; {suggest(name, self.layer_colors)}")
        if not 0 <= rate <= 1:
            raise InputError(f"the rate of diffusion must be from 0 to 1, not {rate}")
        self._adopt_layers()
        layer = np.asarray(getattr(self, name))
        if layer.dtype.kind != "f":
            raise InputError(f"{name} must hold floats to diffuse, as from add_layer({name!r}, 0.0)")
        gained, given = self._exchange
        layer[...] = layer * (1 - rate * given) + rate * (gained @ layer.ravel()).reshape(self.shape)

    @cached_property
    def _exchange(self) -> tuple[Any, NDArray[Any]]:
        """At a rate of 1: a matrix of the share that each cell gains from each other, and the share that it gives."""
        from scipy import sparse

        degrees = self.degrees().ravel()
        require_memory(links := int(degrees.sum()), "links between cells", _BYTES_FOR_A_LINK)
        bounds, most = np.concatenate([[0], np.cumsum(degrees)]), max(degrees.max(initial=0), 1)
        firsts = np.asarray(self.starts)[np.asarray(self.patterns)] - bounds[:-1]
        targets = np.asarray(self.offsets)[np.repeat(firsts, degrees) + np.arange(links)]
        targets = targets + np.repeat(np.arange(self.size), degrees)
        gained = sparse.csc_array((np.full(links, 1 / most), targets, bounds), shape=(self.size, self.size))
        return gained, (degrees / most).reshape(self.shape)

    def _by_cell(self, values: Any, name: str) -> NDArray[Any]:
        array = np.asarray(values)
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold numbers, or True and False")
        if array.ndim and array.shape != self.shape:
            raise InputError(f"{name} has shape {array.shape}, and the space {self.shape}")
        return np.broadcast_to(array, self.shape)

    def scatter(self, agents: Agent | Iterable[Agent], where: Any = None) -> None:
        """Put the agents in random cells that have room, and that are true in the mask `where` if it is given."""
        rows = self._rows_of(agents)
        if not len(rows):
            return
        rng = self.population.model.rng
        if self.room == UNLIMITED and self.size and where is None:
            self._settle(rows, rng.integers(0, self.size, len(rows)))
            return
        room = self._room_without(rows)
        if where is not None:
            room[self._by_cell(where, "where").ravel() == 0] = 0
            if self.room == UNLIMITED and room.any():
                self._settle(rows, rng.choice(np.flatnonzero(room), len(rows)))
                return
        if (total := int(np.count_nonzero(room) if self.single else room.sum())) < len(rows):
            raise SpaceError(f"the space has room for {total:,} more agents, not {len(rows):,}")
        places = rng.choice(total, len(rows), replace=False)
        if self.single:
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
        if self.room != UNLIMITED:
            crowded = np.flatnonzero(np.bincount(cells, minlength=self.size) > self._room_without(rows))
            if len(crowded):
                raise SpaceError(f"there is no room for all the agents at {self._position_of(int(crowded[0]))}")
        self._settle(rows, cells)

    def fill(self, agents: Iterable[Agent]) -> None:
        """Put one agent in each empty cell, in the order of `to_array(...).ravel()`."""
        rows = self._rows_of(agents)
        empty = np.flatnonzero(self._room_without(rows) == self.room) if self.placed else np.arange(self.size)
        if len(empty) != len(rows):
            raise SpaceError(f"filling the space takes {len(empty):,} agents, not {len(rows):,}")
        self._settle(rows, empty)

    def _already_placed(self, rows: NDArray[np.int32]) -> NDArray[np.int32]:
        return rows[np.asarray(self.cells).take(rows) != NOWHERE] if self.placed else rows[:0]

    def _room_without(self, rows: NDArray[np.int32]) -> NDArray[Any]:
        """The room in each cell if these agents left."""
        room: NDArray[Any]
        if self.single:
            room = np.asarray(self.heads) == 0
        else:
            room = self.room - (np.asarray(self.loads) if self.counted else self.counts().ravel())
        if len(leaving := self._already_placed(rows)):
            np.add.at(room, np.asarray(self.cells)[leaving], True)
        return room

    def _settle(self, rows: NDArray[np.int32], cells: NDArray[Any]) -> None:
        for row in self._already_placed(rows).tolist():
            self._vacate(row)
        heads = np.asarray(self.heads)
        np.asarray(self.cells)[rows.astype(np.intp)] = cells  # NumPy indexes far faster with its own type
        self.placed += len(rows)
        self.table.forget()
        self.empty_count = -1
        if self.single:
            heads[cells] = rows
            return
        if self.counted:
            np.add.at(np.asarray(self.loads), cells, 1)
        # Sorted by cell, and then by turn. As one key this is several times quicker than a stable sort.
        keys = cells.astype(np.int64) << 32 | np.arange(len(rows))
        keys.sort()
        rows, cells = rows.take(keys & 0xFFFFFFFF).astype(np.intp), keys >> 32
        following = heads.take(cells)
        np.copyto(following[1:], rows[:-1], where=cells[1:] == cells[:-1])
        np.asarray(self.next)[rows] = following
        previous = np.asarray(self.previous)
        previous[rows] = 0
        previous[following] = rows
        first = previous.take(rows) == 0
        heads[cells[first]] = rows[first]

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
        by_row = np.full(self.population.rows, empty, dtype)
        rows = self.population.select(cls)
        by_row[rows] = values
        if self.single:
            return by_row.take(np.asarray(self.heads), mode="wrap").reshape(self.shape)
        shown = np.zeros(self.size + 1, np.int32)  # the extra cell takes those that are nowhere
        shown[np.asarray(self.cells)[rows]] = row_numbers(rows)
        return by_row.take(shown[:-1]).reshape(self.shape)

    def edge_ends(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """For an array in the shape of the space, its values at the two ends of each adjacency."""
        raise NotImplementedError

    def degrees(self) -> NDArray[Any]:
        """How many cells are adjacent to each, in the shape of the space."""
        return np.diff(np.asarray(self.starts))[np.asarray(self.patterns)].reshape(self.shape)
