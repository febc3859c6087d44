"""Lists in fields. One is a handle in its field's `ListStore`; `lists` has all that it shares with other lists."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from abm import kinds
from abm.engine import arena
from abm.engine import types as t
from abm.engine.operations import lists, storing
from abm.engine.operations.protocols import (
    call,
    element,
    get_attribute,
    get_item,
    implements,
    length,
    run,
    set_item,
    truth,
)
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, INT, POINTER, Value
from abm.list_store import ListStore, pinned

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_SEQUENCES = (t.List, t.Tuple, t.Range, t.AgentQuery)

for _protocol in truth, get_item, set_item, get_attribute:
    _protocol.of(t.FieldList)(_protocol.rules[t.List])


def _store(e: Emitter, of: t.FieldList) -> Any:
    return e.layout.follow("_population", "list_stores", of.kind.home)


def _columns(e: Emitter, store: t.Part) -> list[t.Array]:
    return [e.layout.holding(part, "values") for part in e.layout.holding(store, "parts")]


def _ask_store(e: Emitter, of: t.FieldList, method: str, *words: Any) -> Value:
    bound = get_attribute(e, t.nothing(_store(e, of)), name=method)
    return call(e, bound, [Value(INT, word) for word in words], {})


def _place(e: Emitter, items: Value, index: Any) -> Any:
    return e.b.add(storing.read(e, e.layout.holding(_store(e, items.type), "starts"), items.ir), index)


def type_of(e: Emitter, kind: kinds.ListOf) -> t.FieldList:
    parts = [storing.type_of(e, part) for part in kind.parts]
    return t.FieldList(t.Tuple(parts, kind.named) if kind.grouped else parts[0], kind)


def read(e: Emitter, kind: kinds.ListOf, handle: Any) -> Value:
    """The list that a field holds. If a rule may replace it, it is pinned, so that an alias keeps it."""
    if kind.home in e.layout.replaced_lists:
        arena.pin(e, handle)
    return Value(type_of(e, kind), handle)


def assigned(e: Emitter, kind: kinds.ListOf, old: Any, value: Value, reject: Callable[[], Value]) -> Value:
    """The handle that a field holds once it is assigned this value: a copy's, unless it is the field's own list."""
    of = type_of(e, kind)
    e.layout.replaced_lists.add(kind.home)

    def apply(one: Value) -> Value:
        if one.type == t.NONE or isinstance(one.type, t.Int | t.Float | t.Bool | t.AgentType) or t.is_text(one.type):
            return reject()
        is_constant_list = isinstance(one.type, t.Table) and one.type.info is list
        is_row = isinstance(one.type, t.Array | t.NumpyArray) and not kind.grouped
        if not (isinstance(one.type, _SEQUENCES) or is_constant_list or is_row):
            raise Unsupported(f"stores {one.type} in {kind.name}, which holds a list")

        def copy() -> Value:
            items = Value(of, _ask_store(e, of, "new", length(e, one).ir).ir)
            return e.split(lambda _: Value(INT, items.ir), run(e, _fill, items, one))

        if one.type != of:
            return copy()
        return e.branch(e.b.icmp_unsigned("==", one.ir, old), lambda: Value(INT, old), copy)

    return e.split(apply, value)


def _fill(items: Any, source: Any) -> None:
    for i, item in enumerate(source):
        items[i] = item


@length.of(t.FieldList)
def _length(e: Emitter, items: Value) -> Value:
    return Value(INT, storing.read(e, e.layout.holding(_store(e, items.type), "sizes"), items.ir))


@lists.reserve.of(t.FieldList)
def _reserve(e: Emitter, items: Value, count: Any) -> Value:
    return _ask_store(e, items.type, "reserve", items.ir, count)


@lists.set_length.of(t.FieldList)
def _set_length(e: Emitter, items: Value, count: Any) -> Value:
    storing.write(e, e.layout.holding(_store(e, items.type), "sizes"), items.ir, count)
    return t.known(None)


@element.of(t.FieldList)
def _element(e: Emitter, items: Value, index: Any) -> Value:
    of, place = items.type, _place(e, items, index)
    words = [storing.read(e, column, place) for column in _columns(e, _store(e, of))]
    parts = [storing.value_of(e, part, word) for part, word in zip(of.kind.parts, words, strict=True)]
    return e.pack(t.Tuple, parts, of.kind.named) if of.kind.grouped else parts[0]


@lists.fitted.of(t.FieldList)
def _fitted(e: Emitter, items: Value, value: Value) -> Value:
    def reject() -> Value:
        return e.fail(lambda item, kind=items.type.kind: kind.checked([item]), value)

    return storing.fit(e, items.type.kind.item, value, reject)


@lists.put.of(t.FieldList)
def _put(e: Emitter, items: Value, index: Any, value: Value) -> Value:
    place, parts = _place(e, items, index), e.unpack(value) if items.type.kind.grouped else [value]
    for column, part in zip(_columns(e, _store(e, items.type)), parts, strict=True):
        storing.write(e, column, place, part.ir)
    return t.known(None)


@lists.shift.of(t.FieldList)
def _shift(e: Emitter, items: Value, source: Any, target: Any, count: Any) -> Value:
    return _ask_store(e, items.type, "copy_items", _place(e, items, source), _place(e, items, target), count)


@implements(ListStore.copy_items)
def _copy_items(e: Emitter, store: Value, source: Value, target: Value, count: Value) -> Value:
    for column in _columns(e, store.type):
        size = I64(column.kind.dtype.itemsize)
        to, start = (
            e.offset(e.word(column.word, POINTER), e.b.mul(at.ir, size), ir.IntType(8)) for at in (target, source)
        )
        lists.move_bytes(e, to, start, e.b.mul(count.ir, size), column.region)
    return t.known(None)


@implements(pinned)
def _pinned(e: Emitter) -> Value:
    return t.nothing(t.Pins())
