"""Timers' calls, the model's stages and rows of event logs, which go by name in the interpreter."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from abm.declarations import MISSING
from abm.engine import types as t
from abm.engine.operations import agents, calls, storing
from abm.engine.operations.protocols import call, get_attribute, implements
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, INT, Value
from abm.event_log import EventLog, kinds_under
from abm.model import Model
from abm.schedulers.events import EventQueue
from abm.schedulers.stepwise import call_if_possible

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


def _code(e: Emitter, method: str) -> Any:
    return e.word(e.layout.text(method))


@implements(Model._unforeseen_timers)
def _unforeseen_timers(e: Emitter, model: Value) -> Value:
    raise Unsupported("sets a timer that the model's classes give no sign of (set or cancel one in setup first)")


@implements(EventQueue._code_of)
def _code_of(e: Emitter, queue: Value, owner: Value, method: Value) -> Value:
    def apply(name: Value) -> Value:
        if not (isinstance(name.type, t.Constant) and isinstance(text := name.type.value, str)):
            raise Unsupported("does not spell out a timer's method (give its name, as in set_timer(1.0, 'wake'))")

        def has_method(cls: type) -> bool | None:
            return (e.layout.class_attribute(cls, text) is not MISSING and callable(getattr(cls, text))) or None

        def known(one: Value, cls: type) -> Value:
            classes = one.type.classes if isinstance(one.type, t.AgentType) else [cls]
            e.layout.plan.timers.update((each, text) for each in classes)
            return Value(INT, _code(e, text))

        def unknown() -> Value:
            return e.fail(EventQueue._code_of, queue, owner, name)

        if isinstance(owner.type, t.AgentType):
            return agents.dispatch(e, owner, has_method, known, unknown)
        return known(owner, owner.type.cls) if has_method(owner.type.cls) else unknown()

    return e.split(apply, method)


@implements(EventQueue._call)
def _call(e: Emitter, queue: Value, row: Value, code: Value) -> Value:
    layout, timers = e.layout, e.layout.plan.timers
    layout.plan.runs_timers = True
    timers |= layout.samples[queue.type.index]._methods

    def nothing() -> Value:
        return t.known(None)

    def invoke(method: str, owner: Value, cls: type | None = None) -> Value:
        return e.split(lambda _: nothing(), call(e, get_attribute(e, owner, name=method), [], {}))

    def on_agent(method: str) -> Value:
        def sort(cls: type) -> Any:
            return layout.definer(cls, method) if (cls, method) in timers else None

        agent = Value(layout.any_agent, row.ir)
        return agents.dispatch(e, agent, sort, partial(invoke, method), nothing, living=lambda cls: True)

    def on_owner(method: str) -> Value:
        if (layout.model.cls, method) not in timers:
            return on_agent(method)
        is_model = e.b.icmp_signed("==", row.ir, I64(0))
        return e.branch(is_model, lambda: invoke(method, t.nothing(layout.model)), lambda: on_agent(method))

    def among(methods: list[str]) -> Value:
        if not methods:
            return nothing()
        named = e.b.icmp_signed("==", code.ir, _code(e, methods[0]))
        return e.branch(named, lambda: on_owner(methods[0]), lambda: among(methods[1:]))

    # Typing a method can bring to light the timers that it sets.
    while True:
        count = len(timers)
        among(sorted({method for _, method in timers}))
        if len(timers) == count or not e.dry:
            return nothing()


@implements(call_if_possible)
def _call_if_possible(e: Emitter, owner: Value, method: Value) -> Value:
    try:
        outcome = call(e, get_attribute(e, owner, name=method.type.value), [], {})
    except Unsupported:
        return t.known(False)
    return e.split(lambda _: t.known(True), outcome)


@implements(EventLog.add)
def _add_row(e: Emitter, log: Value, /, **values: Value) -> Value:
    columns = kinds_under(e.layout.holding(log.type, "_heading").value)

    def reject() -> Value:
        return e.fail(calls.with_keywords(EventLog.add, values), log, *values.values())

    def store(*fitted: Value) -> Value:
        row = call(e, get_attribute(e, log, name="_new_row"), [], {})
        for column, value in zip(e.layout.holding(log.type, "_page"), fitted, strict=True):
            storing.write(e, e.layout.holding(column, "values"), row.ir, value.ir)
        return t.known(None)

    if values.keys() != columns.keys():
        return reject()
    return e.split(store, *(storing.fit(e, kind, values[name], reject) for name, kind in columns.items()))
