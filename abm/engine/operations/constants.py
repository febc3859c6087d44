"""Values that come from the code rather than the model: literals, globals, closures, class constants."""

from __future__ import annotations

import builtins
import contextlib
import enum
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np

from abm import kinds
from abm.declarations import MISSING
from abm.engine import types as t
from abm.engine.layout import NUMBER_TYPES
from abm.engine.operations import numpy_values
from abm.engine.operations.protocols import run
from abm.engine.plan import is_tuple
from abm.engine.reading import build_dict
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_LONGEST = 256


def literal(e: Emitter, value: Any) -> Value:
    if type(value) in NUMBER_TYPES:
        if type(value) is int and not -(2**63) <= value < 2**63:
            raise Unsupported("uses an integer of more than 64 bits")
        return t.known(value)
    if isinstance(value, enum.Enum) and isinstance(kinds.kind_of(type(value)), kinds.Choice):
        member = t.Member(type(value))
        return Value(member, I64(member.kind.codes[value]))
    if type(value) in (list, set, frozenset, dict) or is_tuple(type(value)):
        if len(value) > _LONGEST:
            raise Unsupported(f"uses a constant of more than {_LONGEST} items (make it an array)")
        if type(value) in (list, set, dict) and not any(value is seen for seen, _ in e.layout.plan.snapshots):
            e.layout.plan.snapshots.append((value, repr(value)))
        if type(value) is dict:
            return run(
                e, build_dict, *(literal(e, one) for pair in value.items() for one in pair), distinct=t.known(True)
            )
        items = [literal(e, item) for item in value]
        if isinstance(value, tuple):
            return e.pack(t.Tuple, items, None if type(value) is tuple else type(value))
        return e.pack(t.Table, items, type(value))
    if isinstance(value, np.ndarray | np.generic):
        return numpy_values.from_numpy(e, value)
    if isinstance(value, mesa.Agent | mesa.Model):
        raise Unsupported("uses an agent or model from outside the model (reach it through self.model)")
    if isinstance(value, int | float | complex | str | bytes) and type(value) is not str:
        raise Unsupported(f"uses a constant of type {type(value).__name__}")
    return t.known(value)


def looked_up(e: Emitter, key: Any, getter: Callable[[], Any], live: bool) -> Value:
    """A value that may be replaced between runs. A `live` number is read afresh; all else is compiled in."""
    value = getter()
    if live and (type(value) is float or (type(value) is int and -(2**63) <= value < 2**63)):
        of = NUMBER_TYPES[type(value)]
        return Value(of, e.word(e.layout.live_number(key, getter), of.llvm))
    return literal(e, e.layout.watch(key, getter))


def entry(e: Emitter, owner: Any, mapping: Any, name: str, live: bool) -> Value:
    return looked_up(e, (id(owner), name), functools.partial(mapping.get, name, MISSING), live)


def load_global(e: Emitter, name: str) -> Value:
    source = e.function.source
    for scope in source.function.__globals__, vars(builtins):
        if name in scope and not source.users and source.function.__module__.startswith("abm."):
            return literal(e, scope[name])
        value = entry(e, scope, scope, name, live=source.users)
        if name in scope:
            return value

    def undefined() -> None:
        raise NameError(f"name {name!r} is not defined", name=name)

    return e.fail(undefined)


def load_cell(e: Emitter, index: int) -> Value:
    source = e.function.source
    assert source.function.__closure__ is not None
    cell = source.function.__closure__[index]

    def content() -> Any:
        with contextlib.suppress(ValueError):
            return cell.cell_contents
        return MISSING

    value = looked_up(e, id(cell), content, live=source.users)
    if content() is MISSING:
        raise Unsupported(f"uses {source.function.__code__.co_freevars[index]} before it is defined")
    return value
