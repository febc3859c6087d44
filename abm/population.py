"""Where a model's agents live: a row for each, and a column for each field.

Rows are in order of creation. Row 0 stands for None, so zeroed memory refers to nobody. A removed agent
keeps its row until `tidy` closes the gaps, between rounds, and for as long as a field refers to it.
"""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from abm import kinds
from abm.engine.markers import Component, Vector, interpreted, resized, unchecked, vector
from abm.errors import DefinitionError, InputError
from abm.memory import require_memory

if TYPE_CHECKING:
    from abm.agent import Agent
    from abm.list_store import ListStore
    from abm.model import Model
    from abm.spaces.base import Space

Rows: TypeAlias = slice | NDArray[np.integer[Any]]
Classes: TypeAlias = type | tuple[type, ...]

MAX_CLASSES = 127
MAX_ROWS = 2**31 - 1
# Growing and tidying are done in Python, so a population is given plenty of spare rows while they cost little.
_FEWEST_TO_TIDY, _CHEAP_ROWS = 4096, 12_288
_BYTES_BESIDE_FIELDS = 20  # an agent's tag and id, and its place in a space and a schedule
_set = object.__setattr__


def compacted(values: Vector, keep: Rows, length: int, fill: int = 0) -> Vector:
    """As `resized`, but in place if the length stays: fresh memory is slow, and a busy model tidies often."""
    if length != len(values):
        return resized(values, keep, length, fill)
    array = np.asarray(values)
    kept = array[keep] if isinstance(keep, slice) else array.take(keep)
    array[: len(kept)], array[len(kept) :] = kept, fill
    return values


def renumber(rows: Vector, count: int, new_rows: NDArray[np.int32]) -> None:
    """Replace each of the first `count` rows in a vector by its new number."""
    stored = np.asarray(rows)[:count]
    stored[:] = new_rows.take(stored)


class Column(Component):
    def __init__(self, kind: kinds.Kind, length: int) -> None:
        self.refers = isinstance(kind, kinds.Reference)
        self.values: Any = vector(length, kind.dtype)

    def resize(self, keep: Rows, length: int) -> None:
        self.values = compacted(self.values, keep, length)

    @unchecked
    def copy(self, source: int, target: int) -> None:
        self.values[target] = self.values[source]


class ObjectColumn(Column):
    def __init__(self, kind: kinds.Kind, length: int) -> None:
        self.refers = False
        self.values = np.empty(length, object)

    def resize(self, keep: Rows, length: int) -> None:
        kept = self.values[keep]
        self.values = np.concatenate([kept, np.empty(length - len(kept), object)])

    def copy(self, source: int, target: int) -> None:
        self.values[target] = copy.copy(self.values[source])


class RowKeeper(Component):
    """A space or scheduler: it holds data by row, so it follows the population's changes of shape."""

    def _add_column(self, key: str, column: Column) -> None:
        """The population has this column."""

    def _resize(self, keep: Rows, capacity: int) -> None:
        """Keep only these rows of each per-agent vector, in vectors of a new length."""

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        """Replace each stored row `r` by `new_rows[r]`. Called after `_resize`."""


class Views(dict[int, Any]):
    """The Python object for each row, made when first asked for."""

    population: Population

    def __missing__(self, row: int) -> Agent:
        population = self.population
        agent: Agent = object.__new__(population.classes[abs(population.tags[row]) - 1])
        _set(agent, "_population", population)
        _set(agent, "_row", row)
        _set(agent, "model", population.model)
        _set(agent, "unique_id", population.ids[row])
        self[row] = agent
        return agent

    def first(self, rows: list[int], count: int) -> list[Any]:
        """The agents in the first `count` of these rows. Compiled code reuses the list's memory."""
        return [self[row] for row in rows[:count]]


