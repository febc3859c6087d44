"""Reading what a class body declares, and refusing names that clash."""

import builtins
import inspect
import re
import sys
import typing
from collections import ChainMap
from collections.abc import Collection, Iterator
from types import CodeType
from typing import Any

from abm.errors import DefinitionError

MISSING: Any = inspect.Parameter.empty
_HEAP_CHANGES = {"heapify", "heappop", "heappush", "heappushpop", "heapreplace"}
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


def _scopes_of(owner: type) -> list[dict[str, Any]]:
    # A class run by exec, or sent to a worker, finds its globals through its own functions.
    functions = [value.__globals__ for value in vars(owner).values() if inspect.isfunction(value)]
    return [*functions[:1], getattr(sys.modules.get(owner.__module__), "__dict__", {})]


def keeps_heaps(owner: type) -> bool:
    """Whether code beside this class calls heapq to change a list. It takes none but Python's own."""
    beside = [owner, *(value for scope in _scopes_of(owner) for value in scope.values())]
    members = [each for value in beside for each in (vars(value).values() if isinstance(value, type) else [value])]
    functions = [each for each in members if inspect.isfunction(each) and each.__module__ == owner.__module__]
    return any(_HEAP_CHANGES.intersection(code.co_names) for each in functions for code in nested_code(each.__code__))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def resolve_hint(owner: type, name: str, default: Any) -> Any:
    """An annotation as an object. Call it late: a string may name a class that is defined further down."""
    hint = inspect.get_annotations(owner)[name]
    hint = getattr(hint, "__forward_arg__", hint)  # as a NamedTuple keeps a string
    known = {cls.__name__: cls for cls in (type(default), *reversed(owner.__mro__))}
    nested = {key: value for key, value in vars(owner).items() if isinstance(value, type)}
    scope = _Scope(known, nested, *_scopes_of(owner), vars(builtins))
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
