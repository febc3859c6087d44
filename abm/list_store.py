"""Where the lists of one list field live: end to end in a column for each part of an item.

A list is known by a handle, which stays the same when the list moves. Assigning to a field makes a new list, so
that an alias keeps the old one, as in Python. Lists that nothing holds are dropped when room runs out.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm import kinds
from abm.engine.markers import Component, Vector, interpreted, resized, unchecked, vector
from abm.field_list import FieldList
from abm.memory import require_memory
from abm.population import Column, ObjectColumn, Population

_FIRST_CAPACITY = 256
_LEAST_CAPACITY = 16_384  # once room has run out, so that the call back to Python stays rare
_SMALLEST_ROOM = 4
_SLACK = 3  # so that every list can double before the next call
_BYTES_TO_MOVE_AN_ITEM = 16


def pinned() -> Sequence[int]:
    """The handles that compiled rules may be holding, and maybe others. The engine supplies them."""
    return ()


def store_for(kind: kinds.ListOf, population: Population) -> ListStore:
    if kind.home not in population.list_stores:
        population.list_stores[kind.home] = ListStore(kind, population)
    return population.list_stores[kind.home]


class ListColumn(Column):
    """The handle of each agent's list, or 0 if its class has no such field."""

    def __init__(self, store: ListStore) -> None:
        super().__init__(store.kind, store.population.capacity)
        self.store = store
        store.holders.append((self, "values"))

    @unchecked
    def copy(self, source: int, target: int) -> None:
        self.values[target] = self.store.copied(self.values[source])


