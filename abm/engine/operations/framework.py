"""The few pieces of the framework that differ between the engines. All the rest of it compiles as written."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from abm.agent import Agent
from abm.engine import arena, block
from abm.engine import types as t
from abm.engine.markers import scratch
from abm.engine.operations import agents, lists, numbers, sequences
from abm.engine.operations.protocols import call, get_attribute, get_item, implements, length, set_item
from abm.engine.refusal import Unsupported
from abm.engine.types import I64, INT, Value
from abm.model import Model
from abm.population import ObjectColumn, Views
from abm.randomness import Random
from abm.schedulers.base import Action

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


@implements(Random._bits)
def _bits(e: Emitter, stream: Value) -> Value:
    """A step of SFC64 (Doty-Humphrey). The interpreter draws the same numbers from NumPy's."""
    if stream.type != e.layout.follow("random"):
        raise Unsupported("draws from a second random stream (use self.random)")
    build = e.b
    a, b, c, counter = (e.word(word) for word in block.RANDOM_STATE)
    drawn = build.add(build.add(a, b), counter)
    state = [
        build.xor(b, build.lshr(b, I64(11))),
        build.add(c, build.shl(c, I64(3))),
        build.add(e.external("llvm.fshl.i64", I64, c, c, I64(24)), drawn),
        build.add(counter, I64(1)),
    ]
    for word, value in zip(block.RANDOM_STATE, state, strict=True):
        e.set_word(word, value)
    return Value(INT, build.lshr(drawn, I64(1)))


@implements(Action.perform)
def _perform(e: Emitter, action: Value, population: Value, row: Value) -> Value:
    """As in Python, but in one switch, and compiling the method only for the classes that act."""
    classes, method = action.type.value.classes, action.type.value.method

    def act(agent: Value, cls: type) -> Value:
        return e.split(lambda _: t.known(None), call(e, get_attribute(e, agent, name=method), [], {}))

    def sort(cls: type) -> Any:
        return (e.layout.definer(cls, method) or cls) if issubclass(cls, classes) else None

    agent = Value(e.layout.any_agent, row.ir)
    return agents.dispatch(e, agent, sort, act, lambda: t.known(None), living=lambda cls: True)


@get_item.of(t.AgentsByRow)
def _agent_in_row(e: Emitter, views: Value, row: Value) -> Value:
    return Value(e.layout.any_agent, row.ir)


@get_attribute.of(t.AgentsByRow)
def _views_method(e: Emitter, views: Value, name: str) -> Value:
    return e.pack(t.Bound, [views], vars(Views)[name])


@implements(scratch)
def _scratch(e: Emitter, count: Value) -> Value:
    return Value(t.Scratch(), arena.allocate(e, e.b.add(count.ir, I64(lists.HEADER_WORDS))))


@set_item.of(t.Scratch)
def _set_scratch(e: Emitter, memory: Value, index: Value, row: Value) -> Value:
    e.store(row.ir, e.offset(e.offset(memory.ir, lists.HEADER_WORDS), index.ir), arena.REGION)
    return t.known(None)


@implements(Views.first)
def _agents_in_rows(e: Emitter, views: Value, rows: Value, count: Value) -> Value:
    return lists.with_header(e, t.List(e.layout.any_agent), rows.ir, count.ir, count.ir)


@implements(ObjectColumn.copy)
def _copy_objects(e: Emitter, *arguments: Value) -> Value:
    raise Unsupported("copies fields that hold Python objects")


@implements(vars(Model)["rng"].fget)
def _numpy_generator(e: Emitter, model: Value) -> Value:
    raise Unsupported("uses NumPy's generator rng (draw from self.random)")


@implements(vars(Model)["agents"].fget)
def _all_agents(e: Emitter, model: Value) -> Value:
    _require_creation_order(e)
    return t.nothing(t.AgentQuery(Agent, False))


@implements(vars(Model)["agents_by_type"].fget)
def _agents_by_type(e: Emitter, model: Value) -> Value:
    _require_creation_order(e)
    return t.nothing(t.AgentsByClass())


def _require_creation_order(e: Emitter) -> None:
    if e.layout.watch_flag(e.layout.follow("_population"), "reordered"):
        raise Unsupported("uses the model's agents, which have been reordered in place")


@get_item.of(t.AgentsByClass)
def _agents_of_class(e: Emitter, by_type: Value, cls: Value) -> Value:
    def apply(one: Value) -> Value:
        if not isinstance(one.type, t.Constant) or not isinstance(one.type.value, type):
            raise Unsupported(f"indexes agents_by_type with {one.type}")
        return t.nothing(t.AgentQuery(one.type.value, True))

    return e.split(apply, cls)


def _ask_population(e: Emitter, method: str, query: Value, *more: Value) -> Value:
    arguments = [t.known(query.type.cls), t.known(query.type.exact), *more]
    return call(e, get_attribute(e, agents.population_of(e), name=method), arguments, {})


@length.of(t.AgentQuery)
def _count(e: Emitter, query: Value) -> Value:
    return _ask_population(e, "count", query)


@get_item.of(t.AgentQuery)
def _nth(e: Emitter, query: Value, index: Value) -> Value:
    def apply(whole: Value) -> Value:
        position = sequences.checked_position(
            e, whole.ir, _count(e, query).ir, operator.getitem, query, index
        )
        return _ask_population(e, "nth", query, Value(INT, position))

    return e.split(apply, numbers.as_index(e, index, operator.getitem, query, index))


@get_attribute.of(t.AgentQuery)
def _query_method(e: Emitter, query: Value, name: str) -> Value:
    if name != "to_list":
        raise Unsupported(f"calls {name} on an AgentSet (loop over it instead)")
    return e.pack(t.Bound, [query], list)
