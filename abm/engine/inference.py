"""Typing one function for one set of argument types, with Numba's constraint propagation."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from llvmlite import ir as llvm
from numba.core import analysis, ir, typeinfer

from abm.engine import types as t
from abm.engine.emitter import Emitter
from abm.engine.refusal import Unsupported
from abm.engine.source import Source

if TYPE_CHECKING:
    from abm.engine.program import Program


class Widen(Exception):
    """Lists made at these origins need a wider element type, so their functions must be typed again."""

    def __init__(self, origins: frozenset[Any], element: t.Type) -> None:
        self.origins, self.element = origins, element


class Specialization:
    def __init__(self, source: Source, arguments: tuple[t.Type, ...], func_ir: Any) -> None:
        self.source, self.arguments, self.func_ir = source, arguments, func_ir
        self.result: t.Type = t.NEVER
        self.recursive = False
        self.typemap: dict[str, t.Type] = {}
        self.reached: set[int] = set()
        self.list_elements: dict[Any, t.Type] = {}  # by origin

    def infer(self, program: Program) -> None:
        while True:
            inferer = _Inferer(program, self)
            try:
                inferer.build_constraint()
                inferer.propagate()
                break
            except Widen as wider:
                own = {origin for function, origin in wider.origins if function is self}
                if not own:
                    raise
                self.list_elements |= dict.fromkeys(own, wider.element)
        if refusals := [step.refusal for step in inferer.steps if step.refusal is not None]:
            raise refusals[0]
        self.typemap = {name: variable.type for name, variable in inferer.typevars.items() if variable.defined}
        self.reached = inferer.reached
        ends = [self.func_ir.blocks[label].terminator for label in sorted(self.reached)]
        self.result = t.unify(*(self.typemap[end.value.name] for end in ends if isinstance(end, ir.Return)))


class _Context:
    """All that Numba's inference asks of a typing context, once every statement is an operation."""

    def unify_pairs(self, first: t.Type, second: t.Type) -> t.Type:
        return t.unify(first, second)

    def catch_warnings(self, **where: Any) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()


class _Inferer(typeinfer.TypeInferer):
    def __init__(self, program: Program, function: Specialization) -> None:
        super().__init__(_Context(), function.func_ir, _Context())
        self.function = function
        self.reached = {min(self.blocks)}
        self.steps: list[_Step] = []
        scrap = llvm.Function(llvm.Module(), llvm.FunctionType(t.I32, [t.POINTER]), "scrap")
        self.emitter = Emitter(program, function, llvm.IRBuilder(scrap.append_basic_block()), scrap.args[0], True)

    def build_constraint(self) -> None:
        # In the order of execution, so that most types are known by the time that they are used.
        for label in analysis.compute_cfg_from_blocks(self.blocks).topo_order():
            self.steps += [_Step(label, statement) for statement in self.blocks[label].body]
        for step in self.steps:
            self.constraints.append(step)

    def get_state_token(self) -> Any:
        return len(self.reached), [variable.type for variable in self.typevars.values()]


class _Step:
    """The constraint of one statement. It waits until its block is known to be reached."""

    def __init__(self, label: int, statement: Any) -> None:
        self.label, self.statement, self.loc = label, statement, statement.loc
        self.operand_types: list[Any] | None = None
        self.refusal: Unsupported | None = None

    def __call__(self, inferer: _Inferer) -> None:
        if self.label not in inferer.reached:
            return
        statement = self.statement
        if isinstance(statement, ir.Assign):
            self.type_assignment(inferer)
        elif isinstance(statement, ir.Jump):
            inferer.reached.add(statement.target)
        elif isinstance(statement, ir.Branch):
            inferer.reached.update(possible_targets(statement, inferer.typevars[statement.cond.name].type))

    def type_assignment(self, inferer: _Inferer) -> None:
        target, value = self.statement.target.name, self.statement.value
        if isinstance(value, ir.Arg):
            inferer.add_type(target, inferer.function.arguments[value.index], self.loc)
            return
        operand_types = [inferer.typevars[operand.name].type for operand in value.operands]
        if operand_types == self.operand_types or any(of is None for of in operand_types):
            return
        # A refusal may be lifted when the operands' types are complete, so it is only kept for now.
        self.operand_types, self.refusal = operand_types, None
        place = inferer.function.source.place(self.loc.line)
        try:
            result = apply(inferer.emitter.at(place), value.rule, [t.nothing(of) for of in operand_types])
            inferer.add_type(target, result.type, self.loc)
        except Unsupported as refusal:
            self.refusal = refusal.called_from(place)
            inferer.emitter.b.position_at_end(inferer.emitter.b.append_basic_block())


def apply(e: Emitter, rule: Any, operands: list[t.Value]) -> t.Value:
    if any(operand.type == t.NEVER for operand in operands):
        return t.nothing(t.NEVER)
    return rule(e, *operands)  # type: ignore[no-any-return]


def possible_targets(branch: Any, condition: t.Type | None) -> list[int]:
    if not isinstance(condition, t.Bool):
        return []
    return [branch.truebr] * (condition.known is not False) + [branch.falsebr] * (condition.known is not True)
