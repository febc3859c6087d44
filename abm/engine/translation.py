"""Rewriting Numba's IR so that every statement is one of our operations, in single-assignment form."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from numba.core import analysis, ir, ssa

from abm.engine import types as t
from abm.engine.operations import (
    calls,
    comparisons,
    constants,
    iteration,
    lists,
    neighbor_sums,
    numbers,
    operators,
    sequences,
    syntax,
)
from abm.engine.operations.protocols import get_attribute, get_item, set_attribute, set_item, truth
from abm.engine.reading import FOLD_ARGUMENTS, local_name, read
from abm.engine.source import Source

Rule = Callable[..., t.Value]

_NOUNS = {
    "dummy": "unpacks a sequence into a tuple",
}


def _operation(rule: Rule, loc: Any, *operands: Any, **known: Any) -> Any:
    return ir.Expr("operation", loc, rule=functools.partial(rule, **known), operands=list(operands))


def translate(source: Source) -> Any:
    """The function's IR. Each assignment's value is an argument or an `operation` expression."""
    func_ir = read(source)
    _fetch_inside_loops(func_ir.blocks)
    if source.generates:
        _feed_fold(func_ir)
    _Translator(source, func_ir).rewrite()
    ssa.reconstruct_ssa(func_ir)
    _replace_phis(func_ir.blocks)
    return func_ir


class _Translator:
    def __init__(self, source: Source, func_ir: Any) -> None:
        self.source, self.blocks = source, func_ir.blocks
        self.entry = self.blocks[min(self.blocks)]
        self.scope = self.entry.scope
        self.definitions = func_ir._definitions

    def rewrite(self) -> None:
        loc = self.entry.loc
        for name in sorted(_read_before_assignment(self.blocks)):
            self.entry.prepend(ir.Assign(ir.Expr.undef(loc), self.scope.get_exact(name), loc))
        for block in self.blocks.values():
            self.join_neighbor_sums(block)
            self.body: list[Any] = []
            for statement in block.body:
                self.statement(statement)
            block.body = self.body

    def join_neighbor_sums(self, block: Any) -> None:
        """Make one operation of the last four statements of each `sum(... for ... in x.neighbors())`."""
        for i in range(len(block.body) - 4, -1, -1):
            steps = block.body[i : i + 4]
            if len(steps) < 4 or not all(isinstance(s, ir.Assign) and isinstance(s.value, ir.Expr) for s in steps):
                continue
            found, walked, made, summed = (s.value for s in steps)
            if [s.value.op for s in steps] != ["call", "getiter", "call", "call"]:
                continue
            taken = [list(found.args), [walked.value], list(made.args), list(summed.args)]
            if taken != [[], *([s.target] for s in steps[:3])]:
                continue
            if any(x.kws or x.vararg or x.varkwarg for x in (found, made, summed)):
                continue
            method, generator, function = (self.definition(x.func) for x in (found, made, summed))
            if isinstance(function, ir.Global) and function.name == "sum" and isinstance(method, ir.Expr):
                if method.op == "getattr" and method.attr == "neighbors" and _is_generator_expression(generator):
                    joined = _operation(neighbor_sums.sum_over_neighbors, found.loc, summed.func, made.func, found.func)
                    block.body[i : i + 4] = [ir.Assign(joined, steps[3].target, found.loc)]

    def add(self, value: Any, target: Any = None) -> Any:
        target = self.scope.make_temp(value.loc) if target is None else target
        self.body.append(ir.Assign(value, target, value.loc))
        return target

    def statement(self, s: Any) -> None:
        match s:
            case ir.Assign():
                self.add(self.value(s.value, s.loc), s.target)
            case ir.SetAttr():
                self.add(_operation(set_attribute, s.loc, s.target, s.value, name=s.attr))
            case ir.SetItem():
                self.add(_operation(set_item, s.loc, s.target, s.index, s.value))
            case ir.DelItem():
                self.add(_operation(lists.delete_item, s.loc, s.target, s.index))
            case ir.Raise() if s.exception is not None:
                self.body.append(ir.Return(self.add(_operation(syntax.raise_, s.loc, s.exception)), s.loc))
            case ir.Branch():
                self.body.append(ir.Branch(self.add(_operation(truth, s.loc, s.cond)), s.truebr, s.falsebr, s.loc))
            case ir.Jump() | ir.Return():
                self.body.append(s)
            case _:
                refusal = self.add(self.refuse(type(s).__name__, s.loc))
                if s.is_terminator:
                    self.body.append(ir.Return(refusal, s.loc))

    def refuse(self, what: str, loc: Any) -> Any:
        """Refused only if it is reached."""
        return _operation(syntax.refuse, loc, cause=_NOUNS.get(what, f"uses syntax outside the subset ({what})"))

    def value(self, value: Any, loc: Any) -> Any:
        match value:
            case ir.Arg():
                return value
            case ir.Var():
                return _operation(syntax.copy, loc, value)
            case ir.Const():
                return _operation(constants.literal, loc, value=value.value)
            case ir.Global() if value.value is not None:  # put there by Numba, to stand for syntax
                return _operation(constants.literal, loc, value=value.value)
            case ir.Global():
                return _operation(constants.load_global, loc, name=value.name)
            case ir.FreeVar():
                return _operation(constants.load_cell, loc, index=value.index)
            case ir.Expr():
                return self.expression(value, loc)
        return self.refuse(type(value).__name__, loc)

    def definition(self, variable: Any) -> Any:
        found = self.definitions.get(variable.name, ())
        return found[0] if len(found) == 1 and not variable.name.startswith("$phi") else None

    def expression(self, x: Any, loc: Any) -> Any:
        match x.op:
            case "operation":
                return x
            case "load":
                return _operation(syntax.load, loc, x.value, name=x.name)
            case "store":
                return _operation(syntax.store, loc, x.value, name=x.name)
            case "cast":
                return _operation(syntax.return_, loc, x.value)
            case "undef":
                return _operation(syntax.unbound, loc)
            case "getattr":
                return _operation(get_attribute, loc, x.value, name=x.attr)
            case "getitem":
                index = self.definition(x.index)
                if isinstance(index, ir.Const) and type(index.value) is int:
                    return _operation(sequences.get_known_item, loc, x.value, index=index.value)
                return _operation(get_item, loc, x.value, x.index)
            case "static_getitem":
                return _operation(sequences.get_known_item, loc, x.value, index=x.index)
            case "binop" if x.fn in comparisons.OPERATORS:
                return _operation(comparisons.compare, loc, x.lhs, x.rhs, op=x.fn)
            case "binop":
                return _operation(syntax.binary, loc, x.lhs, x.rhs, op=x.fn)
            case "inplace_binop":
                return _operation(syntax.binary, loc, x.lhs, x.rhs, op=x.immutable_fn, inplace=True)
            case "unary":
                if x.fn is operator.not_:
                    return _operation(comparisons.negation, loc, x.value)
                return _operation(numbers.unary, loc, x.value, op=x.fn)
            case "build_tuple":
                return _operation(sequences.build_tuple, loc, *x.items)
            case "build_set":
                return _operation(sequences.build_set, loc, *x.items)
            case "build_list":
                return _operation(lists.build_list, loc, *x.items, origin=object())
            case "getiter":
                return _operation(iteration.iterate, loc, x.value)
            case "iternext":
                return _operation(iteration.advance, loc, x.value)
            case "pair_second":
                return _operation(syntax.copy, loc, x.value)
            case "pair_first":
                return _operation(iteration.current, loc, self.definition(x.value).value)
            case "exhaust_iter":
                return _operation(sequences.unpack_exactly, loc, x.value, count=x.count)
            case "make_function" if x.defaults is None:
                captured = [] if x.closure is None else [x.closure]
                return _operation(calls.make_function, loc, *captured, code=x.code)
            case "stand_in" if x.meaning[0] == "super":
                return _operation(calls.call_values, loc, *x.items)
            case "stand_in":
                return _operation(syntax.format_value, loc, *x.items, conversion=x.meaning[1])
            case "call" if x.varkwarg is None:
                return self.call(x, loc)
        return self.refuse(x.op, loc)

    def call(self, x: Any, loc: Any) -> Any:
        arguments = list(x.args)
        callee = self.definition(x.func)
        if isinstance(callee, ir.Global) and callee.value is bool:
            return _operation(truth, loc, *arguments)
        code = self.source.code
        if isinstance(callee, ir.Global) and callee.name == "super" and not arguments and code.co_argcount:
            if self.source.nested or "__class__" not in code.co_freevars:
                return self.refuse("super outside a method", loc)
            owner = _operation(constants.load_cell, loc, index=code.co_freevars.index("__class__"))
            arguments = [self.add(owner), self.scope.get_exact(local_name(code.co_varnames[0]))]
        if _last_name(callee) == "itemgetter" and not (x.kws or x.vararg):
            if len(arguments) == 1 and isinstance(key := self.definition(arguments[0]), ir.Const):
                return _operation(operators.call_with_written_key, loc, x.func, key=key.value)
        names = tuple(name for name, _ in x.kws)
        starred = [] if x.vararg is None else [x.vararg]
        values = [*arguments, *starred, *(value for _, value in x.kws)]
        return _operation(calls.call_values, loc, x.func, *values, keywords=names, starred=bool(starred))


def _last_name(value: Any) -> str | None:
    if isinstance(value, ir.Global | ir.FreeVar):
        return str(value.name)
    return value.attr if isinstance(value, ir.Expr) and value.op == "getattr" else None


def _is_generator_expression(value: Any) -> bool:
    return isinstance(value, ir.Expr) and value.op == "make_function" and value.code.co_name == "<genexpr>"


def _read_before_assignment(blocks: dict[int, Any]) -> set[str]:
    """The variables that some path reads before it assigns them. Numba's own liveness leaves these out."""
    uses, definitions = analysis.compute_use_defs(blocks)
    live = {label: {name for name in names if not name.startswith("$")} for label, names in uses.items()}
    size = -1
    while size != (size := sum(map(len, live.values()))):
        for label, block in blocks.items():
            for successor in block.terminator.get_targets():
                live[label] |= live[successor] - definitions[label]
    return live[min(blocks)]


