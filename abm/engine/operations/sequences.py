"""Tuples and ranges, and indexing anything that has a length and elements."""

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


def require_ordered(sequence: Value) -> None:
    if isinstance(sequence.type, t.Table) and sequence.type.info is not list:
        raise Unsupported("uses a set for more than `in`")


@length.of(t.Tuple, t.Table)
def _tuple_length(e: Emitter, items: Value) -> Value:
    require_ordered(items)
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

    def from_the_end() -> Value:
        position = b.add(index, count)
        e.require(b.icmp_unsigned("<", position, count), python, *operands)
        return Value(INT, position)

    return e.branch(b.icmp_unsigned("<", index, count), lambda: Value(INT, index), from_the_end, likely=True).ir


@get_item.of(t.Tuple, t.Table, t.Range, t.List)
def get_from_sequence(e: Emitter, items: Value, index: Value) -> Value:
    if isinstance(index.type, Slice) and isinstance(items.type, t.List):
        return run(e, twins.sliced, items, *e.unpack(index))
    whole = numbers.as_index(e, index, operator.getitem, items, index)
    if whole.type == t.NEVER:
        return whole
    return element(e, items, checked_position(e, whole.ir, length(e, items).ir, operator.getitem, items, index))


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
        if isinstance(items.type, t.Generator | t.Iterator | t.AgentQuery):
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