class Population(Component):
    _settled = ("reordered",)

    def __init__(self, model: Model, nowhere: Space) -> None:
        self.model = model
        self.space = nowhere  # the one that an agent's own `pos` and `neighbors` use
        self.spaces: tuple[Space, ...] = ()
        self.keepers: list[RowKeeper] = []
        self.classes: tuple[type[Agent], ...] = ()
        self.columns: dict[str, Column] = {}
        self.all_columns: tuple[Column, ...] = ()
        self.list_stores: dict[str, ListStore] = {}
        self.rows = 1
        self.capacity = 256  # which spares a short run of events the call back to Python
        self.next_id = 1
        self.living = 0
        self.removals = 0  # since the last tidy
        self.fewest_to_tidy = _FEWEST_TO_TIDY
        self.tags: Vector = vector(self.capacity, np.int8)  # 1 + index of the class; negative if removed
        self.ids: Vector = vector(self.capacity, np.int64)
        self.counts: Vector = vector(MAX_CLASSES + 1, np.int64)  # living agents, by tag
        self.reordered = False  # whether one of the model's own agent sets has been edited in place
        self.texts = [""]
        self.text_codes = {"": 0}
        # Attributes set on single agents without being declared. Compiled code cannot see them.
        self.undeclared: set[tuple[type, str]] = set()
        self.agents = Views({0: None})
        self.agents.population = self
        # For rows that are known to be living agents', which compiled code then does not check again.
        self.living_agents = self.agents

    def text_code(self, text: str) -> int:
        """Strings are stored as their places in `texts`."""
        if text not in self.text_codes:
            self.text_codes[text] = len(self.texts)
            self.texts.append(text)
        return self.text_codes[text]

    def add_keeper(self, keeper: RowKeeper) -> None:
        self.keepers.append(keeper)
        keeper._resize(slice(0, 0), self.capacity)
        for key, column in self.columns.items():
            keeper._add_column(key, column)

    def enrol(self, cls: type[Agent]) -> int:
        """The tag of a class, whose fields get columns if it is new here."""
        if cls not in self.classes:
            if len(self.classes) == MAX_CLASSES:
                raise DefinitionError(f"a model can have at most {MAX_CLASSES} classes of agent")
            for field in cls._fields.values():
                for part in field.prepare():
                    if part.key not in self.columns:
                        self.columns[part.key] = part.new_column(self)
                        for keeper in self.keepers:
                            keeper._add_column(part.key, self.columns[part.key])
            self.classes += (cls,)
            self.all_columns = tuple(self.columns.values())
        return self.classes.index(cls) + 1

    @unchecked
    def add(self, tag: int) -> int:
        """A new row, with every column zero."""
        if self.rows == self.capacity:
            self.reserve(1)
        row = self.rows
        self.rows = row + 1
        self.tags[row] = tag
        self.ids[row] = self.next_id
        self.next_id += 1
        self.counts[tag] += 1
        self.living += 1
        return row

    def add_many(self, tag: int, count: int) -> slice:
        self.reserve(count)
        rows = slice(self.rows, self.rows + count)
        np.asarray(self.tags)[rows] = tag
        np.asarray(self.ids)[rows] = np.arange(self.next_id, self.next_id + count)
        self.rows += count
        self.next_id += count
        self.counts[tag] += count
        self.living += count
        return rows

    @unchecked
    def add_copy(self, source: int) -> int:
        row = self.add(self.tags[source])
        for column in self.all_columns:
            column.copy(source, row)
        return row

    @unchecked
    def remove(self, row: int) -> None:
        tag = self.tags[row]
        if tag > 0:
            for space in self.spaces:
                space._vacate(row)
            self.tags[row] = -tag
            self.counts[tag] -= 1
            self.living -= 1
            self.removals += 1

    @unchecked
    def count(self, classes: Classes, exact: bool = False) -> int:
        total = 0
        for index, cls in enumerate(self.classes):
            if cls is classes if exact else issubclass(cls, classes):
                total += self.counts[index + 1]
        return total

    @unchecked
    def holds(self, row: int, classes: Classes, exact: bool = False) -> bool:
        """Whether this row is a living agent of these classes."""
        agent = self.agents[row]
        return self.tags[row] > 0 and (type(agent) is classes if exact else isinstance(agent, classes))

    @unchecked
    def next_member(self, classes: Classes, exact: bool, row: int, end: int) -> int:
        """The first row from this one that `holds`, or `end`."""
        while row < end and not self.holds(row, classes, exact):
            row += 1
        return row

    @unchecked
    def nth(self, classes: Classes, exact: bool, index: int) -> Any:
        """The living agent of these classes that has `index` older ones. There must be one."""
        if self.count(classes, exact) == self.rows - 1:
            return self.agents[index + 1]
        row = 0
        for _ in range(index + 1):
            row = self.next_member(classes, exact, row + 1, self.rows)
        return self.agents[row]

    def select(self, classes: Classes, exact: bool = False, start: int = 1, stop: int | None = None) -> Rows:
        """The rows of the living agents of these classes: a slice, if that is all of them."""
        stop = self.rows if stop is None else stop
        if self.count(classes, exact) == self.rows - 1:
            return slice(start, stop)
        wanted = np.zeros(256, bool)  # negative tags index the upper half, which stays False
        for tag, cls in enumerate(self.classes, 1):
            wanted[tag] = cls is classes if exact else issubclass(cls, classes)
        return np.flatnonzero(wanted.take(np.asarray(self.tags)[start:stop])) + start

    def list_rows(self, classes: Classes, stop: int, listed: Vector) -> int:
        """Put the rows that `select` gives in a vector of at least `stop`, and count them. Compiled, it scans tags."""
        rows = row_numbers(self.select(classes, stop=stop))
        np.asarray(listed)[: len(rows)] = rows
        return len(rows)

    @interpreted
    def reserve(self, count: int) -> None:
        needed = self.rows + count
        if needed > MAX_ROWS:
            raise InputError(f"a model can hold {MAX_ROWS - 1:,} agents, and this one asks for {needed - 1:,}")
        if needed > self.capacity:
            # Leave a little room, so that a few more agents do not double a large population.
            roomy = max(needed + needed // 16, 2 * self.capacity, _FEWEST_TO_TIDY)
            if self.removals and needed > _FEWEST_TO_TIDY:  # enough to last from one tidying to the next
                roomy = max(roomy, 3 * _CHEAP_ROWS // 2)
            each = _BYTES_BESIDE_FIELDS + sum(column.values.itemsize for column in self.all_columns)
            require_memory(needed - 1, "agents", each * roomy / needed)
            self._resize(slice(0, self.rows), min(roomy, MAX_ROWS))

    def _resize(self, keep: Rows, capacity: int) -> None:
        self.capacity = capacity
        self.tags = compacted(self.tags, keep, capacity)
        self.ids = compacted(self.ids, keep, capacity)
        for column in self.all_columns:
            column.resize(keep, capacity)
        for keeper in self.keepers:
            keeper._resize(keep, capacity)

    def prepare_spaces(self) -> None:
        for space in self.spaces:
            space._prepare()

    def is_untidy(self) -> bool:
        return self.removals > self._removals_to_bear()

    @unchecked
    def _removals_to_bear(self) -> int:
        return max(self.fewest_to_tidy, self.living, min(4 * self.living, _CHEAP_ROWS))

    def tidy(self) -> None:
        """Close the gaps that removed agents left. When this happens depends only on the model's history."""
        alive = np.asarray(self.tags)[: self.rows] > 0
        keep = alive.copy()
        keep[0] = True
        references = [column for column in self.all_columns if column.refers]
        for column in references:
            keep[np.asarray(column.values)[: self.rows][alive]] = True
        listed = [rows for store in self.list_stores.values() for rows in store.tidy(alive)]
        for rows in listed:
            keep[rows] = True
        for value in vars(self.model).values():
            if isinstance(value, self.classes) and value._population is self:
                keep[value._row] = True
        kept = np.flatnonzero(keep)
        new_rows = np.zeros(self.rows, np.int32)
        new_rows[kept] = np.arange(len(kept))

        self.rows, self.removals = len(kept), 0
        self._resize(kept, min(self.capacity, 2 * (len(kept) + self._removals_to_bear())))
        for column in references:
            renumber(column.values, self.rows, new_rows)
        for rows in listed:
            rows[:] = new_rows.take(rows)
        for keeper in self.keepers:
            keeper._renumber(new_rows)
        views = [agent for agent in self.agents.values() if agent is not None]
        self.agents.clear()
        for agent in views:
            _set(agent, "_row", new_rows.item(agent._row))
            self.agents[agent._row] = agent
        self.agents[0] = None


def row_numbers(rows: Rows) -> NDArray[np.int32]:
    if isinstance(rows, slice):
        return np.arange(rows.start, rows.stop, dtype=np.int32)
    return rows.astype(np.int32)
