"""Variables, `return`, `raise`, f-strings and binary operators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from abm.engine import types as t
from abm.engine.operations import lists, numbers, numpy_values, twins
from abm.engine.operations.protocols import run
from abm.engine.refusal import Unsupported
from abm.engine.types import Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


def refuse(e: Emitter, cause: str) -> Value:
    raise Unsupported(cause)


def copy(e: Emitter, value: Value) -> Value:
    return value


def unbound(e: Emitter) -> Value:
    return t.nothing(t.UNBOUND)


def load(e: Emitter, value: Value, name: str) -> Value:
    if t.UNBOUND not in t.members_of(value.type):
        return value
    if name in e.function.source.code.co_cellvars:
        raise Unsupported(f"shares {name} with a nested function before it is sure to be assigned")

    def missing() -> None:
        raise UnboundLocalError(f"cannot access local variable {name!r} where it is not associated with a value")

    return e.split(lambda one: e.fail(missing) if one.type == t.UNBOUND else one, value)


def is_fleeting(of: t.Type) -> bool:
    """Whether a value is only right if it is used at once: Python would see it spent, or its variables change."""
    if isinstance(of, t.Closure) and not of.info.stable:
        return True
    return isinstance(of, t.Generator | t.Iterator) or any(map(is_fleeting, of.items))


def require_lasting(e: Emitter, value: Value, what: str) -> Value:
    if e.function.source.users and is_fleeting(value.type):
        raise Unsupported(f"{what} {value.type} for later (use it where it is made, or make a list of it)")
    return value


def store(e: Emitter, value: Value, name: str) -> Value:
    return require_lasting(e, value, "keeps")


def return_(e: Emitter, value: Value) -> Value:
    if value.type.contains(t.Counter):
        raise Unsupported("returns a generator expression (return a list)")
    return lists.anonymous(e, value)


def raise_(e: Emitter, exception: Value) -> Value:
    def throw(error: Any) -> None:
        raise error

    return e.fail(throw, exception)


def defer(e: Emitter, function: Callable[..., Any], *values: Value) -> Value:
    """A call that Python will make if its result is ever raised or printed."""
    return e.pack(t.Deferred, values, function)


def _formatted(conversion: Any, value: Any, spec: str = "") -> str:
    return format(value if conversion is None else conversion(value), spec)


def format_value(e: Emitter, *operands: Value, conversion: Any) -> Value:
    return defer(e, _formatted, t.known(conversion), *operands)


def _joined(*pieces: Any) -> Any:
    return "".join(pieces)


def binary(e: Emitter, left: Value, right: Value, op: Any, inplace: bool = False) -> Value:
    def apply(a: Value, b: Value) -> Value:
        if numbers.is_number(a.type) and numbers.is_number(b.type):
            return numbers.binary(e, op, a, b)
        if any(isinstance(value.type, t.NumpyScalar) for value in (a, b)) and t.NONE not in (a.type, b.type):
            if not t.is_text(a.type):
                return numpy_values.combine(e, op, a, b)
        if t.NONE in (a.type, b.type) and not t.is_text(a.type):
            return e.fail(getattr(operator, f"i{op.__name__.rstrip('_')}") if inplace else op, a, b)
        wordy = [t.is_text(v.type) or isinstance(v.type, t.Deferred) for v in (a, b)]
        if op is operator.add and all(wordy):
            pieces = [p for v in (a, b) for p in (e.unpack(v) if getattr(v.type, "info", 0) is _joined else [v])]
            return defer(e, _joined, *pieces)
        if op is operator.mod and wordy[0]:
            return defer(e, op, a, b)
        if op is operator.add and isinstance(a.type, t.Tuple) and isinstance(b.type, t.Tuple):
            return e.pack(t.Tuple, e.unpack(a) + e.unpack(b))
        if op is operator.add and isinstance(a.type, t.List) and (inplace or isinstance(b.type, t.List)):
            target = a if inplace else lists.fresh(e, t.unify(a.type.element, b.type.element))
            for addition in [b] if inplace else [a, b]:
                run(e, twins.extend, target, addition)
            return target
        if op is operator.mul and isinstance(a.type, t.List) and b.type == t.INT and not inplace:
            return run(e, twins.repeated, lists.fresh(e, a.type.element), a, b)
        if op is operator.or_ and all(isinstance(v.type, t.Constant) for v in (a, b)):
            classes = [v.type.value for v in (a, b)]
            if all(isinstance(cls, type | type(int | str)) for cls in classes):  # for isinstance
                return t.known(classes[0] | classes[1])
        raise Unsupported(f"applies {op.__name__.rstrip('_')} to {a.type} and {b.type}")

    return e.split(apply, left, right)
