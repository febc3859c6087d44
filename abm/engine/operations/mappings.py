"""Dicts that are only read: lookup tables, and the keywords that `**kwargs` gathers."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from abm.engine import types as t
from abm.engine.operations import comparisons, twins
from abm.engine.operations.protocols import element, get_attribute, get_item, implements, length, run, set_item, truth
from abm.engine.reading import build_dict, join_keywords
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Arm, Emitter

_READ_ONLY = "changes a dict (compiled rules only read dicts; keep what changes in a field or an array)"
_HASHED_AS_COMPARED = (t.Int, t.Float, t.Bool, t.Text, t.Member, t.AgentType, t.Constant, t.NumpyScalar)


class Dict(t.Composite):
    """A tuple of keys, and one of values."""

    noun = "a dict"

    def python(self, items: list[Any]) -> Any:
        return dict(zip(*items, strict=True))


def _pack(e: Emitter, keys: list[Value], values: list[Value]) -> Value:
    return e.pack(Dict, [e.pack(t.Tuple, keys), e.pack(t.Tuple, values)])


def _require_key(of: t.Type) -> None:
    if isinstance(of, t.Tuple | t.Union):
        for item in of.items:
            _require_key(item)
    elif not isinstance(of, _HASHED_AS_COMPARED):
        raise Unsupported(f"uses {of} as a dict's key")


@implements(build_dict)
def _build(e: Emitter, *keys_and_values: Value, distinct: Value | None = None) -> Value:
    keys = list(keys_and_values[::2])
    written_out = {key.type for key in keys if isinstance(key.type, t.Constant) and t.is_text(key.type)}
    for i, key in enumerate(keys):
        _require_key(key.type)
        if distinct is None and len(written_out) < len(keys):
            repeated = comparisons.compare(e, e.pack(t.Tuple, keys[:i]), key, operator.contains)
            e.require(e.b.not_(e.condition(repeated)), _repeated, key)
    return _pack(e, keys, list(keys_and_values[1::2]))


def _repeated(key: Any) -> None:
    raise ValueError(f"compiled code cannot build a dict that has the key {key!r} twice; use engine='python'")


def of_keywords(e: Emitter, keywords: dict[str, Value]) -> Value:
    return _pack(e, [t.known(name) for name in keywords], list(keywords.values()))


def as_keywords(e: Emitter, mapping: Value) -> dict[str, Value]:
    if not isinstance(mapping.type, Dict):
        raise Unsupported(f"spreads {mapping.type} over a call's keywords")
    keys, values = map(e.unpack, e.unpack(mapping))
    if not all(isinstance(key.type, t.Constant) and t.is_text(key.type) for key in keys):
        raise Unsupported("passes keywords whose names are not written out")
    return {key.type.value: value for key, value in zip(keys, values, strict=True)}


@implements(join_keywords)
def _join(e: Emitter, earlier: Value, later: Value) -> Value:
    def apply(*both: Value) -> Value:
        first, second = (as_keywords(e, one) for one in both)
        if twice := first.keys() & second.keys():
            raise Unsupported(f"passes the keyword {min(twice)} twice")
        return of_keywords(e, first | second)

    return e.split(apply, earlier, later)


@comparisons.keys_of.of(Dict)
def _keys_to_search(e: Emitter, mapping: Value, wanted: Value) -> Value:
    _require_key(wanted.type)
    return e.member(mapping, 0)


def _look_up(e: Emitter, mapping: Value, key: Value, absent: Arm) -> Value:
    keys, values = _keys_to_search(e, mapping, key), e.member(mapping, 1)
    if all(isinstance(of, t.Constant) and t.is_text(of) for of in (key.type, *keys.type.items)):
        # Settled now, so that the value keeps its own type.
        return as_keywords(e, mapping).get(key.type.value) or absent()
    if not keys.type.items:
        return absent()
    place = run(e, twins.position, keys, key).ir
    return e.branch(e.b.icmp_signed(">=", place, I64(0)), lambda: element(e, values, place), absent)


def _missing(key: Any) -> None:
    raise KeyError(key)


@get_item.of(Dict)
def _get_item(e: Emitter, mapping: Value, key: Value) -> Value:
    return _look_up(e, mapping, key, lambda: e.fail(_missing, key))


@implements(dict.get)
def _get(e: Emitter, mapping: Value, key: Value, default: Value | None = None, /) -> Value:
    return _look_up(e, mapping, key, lambda: default or t.known(None))


@set_item.of(Dict)
def _set_item(e: Emitter, mapping: Value, key: Value, value: Value) -> Value:
    raise Unsupported(_READ_ONLY)


@length.of(Dict)
def _length(e: Emitter, mapping: Value) -> Value:
    return length(e, e.member(mapping, 0))


@truth.of(Dict)
def _truth(e: Emitter, mapping: Value) -> Value:
    return truth(e, e.member(mapping, 0))


@element.of(Dict)
def _key_at(e: Emitter, mapping: Value, index: Any) -> Value:
    return element(e, e.member(mapping, 0), index)


class View(t.Composite):
    """The keys, values or items of a dict (`info`), as a tuple. It can be looped over, but not indexed."""

    noun = "a view of a dict"

    def python(self, items: list[Any]) -> Any:
        if self.info is dict.keys:
            return dict.fromkeys(items[0]).keys()
        return self.info(dict(enumerate(items[0]) if self.info is dict.values else items[0]))


length.of(View)(_length)
truth.of(View)(_truth)
element.of(View)(_key_at)


@implements(dict.values)
def _values(e: Emitter, mapping: Value, /) -> Value:
    return e.pack(View, [e.member(mapping, 1)], dict.values)


@implements(dict.items)
def _items(e: Emitter, mapping: Value, /) -> Value:
    pairs = zip(*map(e.unpack, e.unpack(mapping)), strict=True)
    return e.pack(View, [e.pack(t.Tuple, [e.pack(t.Tuple, pair) for pair in pairs])], dict.items)


@implements(dict.keys)
def _keys(e: Emitter, mapping: Value, /) -> Value:
    return e.pack(View, [e.member(mapping, 0)], dict.keys)


@get_attribute.of(Dict)
def _method(e: Emitter, mapping: Value, name: str) -> Value:
    if name not in ("get", "keys", "values", "items"):
        raise Unsupported(_READ_ONLY) if hasattr(dict, name) else get_attribute.refuse(mapping, name=name)
    return e.pack(t.Bound, [mapping], getattr(dict, name))
