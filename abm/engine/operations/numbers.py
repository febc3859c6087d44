"""Arithmetic with Python's results. Where an integer would need more than 64 bits, it raises."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.engine import host
from abm.engine import types as t
from abm.engine.operations import twins
from abm.engine.operations.protocols import implements, run, truth
from abm.engine.refusal import Unsupported
from abm.engine.types import F64, FLOAT, I64, INT, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_SMALLEST = -(2**63)
_EXACT_AS_FLOAT = 2**53
_WHOLE = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}


def is_whole(of: t.Type) -> bool:
    return isinstance(of, t.Int | t.Bool) or (isinstance(of, t.Member) and of.kind.by_value)


def is_number(of: t.Type) -> bool:
    return of == FLOAT or is_whole(of)


def as_float(e: Emitter, number: Value) -> Any:
    return number.ir if number.type == FLOAT else e.b.sitofp(number.ir, F64)


def within(e: Emitter, whole: Any, low: int, high: int) -> Any:
    return e.b.and_(e.b.icmp_signed(">=", whole, I64(low)), e.b.icmp_signed("<=", whole, I64(high)))


def is_exact_as_float(e: Emitter, whole: Any) -> Any:
    return within(e, whole, -_EXACT_AS_FLOAT, _EXACT_AS_FLOAT)


def fits_int(e: Emitter, real: Any) -> Any:
    return e.b.and_(e.b.fcmp_ordered(">=", real, F64(-(2.0**63))), e.b.fcmp_ordered("<", real, F64(2.0**63)))


def is_finite(e: Emitter, real: Any) -> Any:
    return e.b.fcmp_ordered("<", e.external("llvm.fabs.f64", F64, real), F64(float("inf")))


def beyond_64_bits(function: Callable[..., Any]) -> Callable[..., None]:
    """What to raise when `function` stops compiled code: its own error, or else that the result is too large."""

    def action(*operands: Any) -> None:
        # A huge power or shift would take Python a long time, only to be thrown away.
        if function not in (operator.pow, operator.lshift) or operands[1] < 64:
            function(*operands)
        shown = ", ".join(map(repr, operands))
        raise OverflowError(
            f"{function.__name__}({shown}) is an integer of more than 64 bits, which compiled code cannot "
            "hold; use floats, or engine='python'"
        )

    return action


def _real_only(function: Callable[..., Any]) -> Callable[..., None]:
    def action(*operands: Any) -> None:
        result = function(*operands)
        raise ArithmeticError(f"compiled code has no complex numbers, and this gives {result}; use engine='python'")

    return action


def libm(e: Emitter, name: str, python: Callable[..., Any], *operands: Value) -> Value:
    """The C function that CPython itself calls, with CPython's test for a domain or range error."""
    reals = [as_float(e, operand) for operand in operands]
    result = e.external("llvm.sqrt.f64" if name == "sqrt" else name, F64, *reals)
    if name != "sqrt":
        # Otherwise LLVM would fold calls its own way, and turn pow(x, 2) into x * x.
        for attribute in ("nobuiltin", "readnone", "nounwind"):
            result.callee.attributes.add(attribute)

    def check() -> None:
        b = e.b
        given_nan = b.fcmp_unordered("uno", reals[0], reals[-1])
        given_finite = b.and_(is_finite(e, reals[0]), is_finite(e, reals[-1]))
        fine = b.select(b.fcmp_unordered("uno", result, result), given_nan, b.not_(given_finite))
        e.require(fine, _real_only(python), *operands)

    if e.checked:
        if name == "sqrt":
            e.require_eventually(e.b.fcmp_unordered(">=", reals[0], F64(0.0)), python, *operands)
        else:
            e.unless(is_finite(e, result), check)
    return Value(FLOAT, result)


def binary(e: Emitter, op: Any, a: Value, b: Value) -> Value:
    if FLOAT in (a.type, b.type):
        return _real_binary(e, op, a, b)
    if op in _BITWISE:
        both_bool = isinstance(a.type, t.Bool) and isinstance(b.type, t.Bool)
        return Value(t.BOOL if both_bool else INT, getattr(e.b, _BITWISE[op])(a.ir, b.ir))
    if op in _WHOLE:
        if not e.checked:
            return Value(INT, getattr(e.b, _WHOLE[op])(a.ir, b.ir))
        outcome = getattr(e.b, f"s{_WHOLE[op]}_with_overflow")(a.ir, b.ir)
        e.require(e.b.not_(e.b.extract_value(outcome, 1)), beyond_64_bits(op), a, b)
        return Value(INT, e.b.extract_value(outcome, 0))
    if op in (operator.floordiv, operator.mod):
        return _floor_division(e, op, a, b)
    if op in (operator.lshift, operator.rshift):
        return _shift(e, op, a, b)
    if op is operator.truediv:
        exact = e.b.and_(is_exact_as_float(e, a.ir), is_exact_as_float(e, b.ir))
        return e.branch(exact, lambda: _real_binary(e, op, a, b), lambda: host.borrow(e, op, [a, b], FLOAT), True)
    if op is operator.pow:
        whole = e.b.icmp_signed(">=", b.ir, I64(0))
        return e.branch(whole, lambda: _whole_power(e, a, b), lambda: _real_binary(e, op, a, b))
    raise Unsupported(f"applies {op.__name__} to numbers")


def _real_binary(e: Emitter, op: Any, a: Value, b: Value) -> Value:
    x, y = as_float(e, a), as_float(e, b)
    if op in _WHOLE:
        return Value(FLOAT, getattr(e.b, f"f{_WHOLE[op]}")(x, y))
    if op is operator.pow:
        return libm(e, "pow", op, a, b)
    if op not in (operator.truediv, operator.floordiv, operator.mod):
        return e.fail(op, a, b)
    if e.checked:
        e.require_eventually(e.b.fcmp_unordered("!=", y, F64(0.0)), op, a, b)
    if op is operator.truediv:
        return Value(FLOAT, e.b.fdiv(x, y))
    return run(
        e,
        twins.real_modulo if op is operator.mod else twins.real_floor_division,
        Value(FLOAT, x),
        Value(FLOAT, y),
    )


