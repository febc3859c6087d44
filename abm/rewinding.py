"""Putting objects back as they were, in place, which is far quicker than building them again."""

from __future__ import annotations

import enum
import functools
import itertools
import os
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from operator import setitem
from types import MethodType, SimpleNamespace
from typing import Any

import numpy as np

from abm.engine.markers import Component

_UNCHANGING = (int, float, complex, str, bytes, range, frozenset, os.PathLike, enum.Enum, np.generic, np.dtype)
_ARRAYS = (np.ndarray, memoryview)
_IMMUTABLE_TYPE = 1 << 8
_MOST_OBJECTS = 1_000_000
_BYTES_AN_OBJECT = 500  # roughly, with its copy
_WHOLE = itertools.repeat(slice(None))
_exhaust = deque[Any](maxlen=0).extend


class Unrepeatable(Exception):
    """Two builds differ, or hold something whose state cannot be seen."""


class Bookmark:
    """The present state of all that `root` holds.

    `twin` was built in the same way. What the two share belongs to neither, and is left alone, as is `exempt`.
    """

    def __init__(self, root: Any, twin: Any, exempt: Collection[Any] = ()) -> None:
        owned = list(_owned(root, twin, exempt))
        self._dicts = [each for each in owned if isinstance(each, dict)]
        self._sets = [each for each in owned if type(each) is set]
        lists = [each for each in owned if type(each) is list]
        arrays: list[Any] = [each for each in owned if isinstance(each, _ARRAYS) and each.nbytes]
        memories = [view.cast("B") for each in arrays if not (view := memoryview(each)).readonly]
        self._sequences = [*lists, *memories]
        self._saved_dicts = list(map(dict, self._dicts))
        self._saved_sets = list(map(set, self._sets))
        self._saved_sequences = [*map(list, lists), *(memoryview(bytes(memory)) for memory in memories)]
        self._slots = [(each, name, value) for each in owned for name, value in _slots(each).items()]
        self.size = 2 * sum(map(len, memories)) + _BYTES_AN_OBJECT * len(owned)

    def rewind(self) -> None:
        _exhaust(map(dict.clear, self._dicts))
        _exhaust(map(dict.update, self._dicts, self._saved_dicts))
        _exhaust(map(set.clear, self._sets))
        _exhaust(map(set.update, self._sets, self._saved_sets))
        _exhaust(map(setitem, self._sequences, _WHOLE, self._saved_sequences))  # type: ignore[arg-type]
        _exhaust(itertools.starmap(object.__setattr__, self._slots))


def _owned(root: Any, twin: Any, exempt: Collection[Any]) -> Iterator[Any]:
    seen = {id(each): each for each in exempt}
    pending = [(root, twin)]
    while pending:
        value, other = pending.pop()
        if value is other or id(value) in seen:
            continue
        if type(value) is not type(other) or len(seen) > _MOST_OBJECTS:
            raise Unrepeatable
        if isinstance(value, _UNCHANGING):
            if value != other and repr(value) != repr(other):  # nan differs from itself
                raise Unrepeatable
            continue
        if isinstance(value, _ARRAYS) and np.may_share_memory(value, other):
            continue
        seen[id(value)] = value
        held, others = _held_by(value), _held_by(other)
        if len(held) != len(others):
            raise Unrepeatable
        pending += zip(held, others, strict=True)
        yield value


def _held_by(value: Any) -> list[Any]:
    cls = type(value)
    if cls in (list, tuple):
        return list(value)
    if cls is set:
        return [frozenset(value)]
    if cls is MethodType:
        return [value.__func__, value.__self__]
    if cls is functools.partial:
        return [value.func, value.args, value.keywords]
    if isinstance(value, _ARRAYS):
        array = np.asarray(value)
        if array.dtype.kind not in "biuf" or not array.flags.c_contiguous:
            raise Unrepeatable
        return [array.dtype, array.shape, array.tobytes()]
    if not _shows_its_state(cls):
        raise Unrepeatable
    items = [*value, *value.values()] if isinstance(value, dict) else []
    return [*items, getattr(value, "__dict__", None), *_slots(value).values()]


def _shows_its_state(cls: type) -> bool:
    """A class that is written in C keeps state that Python cannot see."""
    if issubclass(cls, Component) or cls in (SimpleNamespace, defaultdict):
        return True
    base = dict if issubclass(cls, dict) else object
    in_python = all(not each.__flags__ & _IMMUTABLE_TYPE for each in cls.__mro__ if each not in (base, object))
    return in_python and cls.__new__ is base.__new__


def _slots(value: Any) -> dict[str, Any]:
    state = object.__getstate__(value) if hasattr(value, "__slots__") else None
    return state[1] if isinstance(state, tuple) else {}
