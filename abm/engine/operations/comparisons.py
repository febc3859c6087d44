"""Equality, order, identity and membership."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from abm.engine import host
from abm.engine import types as t
from abm.engine.operations import numbers, numpy_values, twins
from abm.engine.operations.protocols import Protocol, get_attribute, run, truth
from abm.engine.refusal import Unsupported
from abm.engine.types import FLOAT, I64, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_SYMBOLS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}
OPERATORS = {*_SYMBOLS, operator.is_, operator.is_not, operator.contains}
keys_of = Protocol("looks for a key in {}")
_ORDINARY = (t.Int, t.Float, t.Bool, t.Text, t.Member, t.AgentType, t.Tuple, t.List)


def negation(e: Emitter, value: Value) -> Value:
    flag = truth(e, value)
    if flag.type == t.NEVER:
        return flag
    return Value(t.BOOL, e.b.xor(flag.ir, I64(1))) if flag.type.known is None else t.known(not flag.type.known)


def require_standard(e: Emitter, of: t.Type, *methods: str) -> None:
    """Refuse agents, enums and objects whose class has its own version of one of these special methods."""
    classes: Any = ()
    if isinstance(of, t.Tuple) and of.info is not None:
        classes = [of.info]
    elif isinstance(of, t.AgentType | t.Part | t.Member):
        classes = of.classes if isinstance(of, t.AgentType) else [of.cls if isinstance(of, t.Part) else of.kind.options]
    for cls in classes:
        for method in methods:
            base = e.layout.definer(cls, method)
            if base is not None and base.__module__ not in ("builtins", "enum", "abm.agent", "abm.model"):
                e.layout.class_attribute(cls, method)
                raise Unsupported(f"relies on {base.__name__}.{method}")


def compare(e: Emitter, left: Value, right: Value, op: Any) -> Value:
    if op is operator.contains:
        return e.split(lambda container: _contains(e, container, right), left)
    if op in (operator.is_, operator.is_not):
        same = e.split(lambda a, b: _identical(e, a, b), left, right)
        return same if op is operator.is_ else negation(e, same)
    return e.split(lambda a, b: _compare(e, a, b, op), left, right)


def _same_word(e: Emitter, a: Value, b: Value) -> Value:
    common = t.unify(a.type, b.type)
    return e.flag(e.b.icmp_unsigned("==", e.convert(a, common).ir, e.convert(b, common).ir))


def _identical(e: Emitter, a: Value, b: Value) -> Value:
    pair = a.type, b.type
    if all(isinstance(of, t.AgentType) or of == t.NONE for of in pair) and pair != (t.NONE, t.NONE):
        same = _same_word(e, a, b)
        return same if t.NONE in pair else Value(t.BOOL, e.external("llvm.expect.i64", I64, same.ir, I64(0)))
    if all(isinstance(of, t.Bool) for of in pair) or (isinstance(a.type, t.Member) and a.type == b.type):
        return _same_word(e, a, b)
    if all(isinstance(of, t.List) for of in pair):
        comparable = a.type == b.type or not any(isinstance(of, t.FieldList) for of in pair)
        return e.flag(e.b.icmp_unsigned("==", a.ir, b.ir)) if comparable else t.known(False)
    # Whether two equal numbers or strings are one object is an accident of the interpreter.
    singular = (t.Constant, t.Part, t.AgentType, t.Bool, t.Member)
    if any(isinstance(of, singular) and not t.is_text(of) for of in pair):
        copies: tuple[type, ...] = (t.Deferred, t.Bound, t.Table, t.NumpyArray)
        if any(isinstance(of, t.Constant | t.Part) for of in pair):  # which a record may be a copy of
            copies += (t.Composite,)
        if t.NONE in pair or not any(isinstance(of, copies) for of in pair):
            return t.known(a.type == b.type)
    raise Unsupported(f"compares {a.type} and {b.type} with `is` (use ==)")


def _compare(e: Emitter, a: Value, b: Value, op: Any) -> Value:
    for value in a, b:
        require_standard(e, value.type, "__eq__", "__ne__", f"__{op.__name__}__")
    if numbers.is_number(a.type) and numbers.is_number(b.type):
        return _compare_numbers(e, a, b, op)
    if any(isinstance(value.type, t.NumpyScalar) for value in (a, b)):
        return numpy_values.combine(e, op, a, b, _compare_numbers)
    if isinstance(a.type, t.Tuple) and isinstance(b.type, t.Tuple):
        return _compare_tuples(e, e.unpack(a), e.unpack(b), op)
    if op in (operator.eq, operator.ne):
        equal = _equal(e, a, b)
        return equal if op is operator.eq else negation(e, equal)
    if t.NONE in (a.type, b.type) or all(isinstance(v.type, t.AgentType) for v in (a, b)):
        return e.fail(op, a, b)
    raise Unsupported(f"compares {a.type} and {b.type} with {_SYMBOLS[op]}")


def _compare_numbers(e: Emitter, a: Value, b: Value, op: Any) -> Value:
    if FLOAT not in (a.type, b.type):
        return e.flag(e.b.icmp_signed(_SYMBOLS[op], a.ir, b.ir))

    def as_floats() -> Value:
        test = e.b.fcmp_unordered if op is operator.ne else e.b.fcmp_ordered
        return e.flag(test(_SYMBOLS[op], numbers.as_float(e, a), numbers.as_float(e, b)))

    if a.type == b.type:
        return as_floats()
    exact = numbers.is_exact_as_float(e, (b if a.type == FLOAT else a).ir)
    return e.branch(exact, as_floats, lambda: host.borrow(e, op, [a, b], t.BOOL), likely=True)


def _compare_tuples(e: Emitter, a: list[Value], b: list[Value], op: Any) -> Value:
    if not a or not b:
        return t.known(op(len(a), len(b)))
    return e.choose(
        truth(e, run(e, twins.same, a[0], b[0])),
        lambda: _compare_tuples(e, a[1:], b[1:], op),
        lambda: compare(e, a[0], b[0], op),
    )


def _equal(e: Emitter, a: Value, b: Value) -> Value:
    pair = a.type, b.type
    if all(isinstance(of, t.Constant) for of in pair):
        if all(of.value is None or isinstance(of.value, str | type) for of in pair):
            return t.known(a.type.value == b.type.value)
    elif all(map(t.is_text, pair)):
        return _same_word(e, a, b)
    elif all(isinstance(of, t.List) for of in pair):
        return run(e, twins.equal_lists, a, b)
    elif any(isinstance(of, t.Member) and of.mixed_in not in (object, int) for of in pair) and a.type != b.type:
        if t.NONE in pair:
            return t.known(False)
        if any(map(t.is_text, pair)) and all(t.is_text(of) or _holds_text(of) for of in pair):
            return _equal(e, *(v if t.is_text(v.type) else get_attribute(e, v, name="value") for v in (a, b)))
    elif all(isinstance(of, (*_ORDINARY, t.Part)) or of == t.NONE or t.is_text(of) for of in pair):
        # What remains is equal only to itself, or is of two types that are never equal.
        unique = any(isinstance(of, t.AgentType | t.Member | t.Part) for of in pair)
        return _identical(e, a, b) if unique else t.known(False)
    raise Unsupported(f"compares {a.type} and {b.type}")


def _holds_text(of: t.Type) -> bool:
    return isinstance(of, t.Member) and issubclass(of.kind.options, str)


def _contains(e: Emitter, container: Value, wanted: Value) -> Value:
    if container.type == t.NONE:
        return e.fail(lambda items, item: item in items, container, wanted)
    if type(container.type) in keys_of.rules:
        container = keys_of(e, container, wanted)
    if isinstance(container.type, t.Tuple | t.Table):

        def search(items: list[Value]) -> Value:
            if not items:
                return t.known(False)
            found = truth(e, run(e, twins.same, items[0], wanted))
            return e.choose(found, lambda: t.known(True), lambda: search(items[1:]))

        if len(container.type.items) <= 16 or container.type.info in (set, frozenset):
            return search(e.unpack(container))
    if isinstance(container.type, t.Array) and container.type.ndim > 1:
        raise Unsupported("searches an array of several dimensions")
    return run(e, twins.contains, container, wanted)
