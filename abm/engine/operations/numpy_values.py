"""NumPy arrays and scalars in globals and class constants, such as a table of payoffs.

Interpreted, these give NumPy's scalars, whose arithmetic is not quite Python's: narrow types wrap or round, and
True + True is True. So they keep a type of their own, with only the operations on which the two agree.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from abm import kinds
from abm.engine import host
from abm.engine import types as t
from abm.engine.operations import numbers
from abm.engine.operations.protocols import element, get_attribute, get_item, length, truth
from abm.engine.plan import outline
from abm.engine.refusal import Unsupported
from abm.engine.types import Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

WIDE = (np.float64, np.int64)
_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod)


def from_numpy(e: Emitter, value: np.ndarray[Any, Any] | np.generic) -> Value:
    kind = kinds.number_kind(value.dtype)
    if kind is kinds.OBJECT or not value.flags.c_contiguous or type(value).__module__ != "numpy":
        raise Unsupported("uses a NumPy value that is not contiguous numbers")
    if isinstance(value, np.generic):
        return e.pack(t.NumpyScalar, [t.known(value.item())], type(value))
    if not value.ndim:
        raise Unsupported("uses a NumPy array of no dimensions")
    arrays = e.layout.plan.constant_arrays
    if id(value) not in arrays:
        arrays[id(value)] = value, outline(value), e.layout._take(1 + value.ndim)
    array = t.Array(-1, id(value), arrays[id(value)][2], kind, value.ndim, private=False, writable=False)
    return e.pack(t.NumpyArray, [t.nothing(array)], t.Constant(value))


def plain(e: Emitter, value: Value) -> Value:
    """The Python number that a NumPy scalar converts to; any other value as it is."""
    if not any(isinstance(member, t.NumpyScalar) for member in t.members_of(value.type)):
        return value
    return e.split(lambda one: e.member(one, 0) if isinstance(one.type, t.NumpyScalar) else one, value)


def scalar(e: Emitter, number: Value, cls: type | None = None) -> Value:
    cls = cls or (np.float64 if number.type == t.FLOAT else np.int64 if number.type == t.INT else np.bool_)
    return number if number.type == t.NEVER else e.pack(t.NumpyScalar, [number], cls)


def ask_numpy(e: Emitter, function: Any, a: Value, b: Value) -> Value:
    """A function of a float64 and another number, which NumPy works out in its own way."""
    wrapped = [isinstance(value.type, t.NumpyScalar) for value in (a, b)]
    for value, is_scalar in zip((a, b), wrapped, strict=True):
        if not (value.type.info is np.float64 if is_scalar else value.type in (t.INT, t.FLOAT)):
            raise _refusal(function, a, b)

    def python(*given: Any) -> Any:
        return function(*(np.float64(x) if is_scalar else x for x, is_scalar in zip(given, wrapped, strict=True)))

    return scalar(e, host.borrow(e, python, [plain(e, a), plain(e, b)], t.FLOAT))


def _refusal(op: Any, a: Value, b: Value) -> Unsupported:
    return Unsupported(f"applies {op.__name__} to {a.type} and {b.type} (convert it with float or int first)")


def combine(e: Emitter, op: Any, a: Value, b: Value, compare: Any = None) -> Value:
    """Arithmetic, or with `compare` a comparison, in which one operand at least is a NumPy scalar."""
    operands = [plain(e, value) for value in (a, b)]
    if op is operator.pow:
        return ask_numpy(e, op, a, b)
    wide = all(v.type.info in WIDE for v in (a, b) if isinstance(v.type, t.NumpyScalar))
    if not (wide and (compare or op in _ARITHMETIC) and all(numbers.is_number(v.type) for v in operands)):
        raise _refusal(op, a, b)
    if op is operator.truediv or any(value.type == t.FLOAT for value in operands):
        operands = [Value(t.FLOAT, numbers.as_float(e, value)) for value in operands]  # as NumPy does
    return scalar(e, compare(e, *operands, op) if compare else numbers.binary(e, op, *operands))


@truth.of(t.NumpyScalar)
def _truth(e: Emitter, number: Value) -> Value:
    return truth(e, e.member(number, 0))


@length.of(t.NumpyArray)
def _length(e: Emitter, array: Value) -> Value:
    return length(e, e.member(array, 0))


@get_attribute.of(t.NumpyArray)
def _attribute(e: Emitter, array: Value, name: str) -> Value:
    return get_attribute(e, e.member(array, 0), name=name)


@element.of(t.NumpyArray)
def _element(e: Emitter, array: Value, index: Any) -> Value:
    return scalar(e, element(e, e.member(array, 0), index), array.type.info.value.dtype.type)


@get_item.of(t.NumpyArray)
def _get_item(e: Emitter, array: Value, index: Value) -> Value:
    return scalar(e, get_item(e, e.member(array, 0), plain(e, index)), array.type.info.value.dtype.type)
