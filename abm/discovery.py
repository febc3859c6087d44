"""Finding what a model's code names.

Enrolling all its agent classes up front gives every run of a model the same classes, whichever its parameters create,
so one compilation serves all. A class that is missed here is enrolled when it first appears.
"""

import contextlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import mesa

from abm.agent import Agent
from abm.declarations import nested_code
from abm.engine.sources import is_library

_names_used: WeakKeyDictionary[type, frozenset[str]] = WeakKeyDictionary()


def agent_classes_of(model_class: type) -> tuple[type[Agent], ...]:
    if "_agent_classes" not in vars(model_class):
        found = [value for value in _reached_from(model_class) if isinstance(value, type) and issubclass(value, Agent)]
        concrete = tuple(cls for cls in found if cls is not Agent and not inspect.isabstract(cls))
        model_class._agent_classes = concrete  # type: ignore[attr-defined]
    return vars(model_class)["_agent_classes"]  # type: ignore[no-any-return]


def may_stop(model_class: type) -> bool:
    """Whether a model's code so much as mentions `running`."""
    return "running" in names_used_by(model_class)


def names_used_by(cls: type) -> frozenset[str]:
    """The globals and attributes that a model's or an agent's code mentions, with all the code that it reaches."""
    if (names := _names_used.get(cls)) is None:
        functions = (value for value in _reached_from(cls) if isinstance(value, FunctionType))
        names = _names_used[cls] = frozenset(name for one in functions for name in _names_in(one.__code__))
    return names


def _reached_from(model_class: type) -> list[Any]:
    seen: dict[int, Any] = {}
    pending: list[Any] = [model_class]
    for value in pending:
        if id(value) not in seen and not _is_foreign(value, model_class):
            seen[id(value)] = value
            pending += _named_by(value)
    return list(seen.values())


def _is_foreign(value: Any, model_class: type) -> bool:
    """A library's function, unless the model comes from that same package."""
    if not isinstance(value, FunctionType) or not is_library(value.__code__.co_filename):
        return False
    packages = {base.__module__.partition(".")[0] for base in model_class.__mro__} - {"abm", "mesa"}
    return (value.__module__ or "").partition(".")[0] not in packages


def _named_by(value: Any) -> Iterator[Any]:
    if isinstance(value, type) and issubclass(value, mesa.Model | Agent):
        for base in value.__mro__:
            yield from (member for name, member in vars(base).items() if name != "_agent_classes")
    elif isinstance(value, property):
        yield value.fget
    elif isinstance(value, classmethod | staticmethod):
        yield value.__func__
    elif isinstance(value, tuple):
        yield from value
    elif isinstance(value, FunctionType):
        scope = value.__globals__
        yield from (scope[name] for name in _names_in(value.__code__) if name in scope)
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            if name != "__class__":
                with contextlib.suppress(ValueError):  # not assigned yet
                    yield cell.cell_contents


def _names_in(code: CodeType) -> Iterator[str]:
    return (name for part in nested_code(code) for name in part.co_names)
