"""Building a plan while compiling: every fact that is read from the model or its code is noted here."""

from __future__ import annotations

import enum
import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import mesa
import numpy as np

import abm
from abm import kinds
from abm.arrays import ModelArray
from abm.declarations import MISSING, class_attribute
from abm.engine import block
from abm.engine import types as t
from abm.engine.markers import Component, Static
from abm.engine.plan import Plan, buffer_form, contents, is_tuple, outline
from abm.engine.refusal import Unsupported
from abm.engine.sources import is_library
from abm.errors import FieldError
from abm.field_list import FieldList
from abm.parameters import Parameter
from abm.population import Population, Views

if TYPE_CHECKING:
    from abm.model import Model

NUMBER_TYPES: dict[type, t.Type] = {int: t.INT, float: t.FLOAT, bool: t.BOOL}
LISTS_THAT_COMPILE = (
    "a list field is a list[...] of bools, numbers, strs, enums, agents or tuples of these, "
    "in a file that keeps no heap with heapq"
)


class NewClass(Exception):
    """A rule creates agents of a class that the population has not met, so compilation must start again."""

    def __init__(self, cls: Any) -> None:
        self.cls = cls


class Slot(NamedTuple):
    """An attribute of a part that has a word in the block."""

    word: int
    type: t.Type
    form: Any  # int, float or bool, or the kind that codes it


class NamedItems(NamedTuple):
    """What a named tuple on a part holds."""

    cls: type
    holdings: list[Any]


class _OwnList(kinds.Kind):
    """Codes the list in a model's field as the handle that it already has."""

    def __init__(self, kind: kinds.ListOf) -> None:
        self.kind = kind

    def encode(self, value: Any, population: Population) -> int:
        if type(value) is not FieldList or value._store is not population.list_stores[self.kind.home]:
            raise FieldError(f"{self.kind.name} was not set by assignment")
        return value._handle

    def decode(self, code: Any, population: Population) -> Any:
        return self.kind.decode(code, population)


