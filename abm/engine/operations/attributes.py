"""Attributes of the model and its parts, of constants, and of enums; and how a class's attribute is bound."""

from __future__ import annotations

import enum
import inspect
import operator
import types
from typing import TYPE_CHECKING, Any

from abm import kinds
from abm.declarations import MISSING
from abm.engine import types as t
from abm.engine.layout import NamedItems, Slot
from abm.engine.markers import Static
from abm.engine.operations import comparisons, constants, field_lists, numpy_values, storing, twins
from abm.engine.operations.protocols import get_attribute, length, rule_for, run, set_attribute, truth
from abm.engine.refusal import Unsupported
from abm.engine.sources import is_framework
from abm.engine.types import Value
from abm.fields import Field
from abm.parameters import Parameter

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


def is_users(owner: Any) -> bool:
    """Whether a class or module is a modeller's own, so that its numbers may well change between runs."""
    module = owner if inspect.ismodule(owner) else inspect.getmodule(owner)
    if module is None or module.__name__ == "__main__":
        return True
    return not is_framework(getattr(module, "__file__", None) or "<frozen>")


def bind(e: Emitter, receiver: Value, base: type, name: str) -> Value:
    """What `receiver.name` gives, where `base` is the class that defines it."""
    found = vars(base)[name]
    if not hasattr(type(found), "__get__"):
        return constants.entry(e, base, vars(base), name, live=is_users(base))
    e.layout.class_attribute(base, name)
    if isinstance(found, property | enum.property):
        return run(e, found.fget, receiver)
    if isinstance(found, staticmethod):
        return t.known(found.__func__)
    if isinstance(found, classmethod):
        return e.pack(t.Bound, [run(e, type, receiver)], found.__func__)
    if inspect.isfunction(found) or rule_for(found) is not None:
        return e.pack(t.Bound, [receiver], found)
    raise Unsupported(f"uses {base.__name__}.{name}, which is a {type(found).__name__}")


def assign_through(e: Emitter, receiver: Value, found: Any, value: Value, name: str) -> Value:
    """Assign to a property."""
    if found.fset is None:
        return e.fail(setattr, receiver, t.known(name), value)
    return e.split(lambda _: t.known(None), run(e, found.fset, receiver, value))


def held_value(e: Emitter, holding: Any) -> Value:
    if isinstance(holding, Slot):
        if isinstance(holding.form, kinds.Maybe):
            return storing.value_of(e, holding.form, e.word(holding.word))
        return Value(holding.type, e.word(holding.word, holding.type.llvm))
    if isinstance(holding, NamedItems):
        return e.pack(t.Tuple, [held_value(e, item) for item in holding.holdings], holding.cls)
    if isinstance(holding, list):
        return e.pack(t.Tuple, [held_value(e, item) for item in holding])
    return t.known(holding.known) if isinstance(holding, t.Bool) else t.nothing(holding)


@get_attribute.of(t.Part)
def _part_attribute(e: Emitter, part: Value, name: str) -> Value:
    comparisons.require_standard(e, part.type, "__getattribute__")
    base = e.layout.definer(part.type.cls, name)
    is_property = base is not None and hasattr(type(vars(base)[name]), "__set__")
    if not is_property and e.layout.holds(part.type, name):
        value = held_value(e, e.layout.holding(part.type, name))
        declared = part.type.cls._fields.get(name) if part.type == e.layout.model else None
        return field_lists.read(e, declared.kind, value.ir) if declared is not None and declared.is_list else value
    if base is None:
        comparisons.require_standard(e, part.type, "__getattr__")
        return e.fail(getattr, part, t.known(name))
    return bind(e, part, base, name)


