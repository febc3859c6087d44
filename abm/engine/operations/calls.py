"""Calling functions, methods, closures, classes and generators."""

from __future__ import annotations

import dis
import enum
import inspect
import math
import operator
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from abm.agent import Agent
from abm.engine import host
from abm.engine import types as t
from abm.engine.operations import (
    agents,
    attributes,
    comparisons,
    constants,
    mappings,
    numbers,
    numpy_values,
    operators,
    records,
    storing,
    syntax,
    twins,
)
from abm.engine.operations.protocols import call, get_attribute, implements, rule_for
from abm.engine.reading import call_with_keywords
from abm.engine.refusal import Unsupported
from abm.engine.source import Source
from abm.engine.types import Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

Keywords = dict[str, Value]
_TAKE_ANY_NUMBER = (int, float, range, operator.index)
_COMPILABLE_FRAMEWORK = ("abm", "mesa", "random")
_INSTEAD = {
    **{f"numpy.{name}": f"Python's own {name}" for name in ("all", "any", "max", "min", "round", "sum")},
    **{f"numpy.arg{name}": f"{name} with a key" for name in ("max", "min")},
    **dict.fromkeys(["statistics.mean", "statistics.fmean"], "numpy.mean of a list, or sum and len"),
    "numpy.array": "a tuple or list",
    "numpy.linalg.norm": "math.hypot or math.dist",
}


class Nested(NamedTuple):
    source: Source
    stable: bool  # whether the variables that it captures can never change afterwards


def call_values(
    e: Emitter, callee: Value, *values: Value, keywords: tuple[str, ...] = (), starred: bool = False
) -> Value:
    count = len(values) - len(keywords)
    arguments, named = list(values[:count]), dict(zip(keywords, values[count:], strict=True))
    if not starred:
        return call(e, callee, arguments, named)

    def spread(last: Value) -> Value:
        if last.type == t.NONE:
            return e.fail(lambda items: print(*items), last)
        if not isinstance(last.type, t.Tuple):
            raise Unsupported(f"spreads {last.type} over a call's arguments")
        return call(e, callee, arguments[:-1] + e.unpack(last), named)

    return e.split(spread, arguments[-1])


@implements(call_with_keywords)
def _call_with_keywords(e: Emitter, callee: Value, arguments: Value, keywords: Value) -> Value:
    def apply(one: Value) -> Value:
        named = mappings.as_keywords(e, one)
        return call_values(e, callee, arguments, *named.values(), keywords=tuple(named), starred=True)

    return e.split(apply, keywords)


def make_function(e: Emitter, *captured: Value, code: types.CodeType) -> Value:
    outer = e.function.source
    instructions = list(dis.get_instructions(outer.code))
    loops = [range(i.argval, i.offset) for i in instructions if "BACKWARD" in i.opname]

    def is_stable(name: str) -> bool:
        stores = [i.offset for i in instructions if i.opname == "STORE_DEREF" and i.argval == name]
        once = len(stores) == 1 and name not in outer.parameters and not any(stores[0] in loop for loop in loops)
        return (not stores and not (outer.nested and name in outer.code.co_freevars)) or once

    nested = Nested(Source(outer.function, code), all(map(is_stable, code.co_freevars)))
    return e.pack(t.Closure, e.unpack(captured[0]) if captured else [], nested)


@call.of(t.Bound)
def _call_method(e: Emitter, method: Value, arguments: list[Value], keywords: Keywords) -> Value:
    return call(e, t.known(method.type.info), [e.member(method, 0), *arguments], keywords)


@call.of(t.Closure)
def _call_closure(e: Emitter, closure: Value, arguments: list[Value], keywords: Keywords) -> Value:
    source = closure.type.info.source
    cells = tuple(types.CellType() for _ in source.code.co_freevars)
    return _call_source(e, source, types.FunctionType(source.code, {}, closure=cells), arguments, keywords, closure)


@call.of(t.Part, t.AgentType)
def _call_object(e: Emitter, subject: Value, arguments: list[Value], keywords: Keywords) -> Value:
    if isinstance(subject.type, t.AgentType) or e.layout.definer(subject.type.cls, "__call__") is None:
        raise call.refuse(subject)
    return call(e, get_attribute(e, subject, name="__call__"), arguments, keywords)