class ListStore(Component):
    def __init__(self, kind: kinds.ListOf, population: Population) -> None:
        self.kind, self.population = kind, population
        make = ObjectColumn if kind.item is kinds.OBJECT else Column
        self.parts = tuple(make(part, _FIRST_CAPACITY) for part in kind.parts)
        self.used, self.capacity = 0, _FIRST_CAPACITY
        # By handle: where a list starts, its length, and the length that it can reach without moving.
        self.starts: Vector = vector(_FIRST_CAPACITY, np.int64)
        self.sizes: Vector = vector(_FIRST_CAPACITY, np.int64)
        self.rooms: Vector = vector(_FIRST_CAPACITY, np.int64)
        self.free: Vector = np.arange(_FIRST_CAPACITY - 1, 0, -1, dtype=np.int32).data
        self.free_count = len(self.free)
        self.holders: list[tuple[Component, str]] = []  # the vectors that have a handle for each row
        self.views: dict[int, FieldList] = {}

    # For both engines

    @unchecked
    def new(self, size: int) -> int:
        """The handle of a new list of this length, whose items are yet to be written."""
        if self.free_count == 0 or self.used + size > self.capacity:
            self._make_room(1, size, pinned())
        self.free_count -= 1
        handle: int = self.free[self.free_count]
        self.starts[handle] = self.used
        self.sizes[handle] = self.rooms[handle] = size
        self.used += size
        return handle

    @unchecked
    def reserve(self, handle: int, size: int) -> None:
        if size > self.rooms[handle]:
            self._move(handle, max(size, 2 * self.sizes[handle], _SMALLEST_ROOM))

    @unchecked
    def _move(self, handle: int, room: int) -> None:
        if self.used + room > self.capacity:
            self._make_room(0, room, pinned())
        self.copy_items(self.starts[handle], self.used, self.sizes[handle])
        self.starts[handle], self.rooms[handle] = self.used, room
        self.used += room

    def copy_items(self, source: int, target: int, count: int) -> None:
        """The two stretches may overlap. Compiled, this is C's memmove."""
        for part in self.parts:
            part.values[target : target + count] = part.values[source : source + count]

    @unchecked
    def copied(self, handle: int) -> int:
        if handle == 0:
            return 0
        copy = self.new(self.sizes[handle])
        self.copy_items(self.starts[handle], self.starts[copy], self.sizes[handle])
        return copy

    @unchecked
    def are_alike(self, handle: int, other: int) -> bool:
        if self.sizes[handle] != self.sizes[other]:
            return False
        for part in self.parts:
            for i in range(self.sizes[handle]):
                a, b = part.values[self.starts[handle] + i], part.values[self.starts[other] + i]
                if a != b and (a == a or b == b):  # NaN differs from itself
                    return False
        return True

    # For the interpreter

    def view(self, handle: int) -> FieldList:
        if handle not in self.views:
            self.views[handle] = FieldList(self, handle)
        return self.views[handle]

    def encoded(self, items: list[Any]) -> list[list[Any]]:
        """The codes of checked items, part by part."""
        kind, population = self.kind, self.population
        if not (kind.grouped or kind.item.coded):
            return [items]
        columns = [[item[i] for item in items] for i in range(len(kind.parts))] if kind.grouped else [items]
        pairs = zip(kind.parts, columns, strict=True)
        return [
            [part.encode(value, population) for value in values] if part.coded else values for part, values in pairs
        ]

    def write(self, start: int, codes: list[list[Any]]) -> None:
        for index, values in enumerate(codes):
            cells = self.parts[index].values
            for i, code in enumerate(values, start):
                cells[i] = code

    def read(self, start: int, count: int) -> list[Any]:
        columns = []
        for kind, part in zip(self.kind.parts, self.parts, strict=True):
            codes = part.values[start : start + count].tolist()
            columns.append([kind.decode(code, self.population) for code in codes] if kind.coded else codes)
        if not self.kind.grouped:
            return columns[0]
        items = zip(*columns, strict=True)
        return list(map(self.kind.named._make, items) if self.kind.named else items)

    def item(self, place: int) -> Any:
        kind = self.kind
        if kind.grouped:
            return self.read(place, 1)[0]
        code = self.parts[0].values[place]
        return kind.item.decode(code, self.population) if kind.item.coded else code

    def add(self, items: list[Any]) -> int:
        """The handle of a new list of these checked items."""
        codes = self.encoded(items)
        handle = self.new(len(items))
        self.write(self.starts[handle], codes)
        return handle

    def add_many(self, lists: list[list[Any]]) -> NDArray[np.int32]:
        """As `add` for each, which would drop the first to make room for the last."""
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        total = int(sizes.sum())
        if self.free_count < len(lists) or self.used + total > self.capacity:
            self._make_room(len(lists), total, ())
        self.write(self.used, self.encoded(list(chain.from_iterable(lists))))
        handles = np.asarray(self.free)[self.free_count - len(lists) : self.free_count][::-1].astype(np.int32)
        np.asarray(self.starts)[handles] = self.used + np.cumsum(sizes) - sizes
        np.asarray(self.sizes)[handles] = np.asarray(self.rooms)[handles] = sizes
        self.free_count -= len(lists)
        self.used += total
        return handles

    # Giving memory back

    def _held(self) -> list[NDArray[np.int32]]:
        return [np.asarray(getattr(holder, name))[: self.population.rows] for holder, name in self.holders]

    def _forget_unused_views(self) -> None:
        in_use = weakref.WeakValueDictionary(self.views)
        self.views.clear()
        self.views.update(in_use)

    def _marked(self, handles: list[Any]) -> NDArray[np.bool_]:
        marks = np.zeros(len(self.sizes), np.bool_)
        for some in [[0], *handles]:
            marks[some] = True
        return marks

    @interpreted
    def _make_room(self, lists: int, items: int, pins: Sequence[int]) -> None:
        self._forget_unused_views()
        kept = self._marked([*self._held(), list(self.views), [pin for pin in pins if pin < len(self.sizes)]])
        np.asarray(self.sizes)[~kept] = 0
        each = _SLACK * sum(part.values.itemsize for part in self.parts) + _BYTES_TO_MOVE_AN_ITEM
        require_memory(int(np.asarray(self.sizes).sum()) + items, f"items of {self.kind.name}", each)
        self._pack(kept, lists, items)

    def _pack(self, kept: NDArray[np.bool_], lists: int, items: int) -> None:
        """Close the gaps between the kept lists, and leave room for these more, and enough to repay the work."""
        sizes = np.asarray(self.sizes)[: len(kept)]
        ends = np.cumsum(sizes)
        used = int(ends[-1])
        handles = max(len(kept), _roomy(2 * int(np.count_nonzero(kept)) + lists, self.population.rows // 4))
        capacity = _roomy(_SLACK * used + items, handles)
        places = np.repeat(np.asarray(self.starts)[: len(kept)] - (ends - sizes), sizes) + np.arange(used)
        for part in self.parts:
            part.resize(places, capacity)
        self.used, self.capacity = used, capacity
        self.starts, self.sizes, self.rooms = (
            resized(each.data, slice(None), handles) for each in (ends - sizes, sizes, sizes)
        )
        free = np.concatenate([np.flatnonzero(~kept), np.arange(len(kept), handles)])
        self.free, self.free_count = free[::-1].astype(np.int32).data, len(free)

    def tidy(self, alive: NDArray[np.bool_]) -> list[NDArray[np.int32]]:
        """Keep only the lists of the model and of living agents. Returns the rows in them, to be renumbered."""
        held = self._held()
        for handles in held:
            handles[~alive] = 0
        own = vars(self.population.model).get(self.kind.name) if self.kind.on_model else None
        kept = self._marked([*held, [own._handle] if isinstance(own, FieldList) else []])
        new_handles = np.cumsum(kept) - 1
        self._forget_unused_views()
        views, self.views, loose = self.views, {}, None
        for handle, view in views.items():
            if kept[handle]:
                view._handle = new_handles.item(handle)
                self.views[view._handle] = view
            else:
                # An alias must not keep rows, or looking at a model could change its history. It takes objects.
                loose = loose or ListStore(kinds.ListOf(kinds.OBJECT, self.kind.name), self.population)
                view._store, view._handle = loose, loose.add(view.copy())
                loose.views[view._handle] = view
        for handles in held:
            handles[:] = new_handles[handles]
        self.starts, self.sizes = (np.asarray(each)[kept].data for each in (self.starts, self.sizes))
        self._pack(np.ones(len(self.sizes), bool), 0, 0)
        return [np.asarray(part.values)[: self.used] for part in self.parts if part.refers]


def _roomy(*needs: int) -> int:
    """A power of two, so that a store in a steady state keeps its memory."""
    return 1 << (max(*needs, _LEAST_CAPACITY) - 1).bit_length()
