"""The compiled side of `abm.engine.speculation`."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING

from abm.engine import types as t
from abm.engine.operations.protocols import implements, truth
from abm.engine.speculation import attempt, presumed
from abm.engine.types import F64, FLOAT, I32, I64, Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter


@implements(presumed)
def _presumed(e: Emitter, population: Value, row: Value, classes: Value) -> Value:
    e.b.assume(e.b.icmp_signed(">", row.ir, I64(0)))
    bases = tuple(item.value for item in classes.type.items)
    return Value(e.layout.agents_of(lambda cls: issubclass(cls, bases)), row.ir)


@implements(attempt)
def _attempt(e: Emitter, wanted: Value, function: Value, *arguments: Value) -> Value:
    source, is_wanted = e.program.source_of(function.type.value), e.condition(truth(e, wanted))
    if not e.dry:
        quiet = e.program.specialize(dataclasses.replace(source, quiet=True), tuple(a.type for a in arguments))
        if quiet.result == t.Tuple([FLOAT, FLOAT]) and e.program.effects_of(quiet).can_run_unwanted():
            status, pair = e.program.call_for_status(e, quiet, [*arguments])
            first, second = (result.ir for result in e.unpack(pair))
            first = e.b.select(e.b.icmp_signed("==", status, I32(0)), first, F64(math.nan))
            return e.pack(t.Tuple, [Value(FLOAT, e.b.select(is_wanted, x, F64(0.0))) for x in (first, second)])
    zeros = e.pack(t.Tuple, [t.known(0.0)] * 2)
    return e.branch(is_wanted, lambda: e.program.call(e, source, [*arguments]), lambda: zeros)
