"""`sum(term for other in agent.neighbors())`, with no list and no branch, where that cannot be told from Python.

The length of a list of neighbours is a branch that a processor guesses wrongly nearly every time. So if the terms
are small whole numbers and change nothing, each adjacent cell gives one. The agent itself stands in for
nobody, and its terms are taken off at the end.
"""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from abm.agent import Agent
from abm.engine import types as t
from abm.engine.hints import either
from abm.engine.markers import unchecked
from abm.engine.operations import iteration, numbers, twins
from abm.engine.operations.protocols import call, implements, run
from abm.engine.types import I32, INT, Value
from abm.spaces.cells import CellSpace

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_LARGEST_TERM = 600  # in LLVM instructions, since empty cells pay for one too
_UNKNOWN = -(2**62)


def _term(generator: Any, other: Any) -> int:
    """What one agent adds to the sum, or `_UNKNOWN` if that raises or is large. The engine supplies it."""
    raise NotImplementedError


@unchecked
def _sum_in_place(space: CellSpace, agent: Agent, generator: Any) -> int | None:
    if 4 * space.placed < space.size:
        return None
    cell = space._cell_of(agent)
    first, end = space._adjacency(cell)
    agents, own = space.population.living_agents, agent._row
    if (own_term := _term(generator, agents[own])) == _UNKNOWN:
        return None
    total = empty = 0
    for k in range(first, end):
        row = space.heads[cell + space.offsets[k]]
        if (term := _term(generator, agents[either(row != 0, row, own)])) == _UNKNOWN:
            return None
        total += term
        empty += row == 0
    return total - empty * own_term


def _over_one(e: Emitter, generator: Value, other: Value) -> tuple[Any, list[Value]]:
    """The quiet function that sums the generator over just this agent, and its arguments."""
    made = call(e, generator, [iteration.iterate(e, e.pack(t.Tuple, [other]))], {})
    start = e.pack(t.Tuple, [t.known(0), t.known(0.0)])
    arguments = [*e.unpack(made), start, t.known(twins._add), t.known(twins._never)]
    source = dataclasses.replace(made.type.info, quiet=True)
    return e.program.specialize(source, tuple(argument.type for argument in arguments)), arguments


@implements(_term)
def _one_term(e: Emitter, generator: Value, other: Value) -> Value:
    if e.dry:
        return t.nothing(INT)
    status, sums = e.program.call_for_status(e, *_over_one(e, generator, other))
    term = e.member(sums, 0)
    usable = e.b.and_(e.b.icmp_signed("==", status, I32(0)), numbers.within(e, term.ir, -(2**31), 2**31))
    return e.branch(usable, lambda: term, lambda: t.known(_UNKNOWN), likely=True)


def _can_sum_in_place(e: Emitter, function: Value, generator: Value, method: Value) -> bool:
    if function.type != t.Constant(sum) or not isinstance(method.type, t.Bound):
        return False
    if method.type.info is not Agent.neighbors or not isinstance(generator.type, t.Closure):
        return False
    space = e.layout.follow("_population", "space")
    if not issubclass(space.cls, CellSpace) or space.cls.neighbors is not CellSpace.neighbors:
        return False
    if not e.layout.holding(space, "single").known:
        return False
    term, _ = _over_one(e, generator, t.nothing(e.layout.any_agent))
    if term.result != t.Tuple([INT, t.FLOAT]):
        return False
    effects = e.program.effects_of(term)
    return effects.can_run_unwanted(known_loops=1) and effects.size <= _LARGEST_TERM


def sum_over_neighbors(e: Emitter, function: Value, generator: Value, method: Value) -> Value:
    """`function(generator(iter(method())))`, where the names were `sum` and `neighbors`."""

    def as_written() -> Value:
        items = iteration.iterate(e, call(e, method, [], {}))
        return call(e, function, [call(e, generator, [items], {})], {})

    if e.dry or e.quiet or not _can_sum_in_place(e, function, generator, method):
        return as_written()
    space = t.nothing(e.layout.follow("_population", "space"))
    found = run(e, _sum_in_place, space, e.member(method, 0), generator)
    return e.split(lambda total: as_written() if total.type == t.NONE else total, found)
