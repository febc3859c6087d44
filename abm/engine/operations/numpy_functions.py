"""NumPy's functions of single numbers, and its mean of a list. They give NumPy's scalars."""

from __future__ import annotations

import functools
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.engine import host
from abm.engine import types as t
from abm.engine.operations import numbers, numpy_values, twins
from abm.engine.operations.protocols import implements, length, run
from abm.engine.refusal import Unsupported
from abm.engine.types import F64, FLOAT, INT, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

# NumPy has its own algorithms, which vary with the processor, so compiled code asks it.
GIVE_FLOATS = {
    **dict.fromkeys(["arccos", "arcsin", "arctan", "cos", "cosh", "exp", "expm1", "log", "log10", "log1p"], 1),
    **dict.fromkeys(["log2", "sin", "sinh", "sqrt", "tan", "tanh"], 1),
    **{"arctan2": 2, "hypot": 2},
}
KEEP_INTS = {"abs": 1, "ceil": 1, "floor": 1, "sign": 1, "maximum": 2, "minimum": 2, "clip": 3}


def _wide(e: Emitter, name: str, value: Value) -> Value:
    if value.type in (INT, FLOAT) or (isinstance(value.type, t.NumpyScalar) and value.type.info in numpy_values.WIDE):
        return numpy_values.plain(e, value)
    raise Unsupported(f"calls numpy.{name} on {value.type} (it compiles for single ints and floats)")


def _of_numbers(name: str, count: int, e: Emitter, /, *operands: Value) -> Value:
    function = getattr(np, name)
    if len(operands) != count:
        raise Unsupported(f"calls numpy.{name} with {len(operands)} arguments")

    def apply(*each: Value) -> Value:
        plain = [_wide(e, name, one) for one in each]
        example = function(*(1 if one.type == INT else 1.0 for one in plain))
        result = FLOAT if isinstance(example, float) else INT

        def borrowed() -> Value:
            return host.borrow(e, function, plain, result)

        if name not in _SHORT_CUTS:
            return numpy_values.scalar(e, borrowed())
        if result == FLOAT:
            plain = [Value(FLOAT, numbers.as_float(e, one)) for one in plain]
        return numpy_values.scalar(e, _SHORT_CUTS[name](e, borrowed, *plain))

    return e.split(apply, *operands)


def _sqrt(e: Emitter, borrowed: Any, x: Value) -> Value:
    usual = e.b.fcmp_ordered(">=", x.ir, F64(0))
    return e.branch(usual, lambda: Value(FLOAT, e.external("llvm.sqrt.f64", F64, x.ir)), borrowed, likely=True)


def _clip(e: Emitter, borrowed: Any, *operands: Value) -> Value:
    return e.split(lambda one: borrowed() if one.type == t.NONE else one, run(e, _clipped, *operands))


def _clipped(x: Any, low: Any, high: Any) -> Any:
    """None where NumPy must decide: for a NaN, limits that cross, or zeros that may differ in sign."""
    if not low < high or (x == 0 and (low == 0 or high == 0)):
        return None
    return low if x < low else high if x > high else x if x == x else None


_SHORT_CUTS: dict[str, Any] = {"sqrt": _sqrt, "clip": _clip}

for _name, _count in (GIVE_FLOATS | KEEP_INTS).items():
    implements(getattr(np, _name))(functools.partial(_of_numbers, _name, _count))


def _mean_of_nothing() -> float:
    return float(np.mean([]))


@implements(np.mean)
def _mean(e: Emitter, items: Value, /) -> Value:
    def apply(one: Value) -> Value:
        if not isinstance(one.type, t.List) or not all(map(_is_averaged, t.members_of(one.type.element))):
            raise Unsupported(f"calls numpy.mean on {one.type} (it compiles for a list of numbers)")
        count = length(e, one)
        return e.branch(
            e.condition(count),
            lambda: numbers.binary(e, operator.truediv, run(e, twins.numpy_sum, one), count),
            lambda: host.borrow(e, _mean_of_nothing, [], FLOAT),
        )

    return numpy_values.scalar(e, e.split(apply, items))


def _is_averaged(of: t.Type) -> bool:
    return of in (INT, FLOAT) or isinstance(of, t.Bool) or (isinstance(of, t.NumpyScalar) and of.info is np.float64)