@call.of(t.Constant)
def _call_constant(e: Emitter, callee: Value, arguments: list[Value], keywords: Keywords) -> Value:
    function = callee.type.value
    if any(value.type == t.NEVER for value in (*arguments, *keywords.values())):
        return t.nothing(t.NEVER)
    if (rule := rule_for(function)) is not None:
        if function in _TAKE_ANY_NUMBER or (
            getattr(function, "__module__", None) == "math" and function is not math.prod
        ):
            arguments = [numpy_values.plain(e, argument) for argument in arguments]
        try:
            inspect.signature(rule).bind(e, *arguments, **keywords)
        except TypeError:
            raise Unsupported(f"calls {function.__name__} with those arguments") from None
        return rule(e, *arguments, **keywords)
    if isinstance(function, operator.attrgetter | operator.itemgetter) and len(arguments) == 1 and not keywords:
        return operators.apply_getter(e, function, arguments[0])
    if isinstance(function, type):
        return _call_class(e, function, arguments, keywords)
    if getattr(function, "interpreted", False):
        return host.interpret(e, with_keywords(function, keywords), [*arguments, *keywords.values()])
    if inspect.isfunction(function):
        source = e.program.source_of(function)
        if source.users or (function.__module__ or "").partition(".")[0] in _COMPILABLE_FRAMEWORK:
            return _call_source(e, source, function, arguments, keywords)
    name = attributes.library_name(function)
    raise Unsupported(f"calls {name}" + (f" (use {_INSTEAD[name]})" if name in _INSTEAD else ""))


def with_keywords(function: Callable[..., Any], keywords: Keywords) -> Callable[..., Any]:
    """`function`, taking these keyword arguments by position, last."""
    names = tuple(keywords)
    if not names:
        return function
    return lambda *values: function(*values[: -len(names)], **dict(zip(names, values[-len(names) :], strict=True)))


def _call_class(e: Emitter, cls: type, arguments: list[Value], keywords: Keywords) -> Value:
    if issubclass(cls, Agent):
        return agents.give_birth(e, cls, arguments, keywords)
    if cls is types.NoneType and (arguments or keywords):  # from type() of an agent that may be None
        return e.fail(cls, t.known(None))
    if issubclass(cls, BaseException):
        return syntax.defer(e, with_keywords(cls, keywords), *arguments, *keywords.values())
    if issubclass(cls, enum.Enum) and not issubclass(cls, enum.Flag) and len(arguments) == 1 and not keywords:
        return e.split(lambda value: _member_with_value(e, cls, value), arguments[0])
    if records.is_record(cls):
        return records.create(e, cls, arguments, keywords)
    raise Unsupported(f"creates {attributes.library_name(cls)}")


def _member_with_value(e: Emitter, options: Any, value: Value) -> Value:
    member = t.Member(options)
    comparisons.require_standard(e, member, "_missing_")
    if value.type == member:
        return value
    if not numbers.is_whole(value.type) or any(type(one.value) is not int for one in options):
        raise Unsupported(f"looks up a {options.__name__} by {value.type}")
    if member.kind.by_value:
        return storing.fit(e, member.kind, value, lambda: e.fail(options, value))
    arms = [([one.value], lambda one=one: constants.literal(e, one)) for one in options]
    return e.switch(value.ir, arms, lambda: e.fail(options, value))


def _call_source(
    e: Emitter, source: Source, function: Any, arguments: list[Value], keywords: Keywords, closure: Any = None
) -> Value:
    code = source.code
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise Unsupported(f"calls {code.co_name}, which is async")
    values = _bind(e, source, function, arguments, keywords)
    if source.users and not code.co_name.startswith("<"):
        if any(value.type.contains(t.Generator, t.Iterator) for value in values):
            raise Unsupported(f"passes an iterator to {code.co_name} (pass a list)")
    values += e.unpack(closure) if closure is not None else []
    return e.pack(t.Generator, values, source) if source.generates else e.program.call(e, source, values)


def _bind(e: Emitter, source: Source, function: Any, arguments: list[Value], keywords: Keywords) -> list[Value]:
    """A value for each of the function's parameters, in the order of its variables."""
    if not keywords and len(arguments) == source.code.co_argcount == len(source.parameters):
        return list(arguments)
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise Unsupported(f"calls {source.code.co_name} wrongly: {error}") from None
    values = []
    for name in source.parameters:
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            values.append(e.pack(t.Tuple, given.get(name, ())))
        elif parameter.kind is parameter.VAR_KEYWORD:
            values.append(mappings.of_keywords(e, given.get(name, {})))
        elif name in given:
            values.append(given[name])
        elif parameter.kind is parameter.KEYWORD_ONLY:
            defaults = e.layout.watch_attribute(function, "__kwdefaults__")
            values.append(constants.entry(e, defaults, defaults, name, live=False))
        else:
            values.append(constants.literal(e, parameter.default))
    return values


@implements(twins.fold)
def _fold(e: Emitter, items: Value, total: Value, step: Value, done: Value) -> Value:
    def apply(one: Value) -> Value:
        if not isinstance(one.type, t.Generator):
            one = call(e, t.known(twins.each), [one], {})
        return e.program.call(e, one.type.info, [*e.unpack(one), total, step, done])

    return e.split(apply, items)
