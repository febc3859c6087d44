"""Running compiled code, and turning what it reports back into Python values and exceptions."""

from __future__ import annotations

import ctypes
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from abm.engine import block
from abm.engine import types as t
from abm.engine.plan import Plan
from abm.engine.refusal import Place
from abm.engine.transfer import Transfer, place_of

if TYPE_CHECKING:
    from abm.model import Model

# Called with the GIL held, so that ctypes raises any exception that a callback left set.
_ENTRY = ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)
_SAME_LINE_NO_COLUMNS = b"\xe8\x00"  # an entry of a code object's location table, for one instruction
_FIRST_CHUNK_WORDS = 8192
_DEEPEST_RECURSION = 2000  # what the smallest stack of a thread can take
# Lists die with the rules that made them, so runs pass their memory on, which is then already in the cache.
_spare_chunks: list[Any] = []


class Site(NamedTuple):
    """Something for Python to do, on values of these types."""

    action: Callable[..., object]
    types: list[t.Type]


@dataclass
class Kernel:
    """Compiled code, or the reason why there is none, with what it assumes."""

    plan: Plan
    address: int = 0
    sites: Sequence[Site] = ()
    places: Sequence[Place] = ()
    keep_alive: Any = field(default=None, repr=False)
    refusal: str | None = None

    def __post_init__(self) -> None:
        self.entry = _ENTRY(self.address)
        self.transfer = Transfer(self.plan)
        self.needs_undeclared = any(self.plan.undeclared.values())

    def link(self, model: Model) -> Link:
        return Link(self, model)


