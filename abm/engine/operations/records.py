"""Named tuples, and instances of dataclasses that rules make and then only read."""

from __future__ import annotations

import dataclasses
import inspect
from typing import TYPE_CHECKING, Any

from abm.engine import types as t
from abm.engine.layout import _a
from abm.engine.operations import attributes, constants, lists
from abm.engine.operations.protocols import get_attribute, implements, set_attribute, truth
from abm.engine.plan import is_tuple
from abm.engine.refusal import Unsupported
from abm.engine.types import Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_SPECIAL = [
    f"__{name}__"
    for name in "new init post_init getattr getattribute setattr bool len getitem iter contains add radd".split()  # noqa: SIM905
]
_GENERATED = ("__create_fn__", "<lambda>")  # how the methods that dataclass and namedtuple write are named


class Instance(t.Composite):
    """The fields of a dataclass (`info`)."""

    @property
    def noun(self) -> str:  # type: ignore[override]
        return _a(self.info)

    def python(self, items: list[Any]) -> Any:
        return self.info(**dict(zip(_names(self.info), items, strict=True)))


def is_record(cls: type) -> bool:
    return (cls is not tuple and is_tuple(cls)) or dataclasses.is_dataclass(cls)


def _names(cls: Any) -> list[str]:
    return list(cls._fields) if is_tuple(cls) else [field.name for field in dataclasses.fields(cls)]


def _require_plain(e: Emitter, cls: type) -> None:
    """Refuse a class with code of its own that making, or reading, one of its instances would run."""
    for name in _SPECIAL:
        found = e.layout.class_attribute(cls, name)
        code = getattr(getattr(found, "__func__", found), "__code__", None)
        if code is not None and not (code.co_filename == "<string>" and code.co_qualname.startswith(_GENERATED)):
            raise Unsupported(f"uses {_a(cls)}, which has its own {name}")


def create(e: Emitter, cls: type, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    _require_plain(e, cls)
    signature, names = inspect.signature(cls), _names(cls)
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise Unsupported(f"creates a {cls.__name__} wrongly: {error}") from None
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    made_later = [f.name for f in fields if f.default_factory is not dataclasses.MISSING and f.name not in given]
    if made_later or set(signature.parameters) != set(names):
        raise Unsupported(f"creates a {cls.__name__}, which works out some of its own fields")
    values = [given.get(name) or constants.literal(e, signature.parameters[name].default) for name in names]
    return e.pack(t.Tuple if is_tuple(cls) else Instance, values, cls)


@get_attribute.of(t.Tuple, Instance)
def _attribute(e: Emitter, record: Value, name: str) -> Value:
    cls = record.type.info
    if cls is None:
        return lists.method(e, record, name)
    _require_plain(e, cls)
    base = e.layout.definer(cls, name)
    if name in _names(cls):
        if base is not None and isinstance(vars(base)[name], property):
            raise get_attribute.refuse(record, name=name)
        return e.member(record, _names(cls).index(name))
    if base is None:
        return e.fail(getattr, record, t.known(name))
    if name == "_replace" and is_tuple(cls):
        return e.pack(t.Bound, [record], _with_changes)
    return lists.method(e, record, name) if base is tuple else attributes.bind(e, record, base, name)


def _with_changes(e: Emitter, record: Value, /, **changes: Value) -> Value:
    cls = record.type.info
    return create(e, cls, [], dict(zip(_names(cls), e.unpack(record), strict=True)) | changes)


implements(_with_changes)(_with_changes)  # it is its own name for `_replace`, which each named tuple defines anew


@implements(dataclasses.replace)
def _replace(e: Emitter, record: Value, /, **changes: Value) -> Value:
    def apply(one: Value) -> Value:
        if not isinstance(one.type, Instance):
            raise Unsupported(f"calls replace on {one.type}")
        return _with_changes(e, one, **changes)

    return e.split(apply, record)


@set_attribute.of(Instance)
def _set_attribute(e: Emitter, record: Value, value: Value, name: str) -> Value:
    raise Unsupported(f"changes the {name} of {record.type} (make a new one, with dataclasses.replace)")


@truth.of(Instance)
def _truth(e: Emitter, record: Value) -> Value:
    return t.known(True)
