"""Single elements of the arrays that a model and its parts hold."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from abm.engine import types as t
from abm.engine.operations import numbers, sequences, storing
from abm.engine.operations.protocols import element, get_attribute, get_item, length, set_item
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, INT, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


def _shape(e: Emitter, array: Value) -> list[Value]:
    return [Value(INT, e.word(array.type.word + 1 + axis)) for axis in range(array.type.ndim)]


@length.of(t.Array)
def _length(e: Emitter, array: Value) -> Value:
    return _shape(e, array)[0]


@element.of(t.Array)
def _element(e: Emitter, array: Value, index: Any) -> Value:
    if array.type.ndim != 1:
        raise Unsupported("takes a row of an array (index it with every coordinate at once)")
    return _at(e, array, index)


def _at(e: Emitter, array: Value, flat: Any) -> Value:
    return Value(storing.type_of(e, array.type.kind), storing.read(e, array.type, flat))


def _flat_index(e: Emitter, array: Value, index: Value, python: Any, *operands: Value) -> Value:
    def flatten(*coordinates: Value) -> Value:
        if any(coordinate.type == t.FLOAT for coordinate in coordinates):
            return e.fail(python, *operands)
        # NumPy takes True and None as masks and new axes.
        if any(not numbers.is_whole(c.type) or isinstance(c.type, t.Bool) for c in coordinates):
            raise Unsupported(f"indexes an array with {' and '.join(str(c.type) for c in coordinates)}")
        flat = I64(0)
        for coordinate, side in zip(coordinates, _shape(e, array), strict=True):
            position = sequences.checked_position(e, coordinate.ir, side.ir, python, *operands)
            flat = e.b.add(e.b.mul(flat, side.ir), position)
        return Value(INT, flat)

    def apply(one: Value) -> Value:
        if one.type == t.NONE:
            return e.fail(python, *operands)
        coordinates = e.unpack(one) if isinstance(one.type, t.Tuple) else [one]
        if len(coordinates) != array.type.ndim:
            raise Unsupported("takes part of an array (index it with every coordinate at once)")
        return e.split(flatten, *coordinates)

    return e.split(apply, index)


@get_item.of(t.Array)
def _get_item(e: Emitter, array: Value, index: Value) -> Value:
    return e.split(lambda flat: _at(e, array, flat.ir), _flat_index(e, array, index, operator.getitem, array, index))


@set_item.of(t.Array)
def _set_item(e: Emitter, array: Value, index: Value, value: Value) -> Value:
    operands = array, index, value
    if not array.type.writable:
        return e.fail(operator.setitem, *operands)
    if not all(map(numbers.is_number, t.members_of(value.type))):
        raise Unsupported(f"stores {value.type} in an array")

    def store(fitted: Value, flat: Value) -> Value:
        storing.write(e, array.type, flat.ir, fitted.ir)
        return t.known(None)

    fitted = storing.fit(e, array.type.kind, value, lambda: e.fail(operator.setitem, *operands))
    return e.split(store, fitted, _flat_index(e, array, index, operator.setitem, *operands))


@get_attribute.of(t.Array)
def _attribute(e: Emitter, array: Value, name: str) -> Value:
    shape = _shape(e, array)
    if name == "shape":
        return e.pack(t.Tuple, shape)
    if name == "ndim":
        return t.known(len(shape))
    if name != "size":
        raise Unsupported(f"uses .{name} of an array (whole-array work belongs in the model's step or a reporter)")
    size = I64(1)
    for side in shape:
        size = e.b.mul(size, side.ir)
    return Value(INT, size)
