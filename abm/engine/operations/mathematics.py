"""The `math` module."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from abm.engine import host
from abm.engine import types as t
from abm.engine.operations import numbers, twins
from abm.engine.operations.protocols import implements, run
from abm.engine.refusal import Unsupported
from abm.engine.types import F64, FLOAT, INT, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

# CPython hands these to the C library, so calling the same functions gives the same bits.
FROM_LIBM = {
    **dict.fromkeys(["acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "erf"], 1),
    **dict.fromkeys(["erfc", "exp", "exp2", "expm1", "log2", "log10", "log1p", "sin", "sinh", "sqrt"], 1),
    **{"tan": 1, "tanh": 1, "atan2": 2, "fmod": 2, "pow": 2},
}
# CPython has its own algorithms for these, so compiled code asks it.
BORROWED = {
    **dict.fromkeys(["gamma", "hypot", "ldexp", "lgamma", "nextafter", "remainder", "ulp"], FLOAT),
    **dict.fromkeys(["comb", "factorial", "gcd", "isqrt", "lcm", "perm"], INT),
}


def on_numbers(function: Any, count: int | None, rule: Callable[..., Value]) -> None:
    """Register a rule for a function of `count` numbers."""

    def checked(e: Emitter, *operands: Value) -> Value:
        if count not in (None, len(operands)):
            raise Unsupported(f"calls {function.__name__} with {len(operands)} arguments")

        def apply(*each: Value) -> Value:
            if all(numbers.is_number(operand.type) for operand in each):
                return rule(e, *each)
            return numbers.refuse_operands(e, function, *each)

        return e.split(apply, *operands)

    implements(function)(checked)


def _from_libm(name: str, e: Emitter, *operands: Value) -> Value:
    return numbers.libm(e, name, getattr(math, name), *operands)


def _borrowed(name: str, e: Emitter, *operands: Value) -> Value:
    return host.borrow(e, getattr(math, name), operands, BORROWED[name])


def _intrinsic(name: str, e: Emitter, *operands: Value) -> Value:
    return Value(FLOAT, e.external(f"llvm.{name}.f64", F64, *(numbers.as_float(e, x) for x in operands)))


def _rounded(function: Any, e: Emitter, x: Value) -> Value:
    return numbers.to_whole(e, x, function, function.__name__)


def _scaled(factor: float, e: Emitter, x: Value) -> Value:
    return Value(FLOAT, e.b.fmul(numbers.as_float(e, x), F64(factor)))


def _log(e: Emitter, *operands: Value) -> Value:
    if len(operands) == 1:
        return numbers.libm(e, "log", math.log, *operands)
    return host.borrow(e, math.log, operands, FLOAT)


def _is_nan(e: Emitter, x: Value) -> Value:
    real = numbers.as_float(e, x)
    return e.flag(e.b.fcmp_unordered("uno", real, real))


def _is_infinite(e: Emitter, x: Value) -> Value:
    return e.flag(e.b.fcmp_ordered("==", _intrinsic("fabs", e, x).ir, F64(math.inf)))


for _name, _count in FROM_LIBM.items():
    on_numbers(getattr(math, _name), _count, functools.partial(_from_libm, _name))
for _name in BORROWED:
    on_numbers(getattr(math, _name), None, functools.partial(_borrowed, _name))
for _function in math.floor, math.ceil, math.trunc:
    on_numbers(_function, 1, functools.partial(_rounded, _function))
on_numbers(math.fabs, 1, functools.partial(_intrinsic, "fabs"))
on_numbers(math.copysign, 2, functools.partial(_intrinsic, "copysign"))
on_numbers(twins.real_floor, 1, functools.partial(_intrinsic, "floor"))
on_numbers(math.degrees, 1, functools.partial(_scaled, 180 / math.pi))
on_numbers(math.radians, 1, functools.partial(_scaled, math.pi / 180))
on_numbers(math.log, None, _log)
on_numbers(math.isnan, 1, _is_nan)
on_numbers(math.isinf, 1, _is_infinite)
on_numbers(math.isfinite, 1, lambda e, x: e.flag(numbers.is_finite(e, numbers.as_float(e, x))))


def _distance(*coordinates: float) -> float:
    half = len(coordinates) // 2
    return math.dist(coordinates[:half], coordinates[half:])


on_numbers(_distance, None, lambda e, *coordinates: host.borrow(e, _distance, coordinates, FLOAT))


@implements(math.dist)
def _dist(e: Emitter, p: Value, q: Value, /) -> Value:
    def apply(a: Value, b: Value) -> Value:
        if isinstance(a.type, t.Tuple) and isinstance(b.type, t.Tuple) and len(a.type.items) == len(b.type.items):
            return run(e, _distance, *e.unpack(a), *e.unpack(b))
        return numbers.refuse_operands(e, math.dist, a, b)

    return e.split(apply, p, q)


@implements(math.isclose)
def _is_close(e: Emitter, a: Value, b: Value, **tolerances: Value) -> Value:
    return run(e, twins.is_close, a, b, **tolerances)


@implements(math.prod)
def _product(e: Emitter, items: Value, /, **start: Value) -> Value:
    return run(e, twins.product, items, **start)
