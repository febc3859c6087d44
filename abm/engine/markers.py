"""What framework code needs in order to run in both engines. Importing this does not load Numba."""

import gc
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

F = TypeVar("F", bound=Callable[..., Any])

# A memoryview of a NumPy array: indexing one is fast, and gives Python numbers as compiled code does.
Vector: TypeAlias = "memoryview[Any]"


_BYTES_BETWEEN_COLLECTIONS = 2**29
_bytes_since_collection = 0


def vector(length: int, dtype: DTypeLike, fill: int = 0) -> Vector:
    array = np.full(length, fill, dtype) if fill else np.zeros(length, dtype)
    _count_towards_collection(array.nbytes)
    return array.data


def _count_towards_collection(size: int) -> None:
    """A model is a cycle of references, and Python counts objects, not bytes, to decide when to free those."""
    global _bytes_since_collection
    _bytes_since_collection += size
    if _bytes_since_collection > _BYTES_BETWEEN_COLLECTIONS:
        _bytes_since_collection = 0
        gc.collect()


def resized(old: Vector, keep: Any, length: int, fill: int = 0) -> Vector:
    """A new vector that starts with `old[keep]`."""
    kept = np.asarray(old)[keep]
    new = vector(length, kept.dtype, fill)
    np.asarray(new)[: len(kept)] = kept
    return new


def unchecked(function: F) -> F:
    """Compile without overflow and index checks. Only for code whose indices are the framework's own."""
    function.unchecked = True  # type: ignore[attr-defined]
    return function


def rare(function: F) -> F:
    """Tell the compiler that this is seldom called, so that it lays out and allots registers for the rest."""
    function.rare = True  # type: ignore[attr-defined]
    return function


def interpreted(function: F) -> F:
    """Compiled code calls this in the interpreter. For rare work, such as growing arrays; returns None."""
    function.interpreted = True  # type: ignore[attr-defined]
    return function


def scratch(length: int) -> list[int]:
    """A list of integers to be overwritten. Compiled code does not clear it."""
    return [0] * length


class Static:
    """An immutable object that is compiled in. Equal ones share compiled code."""


class Component:
    """A mutable part of a model, whose attributes compiled code reads and writes."""

    # Attributes that are bools and hardly ever change. They are compiled in, which leaves dead branches out.
    _settled: ClassVar[tuple[str, ...]] = ()

    def __getstate__(self) -> dict[str, Any]:
        # A memoryview cannot be pickled; the array behind it can.
        state = vars(self).copy()
        names = [name for name, value in state.items() if isinstance(value, memoryview)]
        state["__vectors__"] = {name: np.asarray(state.pop(name)) for name in names}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, array in state.pop("__vectors__").items():
            state[name] = np.require(array, requirements="W").data
        vars(self).update(state)