@set_attribute.of(t.Part)
def _set_part_attribute(e: Emitter, part: Value, value: Value, name: str) -> Value:
    layout, cls = e.layout, part.type.cls
    comparisons.require_standard(e, part.type, "__setattr__")
    base = layout.definer(cls, name)
    if base is not None and isinstance(vars(base)[name], property):
        return assign_through(e, part, layout.class_attribute(cls, name), value, name)
    declared = cls._fields.get(name) if part.type == layout.model else None
    slot = layout.holding(part.type, name) if layout.holds(part.type, name) else None
    advice = f"(declare it on {cls.__name__} as a number, string, enum, agent or list, as in `{name}: float = 0.0`)"
    if not isinstance(slot, Slot):
        raise Unsupported(f"assigns to {name} {advice}")

    def reject() -> Value:
        return e.fail(setattr, part, t.known(name), value)

    if part.type == layout.model:
        value = numpy_values.plain(e, value)  # as Model.__setattr__ does
    if declared is None or declared.kind is kinds.OBJECT:
        if t.unify(slot.type, value.type) != slot.type:
            raise Unsupported(f"stores {value.type} in {name}, which holds {slot.type} {advice}")
        fitted = e.convert(value, slot.type)
    elif isinstance(slot.form, kinds.Maybe):
        fitted = storing.fit(e, slot.form, value, reject)
    elif declared.is_list:
        if isinstance(declared, Parameter) and declared.limits:
            raise Unsupported(f"assigns to {name}, a list with limits")
        fitted = field_lists.assigned(e, declared.kind, e.word(slot.word), value, reject)
    else:
        if declared.optional and t.NONE in t.members_of(value.type) and not isinstance(slot.type, t.AgentType):
            raise Unsupported(f"stores None in {name}, which holds {slot.type}")
        fitted = storing.fit(e, declared.kind, value, reject)
    if fitted.type == t.NEVER:
        return fitted
    if isinstance(declared, Parameter):
        _require_limits(e, declared, fitted, reject)
    layout.mark_written(part.type, name, slot)
    e.set_word(slot.word, fitted.ir)
    return t.known(None)


def _require_limits(e: Emitter, parameter: Parameter, value: Value, reject: Any) -> None:
    tests: list[tuple[Value, Value, Any]] = [(value, value, operator.eq)]  # not NaN
    for limit, op in (parameter.min, operator.ge), (parameter.max, operator.le):
        if limit is not None:
            tests.append((value, constants.literal(e, limit), op))
    if parameter.choices:
        tests.append((constants.literal(e, parameter.choices), value, operator.contains))
    for left, right, op in tests:
        e.unless(e.condition(comparisons.compare(e, left, right, op)), reject)


@get_attribute.of(t.Constant)
def _constant_attribute(e: Emitter, subject: Value, name: str) -> Value:
    owner = subject.type.value
    if isinstance(owner, type):
        return _class_attribute(e, subject, name)
    if isinstance(owner, str):
        if name != "format":
            raise Unsupported(f"uses the string method {name}")
        return e.pack(t.Bound, [subject], str.format)
    own = getattr(owner, "__dict__", {})
    if inspect.ismodule(owner) and name not in own:
        getattr(owner, name, None)  # a package such as abm fills in its names on first use
    if isinstance(owner, Static) and name in own:
        return constants.literal(e, own[name])
    base = e.layout.definer(type(owner), name) if not inspect.ismodule(owner) else None
    if base is not None and hasattr(type(vars(base)[name]), "__set__"):
        return bind(e, subject, base, name)
    if not isinstance(owner, Static):
        value = constants.entry(e, own, own, name, live=not inspect.ismodule(owner) or is_users(owner))
        if name in own:
            return value
    if base is not None and (isinstance(owner, Static) or is_users(base)):
        return bind(e, subject, base, name)
    if inspect.ismodule(owner) and inspect.ismodule(found := getattr(owner, name, None)):
        return t.known(found)  # a submodule that is imported on first use
    raise Unsupported(f"uses .{name} of {library_name(owner)}")


