"""`Population.list_rows`, eight rows at a time. LLVM cannot vectorise a loop that keeps only some of its items."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba.core import cgutils

from abm.engine.operations.protocols import implements
from abm.engine.types import I32, I64, INT, POINTER, Value
from abm.population import Population

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

_I8 = ir.IntType(8)
_LANES = 8
_TAGS, _ROWS = ir.VectorType(_I8, _LANES), ir.VectorType(I32, _LANES)


def _places_of_bits(module: Any) -> Any:
    """A table that gives, for each byte, the places of its set bits."""
    if (name := "places of bits") not in module.globals:
        rows = (bytes(i for i in range(_LANES) if bits >> i & 1).ljust(_LANES, b"\0") for bits in range(2**_LANES))
        cgutils.global_constant(module, name, cgutils.make_bytearray(b"".join(rows)))
    return module.globals[name].bitcast(POINTER)


@implements(Population.list_rows)
def _list_rows(e: Emitter, population: Value, classes: Value, stop: Value, listed: Value) -> Value:
    b, tags = e.b, e.layout.holding(population.type, "tags")
    bases = tuple(item.value for item in classes.type.items)
    wanted = [tag for cls, tag in e.layout.tags.items() if issubclass(cls, bases)]
    source, target = e.word(tags.word, POINTER), e.word(listed.type.word, POINTER)
    count = cgutils.alloca_once_value(b, I64(0))

    def members(row: Any, of: Any) -> Any:
        found = e.load(e.offset(source, row, _I8), of, tags.region)
        found.align = 1
        among = b.icmp_signed("!=", found, found)
        for tag in wanted:
            among = b.or_(among, b.icmp_signed("==", found, of(tag)))
        return among

    def add(rows: Any, kept: Any) -> None:
        """Those that are not kept are overwritten later, and never lie beyond the rows that have been scanned."""
        e.store(rows, e.offset(target, b.load(count), I32), listed.type.region).align = 4
        b.store(b.add(b.load(count), b.zext(kept, I64)), count)

    whole = b.and_(stop.ir, I64(-_LANES))
    with cgutils.for_range_slice(b, I64(0), whole, I64(_LANES)) as (row, _):
        bits = b.zext(b.bitcast(members(row, _TAGS), _I8), I64)
        places = b.load(e.offset(_places_of_bits(b.module), bits), typ=_TAGS, align=1)
        first = b.shuffle_vector(b.insert_element(_ROWS(None), b.trunc(row, I32), I32(0)), _ROWS(None), _ROWS(None))
        add(b.add(b.zext(places, _ROWS), first), b.ctpop(bits))
    with cgutils.for_range_slice(b, whole, stop.ir, I64(1)) as (row, _):
        add(b.trunc(row, I32), members(row, _I8))
    return Value(INT, b.load(count))
