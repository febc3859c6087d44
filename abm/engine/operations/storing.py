"""Reading and writing typed memory, with the checks that `abm.kinds` makes in the interpreter."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from abm import kinds
from abm.engine import types as t
from abm.engine.operations import numbers, numpy_values
from abm.engine.refusal import Unsupported
from abm.engine.types import F64, FLOAT, I1, I64, POINTER, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_F32 = ir.FloatType()
_CANNOT_MISLEAD = (t.Int, t.Float, t.Bool, t.Text, t.Member, t.AgentType, t.Tuple, t.List)


def type_of(e: Emitter, kind: kinds.Kind) -> t.Type:
    """The type that reading a field of this kind gives."""
    if isinstance(kind, kinds.Reference):
        return e.layout.agents_of(kind.accepts)
    if isinstance(kind, kinds.Choice):
        return t.Member(kind.options)
    if isinstance(kind, kinds.Maybe):
        return t.unify(type_of(e, kind.inner), t.NONE)
    by_class = {kinds.Truth: t.BOOL, kinds.Whole: t.INT, kinds.Real: FLOAT, kinds.Text: t.TEXT}
    return by_class[type(kind)]


def value_of(e: Emitter, kind: kinds.Kind, word: Any) -> Value:
    """What a word that is stored for this kind stands for."""
    if not isinstance(kind, kinds.Maybe):
        return Value(type_of(e, kind), word)
    of = type_of(e, kind.inner)
    absent = e.b.icmp_signed("==", word, I64(kind.ABSENT))
    return e.branch(absent, lambda: t.known(None), lambda: Value(of, e.b.bitcast(word, of.llvm)))


def _cell(e: Emitter, array: t.Array, index: Any) -> tuple[Any, Any, str]:
    dtype = array.kind.dtype
    of = (F64 if dtype.itemsize == 8 else _F32) if dtype.kind == "f" else ir.IntType(8 * dtype.itemsize)
    return e.offset(e.word(array.word, POINTER), index, of), of, array.region


def read(e: Emitter, array: t.Array, index: Any) -> Any:
    """An element, widened to a word."""
    stored = e.load(*_cell(e, array, index))
    if stored.type in (I64, F64):
        return stored
    dtype = array.kind.dtype
    if dtype.kind == "b":
        return e.b.zext(e.b.icmp_unsigned("!=", stored, stored.type(0)), I64)
    return e.b.fpext(stored, F64) if dtype.kind == "f" else (e.b.sext if dtype.kind == "i" else e.b.zext)(stored, I64)


def write(e: Emitter, array: t.Array, index: Any, word: Any) -> None:
    address, of, region = _cell(e, array, index)
    if word.type != of:
        word = e.b.fptrunc(word, of) if word.type == F64 else e.b.trunc(word, of)
    e.store(word, address, region)


def tag_of(e: Emitter, row: Any) -> Any:
    return read(e, e.layout.follow("_population", "tags"), row)


def among(e: Emitter, word: Any, codes: Any) -> Any:
    """Whether a word is one of a few codes."""
    codes = sorted(codes)
    if codes and codes[-1] - codes[0] == len(codes) - 1:
        return numbers.within(e, word, codes[0], codes[-1])
    found = I1(0)
    for code in codes:
        found = e.b.or_(found, e.b.icmp_signed("==", word, I64(code)))
    return found


def is_one_of(e: Emitter, agent: Value, classes: frozenset[type]) -> Any:
    """Whether this is an agent, living or removed, of one of these classes."""
    if agent.type.classes <= classes:
        return e.condition(agent)
    tag = e.external("llvm.abs.i64", I64, tag_of(e, agent.ir), I1(0))
    return among(e, tag, [e.layout.tags[cls] for cls in classes & agent.type.classes])


def fit(e: Emitter, kind: kinds.Kind, value: Value, reject: Callable[[], Value]) -> Value:
    """The value as a field of this kind holds it. `reject` raises for one that does not fit."""
    if isinstance(kind, kinds.Group):
        return e.split(lambda one: _fit_group(e, kind, one, reject), value)

    def apply(one: Value) -> Value:
        if isinstance(kind, kinds.Maybe):
            return _fit_maybe(e, kind, one, reject)
        outcome = _fit(e, kind, one)
        if outcome is None:
            if isinstance(one.type, _CANNOT_MISLEAD) or one.type == t.NONE or t.is_text(one.type):
                return reject()
            raise Unsupported(f"stores {one.type} where {kind.description} belongs")
        word, fits = outcome
        if fits is not None and e.checked:
            e.unless(fits, reject)
        return Value(type_of(e, kind), word)

    return e.split(apply, numpy_values.plain(e, value))


def _fit_maybe(e: Emitter, kind: kinds.Maybe, value: Value, reject: Callable[[], Value]) -> Value:
    """Its code, which `value_of` reads."""

    def code(fitted: Value) -> Value:
        word = e.b.bitcast(fitted.ir, I64)
        e.unless(e.b.icmp_signed("!=", word, I64(kind.ABSENT)), reject)
        return Value(t.INT, word)

    return t.known(kind.ABSENT) if value.type == t.NONE else e.split(code, fit(e, kind.inner, value, reject))


def _fit_group(e: Emitter, kind: kinds.Group, value: Value, reject: Callable[[], Value]) -> Value:
    def fit_part(part: kinds.Kind, present: kinds.Kind, item: Value) -> Value:
        # In a tuple that may be None, all the parts are None, or none is.
        return fit(e, part, fit(e, present, item, reject) if kind.optional else item, reject)

    if value.type == t.NONE and kind.optional:
        return e.pack(t.Tuple, [fit(e, part, value, reject) for part in kind.parts])
    if value.type == t.NONE or (isinstance(value.type, t.Tuple) and len(value.type.items) != len(kind.parts)):
        return reject()
    if not isinstance(value.type, t.Tuple):
        raise Unsupported(f"stores {value.type} where {kind.description} belongs")
    parts = map(fit_part, kind.parts, kind.present, e.unpack(value))
    return e.split(lambda *fitted: e.pack(t.Tuple, fitted), *parts)


def _fit(e: Emitter, kind: kinds.Kind, value: Value) -> tuple[Any, Any] | None:
    """The word to store and the condition for it to be right, or None if this type never fits."""
    b, of = e.b, value.type
    if isinstance(of, t.Member) and not of.kind.by_value and of.mixed_in is not object:
        if not isinstance(kind, kinds.Choice):
            raise Unsupported(f"stores {of} in a field of another type")
    if isinstance(kind, kinds.Whole) and numbers.is_whole(of):
        return value.ir, numbers.within(e, value.ir, kind.low, kind.high)
    if isinstance(kind, kinds.Whole) and of == FLOAT:
        whole = e.external("llvm.fptosi.sat.i64.f64", I64, value.ir)
        exact = b.and_(numbers.fits_int(e, value.ir), b.fcmp_ordered("==", b.sitofp(whole, F64), value.ir))
        return whole, b.and_(exact, numbers.within(e, whole, kind.low, kind.high))
    if isinstance(kind, kinds.Real) and numbers.is_number(of):
        real = numbers.as_float(e, value)
        if not kind.narrow:
            return real, None
        large = b.fcmp_ordered(">", e.external("llvm.fabs.f64", F64, real), F64(kind.high))
        return b.fpext(b.fptrunc(real, _F32), F64), b.not_(b.and_(large, numbers.is_finite(e, real)))
    if isinstance(kind, kinds.Text) and t.is_text(of):
        return e.convert(value, t.TEXT).ir, None
    if isinstance(kind, kinds.Choice):
        if of == t.Member(kind.options):
            return value.ir, None
        if kind.by_value and numbers.is_whole(of):
            return value.ir, among(e, value.ir, kind.members)
    if isinstance(kind, kinds.Reference):
        if of == t.NONE:
            return I64(0), None
        if isinstance(of, t.AgentType):
            accepted = e.layout.agents_of(kind.accepts).classes
            return value.ir, b.or_(b.not_(e.condition(value)), is_one_of(e, value, accepted))
    return None
