"""Lists. One is three words in the arena: the address of its elements, its length and its capacity."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from abm.engine import arena
from abm.engine import types as t
from abm.engine.inference import Widen
from abm.engine.operations import numbers, sequences, twins
from abm.engine.operations.protocols import element, get_attribute, implements, length, run, set_item
from abm.engine.refusal import Unsupported
from abm.engine.types import I1, I64, INT, POINTER, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

HEADER_WORDS = 3
_DATA, _LENGTH, _CAPACITY = range(HEADER_WORDS)
_FIRST_CAPACITY = 16


def _get(e: Emitter, items: Value, word: int) -> Any:
    return e.load(e.offset(items.ir, word), POINTER if word == _DATA else I64, arena.REGION)


def _set(e: Emitter, items: Value, word: int, value: Any) -> None:
    e.store(value, e.offset(items.ir, word), arena.REGION)


def _address(e: Emitter, items: Value, index: Any) -> Any:
    return e.offset(_get(e, items, _DATA), index, items.type.element.llvm)


def with_header(e: Emitter, of: t.List, memory: Any, count: Any, capacity: Any) -> Value:
    """The list whose elements follow its header in `memory`."""
    items = Value(of, memory)
    for word, value in enumerate([e.offset(memory, HEADER_WORDS), count, capacity]):
        _set(e, items, word, value)
    return items


def fresh(e: Emitter, of: t.Type, origins: frozenset[Any] = frozenset()) -> Value:
    memory = arena.allocate(e, I64(HEADER_WORDS + _FIRST_CAPACITY * of.words))
    return with_header(e, t.List(of, origins), memory, I64(0), I64(_FIRST_CAPACITY))


def _general(e: Emitter, of: Any) -> t.Type:
    """The element type for a value: wide enough that its like can be added later."""
    if isinstance(of, t.Union):
        return t.unify(*(_general(e, member) for member in of.members))
    if isinstance(of, t.Composite):
        return type(of)((_general(e, item) for item in of.items), of.info)
    if isinstance(of, t.AgentType):
        return e.layout.any_agent
    if of.contains(t.Generator, t.Iterator, t.Closure):
        raise Unsupported(f"puts {of} in a list")
    return t.BOOL if isinstance(of, t.Bool) else t.TEXT if t.is_text(of) else of


def build_list(e: Emitter, *values: Value, origin: Any) -> Value:
    of = t.unify(e.function.list_elements.get(origin, t.NEVER), *(_general(e, value.type) for value in values))
    items = fresh(e, of, frozenset([(e.function, origin)]))
    for value in values:
        _append(e, items, value)
    return items


def anonymous(e: Emitter, value: Value) -> Value:
    """The value without its lists' origins, which mean nothing once their function has returned."""

    def stripped(of: Any) -> t.Type:
        if isinstance(of, t.List):
            return t.List(stripped(of.element), frozenset(o for o in of.origins if o[0] is not e.function))
        if isinstance(of, t.Union):
            return of  # stripping might merge its members, and so change its layout
        return type(of)(map(stripped, of.items), of.info) if isinstance(of, t.Record) else of

    return Value(stripped(value.type), value.ir) if value.type.contains(t.List) else value


def _fitted(e: Emitter, items: Value, value: Value) -> Any:
    of = items.type
    if t.unify(of.element, value.type) != of.element:
        if not of.origins or not all(e.program.is_typing(function) for function, _ in of.origins):
            raise Unsupported(f"adds {value.type} to a list that was made elsewhere to hold other things")
        raise Widen(of.origins, t.unify(of.element, _general(e, value.type)))
    return e.convert(value, of.element).ir


@length.of(t.List)
def _length(e: Emitter, items: Value) -> Value:
    return Value(INT, _get(e, items, _LENGTH))


@element.of(t.List)
def _element(e: Emitter, items: Value, index: Any) -> Value:
    of = items.type.element
    return Value(of, e.load(_address(e, items, index), of.llvm, arena.REGION)) if of.words else t.nothing(of)


@set_item.of(t.List)
def _set_item(e: Emitter, items: Value, index: Value, value: Value) -> Value:
    operands = items, index, value
    whole = numbers.as_index(e, index, operator.setitem, *operands)
    if whole.type == t.NEVER:
        return whole
    position = sequences.checked_position(e, whole.ir, _get(e, items, _LENGTH), operator.setitem, *operands)
    e.store(_fitted(e, items, value), _address(e, items, position), arena.REGION)
    return t.known(None)


@implements(list.append)
def _append(e: Emitter, items: Value, value: Value, /) -> Value:
    b, stored, words = e.b, _fitted(e, items, value), items.type.element.words
    count = _get(e, items, _LENGTH)

    def grow() -> None:
        capacity = b.add(b.mul(count, I64(2)), I64(_FIRST_CAPACITY))
        data = arena.allocate(e, b.mul(capacity, I64(words)))
        size = b.mul(count, I64(8 * words))
        copy = e.external("llvm.memcpy.p0.p0.i64", ir.VoidType(), data, _get(e, items, _DATA), size, I1(0))
        e.effects.note_access(copy, arena.REGION, writes=True)
        _set(e, items, _DATA, data)
        _set(e, items, _CAPACITY, capacity)

    e.unless(b.icmp_signed("<", count, _get(e, items, _CAPACITY)), grow)
    e.store(stored, _address(e, items, count), arena.REGION)
    _set(e, items, _LENGTH, b.add(count, I64(1)))
    return t.known(None)


@implements(list.pop)
def _pop(e: Emitter, items: Value, index: Value | None = None, /) -> Value:
    count = _get(e, items, _LENGTH)
    whole = run(e, operator.index, index or t.known(-1))
    if whole.type == t.NEVER:
        return whole
    position = e.b.select(e.b.icmp_signed("<", whole.ir, I64(0)), e.b.add(whole.ir, count), whole.ir)
    e.require(e.b.icmp_unsigned("<", position, count), list.pop, items, whole)
    taken = _element(e, items, position)
    if index is not None:
        run(e, twins.close_gap, items, Value(INT, position))
    _set(e, items, _LENGTH, e.b.sub(count, I64(1)))
    return taken


def _find(e: Emitter, items: Value, wanted: Value, python: Any) -> Value:
    position = run(e, twins.position, items, wanted)
    e.require(e.b.icmp_signed(">=", position.ir, I64(0)), python, items, wanted)
    return position


@implements(list.index)
def _index(e: Emitter, items: Value, wanted: Value, /) -> Value:
    return _find(e, items, wanted, lambda found, item: found.index(item))


@implements(list.remove)
def _remove(e: Emitter, items: Value, wanted: Value, /) -> Value:
    _pop(e, items, _find(e, items, wanted, list.remove))
    return t.known(None)


@implements(list.clear)
def _clear(e: Emitter, items: Value, /) -> Value:
    _set(e, items, _LENGTH, I64(0))
    return t.known(None)


_METHODS: dict[str, Any] = {
    **{name: getattr(list, name) for name in ("append", "pop", "index", "remove", "clear")},
    **{name: getattr(twins, name) for name in ("extend", "sort", "reverse", "count")},
    "copy": twins.listed,
}


@get_attribute.of(t.List, t.Table)
def method(e: Emitter, items: Value, name: str) -> Value:
    if name not in (_METHODS if isinstance(items.type, t.List) else ("index", "count")):
        raise get_attribute.refuse(items, name=name)
    return e.pack(t.Bound, [items], _METHODS[name])
