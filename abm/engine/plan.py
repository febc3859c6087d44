"""What compiled code assumes about a model, and how the model's state goes into a block and comes back."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.errors import FieldError, RemovedAgentError
from abm.kinds import Kind

if TYPE_CHECKING:
    from abm.model import Model


def contents(part: Any) -> Any:
    """The mapping or sequence in which a part keeps what it holds."""
    return part if type(part) in (tuple, dict) else vars(part)


def outline(value: Any) -> Any:
    """What decides whether, and as what, a value compiles."""
    if isinstance(value, np.ndarray):
        return type(value), value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    if isinstance(value, memoryview):
        return memoryview, value.format, value.ndim, value.c_contiguous, value.readonly
    if type(value) is int:
        return int, -(2**63) <= value < 2**63
    return (tuple, len(value)) if type(value) is tuple else type(value)


@dataclass
class Plan:
    """Entries start with the index of a part and the name of one of its attributes. Parts 0 and 1 are the
    model and the driver; the plan itself holds on to no model."""

    classes: tuple[type, ...]
    size: int = 0
    roots: tuple[type, ...] = ()
    parts: list[tuple[int, Any, type]] = field(default_factory=list)
    aliases: list[tuple[int, Any, int]] = field(default_factory=list)  # holds that other part
    outlines: list[tuple[int, Any, Any]] = field(default_factory=list)
    constants: list[tuple[int, Any, Any]] = field(default_factory=list)
    numbers: list[tuple[int, Any, type, int]] = field(default_factory=list)
    coded: list[tuple[int, Any, Kind, int]] = field(default_factory=list)
    arrays: list[tuple[int, Any, Any, int]] = field(default_factory=list)
    constant_arrays: dict[int, tuple[Any, Any, int]] = field(default_factory=dict)  # by id: array, outline, word
    written: dict[int, tuple[int, Any, Any]] = field(default_factory=dict)  # by word; ends with type or kind
    unshadowed: dict[int, set[str]] = field(default_factory=dict)  # names found on a part's class
    undeclared: dict[tuple[type, str], bool] = field(default_factory=dict)  # whether some agent has each
    texts: dict[str, int] = field(default_factory=dict)
    timers: set[tuple[type, str]] = field(default_factory=set)  # the classes and methods that they may call
    runs_timers: bool = False
    live_numbers: list[tuple[Callable[[], Any], type, int]] = field(default_factory=list)
    getters: list[Callable[[], Any]] = field(default_factory=list)  # each must give the same object again
    expected: list[Any] = field(default_factory=list)
    absent: dict[type, set[str]] = field(default_factory=dict)  # names that these classes do not define
    snapshots: list[tuple[Any, str]] = field(default_factory=list)  # mutable constants and their repr

    def code_is_unchanged(self) -> bool:
        return (
            all(map(operator.is_, map(operator.call, self.getters), self.expected))
            and all(vars(cls).keys().isdisjoint(names) for cls, names in self.absent.items())
            and all(repr(value) == shown for value, shown in self.snapshots)
        )


class Block:
    """One model's memory for one kernel."""

    def __init__(self, plan: Plan, model: Model) -> None:
        self.plan, self.model = plan, model
        self.memory = np.zeros(plan.size, np.int64)
        self.address = self.memory.ctypes.data
        self.ints: Any = self.memory.data
        self.floats: Any = self.memory.view(np.float64).data
        self.parts: list[Any] = []
        self._held: list[Any] = []
        self._arrays: dict[int, Any] = {}  # by word; keeps alive whatever an address points into

    def load(self, driver: Any) -> bool:
        """Copy the model's state in. Returns False if the kernel was not compiled for a model like this."""
        plan, population = self.plan, self.model._population
        if population.classes != plan.classes:
            if population.classes != plan.classes[: len(population.classes)]:
                return False
            for cls in plan.classes:
                population.enrol(cls)
        undeclared = population.undeclared
        if undeclared or any(plan.undeclared.values()):
            if any((name in undeclared) != present for name, present in plan.undeclared.items()):
                return False
        try:
            return self._find_parts(driver) and self._load_values() and self._share_timers()
        except (KeyError, IndexError, ValueError, RemovedAgentError):  # absent, or too large for a word
            return False

    def _find_parts(self, driver: Any) -> bool:
        plan = self.plan
        self.parts = parts = [self.model, driver]
        if (type(self.model), type(driver)) != plan.roots:
            return False
        self._held = held = [vars(self.model), vars(driver)]
        for part, name, cls in plan.parts:
            found = held[part][name]
            if type(found) is not cls:
                return False
            parts.append(found)
            held.append(contents(found))
        for part, name, other in plan.aliases:
            if held[part][name] is not parts[other]:
                return False
        for part, name, value in plan.constants:
            found = held[part][name]
            if found is not value and (type(found) is not type(value) or found != value):
                return False
        for part, name, shape in plan.outlines:
            if outline(held[part].get(name) if isinstance(name, str) else held[part][name]) != shape:
                return False
        for part, names in plan.unshadowed.items():
            if not held[part].keys().isdisjoint(names):
                return False
        objects = [id(part) for part in parts if type(part) is not tuple]
        return len(set(objects)) == len(objects)

    def _share_timers(self) -> bool:
        """Code that runs timers must cover every method that any other code, compiled or not, sets one for."""
        plan = self.plan
        if plan.timers or plan.runs_timers:
            methods = self.model.schedule._methods
            if plan.runs_timers and not methods <= plan.timers:
                return False
            methods |= plan.timers
        return True

    def _load_values(self) -> bool:
        plan, held, ints, floats = self.plan, self._held, self.ints, self.floats
        population = self.model._population
        for part, name, cls, word in plan.numbers:
            value = held[part][name]
            if type(value) is not cls:
                return False
            (floats if cls is float else ints)[word] = value
        for getter, cls, word in plan.live_numbers:
            value = getter()
            if type(value) is not cls:
                return False
            (floats if cls is float else ints)[word] = value
        for part, name, kind, word in plan.coded:
            value = held[part][name]
            try:
                if kind.fit(value, name) is not value:
                    return False
            except FieldError:
                return False
            ints[word] = kind.encode(value, population)
        for part, name, shape, word in plan.arrays:
            array = held[part][name]
            unchanged = array is self._arrays.get(word) and isinstance(array, memoryview)
            if not (unchanged or self._load_array(array, shape, word)):
                return False
        if not all(self._load_array(*entry) for entry in plan.constant_arrays.values()):
            return False
        for text, word in plan.texts.items():
            ints[word] = population.text_code(text)
        return True

    def _load_array(self, array: Any, shape: Any, word: int) -> bool:
        if outline(array) != shape:
            return False
        self._arrays[word] = array
        if isinstance(array, memoryview) and array.nbytes and not array.readonly:
            self.ints[word] = ctypes.addressof(ctypes.c_char.from_buffer(array))  # several times as quick
        else:
            self.ints[word] = np.asarray(array).ctypes.data
        for axis, length in enumerate(array.shape, 1):
            self.ints[word + axis] = length
        return True

    def store(self) -> None:
        """Copy back what compiled code may have changed. Arrays are shared, and need no copying."""
        held, ints = self._held, self.ints
        for word, (part, name, form) in self.plan.written.items():
            if form is int:
                held[part][name] = ints[word]
            elif form is float:
                held[part][name] = self.floats[word]
            elif form is bool:
                held[part][name] = ints[word] != 0
            else:
                held[part][name] = form.decode(ints[word], self.model._population)
