"""The few pieces of the framework that differ between the engines. All the rest of it compiles as written."""

from __future__ import annotations

import ctypes
import operator
import sys
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba.core import cgutils

from abm.agent import Agent
from abm.engine import arena, host
from abm.engine import types as t
from abm.engine.markers import scratch
from abm.engine.operations import agents, lists, numbers, sequences, storing
from abm.engine.operations.protocols import call, get_attribute, get_item, implements, length, set_item
from abm.engine.refusal import Unsupported
from abm.engine.slices import seconds
from abm.engine.types import I64, INT, POINTER, Value
from abm.model import Model
from abm.population import ObjectColumn, Views
from abm.randomness import LANES, WORDS, Random
from abm.schedulers.base import Action

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


def _define_fill(module: Any) -> Any:
    """Four lanes of SFC64 (Doty-Humphrey): a function of the lanes' state and the buffer to fill."""
    lanes = ir.VectorType(I64, LANES)
    function, b = host.outlined(module, "fill", ir.VoidType(), [lanes.as_pointer()] * 2)
    state_at = [b.gep(function.args[0], [I64(i)]) for i in range(4)]
    state = [cgutils.alloca_once_value(b, b.load(address, align=8)) for address in state_at]
    with cgutils.for_range(b, I64(WORDS // (2 * LANES))) as loop:
        x, y, z, counter = map(b.load, state)
        drawn = b.add(b.add(x, y), counter)
        b.store(drawn, b.gep(function.args[1], [loop.index]), align=4)
        rotated = b.or_(b.shl(z, lanes(24)), b.lshr(z, lanes(40)))
        mixed = b.xor(y, b.lshr(y, lanes(11))), b.add(z, b.shl(z, lanes(3))), b.add(rotated, drawn)
        for memory, value in zip(state, (*mixed, b.add(counter, lanes(1))), strict=True):
            b.store(value, memory)
    for memory, address in zip(state, state_at, strict=True):
        b.store(b.load(memory), address, align=8)
    b.ret_void()
    return function


@implements(Random._fill)
def _fill(e: Emitter, stream: Value) -> Value:
    function = e.b.module.globals.get("fill") or _define_fill(e.b.module)
    lanes, words = (e.layout.holding(stream.type, name) for name in ("lanes", "words"))
    addresses = [e.b.bitcast(e.word(array.word, POINTER), function.args[0].type) for array in (lanes, words)]
    # Only this function touches the lanes, so as far as other code can tell it writes just the words.
    e.effects.note_access(e.b.call(function, addresses), words.region, writes=True)
    return t.known(None)


@implements(seconds)
def _seconds(e: Emitter) -> Value:
    # C's `clock` is the one timer that every platform has. Its type is a `long`.
    ticks = e.external("clock", ir.IntType(8 * ctypes.sizeof(ctypes.c_long)))
    return Value(t.FLOAT, e.b.fdiv(e.b.sitofp(ticks, t.F64), t.F64(1e3 if sys.platform == "win32" else 1e6)))


@implements(Action.perform)
def _perform(e: Emitter, action: Value, population: Value, row: Value) -> Value:
    """As in Python, but in one switch, and compiling the method only for the classes that act."""
    classes, method = action.type.value.classes, action.type.value.method

    def act(agent: Value, cls: type) -> Value:
        e.b.assume(e.b.icmp_signed(">", agent.ir, I64(0)))  # which spares every check of `self` for None
        return e.split(lambda _: t.known(None), call(e, get_attribute(e, agent, name=method), [], {}))

    def sort(cls: type) -> Any:
        return (e.layout.definer(cls, method) or cls) if issubclass(cls, classes) else None

    agent = Value(e.layout.any_agent, row.ir)
    return agents.dispatch(e, agent, sort, act, lambda: t.known(None), living=lambda cls: True)


@get_item.of(t.AgentsByRow)
def _agent_in_row(e: Emitter, views: Value, row: Value) -> Value:
    if views.type.living:
        e.b.assume(e.b.icmp_signed(">", storing.tag_of(e, row.ir), I64(0)))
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


@get_item.of(t.Scratch)
def _get_scratch(e: Emitter, memory: Value, index: Value) -> Value:
    return Value(INT, e.load(e.offset(e.offset(memory.ir, lists.HEADER_WORDS), index.ir), I64, arena.REGION))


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
    if e.layout.follow("_population", "reordered").known:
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
        position = sequences.checked_position(e, whole.ir, _count(e, query).ir, operator.getitem, query, index)
        return _ask_population(e, "nth", query, Value(INT, position))

    return e.split(apply, numbers.as_index(e, index, operator.getitem, query, index))


@get_attribute.of(t.AgentQuery)
def _query_method(e: Emitter, query: Value, name: str) -> Value:
    if name == "remove":
        raise Unsupported("calls remove on an AgentSet (call the agent's own remove)")
    if name != "to_list":
        raise Unsupported(f"calls {name} on an AgentSet (loop over it instead)")
    return e.pack(t.Bound, [query], list)
