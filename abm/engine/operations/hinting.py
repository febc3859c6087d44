"""The compiled side of `abm.engine.hints`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from abm.engine import hints
from abm.engine import types as t
from abm.engine.operations.protocols import call, implements
from abm.engine.types import I1, I32, I64, INT, POINTER, Value
from abm.population import Column

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


@implements(hints.either)
def _either(e: Emitter, condition: Value, then: Value, otherwise: Value) -> Value:
    chosen = e.b.select(e.condition(condition), then.ir, otherwise.ir)
    chosen.set_metadata("unpredictable", e.b.module.add_metadata([]))
    return Value(INT, chosen)


@implements(hints.usually)
def _usually(e: Emitter, condition: Value) -> Value:
    return e.flag(e.external("llvm.expect.i1", I1, e.condition(condition), I1(1)))


@implements(hints.if_compiled)
def _if_compiled(e: Emitter, function: Value, *arguments: Value) -> Value:
    return call(e, function, list(arguments), {})


def _fetch(e: Emitter, array: t.Array, index: Any) -> None:
    address = e.b.gep(e.word(array.word, POINTER), [e.b.mul(index, I64(array.kind.dtype.itemsize))])
    e.external("llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))  # to read, keep, of data


@implements(hints.prefetch)
def _prefetch(e: Emitter, values: Value, index: Value) -> Value:
    _fetch(e, values.type, index.ir)
    return t.known(None)


def _fetch_used(e: Emitter, index: Value, wanted: Callable[[Any, Any], bool]) -> Value:
    """From the arrays that typing has met, which by now is all of them, and whose owner and name are wanted."""
    for part, name, *_ in e.layout.plan.arrays:
        if wanted(owner := e.layout.samples[part], name):
            _fetch(e, e.layout.holding(t.Part(part, type(owner)), name), index.ir)
    return t.known(None)


@implements(hints.prefetch_fields)
def _prefetch_fields(e: Emitter, row: Value) -> Value:
    return _fetch_used(e, row, lambda owner, name: isinstance(owner, Column))


@implements(hints.prefetch_layers)
def _prefetch_layers(e: Emitter, space: Value, cell: Value) -> Value:
    sample = e.layout.samples[space.type.index]
    return _fetch_used(e, cell, lambda owner, name: owner is sample and name in sample.layers)