def _floor_division(e: Emitter, op: Any, a: Value, b: Value) -> Value:
    build, x, y = e.b, a.ir, b.ir
    if e.checked:
        e.require(build.icmp_signed("!=", y, I64(0)), op, a, b)
        wraps = build.and_(build.icmp_signed("==", x, I64(_SMALLEST)), build.icmp_signed("==", y, I64(-1)))
        if op is operator.floordiv:
            e.require(build.not_(wraps), beyond_64_bits(op), a, b)
        y = build.select(wraps, I64(1), y)
    remainder = build.srem(x, y)
    rounded_up = build.and_(
        build.icmp_signed("!=", remainder, I64(0)), build.icmp_signed("<", build.xor(remainder, y), I64(0))
    )
    if op is operator.mod:
        return Value(INT, build.select(rounded_up, build.add(remainder, y), remainder))
    return Value(INT, build.sub(build.sdiv(x, y), build.zext(rounded_up, I64)))


def _shift(e: Emitter, op: Any, a: Value, b: Value) -> Value:
    build = e.b
    if not e.checked:
        return Value(INT, (build.ashr if op is operator.rshift else build.shl)(a.ir, b.ir))
    e.require(build.icmp_signed(">=", b.ir, I64(0)), op, a, b)
    short = build.icmp_signed("<", b.ir, I64(64))
    count = build.select(short, b.ir, I64(63))
    if op is operator.rshift:
        return Value(INT, build.ashr(a.ir, count))
    shifted = build.shl(a.ir, count)
    intact = build.and_(short, build.icmp_signed("==", build.ashr(shifted, count), a.ir))
    e.require(build.or_(intact, build.icmp_signed("==", a.ir, I64(0))), beyond_64_bits(op), a, b)
    return Value(INT, shifted)


def _whole_power(e: Emitter, base: Value, exponent: Value) -> Value:
    return run(e, twins.whole_power, Value(INT, base.ir), Value(INT, exponent.ir))


def unary(e: Emitter, operand: Value, op: Any) -> Value:
    def apply(a: Value) -> Value:
        if a.type == t.NONE or (a.type == FLOAT and op is operator.invert):
            return e.fail(op, a)
        if isinstance(a.type, t.NumpyScalar) and a.type.info is np.float64:
            return e.pack(t.NumpyScalar, [apply(e.member(a, 0))], np.float64)
        if not is_number(a.type):
            raise Unsupported(f"applies {op.__name__} to {a.type}")
        if a.type == FLOAT:
            changed = e.external("llvm.fabs.f64", F64, a.ir) if op is abs else e.b.fneg(a.ir)
            return a if op is operator.pos else Value(FLOAT, changed)
        if op in (operator.pos, operator.invert):
            return Value(INT, a.ir if op is operator.pos else e.b.not_(a.ir))
        if e.checked:
            e.require(e.b.icmp_signed("!=", a.ir, I64(_SMALLEST)), beyond_64_bits(op), a)
        negated = e.b.neg(a.ir)
        return Value(INT, e.b.select(e.b.icmp_signed("<", a.ir, I64(0)), negated, a.ir) if op is abs else negated)

    return e.split(apply, operand)


def to_whole(e: Emitter, operand: Value, python: Callable[..., Any], intrinsic: str) -> Value:
    """`int`, `round`, `floor` and their like."""

    def apply(a: Value) -> Value:
        if is_whole(a.type):
            return Value(INT, a.ir)
        if a.type != FLOAT:
            return refuse_operands(e, python, a)
        rounded = e.external(f"llvm.{intrinsic}.f64", F64, a.ir)
        e.require(fits_int(e, rounded), beyond_64_bits(python), a)
        return Value(INT, e.b.fptosi(rounded, I64))

    return e.split(apply, operand)


def refuse_operands(e: Emitter, python: Callable[..., Any], *operands: Value) -> Value:
    """None where a number belongs raises as in Python; anything else does not compile."""
    if any(operand.type == t.NONE for operand in operands):
        return e.fail(python, *operands)
    raise Unsupported(f"calls {python.__name__} with {' and '.join(str(operand.type) for operand in operands)}")


def as_index(e: Emitter, operand: Value, python: Callable[..., Any], *operands: Value) -> Value:
    """The operand as an int. If it is some other number or None, `python(*operands)` raises."""

    def apply(a: Value) -> Value:
        if is_whole(a.type):
            return Value(INT, a.ir)
        if a.type in (FLOAT, t.NONE):
            return e.fail(python, *operands)
        raise Unsupported(f"uses {a.type} as an integer")

    return e.split(apply, operand)


@implements(operator.index)
def _index(e: Emitter, operand: Value, /) -> Value:
    return as_index(e, operand, operator.index, operand)


@implements(twins.remainder)
def _remainder(e: Emitter, x: Value, y: Value) -> Value:
    return Value(FLOAT, e.b.frem(x.ir, y.ir))


@truth.of(t.Bool)
def _same(e: Emitter, flag: Value) -> Value:
    return flag


@truth.of(t.Int, t.Text)
def _is_nonzero(e: Emitter, value: Value) -> Value:
    return e.flag(e.condition(value))


@truth.of(t.Float)
def _is_nonzero_real(e: Emitter, value: Value) -> Value:
    return e.flag(e.b.fcmp_unordered("!=", value.ir, F64(0.0)))
