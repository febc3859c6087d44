"""Turning a typed function into LLVM code, with Numba's lowering and calling convention."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from llvmlite import ir as llvm
from numba.core import analysis, base, callconv, codegen, datamodel, funcdesc, ir, lowering, typing
from numba.core.datamodel.models import PrimitiveModel

from abm.engine import arena, block, effects, host
from abm.engine import types as t
from abm.engine.emitter import Emitter
from abm.engine.inference import Specialization, apply, possible_targets
from abm.engine.operations import iteration, syntax
from abm.engine.types import I64, POINTER, Value

if TYPE_CHECKING:
    from abm.engine.program import Program

_BLOCK = t.Counter()  # every function's hidden first argument; any pointer type will do
_TICKS_BETWEEN_SIGNAL_CHECKS = 2**20


class _Models(datamodel.DataModelManager):
    def lookup(self, of: t.Type) -> Any:
        return PrimitiveModel(self, of, of.llvm)


class Target(base.BaseContext):
    """A Numba target of our own, so that nothing is registered where other users of Numba would meet it."""

    enable_nrt = False

    def init(self) -> None:
        self.data_model_manager = _Models()
        self._codegen = codegen.JITCPUCodegen("abm")

    def codegen(self) -> Any:
        return self._codegen

    @property
    def call_conv(self) -> Any:
        return callconv.MinimalCallConv(self)


@functools.cache
def target() -> Target:
    return Target(typing.Context(), "cpu")


def describe(function: Specialization, name: str) -> Any:
    arguments = (_BLOCK, *function.arguments)
    return funcdesc.FunctionDescriptor(
        native=False,
        modname="abm",
        qualname=name,
        unique_name=name,
        doc="",
        typemap=function.typemap,
        restype=function.result,
        calltypes={},
        args=[str(i) for i in range(len(arguments))],
        kws=(),
        mangler=lambda *_, **__: name,
        argtypes=arguments,
        global_dict={},
    )


def call_lowered(builder: Any, callee: Any, function: Specialization, memory: Any, values: list[Any]) -> Any:
    """Call a lowered function. Returns its status code and its result."""
    result = t.stack_slot(builder, function.result.llvm)
    return builder.call(callee, [result, memory, *values]), builder.load(result)


class Lowering(lowering.Lower):
    def __init__(self, program: Program, function: Specialization, description: Any) -> None:
        self.program, self.specialization = program, function
        func_ir = function.func_ir.derive({k: function.func_ir.blocks[k] for k in function.reached})
        super().__init__(target(), program, description, func_ir)
        self.labels = {id(body): label for label, body in func_ir.blocks.items()}
        self.holds_lists = {name for name, of in function.typemap.items() if of.contains(t.List, t.Scratch)}
        # Loops are found in the whole function, since unreached blocks have been left out of this one.
        self.cfg = analysis.compute_cfg_from_blocks(function.func_ir.blocks)
        self.loops = self.cfg.loops()

    def pre_lower(self) -> None:
        function = self.specialization
        self.e = e = Emitter(self.program, function, self.builder, self.fnargs[0], dry=False)
        e.effects.loops = 0 if function.source.rare else len(self.loops.keys() & function.reached)
        if e.effects.loops and function.source.users:
            e.effects.largest_inlined = effects.LARGEST_WITH_MODELLERS_LOOP
        elif e.effects.loops and function.source.schedules:
            e.effects.largest_inlined = effects.LARGEST_WITH_SCHEDULERS_LOOP
        shares_lists = any(of.contains(t.List, t.Scratch) for of in (function.result, *function.arguments))
        self.arena_mark = arena.mark(e) if self.holds_lists and not shares_lists else None
        self.loop_marks = {header: (e.local(POINTER), e.local(I64)) for header in self._loops_that_release()}
        if function.source.rare:
            # Unlike an attribute of the function, a cold call inside it survives inlining.
            marker = e.external("llvm.sideeffect", llvm.VoidType())
            set.add(marker.attributes, "cold")  # which llvmlite does not list for calls
        if function.recursive:
            left = e.b.sub(e.word(block.CALLS_LEFT), I64(1))
            e.set_word(block.CALLS_LEFT, left)
            e.require(e.b.icmp_signed(">", left, I64(0)), _too_deep)

    def _loops_that_release(self) -> list[int]:
        """The loops that carry no list from one turn to the next, except in iterators made before them."""
        if not self.holds_lists:
            return []
        blocks, typemap = self.specialization.func_ir.blocks, self.specialization.typemap
        uses, definitions = analysis.compute_use_defs(blocks)
        live = analysis.compute_live_map(self.cfg, blocks, uses, definitions)
        if any(of.contains(t.List) for of in self.specialization.arguments):
            return []
        releasing = []
        for header, loop in self.loops.items():
            made = self.holds_lists & set().union(*(definitions[label] for label in loop.body))
            carried = live[header] & self.holds_lists
            if made and not carried & made and all(_only_iterates(typemap[name]) for name in carried):
                releasing.append(header)
        return releasing

    def pre_block(self, body: Any) -> None:
        self._cur_ir_block = body
        self.label = label = self.labels[id(body)]
        e = self.e
        if label in self.loop_marks:
            top, end = self.loop_marks[label]
            arena.release(e, e.b.load(top, typ=POINTER), e.b.load(end, typ=I64))
        if label in self.loops and self.specialization.source.users and not _is_for_loop(body):
            # A `while` may never end, so it lets Ctrl-C in from time to time.
            ticks = e.b.add(e.word(block.LOOP_TICKS), I64(1))
            e.set_word(block.LOOP_TICKS, ticks)
            waiting = e.b.icmp_unsigned("!=", e.b.urem(ticks, I64(_TICKS_BETWEEN_SIGNAL_CHECKS)), I64(0))
            e.unless(waiting, lambda: host.ask(e, block.CHECK_SIGNALS))

    def lower_block(self, body: Any) -> None:
        self.pre_block(body)
        for statement in body.body:
            self.loc = statement.loc
            self.e.at(self.specialization.source.place(statement.loc.line))
            self.lower_inst(statement)

    def alloca(self, name: str, of: t.Type) -> Any:
        return t.stack_slot(self.builder, of.llvm)

    def value_of(self, variable: Any) -> Value:
        of = self.typeof(variable.name)
        return Value(of, self.loadvar(variable.name)) if of.words else t.nothing(of)

    def lower_inst(self, statement: Any) -> None:
        e = self.e
        if isinstance(statement, ir.Assign):
            source = statement.value
            if self._copies_nothing(source):
                return
            if isinstance(source, ir.Arg):
                value = Value(self.specialization.arguments[source.index], self.fnargs[source.index + 1])
            else:
                value = apply(e, source.rule, [self.value_of(operand) for operand in source.operands])
            of = self.typeof(statement.target.name)
            if of.words:
                self.storevar(e.convert(value, of).ir, statement.target.name, argidx=None)
        elif isinstance(statement, ir.Return):
            self.lower_return(self.value_of(statement.value))
        elif isinstance(statement, ir.Jump):
            self.go_to([statement.target])
        else:
            condition = self.value_of(statement.cond)
            self.go_to(possible_targets(statement, condition.type), condition)

    def _copies_nothing(self, source: Any) -> bool:
        """Single-assignment form leaves copies of temporaries that no reached block has assigned."""
        copies = isinstance(source, ir.Expr) and source.rule.func is syntax.copy
        return copies and source.operands[0].name not in self.specialization.typemap

    def go_to(self, labels: list[int], condition: Any = None) -> None:
        for label in labels:
            if label in self.loop_marks and self.label not in self.loops[label].body:
                for value, memory in zip(arena.mark(self.e), self.loop_marks[label], strict=True):
                    t.store_at(self.builder, value, memory)
        if len(labels) == 2:
            self.builder.cbranch(self.e.condition(condition), *(self.blkmap[label] for label in labels))
        elif labels:
            jump = self.builder.branch(self.blkmap[labels[0]])
            if getattr(self.specialization.source.function, "short_loops", False):
                if labels[0] in self.loops and self.label in self.loops[labels[0]].body:
                    self._keep_rolled(jump)
        else:
            self.builder.unreachable()

    def _keep_rolled(self, back_edge: Any) -> None:
        # Nothing here forces vectorising, which would let LLVM reorder sums.
        module = self.builder.module
        hints = [["llvm.loop.interleave.count", t.I32(1)], ["llvm.loop.unroll.disable"]]
        loop = module.add_metadata([f"loop {len(module.metadata)}", *map(module.add_metadata, hints)])
        loop.operands = (loop, *loop.operands[1:])  # a loop's node starts with itself
        back_edge.set_metadata("llvm.loop", loop)

    def lower_return(self, value: Value) -> None:
        e = self.e
        if value.type == t.NEVER:
            self.builder.unreachable()
            return
        if self.arena_mark is not None:
            arena.release(e, *self.arena_mark)
        if self.specialization.recursive:
            e.set_word(block.CALLS_LEFT, e.b.add(e.word(block.CALLS_LEFT), I64(1)))
        result = e.convert(value, self.specialization.result).ir
        if e.quiet:
            self.builder.store(result, self.builder.function.args[0])
            self.builder.ret(e.final_status())
        else:
            self.call_conv.return_value(self.builder, result)


def _only_iterates(of: Any) -> bool:
    def is_plain(part: t.Type) -> bool:
        return not part.element.contains(t.List) if isinstance(part, t.List) else not part.contains(t.List)

    return isinstance(of, t.Iterator) and all(is_plain(part) or _only_iterates(part) for part in of.items)


def _is_for_loop(header: Any) -> bool:
    return any(x.rule.func is iteration.advance for x in header.find_exprs("operation"))


def _too_deep() -> None:
    raise RecursionError("maximum recursion depth exceeded")
