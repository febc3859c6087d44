"""Reading the parameters and other fields that a model class declares."""

import dataclasses
from collections.abc import Collection
from typing import Any, cast

from abm import kinds
from abm.declarations import MISSING, declared_names, refuse_clash, refuse_method_clash
from abm.field_list import FieldList
from abm.list_store import store_for
from abm.parameters import ModelField, Parameter

_PARTS = ("space", "schedule", "color_by", "palette")  # annotating these only informs type checkers


def read_model_fields(cls: type, root: type, reserved: Collection[str]) -> dict[str, ModelField]:
    """The fields of `cls` and its bases. Each `abm.param(...)` on the class is replaced by its default."""
    fields: dict[str, ModelField] = {}
    for base in reversed(cls.__mro__):
        if base in root.__mro__:
            continue
        if base is not cls and "_own_fields" in vars(base):
            fields |= vars(base)["_own_fields"]
            continue
        own = _read_body(base, fields)
        fields |= own
        if base is cls:
            cls._own_fields = own  # type: ignore[attr-defined]
    for name, field in fields.items():
        role = "parameter" if isinstance(field, Parameter) else "field"
        refuse_clash(cls, name, role, reserved)
        refuse_method_clash(cls, name, role)
        if isinstance(getattr(cls, name, None), Parameter):
            setattr(cls, name, field.default)
    return fields


def assigned_list(field: ModelField, state: dict[str, Any], value: Any) -> Any:
    """What a model with this state holds once a list field is assigned: a copy, unless it is the field's own list."""
    if type(value) is FieldList and value is state.get(field.name):
        return value
    items = field.check(value)
    if "_population" not in state:  # set before `super().__init__()`, which sets it again
        return items
    store = store_for(cast("kinds.ListOf", field.kind), state["_population"])
    return store.view(store.add(items))


def _read_body(base: type, inherited: dict[str, ModelField]) -> dict[str, ModelField]:
    body = vars(base)
    annotated = [name for name in declared_names(base) if name not in _PARTS]
    assigned = [name for name, value in body.items() if isinstance(value, Parameter) or name in inherited]
    own = {}
    for name in dict.fromkeys([*annotated, *assigned]):
        earlier = inherited.get(name)
        value = body.get(name, earlier.default if earlier else MISSING)
        owner = base if name in annotated else earlier.owner if earlier else None
        if isinstance(value, Parameter):
            field: ModelField = value
        else:
            field = dataclasses.replace(earlier, default=value) if earlier else ModelField(value)
        own[name] = dataclasses.replace(field, name=name, owner=owner)
    return own
