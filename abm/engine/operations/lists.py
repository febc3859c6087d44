"""Lists. One is three words in the arena: the address of its elements, its length and its capacity."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from abm.engine import arena
from abm.engine import types as t
from abm.engine.inference import Widen
from abm.engine.operations import numbers, sequences, twins
from abm.engine.operations.protocols import Protocol, element, get_attribute, implements, length, run, set_item
from abm.engine.refusal import Unsupported
from abm.engine.types import I1, I64, INT, POINTER, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

HEADER_WORDS = 3
_DATA, _LENGTH, _CAPACITY = range(HEADER_WORDS)
_FIRST_CAPACITY = 16

# With `length` and `element`, all that depends on where a list is kept. None of them checks an index.
fitted = Protocol("adds to {}")  # a value as an item
put = Protocol("assigns to an item of {}")  # a fitted value
reserve = Protocol("adds to {}")  # room for a length
set_length = Protocol("changes the length of {}")  # within its room
shift = Protocol("moves the items of {}")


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
        if type(of) is t.List:
            return t.List(stripped(of.element), frozenset(o for o in of.origins if o[0] is not e.function))
        if isinstance(of, t.Union):
            return of  # stripping might merge its members, and so change its layout
        return type(of)(map(stripped, of.items), of.info) if isinstance(of, t.Record) else of

    return Value(stripped(value.type), value.ir) if value.type.contains(t.List) else value


@fitted.of(t.List)
def _fitted(e: Emitter, items: Value, value: Value) -> Value:
    of = items.type
    if t.unify(of.element, value.type) != of.element:
        if not of.origins or not all(e.program.is_typing(function) for function, _ in of.origins):
            raise Unsupported(f"adds {value.type} to a list that was made elsewhere to hold other things")
        raise Widen(of.origins, t.unify(of.element, _general(e, value.type)))
    return e.convert(value, of.element)


@length.of(t.List)
def _length(e: Emitter, items: Value) -> Value:
    return Value(INT, _get(e, items, _LENGTH))


@reserve.of(t.List)
def _reserve(e: Emitter, items: Value, count: Any) -> Value:
    b, words = e.b, items.type.element.words

    def grow() -> None:
        capacity = b.add(b.mul(count, I64(2)), I64(_FIRST_CAPACITY))
        data = arena.allocate(e, b.mul(capacity, I64(words)))
        move_bytes(e, data, _get(e, items, _DATA), b.mul(_get(e, items, _LENGTH), I64(8 * words)), arena.REGION)
        _set(e, items, _DATA, data)
        _set(e, items, _CAPACITY, capacity)

    e.unless(b.icmp_signed("<=", count, _get(e, items, _CAPACITY)), grow)
    return t.known(None)


@set_length.of(t.List)
def _set_length(e: Emitter, items: Value, count: Any) -> Value:
    _set(e, items, _LENGTH, count)
    return t.known(None)


@element.of(t.List)
def _element(e: Emitter, items: Value, index: Any) -> Value:
    of = items.type.element
    return Value(of, e.load(_address(e, items, index), of.llvm, arena.REGION)) if of.words else t.nothing(of)


@put.of(t.List)
def _put(e: Emitter, items: Value, index: Any, value: Value) -> Value:
    e.store(value.ir, _address(e, items, index), arena.REGION)
    return t.known(None)


@shift.of(t.List)
def _shift(e: Emitter, items: Value, source: Any, target: Any, count: Any) -> Value:
    size = e.b.mul(count, I64(8 * items.type.element.words))
    move_bytes(e, _address(e, items, target), _address(e, items, source), size, arena.REGION)
    return t.known(None)


def move_bytes(e: Emitter, target: Any, source: Any, size: Any, region: str) -> None:
    move = e.external("llvm.memmove.p0.p0.i64", ir.VoidType(), target, source, size, I1(0))
    e.effects.note_access(move, region, writes=True)


# What follows serves the lists of fields too.


def _open_gap(e: Emitter, items: Value, start: Any, stop: Any, count: Any) -> None:
    """Replace the items from `start` to `stop` by `count` that are yet to be written. There must be room."""
    after, end = e.b.sub(length(e, items).ir, stop), e.b.add(start, count)
    set_length(e, items, e.b.add(end, after))
    shift(e, items, stop, end, after)


def _position(e: Emitter, items: Value, index: Value, python: Any, *operands: Value) -> Value:
    whole = numbers.as_index(e, index, python, *operands)
    if whole.type == t.NEVER:
        return whole
    return Value(INT, sequences.checked_position(e, whole.ir, length(e, items).ir, python, *operands))


@set_item.of(t.List)
def _set_item(e: Emitter, items: Value, index: Value, value: Value) -> Value:
    if isinstance(index.type, sequences.Slice):
        if not all(isinstance(of, t.List | t.Tuple | t.Range) for of in t.members_of(value.type)):
            raise Unsupported(f"assigns {value.type} to a slice")
        return run(e, _assign_slice, items, *_bounds(e, index), value)
    position = _position(e, items, index, operator.setitem, items, index, value)
    if position.type == t.NEVER or (stored := fitted(e, items, value)).type == t.NEVER:
        return t.nothing(t.NEVER)
    return put(e, items, position.ir, stored)


def delete_item(e: Emitter, subject: Value, index: Value) -> Value:
    def apply(items: Value) -> Value:
        if not isinstance(items.type, t.List):
            raise Unsupported(f"deletes an item of {items.type}")
        if isinstance(index.type, sequences.Slice):
            return run(e, _assign_slice, items, *_bounds(e, index), e.pack(t.Tuple, []))
        position = _position(e, items, index, operator.delitem, items, index)
        return e.split(lambda at: e.split(lambda _: t.known(None), _pop(e, items, at)), position)

    return e.split(apply, subject)


def _bounds(e: Emitter, span: Value) -> list[Value]:
    *bounds, step = e.unpack(span)
    if step.type != t.NONE:
        raise Unsupported("changes a slice that has a step")
    if not all(of == t.NONE or numbers.is_whole(of) for bound in bounds for of in t.members_of(bound.type)):
        raise Unsupported("changes a slice whose ends may not be whole numbers")
    return bounds


def _assign_slice(items: Any, start: Any, stop: Any, source: Any) -> None:
    count = len(items)
    first = 0 if start is None else twins._clamped(start, count, 0, count)
    end = count if stop is None else twins._clamped(stop, count, first, count)
    added = [_checked(items, item) for item in source]
    _make_way(items, first, end, len(added))
    for i, item in enumerate(added):
        items[first + i] = item


def _insert(items: Any, index: Any, item: Any, /) -> None:
    position = twins._clamped(operator.index(index), len(items), 0, len(items))
    _checked(items, item)
    _make_way(items, position, position, 1)
    items[position] = item


def _checked(items: Any, item: Any) -> Any:
    """The item, if this list can hold it, so that a misfit raises before anything moves. The engine supplies it."""
    raise NotImplementedError


def _make_way(items: Any, start: Any, stop: Any, count: int) -> None:
    """`_open_gap`, with room made first. The engine supplies it."""
    raise NotImplementedError


implements(_checked)(lambda e, items, item: e.split(lambda _: item, fitted(e, items, item)))


@implements(_make_way)
def _make_way_rule(e: Emitter, items: Value, *wholes: Value) -> Value:
    start, stop, count = (run(e, operator.index, whole).ir for whole in wholes)
    reserve(e, items, e.b.add(length(e, items).ir, e.b.sub(count, e.b.sub(stop, start))))
    _open_gap(e, items, start, stop, count)
    return t.known(None)


@implements(list.append)
def _append(e: Emitter, items: Value, value: Value, /) -> Value:
    if (stored := fitted(e, items, value)).type == t.NEVER:
        return stored
    count = length(e, items).ir
    longer = e.b.add(count, I64(1), flags=["nsw"])
    reserve(e, items, longer)
    put(e, items, count, stored)
    return set_length(e, items, longer)


@implements(list.pop)
def _pop(e: Emitter, items: Value, index: Value | None = None, /) -> Value:
    count = length(e, items).ir
    whole = run(e, operator.index, index or t.known(-1))
    if whole.type == t.NEVER:
        return whole
    position = e.b.select(e.b.icmp_signed("<", whole.ir, I64(0)), e.b.add(whole.ir, count), whole.ir)
    e.require(e.b.icmp_unsigned("<", position, count), lambda found, at: found.pop(at), items, whole)
    taken = element(e, items, position)
    if index is None:
        set_length(e, items, position)
    else:
        _open_gap(e, items, position, e.b.add(position, I64(1)), I64(0))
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
    _pop(e, items, _find(e, items, wanted, lambda found, item: found.remove(item)))
    return t.known(None)


@implements(list.clear)
def _clear(e: Emitter, items: Value, /) -> Value:
    return set_length(e, items, I64(0))


_METHODS: dict[str, Any] = {
    **{name: getattr(list, name) for name in ("append", "pop", "index", "remove", "clear")},
    **{name: getattr(twins, name) for name in ("extend", "sort", "reverse", "count")},
    "copy": twins.listed,
    "insert": _insert,
}


@get_attribute.of(t.List, t.Table)
def method(e: Emitter, items: Value, name: str) -> Value:
    if name not in (_METHODS if isinstance(items.type, t.List) else ("index", "count")):
        raise get_attribute.refuse(items, name=name)
    return e.pack(t.Bound, [items], _METHODS[name])
