"""Reading a function's bytecode with Numba's front end.

Bytecode, not source: a class from a notebook, `python -c` or another process may have no source, and a file
may have been edited since it was imported.
"""

from __future__ import annotations

import dis
from types import CellType, FunctionType
from typing import Any

from numba.core import bytecode, interpreter, ir

from abm.engine.refusal import Unsupported
from abm.engine.source import Source

# What a generator takes after its own arguments, since it is compiled as a loop that feeds a fold.
FOLD_ARGUMENTS = ("<total>", "<step>", "<done>")

_REFUSED = {
    "PUSH_EXC_INFO": "uses try or with",
    "STORE_GLOBAL": "assigns to a global variable (use a field of the model)",
    "IMPORT_NAME": "imports inside a rule",
    "UNPACK_EX": "unpacks with a starred target",
    "DELETE_ATTR": "deletes an attribute",
    "DELETE_DEREF": "deletes a variable",
    "DICT_UPDATE": "spreads one dict in another",
    "MAP_ADD": "builds a dict item by item",
    "MATCH_CLASS": "matches on a class pattern (use isinstance)",
    "GET_YIELD_FROM_ITER": "uses yield from",
    "LOAD_BUILD_CLASS": "defines a class",
}
_CONVERSIONS = (None, str, repr, ascii)


def build_dict(*keys_and_values: Any) -> Any:
    """Stands for a dict display. The engine supplies it, and the next two."""


def join_keywords(earlier: Any, later: Any) -> Any:
    """Stands for `**later` in a call."""


def call_with_keywords(callee: Any, arguments: Any, keywords: Any) -> Any:
    """Stands for `callee(*arguments, **keywords)`."""


def local_name(name: str) -> str:
    return f"local:{name}".replace(".", "_")


def read(source: Source) -> Any:
    """Numba's IR for a function, with three more kinds of expression: `load`, `store` and `stand_in`."""
    code = source.code
    _refuse_by_opcode(source)
    # With no `try` in it, the exception table only serves comprehensions' clean-up, which we do not need.
    bare = code.replace(co_exceptiontable=b"")
    identity = bytecode.FunctionIdentity.from_function(
        FunctionType(bare, {}, closure=tuple(CellType() for _ in code.co_freevars))
    )
    identity.is_generator = False
    instructions = bytecode.ByteCode(identity)
    reader = _Reader(identity, source, _substitute(instructions))
    try:
        return reader.interpret(instructions)
    except Exception as error:
        line = getattr(getattr(error, "loc", None), "line", None) or reader.loc.line
        raise Unsupported("uses syntax that Numba cannot read", source.place(line)) from error


def _refuse_by_opcode(source: Source) -> None:
    code = source.code
    line = code.co_firstlineno
    for instruction in dis.get_instructions(code):
        line = (instruction.positions and instruction.positions.lineno) or line
        cause = _REFUSED.get(instruction.opname)
        if instruction.opname == "STORE_DEREF" and instruction.argval in code.co_freevars:
            cause = "assigns to a variable of an enclosing function"
        if cause:
            raise Unsupported(cause, source.place(line))


def _substitute(instructions: Any) -> dict[int, tuple[str, Any]]:
    """Swap each instruction that Numba lacks for one that gathers its operands. Returns what each meant."""
    meanings: dict[int, tuple[str, Any]] = {}
    table = {}
    for offset, old in instructions.table.items():

        def put(opname: str, arg: int, start: int, end: int, old: Any = old) -> None:
            table[start] = bytecode.ByteCodeInst(start, dis.opmap[opname], arg, end)
            table[start].lineno = old.lineno

        if offset in table:
            continue
        if old.opname == "LOAD_SUPER_ATTR":
            meanings[offset] = "super", None
            put("BUILD_TUPLE", 3, offset, offset + 2)  # the attribute's load takes the place of the cache
            put("LOAD_ATTR", old.arg >> 2 << 1 | old.arg & 1, offset + 2, max(old.next, offset + 4))
        elif old.opname in ("FORMAT_VALUE", "FORMAT_SIMPLE", "FORMAT_WITH_SPEC", "CONVERT_VALUE"):
            flags = old.arg or 0
            with_spec = old.opname == "FORMAT_WITH_SPEC" or (old.opname == "FORMAT_VALUE" and flags & 4)
            meanings[offset] = "format", _CONVERSIONS[flags & 3 if "VALUE" in old.opname else 0]
            put("BUILD_TUPLE", 2 if with_spec else 1, offset, old.next)
        elif old.opname == "DICT_MERGE":
            put("DICT_UPDATE", old.arg, offset, old.next)
        else:
            table[offset] = old
    instructions.table = table
    return meanings


