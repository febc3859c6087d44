"""Python's built-in functions."""

from __future__ import annotations

import functools
import inspect
import operator
import types
import typing
from typing import TYPE_CHECKING, Any

from abm.engine import host
from abm.engine import types as t
from abm.engine.operations import (
    agents,
    calls,
    comparisons,
    mappings,
    mathematics,
    numbers,
    numpy_values,
    records,
    storing,
    syntax,
    twins,
)
from abm.engine.operations.protocols import get_attribute, implements, length, run, set_attribute, truth
from abm.engine.refusal import Unsupported
from abm.engine.types import FLOAT, INT, Value
from abm.fields import Field

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_CLASSES: dict[Any, type] = {
    t.Int: int,
    t.Float: float,
    t.Bool: bool,
    t.Text: str,
    t.Tuple: tuple,
    t.List: list,
    t.Range: range,
    mappings.Dict: dict,
}


def _through(twin: Any, e: Emitter, /, *arguments: Value, **keywords: Value) -> Value:
    return run(e, twin, *arguments, **keywords)


for _builtin, _twin in {
    sum: twins.sum_,
    any: twins.any_,
    all: twins.all_,
    sorted: twins.sorted_,
    list: twins.listed,
}.items():
    implements(_builtin)(functools.partial(_through, _twin))

implements(len)(lambda e, items, /: length(e, items))
implements(bool)(lambda e, value, /: truth(e, value))
implements(abs)(lambda e, number, /: numbers.unary(e, number, abs))
implements(int)(lambda e, number, /: numbers.to_whole(e, number, int, "trunc"))
implements(pow)(lambda e, base, exp: syntax.binary(e, base, exp, operator.pow))
implements(typing.cast)(lambda e, typ, val: val)
implements(dict)(lambda e, /, **items: mappings.of_keywords(e, items))
implements(repr)(lambda e, value, /: syntax.defer(e, repr, value))
implements(str)(lambda e, value, /: value if t.is_text(value.type) else syntax.defer(e, str, value))


@implements(str.format)
def _format(e: Emitter, /, *arguments: Value, **keywords: Value) -> Value:
    return syntax.defer(e, calls.with_keywords(str.format, keywords), *arguments, *keywords.values())


@implements(print)
def _print(e: Emitter, /, *arguments: Value, **keywords: Value) -> Value:
    values = [*arguments, *keywords.values()]
    for value in values:
        if value.type.contains(t.Generator, t.Iterator, t.Bound, t.Closure, t.Super, t.AgentsByClass):
            raise Unsupported(f"prints {value.type}")
    return host.interpret(e, calls.with_keywords(print, keywords), values)


@implements(tuple)
def _tuple(e: Emitter, items: Value, /) -> Value:
    def apply(one: Value) -> Value:
        if one.type == t.NONE:
            return e.fail(tuple, one)
        if not isinstance(one.type, t.Tuple):
            raise Unsupported(f"makes a tuple of {one.type}, whose length is not fixed")
        return e.pack(t.Tuple, e.unpack(one))

    return e.split(apply, items)


@implements(float)
def _float(e: Emitter, value: Value, /) -> Value:
    def apply(one: Value) -> Value:
        if numbers.is_number(one.type):
            return Value(FLOAT, numbers.as_float(e, one))
        if isinstance(one.type, t.Constant) and str(one.type.value).lower().lstrip("+-") in ("inf", "nan"):
            return t.known(float(one.type.value))
        return numbers.refuse_operands(e, float, one)

    return e.split(apply, value)


def _round(e: Emitter, number: Value, ndigits: Value | None = None) -> Value:
    if ndigits is None or ndigits.type == t.NONE:
        return numbers.to_whole(e, numpy_values.plain(e, number), round, "roundeven")
    if isinstance(number.type, t.NumpyScalar):
        return numpy_values.ask_numpy(e, round, number, ndigits)
    return run(e, _round_to_digits, number, ndigits)


def _round_to_digits(number: Any, ndigits: Any) -> Any:
    return round(number, ndigits)


def _divmod(e: Emitter, a: Value, b: Value) -> Value:
    if e.checked:
        e.require(e.condition(truth(e, b)), divmod, a, b)
    return e.pack(t.Tuple, [numbers.binary(e, op, a, b) for op in (operator.floordiv, operator.mod)])


implements(round)(_round)
mathematics.on_numbers(divmod, 2, _divmod)
mathematics.on_numbers(
    _round_to_digits,
    2,
    lambda e, x, digits: host.borrow(e, round, [x, digits], FLOAT if x.type == FLOAT else INT),
)