def _fetch_inside_loops(blocks: dict[int, Any]) -> None:
    """Numba fetches a loop's next element before testing that there is one. Move that past the test."""
    for header in list(blocks.values()):
        moved: list[Any] = []
        for s in header.find_insts(ir.Assign):
            copies = isinstance(s.value, ir.Var) and any(s.value.name == m.target.name for m in moved)
            if copies or (isinstance(s.value, ir.Expr) and s.value.op == "pair_first"):
                moved.append(s)
        if moved:
            branch, label = header.terminator, max(blocks) + 1
            header.body = [s for s in header.body if all(s is not m for m in moved)]
            blocks[label] = ir.Block(header.scope, header.loc)
            blocks[label].body = [*moved, ir.Jump(branch.truebr, branch.loc)]
            branch.truebr = label


def _feed_fold(func_ir: Any) -> None:
    """Turn `yield item` into `total = step(total, item); if done(total): return total`."""
    blocks = func_ir.blocks
    scope = blocks[min(blocks)].scope
    total, step, done = (scope.get_exact(local_name(name)) for name in FOLD_ARGUMENTS)
    pending = list(blocks.values())
    finish = max(blocks) + 1
    blocks[finish] = ir.Block(scope, func_ir.loc)
    blocks[finish].append(ir.Return(total, func_ir.loc))
    for block in pending:
        if isinstance(block.terminator, ir.Return):
            block.body[-1] = ir.Jump(finish, block.terminator.loc)
        for i, statement in enumerate(block.body):
            if isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Yield):
                loc, label, stop = statement.loc, max(blocks) + 1, scope.make_temp(statement.loc)
                rest = blocks[label] = ir.Block(scope, loc)
                rest.body = [ir.Assign(ir.Const(None, loc), statement.target, loc), *block.body[i + 1 :]]
                pending.append(rest)
                block.body[i:] = [
                    ir.Assign(ir.Expr.call(step, (total, statement.value.value), (), loc), total, loc),
                    ir.Assign(ir.Expr.call(done, (total,), (), loc), stop, loc),
                    ir.Branch(stop, finish, label, loc),
                ]
                break


def _replace_phis(blocks: dict[int, Any]) -> None:
    """Give each phi a variable that its predecessors assign. Unlike Numba's own pass, this survives swaps."""
    for block in blocks.values():
        for statement in list(block.body):
            phi = statement.value if isinstance(statement, ir.Assign) else None
            if isinstance(phi, ir.Expr) and phi.op == "phi":
                arriving = block.scope.make_temp(statement.loc)
                statement.value = _operation(syntax.copy, statement.loc, arriving)
                for label, value in zip(phi.incoming_blocks, phi.incoming_values, strict=True):
                    if value is not ir.UNDEFINED:
                        copy = _operation(syntax.copy, statement.loc, value)
                        blocks[label].insert_before_terminator(ir.Assign(copy, arriving, statement.loc))