class _Reader(interpreter.Interpreter):
    """Keeps each variable under one name, and leaves copies and constants as Python wrote them."""

    def __init__(self, identity: Any, source: Source, meanings: dict[int, tuple[str, Any]]) -> None:
        super().__init__(identity)
        self.source, self.meanings = source, meanings

    def _variable(self, name: str) -> Any:
        return self.current_scope.get_or_define(local_name(name), self.loc)

    def _name_at(self, index: int) -> str:
        return self.source.code._varname_from_oparg(index)  # type: ignore[attr-defined,no-any-return]

    def _assign(self, value: Any, name: str) -> None:
        self.current_block.append(ir.Assign(value, self._variable(name), self.loc))

    def _load(self, index: int, result: str) -> None:
        name = self._name_at(index)
        if name in self.source.code.co_freevars and not self.source.nested:
            self.store(ir.FreeVar(self.source.code.co_freevars.index(name), name, None, self.loc), result)
        else:
            self.store(ir.Expr("load", self.loc, name=name, value=self._variable(name)), result)

    def _store(self, index: int, value: str) -> None:
        name = self._name_at(index)
        self._assign(ir.Expr("store", self.loc, name=name, value=self.get(value)), name)

    def init_first_block(self) -> None:
        source = self.source
        captured = source.code.co_freevars if source.nested else ()
        for index, name in enumerate([*source.parameters, *captured, *FOLD_ARGUMENTS * source.generates]):
            self._assign(ir.Arg(name, index, self.loc), name)

    def store(self, value: Any, name: str, redefine: bool = False) -> Any:
        target = self.current_scope.get_or_define(name, self.loc)
        self.current_block.append(ir.Assign(value, target, self.loc))
        self.definitions[name].append(value)
        return target

    def _remove_unused_temporaries(self) -> None:
        pass

    def post_process(self, peepholes: Any, func_ir: Any) -> Any:
        return interpreter.peep_hole_list_to_tuple(func_ir)  # for `f(a, *rest)`

    def get_global_value(self, name: str) -> None:
        return None  # looked up later, under a guard

    def op_LOAD_FAST(self, inst: Any, res: str, as_load_deref: bool = False) -> None:
        self._load(inst.arg, res)

    op_LOAD_FAST_CHECK = op_LOAD_FAST_BORROW = op_LOAD_DEREF = op_LOAD_CLOSURE = op_LOAD_FAST

    def op_LOAD_FAST_LOAD_FAST(self, inst: Any, res1: str, res2: str) -> None:
        self._load(inst.arg >> 4, res1)
        self._load(inst.arg & 15, res2)

    op_LOAD_FAST_BORROW_LOAD_FAST_BORROW = op_LOAD_FAST_LOAD_FAST

    def op_STORE_FAST(self, inst: Any, value: str) -> None:
        self._store(inst.arg, value)

    op_STORE_DEREF = op_STORE_FAST

    def op_STORE_FAST_LOAD_FAST(self, inst: Any, store_value: str, load_res: str) -> None:
        self._store(inst.arg >> 4, store_value)
        self._load(inst.arg & 15, load_res)

    def op_STORE_FAST_STORE_FAST(self, inst: Any, value1: str, value2: str) -> None:
        self._store(inst.arg >> 4, value1)
        self._store(inst.arg & 15, value2)

    def op_LOAD_FAST_AND_CLEAR(self, inst: Any, res: str) -> None:
        self.store(self._variable(self._name_at(inst.arg)), res)

    def op_DELETE_FAST(self, inst: Any) -> None:
        self._load(inst.arg, f"$deleted{inst.offset}")
        self._assign(ir.Expr.undef(self.loc), self._name_at(inst.arg))

    def op_LOAD_CONST(self, inst: Any, res: str) -> None:
        self.store(ir.Const(self.code_consts[inst.arg], self.loc), res)

    def op_BUILD_TUPLE(self, inst: Any, items: list[str], res: str) -> None:
        if inst.offset in self.meanings:
            operands = [self.get(item) for item in items]
            self.store(ir.Expr("stand_in", self.loc, meaning=self.meanings[inst.offset], items=operands), res)
        else:
            super().op_BUILD_TUPLE(inst, items, res)

    def op_LIST_EXTEND(self, inst: Any, target: str, value: str, extendvar: str, res: str) -> None:
        method = self.store(ir.Expr.getattr(self.get(target), "extend", self.loc), extendvar)
        self.store(ir.Expr.call(method, (self.get(value),), (), self.loc), res)

    def _call_stand_in(self, function: Any, operands: list[str], result: str) -> None:
        callee = self.store(
            ir.Global(function.__name__, function, self.loc), self.current_scope.make_temp(self.loc).name
        )
        self.store(ir.Expr.call(callee, [self.get(name) for name in operands], (), self.loc), result)

    def op_BUILD_MAP(self, inst: Any, items: list[tuple[str, str]], size: int, res: str) -> None:
        self._call_stand_in(build_dict, [name for pair in items for name in pair], res)

    def op_BUILD_CONST_KEY_MAP(self, inst: Any, keys: str, keytmps: list[str], values: list[str], res: str) -> None:
        for key, name in zip(self.definitions[keys][0].value, keytmps, strict=True):
            self.store(ir.Const(key, self.loc), name)
        self.op_BUILD_MAP(inst, list(zip(keytmps, values, strict=True)), len(values), res)

    def op_DICT_UPDATE(self, inst: Any, target: str, value: str, updatevar: str, res: str) -> None:
        self._call_stand_in(join_keywords, [target, value], target)

    def op_CALL_FUNCTION_EX(self, inst: Any, func: str, vararg: str, varkwarg: str | None, res: str) -> None:
        if varkwarg is None:
            super().op_CALL_FUNCTION_EX(inst, func, vararg, varkwarg, res)
        else:
            self._call_stand_in(call_with_keywords, [func, vararg, varkwarg], res)

    def op_SET_UPDATE(self, inst: Any, target: str, value: str, updatevar: str, res: str) -> None:
        self.store(self.get(value), target)  # only seen where Python fills a new set from a constant one