def _extreme(
    python: Any,
    e: Emitter,
    first: Value,
    /,
    *others: Value,
    key: Value | None = None,
    default: Value | None = None,
) -> Value:
    if others and key is None and default is None:
        op = operator.gt if python is max else operator.lt

        def better(best: Value, other: Value) -> Value:
            return e.choose(truth(e, comparisons.compare(e, other, best, op)), lambda: other, lambda: best)

        return functools.reduce(better, others, first)
    items = e.pack(t.Tuple, [first, *others]) if others else first
    found = run(e, twins.extreme, items, key or t.known(None), t.known(python is max))
    return _found_or(e, found, default, lambda: python([]))


implements(min)(functools.partial(_extreme, min))
implements(max)(functools.partial(_extreme, max))


def _found_or(e: Emitter, found: Value, default: Value | None, python: Any) -> Value:
    return e.split(lambda one: e.member(one, 0) if one.type != t.NONE else default or e.fail(python), found)


@implements(next)
def _next(e: Emitter, items: Value, default: Value | None = None, /) -> Value:
    if not isinstance(items.type, t.Generator) and getattr(items.type, "info", None) not in (map, filter):
        raise Unsupported(f"calls next on {items.type}")
    return _found_or(e, run(e, twins.first, items), default, lambda: next(iter(())))


def _class_of(of: t.Type) -> Any:
    match of:
        case t.Part():
            return of.cls
        case t.Member():
            return of.kind.options
        case t.Constant():
            return type(of.value)
        case t.Table() | t.NumpyScalar():
            return of.info
        case mappings.View():
            return type(of.info({}))
        case t.Tuple() | records.Instance() if of.info is not None:
            return of.info
    if type(of) not in _CLASSES:
        raise Unsupported(f"asks for the class of {of}")
    return _CLASSES[type(of)]


@implements(type)
def _type(e: Emitter, value: Value, /) -> Value:
    def apply(one: Value) -> Value:
        if isinstance(one.type, t.AgentType):
            return agents.dispatch(e, one, lambda cls: cls, lambda _, cls: t.known(cls), lambda: t.known(type(None)))
        return t.known(_class_of(one.type))

    return e.split(apply, value)


def _named_classes(of: Any) -> Any:
    if isinstance(of, t.Tuple):
        return tuple(map(_named_classes, of.items))
    if isinstance(of, t.Constant) and isinstance(of.value, type | types.UnionType):
        return of.value
    raise Unsupported(f"uses {of} where a class belongs")


@implements(isinstance)
def _isinstance(e: Emitter, value: Value, classes: Value, /) -> Value:
    def apply(one: Value, named: Value) -> Value:
        wanted = _named_classes(named.type)
        if isinstance(one.type, t.AgentType):
            found = storing.is_one_of(e, one, e.layout.agents_of(lambda cls: issubclass(cls, wanted)).classes)
            return e.flag(e.b.or_(found, e.b.not_(e.condition(one))) if isinstance(None, wanted) else found)
        if wanted is list and isinstance(one.type, t.Generator | t.Iterator | t.AgentQuery | t.Array):
            return t.known(False)
        return t.known(issubclass(list if isinstance(one.type, t.FieldList) else _class_of(one.type), wanted))

    return e.split(apply, value, classes)


@implements(issubclass)
def _issubclass(e: Emitter, cls: Value, classes: Value, /) -> Value:
    return e.split(lambda a, b: t.known(issubclass(_named_classes(a.type), _named_classes(b.type))), cls, classes)


def _name(name: Value) -> str:
    if not isinstance(name.type, t.Constant) or not isinstance(name.type.value, str):
        raise Unsupported("chooses an attribute by a name that is not written out")
    return name.type.value


@implements(hasattr)
def _hasattr(e: Emitter, subject: Value, name: Value, /) -> Value:
    if not isinstance(subject.type, t.AgentType):
        raise Unsupported(f"calls hasattr on {subject.type}")
    key = _name(name)
    for cls in subject.type.classes:
        if e.layout.has_undeclared(cls, key) or inspect.isdatadescriptor(e.layout.class_attribute(cls, key)):
            if not isinstance(e.layout.class_attribute(cls, key), Field):
                raise Unsupported(f"calls hasattr for {key}, which is not a field, method or constant")
    if key in ("model", "unique_id") or hasattr(None, key):
        raise Unsupported(f"calls hasattr for {key}")

    def arm(agent: Value, cls: Any) -> Value:
        if key in cls._fields:
            get_attribute(e, agent, name=key)  # raises for a removed agent
        return t.known(True)

    return agents.dispatch(e, subject, lambda cls: e.layout.definer(cls, key), arm, lambda: t.known(False))


@implements(getattr)
def _getattr(e: Emitter, subject: Value, name: Value, default: Value | None = None, /) -> Value:
    if default is None:
        return get_attribute(e, subject, name=_name(name))
    return e.choose(_hasattr(e, subject, name), lambda: get_attribute(e, subject, name=_name(name)), lambda: default)


@implements(setattr)
def _setattr(e: Emitter, subject: Value, name: Value, value: Value, /) -> Value:
    return set_attribute(e, subject, value, name=_name(name))