class Layout:
    def __init__(self, model: Model, driver: Any) -> None:
        self.population = model._population
        self.plan = Plan(self.population.classes, roots=(type(model), type(driver)))
        self.size = block.FIRST_FREE
        self.samples: list[Any] = [model, driver]
        self.model, self.driver = t.Part(0, type(model)), t.Part(1, type(driver))
        self.tags = {cls: tag for tag, cls in enumerate(self.plan.classes, 1)}
        self.any_agent = t.AgentType(self.plan.classes)
        self.replaced_lists: set[str] = set()  # the list fields that rules assign to
        self._holdings: dict[tuple[int, Any], Any] = {}
        self._watched: dict[Any, Any] = {}
        self._live: dict[Any, int] = {}

    def finish(self) -> Plan:
        self.plan.size = self.size
        return self.plan

    def _take(self, count: int = 1) -> int:
        self.size += count
        return self.size - count

    # Facts about code

    def watch(self, key: Any, getter: Callable[[], Any]) -> Any:
        """What `getter` gives now. The kernel is valid only while it gives that same object."""
        if key not in self._watched:
            self._watched[key] = getter()
            self.plan.getters.append(getter)
            self.plan.expected.append(self._watched[key])
        return self._watched[key]

    def watch_attribute(self, owner: Any, name: str) -> Any:
        return self.watch((id(owner), ".", name), functools.partial(getattr, owner, name))

    def live_number(self, key: Any, getter: Callable[[], Any]) -> int:
        """A word for a modeller's global or class constant, so that changing it needs no new compilation."""
        if key not in self._live:
            self._live[key] = self._take()
            self.plan.live_numbers.append((getter, type(getter()), self._live[key]))
        return self._live[key]

    def definer(self, cls: type, name: str, after: type | None = None) -> type | None:
        """The first class in the method resolution order that has this name."""
        order = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
        for base in order:
            if name in vars(base):
                return base
            if _is_open_to_change(base):
                self.plan.absent.setdefault(base, set()).add(name)
        return None

    def class_attribute(self, cls: type, name: str, after: type | None = None) -> Any:
        base = self.definer(cls, name, after)
        if base is None:
            return MISSING
        if not _is_open_to_change(base):
            return vars(base)[name]
        return self.watch((id(base), name), functools.partial(vars(base).get, name, MISSING))

    def has_undeclared(self, cls: type, name: str) -> bool:
        return self.plan.undeclared.setdefault((cls, name), (cls, name) in self.population.undeclared)

    def text(self, text: str) -> int:
        if text not in self.plan.texts:
            self.plan.texts[text] = self._take()
        return self.plan.texts[text]

    # Facts about the model's state

    def holds(self, part: t.Part, name: str) -> bool:
        """Whether the object itself, rather than its class, has this attribute."""
        if name in contents(self.samples[part.index]):
            return True
        self.plan.unshadowed.setdefault(part.index, set()).add(name)
        return False

    def holding(self, part: t.Part, name: Any) -> Any:
        """An attribute of a part, as a Slot, as a type that needs no data, or as a list of these for a tuple."""
        if (part.index, name) not in self._holdings:
            self._holdings[part.index, name] = self._examine(part.index, name)
        return self._holdings[part.index, name]

    def follow(self, *names: str) -> Any:
        """What the model holds at the end of a chain of names."""
        return functools.reduce(self.holding, names, self.model)

    def mark_written(self, part: t.Part, name: str, slot: Slot) -> None:
        self.plan.written[slot.word] = part.index, name, slot.form

    def agents_of(self, accepts: Callable[[type], bool]) -> t.AgentType:
        return t.AgentType(filter(accepts, self.plan.classes))

    def _examine(self, part: int, name: Any) -> Any:
        plan, owner = self.plan, self.samples[part]
        value = contents(owner)[name]
        declared = owner._fields.get(name) if part == 0 else None
        if declared is not None and isinstance(declared.kind, kinds.Reference):
            return self._coded(part, name, declared.kind, self.agents_of(declared.kind.accepts))
        if declared is not None and declared.optional and not isinstance(declared, Parameter):
            if isinstance(maybe := kinds.or_none(declared.kind), kinds.Maybe):
                return self._coded(part, name, maybe, t.INT)
        if declared is not None and declared.is_list and type(value) is FieldList:
            return self._coded(part, name, _OwnList(declared.kind), t.INT)
        if isinstance(owner, Component) and name in owner._settled:
            plan.constants.append((part, name, value))
            return t.Bool(value)
        if type(value) in NUMBER_TYPES and outline(value) != (int, False):
            plan.numbers.append((part, name, type(value), word := self._take()))
            return Slot(word, NUMBER_TYPES[type(value)], type(value))
        if type(value) is str:
            return self._coded(part, name, kinds.TEXT, t.TEXT)
        if isinstance(value, enum.Enum) and isinstance(kind := kinds.kind_of(type(value)), kinds.Choice):
            return self._coded(part, name, kind, t.Member(type(value)))
        if isinstance(value, mesa.Agent) and getattr(value, "_population", None) is self.population and value._row:
            return self._coded(part, name, kinds.Reference(mesa.Agent), self.any_agent)
        if value is None or isinstance(value, Static | type) or inspect.isroutine(value) or inspect.ismodule(value):
            if not inspect.ismethod(value):
                plan.constants.append((part, name, value))
                return t.Constant(value)
        if isinstance(value, memoryview | ModelArray) and (array := self._array(part, name, value)) is not None:
            return array
        if isinstance(value, Views):
            return t.AgentsByRow(name == "living_agents")
        if is_tuple(type(value)):
            plan.outlines.append((part, name, outline(value)))
            items = self._new_part(part, name, value)
            holdings = [self.holding(items, i) for i in range(len(value))]
            return holdings if type(value) is tuple else NamedItems(type(value), holdings)
        if _can_be_part(value) or (owner is self.population and name in ("columns", "list_stores")):
            for index, sample in enumerate(self.samples):
                if sample is value:
                    plan.aliases.append((part, name, index))
                    return t.Part(index, type(value))
            return self._new_part(part, name, value)
        plan.outlines.append((part, name, outline(value)))
        if isinstance(value, np.ndarray):
            raise Unsupported(f"uses {name}, an array that is not contiguous numbers held by the model")
        if isinstance(value, list) and part == 0:
            raise Unsupported(f"uses {name}, {_list_advice(type(owner), name, value, declared is not None)}")
        raise Unsupported(f"uses {name}, which is {'too large' if type(value) is int else _a(type(value))}")

    def _coded(self, part: int, name: Any, kind: kinds.Kind, of: t.Type) -> Slot:
        self.plan.coded.append((part, name, kind, word := self._take()))
        return Slot(word, of, kind)

    def _new_part(self, part: int, name: Any, value: Any) -> t.Part:
        self.plan.parts.append((part, name, type(value)))
        self.samples.append(value)
        return t.Part(len(self.samples) - 1, type(value))

    def _array(self, part: int, name: Any, value: Any) -> t.Array | None:
        array = np.asarray(value)
        kind = kinds.number_kind(array.dtype)
        if kind is kinds.OBJECT or not array.flags.c_contiguous or not array.ndim:
            return None
        self.plan.arrays.append((part, name, buffer_form(value), word := self._take(1 + array.ndim)))
        private = isinstance(value, memoryview) and isinstance(self.samples[part], Component)
        return t.Array(part, name, word, kind, array.ndim, private, array.flags.writeable)


def _is_open_to_change(cls: type) -> bool:
    """Each class that is watched costs time at every call, so Python's own and the framework's inner ones are not."""
    package, _, inner = cls.__module__.partition(".")
    if package == "abm" and not inner.startswith("models"):
        return cls.__name__ in dir(abm)
    return cls not in (object, Generic) and (package != "mesa" or cls in (mesa.Agent, mesa.Model))


def _list_advice(model_class: type, name: str, items: list[Any], declared: bool) -> str:
    def hint(item: Any) -> str:
        return f"tuple[{', '.join(map(hint, item))}]" if type(item) is tuple else type(item).__name__

    if declared:
        return f"a list whose annotation does not compile ({LISTS_THAT_COMPILE})"
    example = hint(items[0]) if items else "float"
    return f"an undeclared list (declare it on {model_class.__name__}, as in `{name}: list[{example}]`)"


def _a(cls: type) -> str:
    return f"{'an' if cls.__name__[0].lower() in 'aeiou' else 'a'} {cls.__name__}"


def _can_be_part(value: Any) -> bool:
    """The framework's components, and a modeller's own plain objects."""
    if isinstance(value, Component | mesa.Model):
        return True
    if isinstance(value, mesa.Agent | enum.Enum) or not hasattr(value, "__dict__"):
        return False
    members = [item for base in type(value).__mro__ for item in vars(base).items()]
    functions = [f for name, f in members if inspect.isfunction(f) and name[:2] != "__"]
    plain = type(value) is SimpleNamespace or class_attribute(type(value), "__new__") is vars(object)["__new__"]
    return plain and not any(is_library(f.__code__.co_filename) for f in functions)
