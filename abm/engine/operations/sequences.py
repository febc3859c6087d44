"""Tuples, ranges, and looping over anything that has a length and elements."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from abm.engine import types as t
from abm.engine.operations import numbers, twins
from abm.engine.operations.protocols import element, get_item, implements, length, run, truth
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, INT, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


class Slice(t.Record):
    noun = "a slice"


def build_tuple(e: Emitter, *items: Value) -> Value:
    return e.pack(t.Tuple, items)


def build_set(e: Emitter, *items: Value) -> Value:
    return e.pack(t.Table, items, set)


@implements(slice)
def _slice(e: Emitter, start: Value, stop: Value, step: Value | None = None) -> Value:
    return e.pack(Slice, [start, stop, step or t.known(None)])


def _require_ordered(sequence: Value) -> None:
    if isinstance(sequence.type, t.Table) and sequence.type.info is not list:
        raise Unsupported("uses a set for more than `in`")


@length.of(t.Tuple, t.Table)
def _tuple_length(e: Emitter, items: Value) -> Value:
    _require_ordered(items)
    return t.known(len(items.type.items))


@element.of(t.Tuple, t.Table)
def _tuple_element(e: Emitter, items: Value, index: Any) -> Value:
    count = len(items.type.items)
    if not count:
        return t.nothing(t.NEVER)
    first = items.type.items[0]
    if count > 4 and first.words and set(items.type.items) == {first}:
        memory = e.local(items.type.llvm)
        t.store_at(e.b, items.ir, memory)
        return Value(first, e.b.load(e.offset(memory, index, first.llvm), typ=first.llvm))
    arms = [([i], lambda i=i: e.member(items, i)) for i in range(count)]
    return e.switch(index, arms[:-1], arms[-1][1])


@truth.of(t.Tuple, t.Table)
def _has_items(e: Emitter, items: Value) -> Value:
    return t.known(bool(items.type.items))


@truth.of(t.List, t.Range, t.AgentQuery)
def _is_not_empty(e: Emitter, items: Value) -> Value:
    return truth(e, length(e, items))


def checked_position(e: Emitter, index: Any, count: Any, python: Any, *operands: Value) -> Any:
    """The index counted from the start. Out of range, `python(*operands)` raises."""
    if not e.checked:
        return index
    b = e.b
    position = b.select(b.icmp_signed("<", index, I64(0)), b.add(index, count), index)
    e.require(b.icmp_unsigned("<", position, count), python, *operands)
    return position


@get_item.of(t.Tuple, t.Table, t.Range, t.List)
def get_from_sequence(e: Emitter, items: Value, index: Value) -> Value:
    if isinstance(index.type, Slice) and isinstance(items.type, t.List):
        return run(e, twins.sliced, items, *e.unpack(index))
    whole = numbers.as_index(e, index, operator.getitem, items, index)
    if whole.type == t.NEVER:
        return whole
    return element(
        e, items, checked_position(e, whole.ir, length(e, items).ir, operator.getitem, items, index)
    )


def get_known_item(e: Emitter, subject: Value, index: int) -> Value:
    """An index that is written out picks from a tuple with that item's own type."""

    def apply(items: Value) -> Value:
        if isinstance(items.type, t.Tuple) and -len(items.type.items) <= index < len(items.type.items):
            return e.member(items, index % len(items.type.items))
        if not -(2**63) <= index < 2**63:
            raise Unsupported("uses an integer of more than 64 bits")
        return get_item(e, items, t.known(index))

    return e.split(apply, subject)


def unpack_exactly(e: Emitter, subject: Value, count: int) -> Value:
    def python(items: Any) -> None:
        exec(f"({'_, ' * count}) = items", {"items": items})

    def apply(items: Value) -> Value:
        if isinstance(items.type, t.Tuple) and len(items.type.items) == count:
            return items
        if isinstance(items.type, t.Tuple | t.Int | t.Float) or items.type == t.NONE:
            return e.fail(python, items)
        if isinstance(items.type, t.Generator | t.Lazy):
            items = run(e, twins.listed, items)
        e.require(e.b.icmp_signed("==", length(e, items).ir, I64(count)), python, items)
        return e.pack(t.Tuple, [element(e, items, I64(i)) for i in range(count)])

    return e.split(apply, subject)


@implements(range)
def _range(e: Emitter, first: Value, second: Value | None = None, third: Value | None = None, /) -> Value:
    given = [value for value in (first, second, third) if value is not None]
    whole = [numbers.as_index(e, value, range, *given) for value in given]
    if any(value.type == t.NEVER for value in whole):
        return t.nothing(t.NEVER)
    start, stop, step = [*([t.known(0)] * (len(whole) == 1)), *whole, t.known(1)][:3]
    b = e.b
    if e.checked and second is not None:
        e.require(b.icmp_signed("!=", step.ir, I64(0)), range, *given)
        e.require(b.not_(b.extract_value(b.ssub_with_overflow(stop.ir, start.ir), 1)), _too_long, *given)
    if third is not None:
        return e.pack(t.Range, [start, step, run(e, twins.range_length, start, stop, step)])
    count = b.select(b.icmp_signed("<", start.ir, stop.ir), b.sub(stop.ir, start.ir), I64(0))
    return e.pack(t.Range, [start, step, Value(INT, count)])


