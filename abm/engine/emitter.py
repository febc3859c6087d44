"""What an operation uses to produce its code.

An operation is written once, as a function from typed values to a typed value. Run with a `dry` emitter,
whose code is thrown away, it tells inference its result's type; run again, it gives the code.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba.core import cgutils

from abm.engine import block
from abm.engine import types as t
from abm.engine.effects import Effects
from abm.engine.refusal import Place, Unsupported
from abm.engine.types import I32, I64, Value, store_at

if TYPE_CHECKING:
    from abm.engine.inference import Specialization
    from abm.engine.program import Program

Arm = Callable[[], Value]
_NEARLY_ALWAYS = [100_000, 1]
_IN_DOUBT = I32(block.PYTHON_RAISED - 1)


class Emitter:
    def __init__(self, program: Program, function: Specialization, builder: Any, memory: Any, dry: bool):
        self.program, self.layout = program, program.layout
        self.function = function
        self.b = builder
        self.block = memory
        self.dry = dry
        self.effects = Effects() if dry else program.effects[function]
        self.checked = function.source.checked
        self.quiet = function.source.quiet
        self.place = function.source.place(0)
        if self.quiet:
            self.doubts = t.stack_slot(builder, t.I1)  # whether a check has failed, and the code gone on
            builder.store(t.I1(0), self.doubts)

    # Memory. Each access names a region, and LLVM is told that different regions never overlap.

    def offset(self, pointer: Any, index: Any, of: Any = I64) -> Any:
        index = I64(index) if isinstance(index, int) else index
        return self.b.gep(pointer, [index], inbounds=True, source_etype=of)

    def load(self, pointer: Any, of: Any, region: str) -> Any:
        loaded = self.b.load(pointer, typ=of)
        self.effects.note_access(loaded, region, writes=False)
        return loaded

    def store(self, value: Any, pointer: Any, region: str) -> Any:
        stored = store_at(self.b, value, pointer)
        self.effects.note_access(stored, region, writes=True)
        return stored

    def word(self, index: int, of: Any = I64) -> Any:
        return self.load(self.offset(self.block, index), of, f"word {index}")

    def set_word(self, index: int, value: Any) -> None:
        self.store(value, self.offset(self.block, index), f"word {index}")

    def local(self, of: Any) -> Any:
        """Stack memory for this call."""
        return self.b.bitcast(t.stack_slot(self.b, of), t.POINTER)

    def external(self, name: str, result: Any, *arguments: Any) -> Any:
        """Call an LLVM intrinsic or a C function."""
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.b.call(cgutils.get_or_insert_function(self.b.module, signature, name), arguments)

    # Values

    def flag(self, condition: Any) -> Value:
        return Value(t.BOOL, self.b.zext(condition, I64))

    def condition(self, flag: Value) -> Any:
        return self.b.icmp_unsigned("!=", flag.ir, I64(0))

    def pack(self, record: type[t.Record], values: Iterable[Value], info: Any = None) -> Value:
        values = list(values)
        packed = t.nothing(record([value.type for value in values], info))
        data = packed.ir
        for i, value in enumerate(values):
            if value.type.words:
                data = self.b.insert_value(data, value.ir, i)
        return Value(packed.type, data)

    def member(self, record: Value, index: int) -> Value:
        of = record.type.items[index]
        return Value(of, self.b.extract_value(record.ir, index)) if of.words else t.nothing(of)

    def unpack(self, record: Value) -> list[Value]:
        return [self.member(record, i) for i in range(len(record.type.items))]

    def convert(self, value: Value, to: Any) -> Value:
        """The same Python value, in a type that `unify` made from its own."""
        if value.type == to:
            return value
        if isinstance(value.type, t.Union):
            return self.convert(self.split(lambda one: self.convert(one, to), value), to)
        if value.type == t.NEVER or (value.type == t.NONE and isinstance(to, t.AgentType)):
            return t.nothing(to)
        if isinstance(to, t.Union):
            index, member = next((i, m) for i, m in enumerate(to.members) if t.merged(m, value.type) == m)
            tagged = self.b.insert_value(t.nothing(to).ir, I64(index), 0)
            return Value(to, self.b.insert_value(tagged, self.convert(value, member).ir, index + 1))
        if to == t.TEXT:
            return Value(to, self.word(self.layout.text(value.type.value)))
        if isinstance(to, t.Record):
            return self.pack(type(to), map(self.convert, self.unpack(value), to.items), to.info)
        return Value(to, value.ir)

    # Control

    def split(self, rule: Callable[..., Value], *values: Value) -> Value:
        """Apply a rule to values none of which is a union, with a branch for each alternative."""
        for i, value in enumerate(values):
            if value.type == t.NEVER:
                return value
            if isinstance(value.type, t.Union):

                def arm(tag: int, i: int = i) -> Arm:
                    return lambda: self.split(rule, *values[:i], self.member(values[i], tag + 1), *values[i + 1 :])

                arms = [([tag], arm(tag)) for tag in range(len(value.type.members))]
                return self.switch(self.member(value, 0).ir, arms[:-1], arms[-1][1])
        return rule(*values)

    def switch(self, selector: Any, cases: Sequence[tuple[Iterable[int], Arm]], default: Arm) -> Value:
        starts = [self.b.append_basic_block() for _ in range(len(cases) + 1)]
        jump = self.b.switch(selector, starts[-1])
        for (keys, _), start in zip(cases, starts, strict=False):
            for key in keys:
                jump.add_case(selector.type(key), start)
        return self._join(starts, [*(arm for _, arm in cases), default])

    def branch(self, condition: Any, then: Arm, otherwise: Arm, likely: bool = False) -> Value:
        starts = [self.b.append_basic_block(), self.b.append_basic_block()]
        jump = self.b.cbranch(condition, *starts)
        if likely and not self.dry:
            jump.set_weights(_NEARLY_ALWAYS)
        return self._join(starts, [then, otherwise])

    def choose(self, flag: Value, then: Arm, otherwise: Arm) -> Value:
        """As `branch`, on a bool that may be known."""
        if flag.type == t.NEVER:
            return flag
        if flag.type.known is not None:
            return then() if flag.type.known else otherwise()
        return self.branch(self.condition(flag), then, otherwise)

    def _join(self, starts: list[Any], arms: list[Arm]) -> Value:
        ends = []
        for start, arm in zip(starts, arms, strict=True):
            self.b.position_at_end(start)
            ends.append((arm(), self.b.block))
        result = t.unify(*(value.type for value, _ in ends))
        joined = self.b.append_basic_block()
        # Through memory, which LLVM takes apart word by word. It leaves a phi of a whole record as it is.
        memory = t.stack_slot(self.b, result.llvm) if result.words else None
        for value, end in ends:
            self.b.position_at_end(end)
            if value.type == t.NEVER:
                self.b.unreachable()
                continue
            if memory is not None:
                self.b.store(self.convert(value, result).ir, memory)
            self.b.branch(joined)
        self.b.position_at_end(joined)
        return t.nothing(result) if memory is None else Value(result, self.b.load(memory))

    def unless(self, condition: Any, rare: Callable[[], object]) -> None:
        """Do something in the rare case that a condition is false."""
        usual, other = self.b.append_basic_block(), self.b.append_basic_block()
        jump = self.b.cbranch(condition, usual, other)
        if not self.dry:
            jump.set_weights(_NEARLY_ALWAYS)
        self.b.position_at_end(other)
        rare()
        self.b.branch(usual)
        self.b.position_at_end(usual)

    # Errors. Compiled code only notices that something is wrong. Python then repeats the operation on the
    # same values, and so raises exactly what the interpreter would have.

    def site(self, action: Callable[..., object], values: Sequence[Value]) -> int:
        """Leave values in the block for Python to call `action` with. Returns the number of this site."""
        values = list(values)
        if sum(value.type.words for value in values) > len(block.PAYLOAD):
            raise Unsupported("uses too large a tuple")
        if self.dry:
            return 1
        at = block.PAYLOAD.start
        for value in values:
            if value.type.words:
                self.store(value.ir, self.offset(self.block, at), "payload")
                at += value.type.words
        return self.program.add_site(action, [value.type for value in values])

    def fail(self, action: Callable[..., object], *values: Value) -> Value:
        return self.leave(I32(1 if self.quiet else self.site(action, values)))

    def require(self, condition: Any, action: Callable[..., object], *values: Value) -> None:
        self.unless(condition, lambda: self.fail(action, *values))

    def require_eventually(self, condition: Any, action: Callable[..., object], *values: Value) -> None:
        """As `require`, where going on is harmless. Quiet code does go on, and so needs no branch."""
        if self.quiet:
            self.doubt_unless(condition)
        else:
            self.require(condition, action, *values)

    def doubt_unless(self, condition: Any) -> None:
        self.b.store(self.b.or_(self.b.load(self.doubts), self.b.not_(condition)), self.doubts)

    def pass_on(self, status: Any) -> None:
        """Leave if a function that was called has failed."""
        fine = self.b.icmp_signed("==", status, I32(0))
        if self.quiet:
            self.doubt_unless(fine)
            fine = self.b.or_(fine, self.b.icmp_signed("==", status, _IN_DOUBT))
        self.unless(fine, lambda: self.leave(status))

    def final_status(self) -> Any:
        """What a quiet function returns with its result."""
        return self.b.select(self.b.load(self.doubts), _IN_DOUBT, I32(0))

    def leave(self, status: Any) -> Value:
        """Return an error status from this function, adding this line to the traceback."""
        self.effects.enters_python |= getattr(status, "constant", None) == block.PYTHON_RAISED
        if not (self.dry or self.quiet):
            self.b.call(self.program.tracer, [self.block, I64(self.program.add_place(self.place))])
        self.b.ret(status)
        self.b.position_at_end(self.b.append_basic_block())
        return t.nothing(t.NEVER)

    def at(self, place: Place) -> Emitter:
        self.place = place
        return self
