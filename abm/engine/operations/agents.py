"""Agents: their fields, dispatch on their class, `super()`, and births."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from abm import kinds
from abm.agent import Agent
from abm.declarations import MISSING
from abm.engine import types as t
from abm.engine.layout import LISTS_THAT_COMPILE, NewClass
from abm.engine.operations import attributes, comparisons, constants, field_lists, storing
from abm.engine.operations.protocols import call, get_attribute, implements, run, set_attribute, truth
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, INT, Value
from abm.fields import Field

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


def population_of(e: Emitter) -> Value:
    return t.nothing(e.layout.follow("_population"))


def dispatch(
    e: Emitter,
    agent: Value,
    sort: Callable[[type], Any],
    arm: Callable[[Value, type], Value],
    otherwise: Callable[[], Value],
    living: Callable[[type], bool] = lambda cls: False,
) -> Value:
    """Branch on the agent's class. Classes that `sort` gives the same key share an arm, which gets the
    narrowed agent and one of those classes. None, a key of None, and a removed agent of a class that must be
    `living` go to `otherwise`."""
    tags = e.layout.tags
    groups: dict[Any, list[type]] = {}
    for cls in sorted(agent.type.classes, key=tags.__getitem__):
        groups.setdefault(sort(cls), []).append(cls)
    complete = groups.pop(None, None) is None

    def narrowed(classes: list[type]) -> Callable[[], Value]:
        return lambda: arm(Value(t.AgentType(classes), agent.ir), classes[0])

    if complete and len(groups) == 1:
        [classes] = groups.values()
        alive = e.b.icmp_signed(">", storing.tag_of(e, agent.ir), I64(0)) if living(classes[0]) else None
        return e.branch(alive or e.condition(agent), narrowed(classes), otherwise, likely=True)
    cases = [
        (
            [sign * tags[cls] for cls in classes for sign in ((1,) if living(cls) else (1, -1))],
            narrowed(classes),
        )
        for classes in groups.values()
    ]
    return e.switch(storing.tag_of(e, agent.ir), cases, otherwise)


def _column(e: Emitter, field: Field) -> Any:
    if field.kind is kinds.OBJECT:
        raise Unsupported(
            f"uses the field {field.name}, which holds Python objects (a field that compiles is a bool, number, "
            f"str, enum, agent or tuple of numbers; {LISTS_THAT_COMPILE})"
        )
    return e.layout.follow("_population", "columns", field.key, "values")


def _read_field(e: Emitter, agent: Value, field: Field) -> Value:
    if field.parts:
        return _read_parts(e, agent, field)
    word = storing.read(e, _column(e, field), agent.ir)
    if isinstance(field.kind, kinds.ListOf):
        return field_lists.read(e, field.kind, word)
    return storing.value_of(e, field.kind, word)


def _read_parts(e: Emitter, agent: Value, field: Field, *earlier: Value) -> Value:
    if earlier and earlier[-1].type == t.NONE:
        return earlier[-1]
    if len(earlier) == len(field.parts):
        return e.pack(t.Tuple, earlier)
    part = _read_field(e, agent, field.parts[len(earlier)])
    return e.split(lambda one: _read_parts(e, agent, field, *earlier, one), part)


def _write_field(e: Emitter, agent: Value, field: Field, value: Value) -> Value:
    columns = [_column(e, part) for part in field.parts or [field]]

    def reject() -> Value:
        return e.fail(setattr, agent, t.known(field.name), value)

    def store(fitted: Value) -> Value:
        for column, one in zip(columns, e.unpack(fitted) if field.parts else [fitted], strict=True):
            storing.write(e, column, agent.ir, one.ir)
        return t.known(None)

    if isinstance(field.kind, kinds.ListOf):
        old = storing.read(e, columns[0], agent.ir)
        return e.split(store, field_lists.assigned(e, field.kind, old, value, reject))
    return e.split(store, storing.fit(e, field.kind, value, reject))


def _meaning(e: Emitter, cls: type, name: str, after: type | None = None) -> Any:
    """A key that is equal for classes in which this name means the same, or None if it means nothing."""
    if after is None and e.layout.has_undeclared(cls, name):
        raise _undeclared(cls, name)
    base = e.layout.definer(cls, name, after)
    if base is None or not isinstance(field := vars(base)[name], Field):
        return base
    e.layout.class_attribute(base, name)
    columns = tuple(part.key for part in field.parts or [field])
    # Fields that share columns may still take different agents, or members of different enums.
    kind = getattr(field.kind, "inner", field.kind)
    return columns, getattr(kind, "targets", None), getattr(kind, "options", None)


def _undeclared(cls: type, name: str) -> Unsupported:
    return Unsupported(
        f"uses {name}, an undeclared attribute (declare it on {cls.__name__}, as in `{name}: float = 0.0`)"
    )


def _field_named(cls: type, name: str) -> Field | None:
    found = inspect.getattr_static(cls, name, None)
    return found if isinstance(found, Field) else None


@get_attribute.of(t.AgentType)
def _attribute(e: Emitter, agent: Value, name: str, after: type | None = None) -> Value:
    def missing() -> Value:
        return e.fail(getattr, agent, t.known(name))

    if name in ("_row", "_population", "model", "unique_id"):
        if e.checked or name == "_row":
            e.unless(e.condition(agent), missing)
        if name == "unique_id":
            return Value(INT, storing.read(e, e.layout.follow("_population", "ids"), agent.ir))
        return (
            Value(INT, agent.ir)
            if name == "_row"
            else t.nothing(e.layout.model)
            if name == "model"
            else population_of(e)
        )
    if name == "__class__":
        return run(e, type, agent)
    comparisons.require_standard(e, agent.type, "__getattribute__", "__getattr__")

    def arm(narrowed: Value, cls: type) -> Value:
        base = e.layout.definer(cls, name, after)
        assert base is not None
        found = vars(base)[name]
        return _read_field(e, narrowed, found) if isinstance(found, Field) else attributes.bind(e, narrowed, base, name)

    if e.quiet and len({_meaning(e, cls, name, after) for cls in agent.type.classes}) == 1:
        cls = next(iter(agent.type.classes))
        if (field := _field_named(cls, name)) is not None and isinstance(field.kind, kinds.Real):
            e.doubt_unless(e.b.icmp_signed(">", storing.tag_of(e, agent.ir), I64(0)))  # any row holds some number
            return arm(agent, cls)
    return dispatch(
        e,
        agent,
        lambda cls: _meaning(e, cls, name, after),
        arm,
        missing,
        lambda cls: _field_named(cls, name) is not None,
    )


@set_attribute.of(t.AgentType)
def _set_attribute(e: Emitter, agent: Value, value: Value, name: str) -> Value:
    comparisons.require_standard(e, agent.type, "__setattr__")

    def settable(cls: type) -> Any:
        meaning = _meaning(e, cls, name)
        if meaning is not None and isinstance(e.layout.class_attribute(cls, name), Field | property):
            return meaning
        return None

    lacking = sorted((cls for cls in agent.type.classes if settable(cls) is None), key=e.layout.tags.__getitem__)
    if lacking and len(lacking) == len(agent.type.classes):
        raise _undeclared(lacking[0], name)

    def arm(narrowed: Value, cls: type) -> Value:
        found = e.layout.class_attribute(cls, name)
        if isinstance(found, Field):
            return _write_field(e, narrowed, found, value)
        return attributes.assign_through(e, narrowed, found, value, name)

    def otherwise() -> Value:
        return e.fail(_set_declared, agent, t.known(name), value)

    return dispatch(e, agent, settable, arm, otherwise, lambda cls: _field_named(cls, name) is not None)


def _set_declared(agent: Any, name: str, value: Any) -> None:
    if agent is not None and not isinstance(inspect.getattr_static(type(agent), name, None), Field | property):
        raise AttributeError(
            f"{type(agent).__name__} declares no field {name!r}, and compiled code cannot add one; declare it, "
            "or use engine='python'"
        )
    setattr(agent, name, value)


@truth.of(t.AgentType)
def _truth(e: Emitter, agent: Value) -> Value:
    comparisons.require_standard(e, agent.type, "__bool__", "__len__")
    return e.flag(e.condition(agent))


@implements(super)
def _super(e: Emitter, cls: Value, receiver: Value, /) -> Value:
    if not isinstance(cls.type, t.Constant):
        raise Unsupported("calls super with a class that varies")
    return e.pack(t.Super, [receiver], cls.type.value)


@get_attribute.of(t.Super)
def _super_attribute(e: Emitter, proxy: Value, name: str) -> Value:
    after, receiver = proxy.type.info, e.member(proxy, 0)
    of = receiver.type
    if isinstance(of, t.AgentType):
        classes = list(of.classes)
    elif isinstance(of, t.Part) or (isinstance(of, t.Constant) and not isinstance(of.value, type)):
        classes = [of.cls if isinstance(of, t.Part) else type(of.value)]
    else:
        raise Unsupported(f"calls super() for {of}")
    bases = [e.layout.definer(cls, name, after) if issubclass(cls, after) else None for cls in classes]
    if None in bases:
        raise Unsupported(f"uses super().{name}, which no base class has")
    if isinstance(of, t.AgentType):
        return _attribute(e, receiver, name, after)
    assert bases[0] is not None
    return attributes.bind(e, receiver, bases[0], name)


def give_birth(e: Emitter, cls: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    """What `AgentMeta.__call__` does: a row, the fields' defaults, then `__init__`."""
    if inspect.isabstract(cls) or type(cls).__call__ is not type(Agent).__call__:
        raise Unsupported(f"creates a {cls.__name__}, whose class is abstract or has its own metaclass")
    if not any(value.type == e.layout.model for value in (*arguments, *keywords.values())):
        raise Unsupported(f"creates a {cls.__name__} without giving it self.model")
    if cls not in e.layout.tags:
        raise NewClass(cls)
    row = call(e, get_attribute(e, population_of(e), name="add"), [t.known(e.layout.tags[cls])], {})
    child = Value(t.AgentType([cls]), row.ir)
    for name in cls._fields:
        field = e.layout.class_attribute(cls, name)
        _column(e, (field.parts or [field])[0])
        _write_field(e, child, field, constants.literal(e, field.default))
    return e.split(lambda _: child, call(e, get_attribute(e, child, name="__init__"), arguments, keywords))


@implements(Agent.__init__)
def _initialise(e: Emitter, agent: Value, /, model: Value, **fields: Value) -> Value:
    for name, value in fields.items():
        if name != "pos":
            for cls in agent.type.classes:
                if e.layout.class_attribute(cls, name) is MISSING or name not in cls._fields:
                    return e.fail(lambda new, key: new._field(key), agent, t.known(name))
        if (outcome := set_attribute(e, agent, value, name=name)).type == t.NEVER:
            return outcome
    return t.known(None)
