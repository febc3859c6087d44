"""Loops. An iterator's `info` says what it walks: a sequence (None), agents, or the built-in that made it."""

from __future__ import annotations

import enum
import operator
from typing import TYPE_CHECKING, Any

from abm.engine import types as t
from abm.engine.operations import numbers, sequences, twins
from abm.engine.operations.protocols import call, element, get_attribute, implements, length, run, truth
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, INT, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


def _iterator(e: Emitter, info: Any, before_first: Any, *parts: Value) -> Value:
    counter = e.local(I64)
    t.store_at(e.b, before_first, counter)
    return e.pack(t.Iterator, [Value(t.Counter(), counter), *parts], info)


def _sequence(e: Emitter, items: Value) -> Value:
    if isinstance(items.type, t.Constant) and isinstance(items.type.value, enum.EnumType):
        if not issubclass(items.type.value, enum.Flag):
            member = t.Member(items.type.value)
            return e.pack(t.Tuple, [Value(member, I64(code)) for code in member.kind.members])
    if isinstance(items.type, t.Generator):
        raise Unsupported("loops over a generator (use a list, or sum, any, all, min, max or next)")
    if type(items.type) not in element.rules:
        raise element.refuse(items)
    sequences.require_ordered(items)
    return items


def iterate(e: Emitter, subject: Value) -> Value:
    def apply(items: Value) -> Value:
        if items.type == t.NONE:
            return e.fail(iter, items)
        if isinstance(items.type, t.Iterator):
            return items
        if isinstance(items.type, t.AgentQuery):
            population = t.nothing(e.layout.follow("_population"))
            return _iterator(e, items.type, I64(0), population, get_attribute(e, population, name="rows"))
        return _iterator(e, None, I64(-1), _sequence(e, items))

    return e.split(apply, subject)


def advance(e: Emitter, subject: Value) -> Value:
    """Move an iterator on. Returns whether there is an element there."""

    def apply(iterator: Value) -> Value:
        info, (counter, *parts) = iterator.type.info, e.unpack(iterator)
        index = e.b.add(e.b.load(counter.ir, typ=I64), I64(-1 if info is reversed else 1))
        if isinstance(info, t.AgentQuery):
            arguments = [t.known(info.cls), t.known(info.exact), Value(INT, index), parts[1]]
            index = call(e, get_attribute(e, parts[0], name="next_member"), arguments, {}).ir
        t.store_at(e.b, index, counter.ir)
        if info in (map, filter) and e.function.source.users and not _is_stable(parts[1].type):
            raise Unsupported(f"gives {info.__name__} a lambda whose variables change (use a comprehension)")
        if info in (enumerate, map):
            return advance(e, parts[0])
        if info is filter:
            return run(e, twins.skip_to_match, *parts)
        if info is zip:
            return _advance_together(e, parts[0], parts[1:])
        if isinstance(parts[0].type, t.Tuple | t.Table) and not parts[0].type.items:
            return t.known(False)
        end = parts[1] if isinstance(info, t.AgentQuery) else length(e, parts[0])
        return e.flag((e.b.icmp_unsigned if info is reversed else e.b.icmp_signed)("<", index, end.ir))

    return e.split(apply, subject)


def _advance_together(e: Emitter, strict: Value, iterators: list[Value]) -> Value:
    def rest(position: int, going: bool) -> Value:
        """The others must do as the first did."""
        if position == len(iterators):
            return t.known(going)

        def uneven() -> None:
            list(zip(*[[0] * going] * position, [0] * (not going), strict=True))

        def differs() -> Value:
            return e.choose(strict, lambda: e.fail(uneven), lambda: t.known(False))

        def agrees() -> Value:
            return rest(position + 1, going)

        return e.choose(advance(e, iterators[position]), *((agrees, differs) if going else (differs, agrees)))

    def ended() -> Value:
        return e.choose(strict, lambda: rest(1, False), lambda: t.known(False))

    return e.choose(advance(e, iterators[0]), lambda: rest(1, True), ended)


def current(e: Emitter, subject: Value) -> Value:
    def apply(iterator: Value) -> Value:
        info, (counter, *parts) = iterator.type.info, e.unpack(iterator)
        index = e.b.load(counter.ir, typ=I64)
        if isinstance(info, t.AgentQuery):
            return Value(e.layout.agents_of(lambda c: c is info.cls if info.exact else issubclass(c, info.cls)), index)
        if info in (map, filter):
            return e.split(lambda item: call(e, parts[1], [item], {}) if info is map else item, current(e, parts[0]))
        if info is enumerate:
            values = [numbers.binary(e, operator.add, parts[1], Value(INT, index)), current(e, parts[0])]
        elif info is zip:
            values = [current(e, part) for part in parts[1:]]
        else:
            return element(e, parts[0], index)
        return t.nothing(t.NEVER) if any(value.type == t.NEVER for value in values) else e.pack(t.Tuple, values)

    return e.split(apply, subject)


@implements(enumerate)
def _enumerate(e: Emitter, iterable: Value, start: Value | None = None) -> Value:
    first = run(e, operator.index, start or t.known(0))
    return e.split(lambda *parts: _iterator(e, enumerate, I64(-1), *parts), iterate(e, iterable), first)


@implements(zip)
def _zip(e: Emitter, first: Value, /, *others: Value, strict: Value | None = None) -> Value:
    parts = [truth(e, strict or t.known(False)), *(iterate(e, one) for one in (first, *others))]
    if any(_is_made_by(part.type, map, filter) for part in parts):
        raise Unsupported("zips a map or filter (make a list of it first)")
    return e.split(lambda *each: _iterator(e, zip, I64(0), *each), *parts)


@implements(map)
def _map(e: Emitter, function: Value, items: Value, /) -> Value:
    return e.split(lambda inner: _iterator(e, map, I64(0), inner, function), iterate(e, items))


@implements(filter)
def _filter(e: Emitter, function: Value, items: Value, /) -> Value:
    if _is_made_by(items.type, map):  # whose function would be called twice for each item
        raise Unsupported("filters a map (use a comprehension)")
    return e.split(lambda inner: _iterator(e, filter, I64(0), inner, function), iterate(e, items))


def _is_made_by(of: t.Type, *makers: type) -> bool:
    return (isinstance(of, t.Iterator) and of.info in makers) or any(_is_made_by(item, *makers) for item in of.items)


def _is_stable(function: t.Type) -> bool:
    return all(of.info.stable for of in t.members_of(function) if isinstance(of, t.Closure))


@implements(reversed)
def _reversed(e: Emitter, sequence: Value, /) -> Value:
    def apply(items: Value) -> Value:
        if items.type == t.NONE:
            return e.fail(reversed, items)
        items = _sequence(e, items)
        return _iterator(e, reversed, length(e, items).ir, items)

    return e.split(apply, sequence)
