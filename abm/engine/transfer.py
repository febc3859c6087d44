"""Checking a plan's assumptions, and copying a model's state into a block and back: the plan as the porter's steps."""

from __future__ import annotations

import functools
import gc
import sys
from collections.abc import Callable
from types import FunctionType, MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.declarations import MISSING
from abm.engine import porter
from abm.engine.plan import Plan, buffer_form, is_tuple, outline
from abm.engine.porter import Do, Find, Step
from abm.errors import RemovedAgentError
from abm.kinds import Reference
from abm.randomness import Random

if TYPE_CHECKING:
    from abm.engine.kernel import Link

_NUMBERS = {int: Do.INT, float: Do.FLOAT, bool: Do.BOOL}
_OF_A_FUNCTION = {"__code__": Find.CODE, "__defaults__": Find.DEFAULTS}
_NO_PLACES = [None]


def place_of(part: int) -> int:
    """Where a link keeps a part; its contents come next. Place 0 has the model and the driver."""
    return 1 + 2 * part


class Transfer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._load, self._store = porter.functions()
        self._kept: list[Any] = []  # whatever a step has the address of
        self._classes = [*plan.roots, *(cls for _, _, cls in plan.parts)]
        self.places = place_of(len(self._classes))
        self.array_places: dict[int, int] = {}  # by word
        self._code = self._table(self._code_steps())
        self._state = self._table([*self._part_steps(), *self._value_steps()])
        written = [(*entry, word) for word, entry in plan.written.items()]
        self._written = self._table(
            [
                Step(_NUMBERS[form], *self._held(part, name), word=word)
                for part, name, form, word in written
                if form in _NUMBERS
            ]
        )
        self._streams = [place_of(part) for part, cls in enumerate(self._classes) if issubclass(cls, Random)]
        self._written_codes = [entry for entry in written if entry[2] not in _NUMBERS]
        self._fitting: set[tuple[int, type]] = set()  # words, and classes whose members they are known to take
        self._outlines = [entry for entry in plan.outlines if entry[:2] not in self._tuple_lengths]

    # Making the steps

    def _address(self, value: Any) -> int:
        self._kept.append(value := sys.intern(value) if type(value) is str else value)
        return id(value)

    def _table(self, steps: list[Step]) -> tuple[int, int]:
        self._kept.append(table := np.array(steps, np.int64))
        return table.ctypes.data, len(steps)

    def _held(self, part: int, name: Any) -> tuple[Find, int, int]:
        holder = ~(place_of(part) + 1)
        return (Find.INDEX, holder, name) if is_tuple(self._classes[part]) else (Find.ITEM, holder, self._address(name))

    def _in_mapping(self, mapping: Any, name: str) -> tuple[Find, int, int]:
        behind = gc.get_referents(mapping)[0] if type(mapping) is MappingProxyType else mapping
        return Find.ITEM, self._address(behind), self._address(name)

    def _got_by(self, getter: Callable[[], Any]) -> tuple[Find, int, int]:
        """Nearly all getters are a lookup, which the porter can make without calling them."""
        if isinstance(getter, functools.partial):
            if getter.func is getattr:
                owner, name = getter.args
                find = _OF_A_FUNCTION.get(name, Find.ATTRIBUTE) if type(owner) is FunctionType else Find.ATTRIBUTE
                return find, self._address(owner), self._address(name)
            if type(mapping := getattr(getter.func, "__self__", None)) in (dict, MappingProxyType):
                return self._in_mapping(mapping, getter.args[0])
        return Find.CALL, self._address(getter), 0

    def _code_steps(self) -> list[Step]:
        plan, steps = self.plan, []
        for getter, expected in zip(plan.getters, plan.expected, strict=True):
            source = self._got_by(getter)
            absent = expected is (None if source[0] is Find.DEFAULTS else MISSING) and source[0] is not Find.CALL
            steps.append(Step(Do.SAME, *source, 0 if absent else id(expected)))
        for cls, names in plan.absent.items():
            steps += [Step(Do.SAME, *self._in_mapping(vars(cls), name)) for name in names]
        return steps

    @functools.cached_property
    def _tuple_lengths(self) -> dict[tuple[int, Any], int]:
        tuples = {(part, name) for part, name, cls in self.plan.parts if is_tuple(cls)}
        return {(part, name): shape[1] for part, name, shape in self.plan.outlines if (part, name) in tuples}

    def _part_steps(self) -> list[Step]:
        plan = self.plan
        steps = [Step(Do.PART, Find.INDEX, ~0, part, id(cls), place_of(part)) for part, cls in enumerate(plan.roots)]
        for index, (part, name, cls) in enumerate(plan.parts, len(plan.roots)):
            do = Do.TUPLE if is_tuple(cls) else Do.DICT if cls is dict else Do.PART
            length = self._tuple_lengths.get((part, name), 0)
            steps.append(Step(do, *self._held(part, name), id(cls), place_of(index), size=length))
        steps += [Step(Do.ALIAS, *self._held(part, name), place=place_of(other)) for part, name, other in plan.aliases]
        steps += [Step(Do.SAME, *self._held(part, name)) for part, names in plan.unshadowed.items() for name in names]
        return steps

    def _value_steps(self) -> list[Step]:
        plan = self.plan
        numbers = [(self._held(part, name), cls, word) for part, name, cls, word in plan.numbers]
        numbers += [(self._got_by(getter), cls, word) for getter, cls, word in plan.live_numbers]
        steps = [Step(_NUMBERS[cls], *source, id(cls), word=word) for source, cls, word in numbers]
        arrays = [(self._held(part, name), form, word) for part, name, form, word in plan.arrays]
        for array, _, word in plan.constant_arrays.values():
            arrays.append(((Find.INDEX, self._address((array,)), 0), buffer_form(array), word))
        for source, (cls, format, ndim, readonly), word in arrays:
            self._kept.append(text := np.frombuffer(format.encode() + b"\0", np.uint8))
            steps.append(Step(Do.ARRAY, *source, id(cls), self.places, word, ndim, text.ctypes.data, readonly))
            self.array_places[word] = self.places
            self.places += 1
        return steps

    # Taking them

    def code_is_unchanged(self) -> bool:
        snapshots = self.plan.snapshots
        return bool(self._load(*self._code, _NO_PLACES, 0)) and not (
            snapshots and any(repr(value) != shown for value, shown in snapshots)
        )

    def load(self, link: Link, driver: Any) -> bool:
        """Returns False if the model is not as the plan assumes."""
        link.places[0] = link.model, driver
        try:
            if not self._load(*self._state, link.places, link.address):
                return False
            if self._streams and sum(link.places[place]._start() for place in self._streams):
                return self.load(link, driver)
            return self._load_the_rest(link)
        except (KeyError, ValueError, BufferError, RemovedAgentError):  # absent, a misfit, or not contiguous
            return False

    def _load_the_rest(self, link: Link) -> bool:
        """The few entries that need Python to judge or to code them."""
        plan, places, ints, population = self.plan, link.places, link.ints, link.model._population
        for part, name, value in plan.constants:
            found = places[place_of(part) + 1][name]
            if found is not value and (type(found) is not type(value) or found != value):
                return False
        for part, name, shape in self._outlines:
            held = places[place_of(part) + 1]
            if outline(held.get(name) if isinstance(name, str) else held[name]) != shape:
                return False
        for part, name, kind, word in plan.coded:
            value = places[place_of(part) + 1][name]
            if (word, type(value)) not in self._fitting:
                if kind.fit(value, name) is not value:
                    return False
                if isinstance(kind, Reference):  # for which the class alone decides
                    self._fitting.add((word, type(value)))
            ints[word] = kind.encode(value, population)
        for text, word in plan.texts.items():
            ints[word] = population.text_codes.get(text) or population.text_code(text)
        return True

    def store(self, link: Link) -> None:
        """Copy back what compiled code may have changed. Arrays are shared, and need no copying."""
        self._store(*self._written, link.places, link.address)
        for part, name, kind, word in self._written_codes:
            link.places[place_of(part) + 1][name] = kind.decode(link.ints[word], link.model._population)
