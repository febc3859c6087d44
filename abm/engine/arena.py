"""Memory for lists in compiled code.

A field takes a copy of a list, so a list dies with the rule that made it. Memory is therefore taken by
moving a pointer, and given back by restoring it; nothing counts references.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from abm.engine import block, host
from abm.engine.types import I64, POINTER

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

REGION = "arena"


def allocate(e: Emitter, words: Any) -> Any:
    b = e.b

    def next_chunk() -> None:
        chunk = b.inttoptr(host.ask(e, block.GROW_ARENA, e.word(block.ARENA_END), words), POINTER)
        e.set_word(block.ARENA_END, e.load(chunk, I64, REGION))  # a chunk starts with its end
        e.set_word(block.ARENA_TOP, e.offset(chunk, 1))

    free = b.sub(e.word(block.ARENA_END), b.ptrtoint(e.word(block.ARENA_TOP, POINTER), I64))
    e.unless(b.icmp_unsigned("<=", words, b.lshr(free, I64(3))), next_chunk)
    start = e.word(block.ARENA_TOP, POINTER)
    e.set_word(block.ARENA_TOP, e.offset(start, words))
    return start


def pin(e: Emitter, handle: Any) -> None:
    """Keep a field's list from being dropped, for as long as a list that was made here would last."""
    e.store(e.b.or_(handle, I64(block.PIN)), allocate(e, I64(1)), REGION)


def mark(e: Emitter) -> tuple[Any, Any]:
    return e.word(block.ARENA_TOP, POINTER), e.word(block.ARENA_END)


def release(e: Emitter, top: Any, end: Any) -> None:
    e.set_word(block.ARENA_TOP, top)
    e.set_word(block.ARENA_END, end)