def _too_long(*bounds: int) -> None:
    raise OverflowError(f"range{bounds} spans more than 64 bits, which compiled code cannot hold")


@length.of(t.Range)
def _range_length(e: Emitter, span: Value) -> Value:
    return e.member(span, 2)


@element.of(t.Range)
def _range_element(e: Emitter, span: Value, index: Any) -> Value:
    return Value(INT, e.b.add(e.member(span, 0).ir, e.b.mul(index, e.member(span, 1).ir)))


def as_sequence(e: Emitter, subject: Value) -> Value:
    """What a loop over this value walks through."""

    def apply(items: Value) -> Value:
        if items.type == t.NONE:
            return e.fail(iter, items)
        if isinstance(items.type, t.AgentQuery):
            return run(e, list, items)
        if isinstance(items.type, t.Constant) and isinstance(items.type.value, type):
            members = getattr(items.type.value, "_member_map_", None)
            if members is not None:  # an enum
                member = t.Member(items.type.value)
                return e.pack(t.Tuple, [Value(member, I64(code)) for code in member.kind.members])
        if isinstance(items.type, t.Generator):
            raise Unsupported("loops over a generator (use a list, or sum, any, all, min, max or next)")
        if type(items.type) not in element.rules:
            raise element.refuse(items)
        _require_ordered(items)
        return items

    return e.split(apply, subject)


def iterate(e: Emitter, subject: Value) -> Value:
    def apply(items: Value) -> Value:
        if isinstance(items.type, t.Iterator):
            return items
        counter = e.local(I64)
        t.store_at(e.b, I64(0), counter)
        return e.pack(t.Iterator, [items, Value(t.Counter(), counter)])

    return e.split(
        lambda one: one if isinstance(one.type, t.Iterator) else e.split(apply, as_sequence(e, one)), subject
    )


def advance(e: Emitter, subject: Value) -> Value:
    """The next element and True, or a placeholder and False."""

    def apply(iterator: Value) -> Value:
        items, counter = e.unpack(iterator)
        finished = e.pack(t.Tuple, [t.nothing(t.NEVER), t.known(False)])
        if isinstance(items.type, t.Tuple | t.Table) and not items.type.items:
            return finished
        index = e.b.load(counter.ir, typ=I64)

        def take() -> Value:
            t.store_at(e.b, e.b.add(index, I64(1), flags=["nsw"]), counter.ir)
            item = element(e, items, index)
            return item if item.type == t.NEVER else e.pack(t.Tuple, [item, t.known(True)])

        return e.branch(_has_element(e, items, index), take, lambda: finished)

    return e.split(apply, subject)


def _has_element(e: Emitter, items: Value, index: Any) -> Any:
    b = e.b
    if not isinstance(items.type, t.Lazy):
        return b.icmp_signed("<", index, length(e, items).ir)
    inner = e.unpack(items)
    if items.type.info is enumerate:
        return _has_element(e, inner[0], index)
    if items.type.info is reversed:  # a list that has shrunk ends the loop
        return b.icmp_unsigned("<", b.sub(inner[1].ir, index), length(e, inner[0]).ir)
    present = [_has_element(e, one, index) for one in inner[1:]]
    for other in present[1:]:
        e.require(
            b.or_(b.not_(e.condition(inner[0])), b.icmp_unsigned("==", present[0], other)),
            _uneven,
            *inner[1:],
        )
        present[0] = b.and_(present[0], other)
    return present[0]


def _uneven(*sequences: Any) -> None:
    list(zip(*sequences, strict=True))


@element.of(t.Lazy)
def _lazy_element(e: Emitter, items: Value, index: Any) -> Value:
    inner = e.unpack(items)
    if items.type.info is reversed:
        return element(e, inner[0], e.b.sub(inner[1].ir, index))
    if items.type.info is enumerate:
        parts = [numbers.binary(e, operator.add, inner[1], Value(INT, index)), element(e, inner[0], index)]
    else:
        parts = [element(e, one, index) for one in inner[1:]]
    return t.nothing(t.NEVER) if any(part.type == t.NEVER for part in parts) else e.pack(t.Tuple, parts)


@implements(enumerate)
def _enumerate(e: Emitter, iterable: Value, start: Value | None = None) -> Value:
    first = run(e, operator.index, start or t.known(0))
    return e.split(lambda *both: e.pack(t.Lazy, both, enumerate), as_sequence(e, iterable), first)


@implements(zip)
def _zip(e: Emitter, first: Value, /, *others: Value, strict: Value | None = None) -> Value:
    each = [truth(e, strict or t.known(False)), *(as_sequence(e, one) for one in (first, *others))]
    return e.split(lambda *inner: e.pack(t.Lazy, inner, zip), *each)


@implements(reversed)
def _reversed(e: Emitter, sequence: Value, /) -> Value:
    def apply(items: Value) -> Value:
        return e.pack(t.Lazy, [items, Value(INT, e.b.sub(length(e, items).ir, I64(1)))], reversed)

    return e.split(apply, as_sequence(e, sequence))
