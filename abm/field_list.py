"""What the interpreter sees of a list in a field."""

from __future__ import annotations

import copy
import dis
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np

if TYPE_CHECKING:
    from abm.list_store import ListStore

_ADD_IN_PLACE = next(bytes([step.opcode, step.arg or 0]) for step in dis.Bytecode("a += b") if step.argrepr == "+=")


def _on_a_copy(method: Any) -> Any:
    """A method of `list` that changes nothing."""

    def apply(self: FieldList, *arguments: Any) -> Any:
        return method(self.copy(), *(each.copy() if type(each) is FieldList else each for each in arguments))

    return apply


def _through_a_copy(method: Any) -> Any:
    """A method of `list` that may change all of it."""

    def apply(self: FieldList, *arguments: Any, **keywords: Any) -> None:
        items = self.copy()
        method(items, *arguments, **keywords)
        self._replace(0, len(self), items)

    return apply


class FieldList(MutableSequence[Any]):
    """Behaves as a list, and checks its items as a field does. Its slices and copies are plain lists."""

    __slots__ = ("__weakref__", "_handle", "_store")

    def __init__(self, store: ListStore, handle: int) -> None:
        self._store, self._handle = store, handle

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return list  # for `isinstance`

    def __len__(self) -> int:
        return self._store.sizes[self._handle]  # type: ignore[no-any-return]

    def _position(self, index: Any, python: Callable[..., object], *more: Any) -> int:
        """The index counted from the start. For a bad one, `python` raises on a plain list."""
        try:
            return range(len(self))[operator.index(index)]
        except (IndexError, TypeError):
            pass
        python(self.copy(), index, *more)
        raise AssertionError("a list took an index that a range refused")

    def _replace(self, start: int, stop: int, items: Iterable[Any]) -> None:
        store, handle = self._store, self._handle
        codes = store.encoded(store.kind.checked(items))
        size, end = store.sizes[handle], start + len(codes[0])
        store.reserve(handle, size + end - stop)
        store.sizes[handle] = size + end - stop
        first = store.starts[handle]
        if stop < size and stop != end:
            store.copy_items(first + stop, first + end, size - stop)
        store.write(first + start, codes)

    def __getitem__(self, index: Any) -> Any:
        store = self._store
        if type(index) is int and -(size := store.sizes[self._handle]) <= index < size:
            return store.item(store.starts[self._handle] + index % size)
        if not isinstance(index, slice):
            return store.item(self._position(index, operator.getitem) + store.starts[self._handle])
        span = range(len(self))[index]
        return store.read(store.starts[self._handle] + span.start, len(span)) if span.step == 1 else self.copy()[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            position = self._position(index, operator.setitem, value)
            self._replace(position, position + 1, [value])
        elif (span := range(len(self))[index]).step == 1:
            items: list[Any] = []
            items[:] = value
            self._replace(span.start, span.start + len(span), items)
        else:
            _through_a_copy(operator.setitem)(self, index, value)

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            self.pop(self._position(index, operator.delitem))
        elif index.step is None:
            self[index] = ()
        else:
            _through_a_copy(operator.delitem)(self, index)

    def __iter__(self) -> Iterator[Any]:
        return self._walk(0, 1)

    def __reversed__(self) -> Iterator[Any]:
        return self._walk(len(self) - 1, -1)

    def _walk(self, index: int, step: int) -> Iterator[Any]:
        while 0 <= index < (store := self._store).sizes[self._handle]:
            yield store.item(store.starts[self._handle] + index)
            index += step

    def append(self, item: Any, /) -> None:
        size = len(self)
        self._replace(size, size, (item,))

    def extend(self, items: Iterable[Any], /) -> None:
        for item in self.copy() if items is self else items:
            self.append(item)

    def insert(self, index: int, item: Any, /) -> None:
        position = operator.index(index)
        self[position:position] = (item,)

    def pop(self, index: int = -1, /) -> Any:
        position = self._position(index, list.pop)
        item = self._store.item(self._store.starts[self._handle] + position)
        self._replace(position, position + 1, ())
        return item

    def remove(self, item: Any, /) -> None:
        items = self.copy()
        if item not in items:
            items.remove(item)
        self.pop(items.index(item))

    def clear(self) -> None:
        self._store.sizes[self._handle] = 0

    def copy(self) -> list[Any]:
        return self._store.read(self._store.starts[self._handle], len(self))

    __copy__ = copy
    __contains__, index, count = map(_on_a_copy, (list.__contains__, list.index, list.count))
    __eq__, __lt__, __le__ = map(_on_a_copy, (operator.eq, operator.lt, operator.le))
    __gt__, __ge__, __add__ = map(_on_a_copy, (operator.gt, operator.ge, operator.add))
    __mul__ = __rmul__ = _on_a_copy(operator.mul)
    sort, reverse = map(_through_a_copy, (list.sort, list.reverse))

    def __radd__(self, other: Any) -> Any:
        # Python asks this before it lets `plain += self` extend a list in place.
        caller = sys._getframe(1)
        if caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2] == _ADD_IN_PLACE:
            other += self.copy()
            return other
        return other + self.copy()

    def __imul__(self, times: int) -> Any:  # type: ignore[misc]
        self[:] = self.copy() * times
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.copy(), dtype)

    def __repr__(self) -> str:
        return repr(list(map(_brief, self)))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return FieldList, (None, self._handle), (None, {"_store": self._store})

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """Part of a copy of its model, or else a plain list, as Mesa's DataCollector needs."""
        if id(self._store.population) not in memo:
            return copy.deepcopy(self.copy(), memo)
        memo[id(self)] = twin = FieldList(self._store, self._handle)
        twin._store = copy.deepcopy(self._store, memo)
        return twin


class _Named(str):
    def __repr__(self) -> str:
        return f"<{self}>"


def _brief(item: Any) -> Any:
    """An agent's own `repr` shows its lists, which may lead back here."""
    if isinstance(item, tuple):
        return tuple.__new__(type(item), map(_brief, item))
    return _Named(item) if isinstance(item, mesa.Agent) else item
