"""The `operator` module."""

from __future__ import annotations

import functools
import operator
from typing import TYPE_CHECKING, Any

from abm.engine import types as t
from abm.engine.operations import comparisons, constants, sequences, syntax
from abm.engine.operations.protocols import call, get_attribute, get_item, implements
from abm.engine.refusal import Unsupported
from abm.engine.types import Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

# A constant is known by its identity, so the same names must give the same getter.
_getter_of = functools.cache(operator.attrgetter)
_item_getter_of = functools.lru_cache(None, typed=True)(operator.itemgetter)


@implements(operator.attrgetter)
def _attrgetter(e: Emitter, first: Value, /, *others: Value) -> Value:
    names = [name.type for name in (first, *others)]
    if not all(isinstance(name, t.Constant) and t.is_text(name) for name in names):
        raise Unsupported("chooses an attribute by a name that is not written out")
    return t.known(_getter_of(*(name.value for name in names)))


@implements(operator.itemgetter)
def _itemgetter(e: Emitter, index: Value, /) -> Value:
    return e.pack(t.Bound, [index], _item_of)


def call_with_written_key(e: Emitter, callee: Value, key: Any) -> Value:
    """`itemgetter(1)`. Knowing the index lets it pick from a tuple with that item's own type."""
    if callee.type == t.Constant(operator.itemgetter):
        return t.known(_item_getter_of(key))
    return call(e, callee, [constants.literal(e, key)], {})


def _item_of(index: Any, subject: Any, /) -> Any:
    return subject[index]


def apply_getter(e: Emitter, getter: Any, subject: Value) -> Value:
    def fetch(key: Any) -> Value:
        if isinstance(getter, operator.attrgetter):
            return functools.reduce(lambda owner, name: get_attribute(e, owner, name=name), key.split("."), subject)
        if type(key) is int:
            return sequences.get_known_item(e, subject, key)
        return get_item(e, subject, constants.literal(e, key))

    found = [fetch(key) for key in getter.__reduce__()[1]]
    failed = [value for value in found if value.type == t.NEVER]
    return (failed or found)[0] if failed or len(found) == 1 else e.pack(t.Tuple, found)


def _register(op: Any, rule: Any) -> None:
    implements(op)(lambda e, a, b, /: rule(e, a, b, op))


for _name in "add", "sub", "mul", "truediv", "floordiv", "mod":
    _register(getattr(operator, _name), syntax.binary)
for _name in "eq", "ne", "lt", "le", "gt", "ge":
    _register(getattr(operator, _name), comparisons.compare)