def library_name(value: Any) -> str:
    """A function or object, named for a message, with a hint where the intention is plain."""
    owner = getattr(value, "__self__", value)
    module = getattr(value, "__module__", None) or type(owner).__module__
    name = getattr(value, "__name__", None)
    if inspect.ismodule(value):
        module, shown = value.__name__, value.__name__
    elif isinstance(name, str):
        shown = name if module == "builtins" else f"{module.partition('._')[0].removesuffix('.mtrand')}.{name}"
    else:
        shown = f"a {type(value).__name__}" + (f" from {module.partition('.')[0]}" if module != "builtins" else "")
    if module == "random" or module.startswith("numpy.random"):
        return f"{shown} (draw from self.random, which the seed controls)"
    return f"{shown} (use math)" if type(value).__name__ == "ufunc" and module.startswith("numpy") else shown


def _class_attribute(e: Emitter, subject: Value, name: str) -> Value:
    cls = subject.type.value
    if name in ("__name__", "__qualname__"):
        return t.known(getattr(cls, name))
    if cls is types.NoneType and not hasattr(cls, name):  # from type() of an agent that may be None
        return e.fail(getattr, subject, t.known(name))
    if issubclass(cls, enum.Enum) and name in cls.__members__:
        return constants.literal(e, cls[name])
    base = e.layout.definer(cls, name)
    found = MISSING if base is None else vars(base)[name]
    if base is not None and not hasattr(type(found), "__get__"):
        return bind(e, subject, base, name)
    e.layout.class_attribute(cls, name)
    if isinstance(found, Field):
        return constants.literal(e, found.default)
    if isinstance(found, classmethod):
        return e.pack(t.Bound, [subject], found.__func__)
    if isinstance(found, staticmethod | types.FunctionType):
        return t.known(getattr(found, "__func__", found))
    raise Unsupported(f"uses {cls.__name__}.{name}")


@length.of(t.Constant)
def _constant_length(e: Emitter, subject: Value) -> Value:
    if not isinstance(subject.type.value, str | enum.EnumType):
        raise length.refuse(subject)
    return t.known(len(subject.type.value))


@truth.of(t.Constant)
def _constant_truth(e: Emitter, subject: Value) -> Value:
    value = subject.type.value
    if value is None or isinstance(value, str | type | types.FunctionType):
        return t.known(bool(value))
    raise truth.refuse(subject)


@truth.of(t.Part, t.Closure, t.Bound)
def _object_truth(e: Emitter, subject: Value) -> Value:
    comparisons.require_standard(e, subject.type, "__bool__", "__len__")
    return t.known(True)


def for_each_member(e: Emitter, member: Value, describe: Any) -> Value:
    """A constant that depends on which member of an enum this is."""
    arms = [([code], lambda m=m: constants.literal(e, describe(m))) for code, m in member.type.kind.members.items()]
    return e.switch(member.ir, arms[:-1], arms[-1][1])


@get_attribute.of(t.Member)
def _member_attribute(e: Emitter, member: Value, name: str) -> Value:
    options = member.type.kind.options
    if name == "value" and member.type.kind.by_value:
        return Value(t.INT, member.ir)
    if name in ("value", "name") or all(name in vars(one) for one in options):
        return for_each_member(e, member, operator.attrgetter(name))
    base = e.layout.definer(options, name)
    if base is None or not is_users(base) or name in options.__members__:
        raise get_attribute.refuse(member, name=name)
    return bind(e, member, base, name)


@truth.of(t.Member)
def _member_truth(e: Emitter, member: Value) -> Value:
    return for_each_member(e, member, bool)


@get_attribute.of(t.Int, t.Float)
def _number_method(e: Emitter, number: Value, name: str) -> Value:
    if (number.type, name) not in ((t.INT, "bit_length"), (t.FLOAT, "is_integer")):
        raise get_attribute.refuse(number, name=name)
    return e.pack(t.Bound, [number], getattr(twins, name))