class Link:
    """A kernel, joined to one model through a block of words."""

    def __init__(self, kernel: Kernel, model: Model) -> None:
        self.kernel, self.model = kernel, model
        memory = bytearray(8 * kernel.plan.size)
        self.address = _address_of(memory)
        self.ints: Any = memoryview(memory).cast("q")
        # The parts and arrays, which this keeps alive while the block has their addresses.
        self.places: list[Any] = [None] * kernel.transfer.places
        self._chunks: list[Any] = []

    def load(self, driver: Any) -> bool:
        """Copy the model's state in. Returns False if the kernel was not compiled for a model like this."""
        plan, population = self.kernel.plan, self.model._population
        if population.classes != plan.classes:
            if population.classes != plan.classes[: len(population.classes)]:
                return False
            for cls in plan.classes:
                population.enrol(cls)
        undeclared = population.undeclared
        if undeclared or self.kernel.needs_undeclared:
            if any((name in undeclared) != present for name, present in plan.undeclared.items()):
                return False
        return self.kernel.transfer.load(self, driver) and self._share_timers()

    def _share_timers(self) -> bool:
        """Code that runs timers must cover every method that any other code, compiled or not, sets one for."""
        plan = self.kernel.plan
        if plan.timers or plan.runs_timers:
            methods = self.model._event_queue()._methods
            if plan.runs_timers and not methods <= plan.timers:
                return False
            methods |= plan.timers
        return True

    def run(self) -> int:
        """Run on the state that `load` put in the block."""
        ints = self.ints
        callback = self._callback
        try:
            first = _spare_chunks.pop()
        except IndexError:
            first = _new_chunk(_FIRST_CHUNK_WORDS)
        self._chunks[:1] = [first]
        ints[block.HOST] = id(callback)
        ints[block.ARENA_TOP], ints[block.ARENA_END] = _start_of(first) + 8, first[0]
        ints[block.CALLS_LEFT] = min(sys.getrecursionlimit(), _DEEPEST_RECURSION)
        ints[block.TRACE_LENGTH] = 0
        try:
            try:
                status = self.kernel.entry(self.address)
            finally:
                self.kernel.transfer.store(self)
            if status:
                self._perform(status)
                raise ArithmeticError("compiled code stopped where Python would not; use engine='python'")
        except BaseException as error:
            self._add_frames(error)
            raise
        finally:
            _spare_chunks.append(first)
        return ints[block.RESULT]  # type: ignore[no-any-return]

    def _callback(self, request: int, first: int, second: int) -> int:
        if request == block.GROW_ARENA:
            return self._next_chunk(first, second)
        if request != block.CHECK_SIGNALS:  # for which it is enough that Python code has run
            self.kernel.transfer.store(self)
            self._perform(request)
            if not self.load(self.places[place_of(1)]):
                raise RuntimeError("the model changed its structure while compiled code was running")
        return 0

    def _next_chunk(self, end: int, words: int) -> int:
        """The address of the chunk that follows the one ending at `end`, with room for `words`."""
        chunks = self._chunks
        index = next((i + 1 for i, chunk in enumerate(chunks) if chunk[0] == end), 0)
        if index == len(chunks) or len(chunks[index]) <= words:
            chunks[index:] = [_new_chunk(2 * max(words, len(chunks[index - 1]) if index else 0))]
        return _start_of(chunks[index])

    def _perform(self, site_number: int) -> None:
        site = self.kernel.sites[site_number - 1]
        words = iter(self.ints[block.PAYLOAD.start : block.PAYLOAD.stop])
        site.action(*[self._box(of, words) for of in site.types])

    def _box(self, of: Any, words: Iterator[int]) -> Any:
        """The Python value that the next words stand for."""
        population = self.model._population
        match of:
            case t.Int():
                return next(words)
            case t.Float():
                return struct.unpack("d", struct.pack("q", next(words)))[0]
            case t.Bool():
                return bool(next(words))
            case t.Text():
                return population.texts[next(words)]
            case t.Member():
                return of.kind.decode(next(words), population)
            case t.AgentType():
                return population.agents[next(words)]
            case t.Constant():
                return of.value
            case t.Part():
                return self.places[place_of(of.index)]
            case t.Array():
                return self.places[self.kernel.transfer.array_places[of.word]]
            case t.NumpyArray():
                return of.info.value
            case t.NumpyScalar():
                return of.info(self._box(of.items[0], words))
            case t.AgentQuery():
                return self.model.agents_by_type[of.cls] if of.exact else self.model.agents
            case t.FieldList():
                return of.kind.decode(next(words), population)
            case t.Pins():
                return self._pins()
            case t.List():
                data, length = _words_at(next(words), 2)
                elements = iter(_words_at(data, length * of.element.words))
                return [self._box(of.element, elements) for _ in range(length)]
            case t.Union():
                tag = next(words)
                each = [[next(words) for _ in range(member.words)] for member in of.members]
                return self._box(of.members[tag], iter(each[tag]))
            case t.Composite():
                return of.python([self._box(item, words) for item in of.items])
            case t.Table() | t.Range() | t.Deferred():
                items = [self._box(item, words) for item in of.items]
                if isinstance(of, t.Range):
                    return range(items[0], items[0] + items[1] * items[2], items[1])
                return of.info(*items) if isinstance(of, t.Deferred) else of.info(items)
        for _ in range(of.words):
            next(words)
        return _Opaque(str(of))

    def _pins(self) -> list[int]:
        """Other words may look like pins, which only keeps a list for longer."""
        handles: list[int] = []
        for chunk in self._chunks:
            is_last = chunk[0] == self.ints[block.ARENA_END]
            words = np.asarray(chunk)[: (self.ints[block.ARENA_TOP] - _start_of(chunk)) // 8 if is_last else None]
            handles += np.unique(words[words >> 32 == block.PIN >> 32] - block.PIN).tolist()
            if is_last:
                break
        return handles

    def _add_frames(self, error: BaseException) -> None:
        """Give the error the frames that it would have passed through in the interpreter."""
        traceback = error.__traceback__.tb_next if error.__traceback__ else None
        while traceback is not None and traceback.tb_frame.f_code.co_filename == __file__:
            traceback = traceback.tb_next
        for number in self.ints[block.TRACE.start : block.TRACE.start + self.ints[block.TRACE_LENGTH]]:
            traceback = _frame_at(self.kernel.places[number], traceback)
        error.__traceback__ = traceback


def _address_of(memory: Any) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def _new_chunk(words: int) -> Any:
    """Memory for lists. Its first word is the address of its end."""
    chunk: Any = np.empty(words, np.int64).data
    chunk[0] = _address_of(chunk) + chunk.nbytes
    return chunk


def _start_of(chunk: Any) -> int:
    return chunk[0] - chunk.nbytes  # type: ignore[no-any-return]


class _Opaque(str):
    """Stands for a value that has no Python form outside compiled code, in a message."""


def _words_at(address: int, count: int) -> list[int]:
    return list((ctypes.c_int64 * count).from_address(address)) if count else []


def _frame_at(place: Place, inner: TracebackType | None) -> TracebackType:
    def stand_in() -> Any:
        return sys._getframe()

    code = stand_in.__code__
    stand_in.__code__ = code.replace(
        co_filename=place.filename,
        co_name=place.function.rpartition(".")[2],
        co_firstlineno=place.line,
        co_linetable=_SAME_LINE_NO_COLUMNS * (len(code.co_code) // 2),
    )
    frame = stand_in()
    return TracebackType(inner, frame, frame.f_lasti, place.line)
