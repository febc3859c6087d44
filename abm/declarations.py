"""Reading what a class body declares, and refusing names that clash."""

import builtins
import inspect
import re
import sys
import typing
from collections import ChainMap
from collections.abc import Collection
from typing import Any

from abm.errors import DefinitionError

MISSING: Any = inspect.Parameter.empty
RESULT_COLUMNS = ("replicate", "status", "time")
_OTHER_NAMES = {"status": "state", "time": "elapsed", "steps": "n_steps", "neighbors": "contacts", "agents": "n_agents"}


def declared_names(cls: type) -> list[str]:
    """The names that this class body annotates, less its constants."""
    constant = re.compile(r"(\w+\.)?(ClassVar|Final)\b")
    return [name for name, hint in inspect.get_annotations(cls).items() if not constant.match(str(hint))]


def class_attribute(cls: type, name: str) -> Any:
    """What the class or its nearest base holds under this name, without calling a descriptor."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), MISSING)


class _Scope(ChainMap[str, Any]):
    def __missing__(self, name: str) -> Any:
        # Defined inside a function, or imported only for type checkers: keep the name.
        return typing.ForwardRef(name)


def resolve_hint(owner: type, name: str, default: Any) -> Any:
    """An annotation as an object. Call it late: a string may name a class that is defined further down."""
    hint = inspect.get_annotations(owner)[name]
    hint = getattr(hint, "__forward_arg__", hint)  # as a NamedTuple keeps a string
    known = {cls.__name__: cls for cls in (type(default), *reversed(owner.__mro__))}
    module = getattr(sys.modules.get(owner.__module__), "__dict__", {})
    # A class run by exec, or sent to a worker, finds its globals through its own functions.
    functions = [value.__globals__ for value in vars(owner).values() if inspect.isfunction(value)]
    nested = {key: value for key, value in vars(owner).items() if isinstance(value, type)}
    scope = _Scope(known, nested, *functions[:1], module, vars(builtins))
    while isinstance(hint, str):
        try:
            hint = eval(hint, {}, scope)
        except (AttributeError, TypeError, SyntaxError):
            return object
    return hint


def refuse_clash(cls: type, name: str, role: str, reserved: Collection[str]) -> None:
    if name in RESULT_COLUMNS:
        raise clash(cls, name, role, "a column of results")
    if name in reserved:
        raise clash(cls, name, role, "a name that the framework uses")


def clash(cls: type, name: str, role: str, other: str) -> DefinitionError:
    offer = f", to {_OTHER_NAMES[name]!r} for instance" if name in _OTHER_NAMES else ""
    return DefinitionError(f"{cls.__name__}: the {role} {name!r} clashes with {other}; rename it{offer}")


def is_behaviour(value: Any) -> bool:
    return inspect.isfunction(value) or isinstance(value, property | classmethod | staticmethod)


def refuse_method_clash(cls: type, name: str, role: str) -> None:
    """A name is either data or behaviour, all the way up the bases."""
    for base in cls.__mro__:
        value = vars(base).get(name)
        if is_behaviour(value):
            other = "reporter" if hasattr(value, "reports") else "method"
            raise clash(cls, name, role, f"the {other} {base.__name__}.{name}")
