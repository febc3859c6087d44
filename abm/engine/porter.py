"""Two machine-code functions that carry values between Python's objects and a block, as a table of steps directs.

A model of any size has some hundreds of facts to check and numbers to copy at each call. In Python that would
cost more than a short run does.
"""

from __future__ import annotations

import ctypes
import enum
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core.compiler_lock import global_compiler_lock

from abm.engine.host import VOID, c_call
from abm.engine.lowering import target
from abm.engine.types import F64, I32, I64, POINTER, store_at


class Find(enum.IntEnum):
    """How a step finds its value, from its holder and key."""

    ITEM = 0  # of a dict
    INDEX = 1  # in a tuple
    ATTRIBUTE = 2
    CALL = 3
    # Of a function. As attributes these are audited, which is slow once any library has added an audit hook.
    CODE = 4
    DEFAULTS = 5


class Do(enum.IntEnum):
    """What it does with the value, which must be of the wanted type unless that is said otherwise."""

    SAME = 0  # it is the wanted object; or absent, if none is wanted
    ALIAS = 1  # it is the part in `place`
    PART = 2  # keep it in `place` and its attributes in the next; it is no other part
    DICT = 3  # likewise, but it holds its own contents
    TUPLE = 4  # likewise; its length is `size`, and it may be another part too
    INT = 5  # put it in `word`
    FLOAT = 6
    BOOL = 7
    ARRAY = 8  # keep it in `place`, and put its address and shape from `word` on; `size` is its ndim


class Step(NamedTuple):
    """Objects are given by their addresses. A holder below 0 is the complement of a place."""

    do: int
    find: int
    holder: int
    key: int
    wanted: int = 0
    place: int = 0
    word: int = 0
    size: int = 0
    format: int = 0  # an array's, as a C string
    readonly: int = 0


# Each takes the steps, their count, the list of places, and the block. Place 0 is the caller's to fill.
Function = Callable[[int, int, list[Any], int], int]
_SIGNATURE = ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64, ctypes.py_object, ctypes.c_void_p)
# Py_buffer, which is part of the stable ABI: buf, obj, len, itemsize, readonly, ndim, format, shape, and three more.
_BUFFER = ir.LiteralStructType([POINTER, POINTER, I64, I64, I32, I32, *[POINTER] * 5])
_CONTIGUOUS_WITH_FORMAT = 0x3C
_NULL = POINTER(None)


@functools.cache
def functions() -> tuple[Function, Function]:
    """One that loads, and gives 0 or raises at the first step that fails; and one that stores numbers back."""
    with global_compiler_lock:
        library = target().codegen().create_library("porter")
        module = library.create_ir_module(library.name)
        _Loader(module, "abm.load")
        _Storer(module, "abm.store")
        library.add_ir_module(module)
        load, store = (_SIGNATURE(library.get_pointer_to_function(name)) for name in ("abm.load", "abm.store"))
    load.library = library  # type: ignore[attr-defined]  # which holds the code
    return load, store


class _StepLoop:
    def __init__(self, module: Any, name: str) -> None:
        self.function = function = ir.Function(module, ir.FunctionType(I32, [POINTER, I64, POINTER, POINTER]), name)
        steps, count, self.places, self.block = function.args
        self.b = b = ir.IRBuilder(function.append_basic_block())
        counter = b.alloca(I64)
        store_at(b, I64(0), counter)
        self.begin()
        self.next = function.append_basic_block()
        b.branch(self.next)
        b.position_at_end(self.next)
        index = b.load(counter, typ=I64)
        with b.if_then(b.icmp_signed("==", index, count)):
            b.ret(I32(1))
        store_at(b, b.add(index, I64(1)), counter)
        self.step = self.at(steps, b.mul(index, I64(len(Step._fields))))
        self.take_step()

    def begin(self) -> None:
        """Before the first step."""

    def take_step(self) -> None:
        raise NotImplementedError

    def c(self, name: str, result: Any, *arguments: Any) -> Any:
        return c_call(self.b, name, result, *arguments)

    def at(self, words: Any, index: Any) -> Any:
        return self.b.gep(words, [index], source_etype=I64)

    def field(self, name: str, of: Any = I64) -> Any:
        return self.b.load(self.at(self.step, I64(Step._fields.index(name))), typ=of)

    def word(self, offset: Any = None) -> Any:
        return self.at(self.block, self.b.add(self.field("word"), offset or I64(0)))

    def cases(self, name: str, actions: dict[Any, Callable[[], None]], then: Any) -> None:
        b, never = self.b, self.function.append_basic_block()
        ir.IRBuilder(never).unreachable()
        switch = b.switch(self.field(name), never)
        for code, action in actions.items():
            switch.add_case(I64(int(code)), case := self.function.append_basic_block())
            b.position_at_end(case)
            action()
            b.branch(then)


class _Loader(_StepLoop):
    def begin(self) -> None:
        b = self.b
        self.found, self.owned, self.cursor = b.alloca(POINTER), b.alloca(POINTER), b.alloca(I64)
        self.buffer = b.alloca(_BUFFER)
        # The places again, to read without a call.
        self.pointers = b.alloca(I64, self.c("PyList_Size", I64, self.places))
        store_at(b, self.c("PyList_GetItem", POINTER, self.places, I64(0)), self.pointers)

    def take_step(self) -> None:
        b = self.b
        store_at(b, _NULL, self.owned)
        holder, key = self.field("holder"), self.field("key", POINTER)
        in_place = b.icmp_signed("<", holder, I64(0))
        holder = b.select(
            in_place, self.pointer(b.select(in_place, b.not_(holder), I64(0))), self.field("holder", POINTER)
        )
        finders = {
            Find.ITEM: lambda: self.find("PyDict_GetItem", holder, key),
            Find.INDEX: lambda: self.find("PyTuple_GetItem", holder, self.field("key")),
            Find.ATTRIBUTE: lambda: self.find("PyObject_GetAttr", holder, key, owned=True),
            Find.CALL: lambda: self.find("PyObject_CallNoArgs", holder, owned=True),
            Find.CODE: lambda: self.find("PyFunction_GetCode", holder),
            Find.DEFAULTS: lambda: self.find("PyFunction_GetDefaults", holder),
        }
        self.cases("find", finders, found := self.function.append_basic_block())
        b.position_at_end(found)
        self.value = value = b.load(self.found, typ=POINTER)
        actions = {
            Do.SAME: lambda: self.require(value, self.field("wanted", POINTER)),
            Do.ALIAS: lambda: self.require(value, self.pointer(self.field("place"))),
            Do.PART: self.part,
            Do.DICT: self.dictionary,
            Do.TUPLE: self.sequence,
            Do.INT: self.integer,
            Do.FLOAT: lambda: store_at(b, self.c("PyFloat_AsDouble", F64, self.typed()), self.word()),
            Do.BOOL: lambda: store_at(b, b.zext(self.c("PyObject_IsTrue", I32, self.typed()), I64), self.word()),
            Do.ARRAY: self.array,
        }
        self.cases("do", actions, done := self.function.append_basic_block())
        b.position_at_end(done)
        self.release()
        b.branch(self.next)

    def pointer(self, place: Any) -> Any:
        return self.b.load(self.at(self.pointers, place), typ=POINTER)

    def find(self, function: str, *arguments: Any, owned: bool = False) -> None:
        store_at(self.b, value := self.c(function, POINTER, *arguments), self.found)
        if owned:
            store_at(self.b, value, self.owned)
            self.require(value, _NULL, "!=")

    def release(self) -> None:
        owned = self.b.load(self.owned, typ=POINTER)
        with self.b.if_then(self.b.icmp_unsigned("!=", owned, _NULL)):
            self.c("Py_DecRef", VOID, owned)

    def require(self, left: Any, right: Any, relation: str = "==") -> None:
        with self.b.if_then(self.b.not_(self.b.icmp_unsigned(relation, left, right)), likely=False):
            self.release()
            self.b.ret(I32(0))

    def typed(self) -> Any:
        self.require(self.value, _NULL, "!=")
        self.c("Py_DecRef", VOID, cls := self.c("PyObject_Type", POINTER, self.value))
        self.require(cls, self.field("wanted", POINTER))
        return self.value

    def keep(self, value: Any, offset: int = 0, owned: bool = False) -> None:
        place = self.b.add(self.field("place"), I64(offset))
        if not owned:
            self.c("Py_IncRef", VOID, value)
        self.c("PyList_SetItem", I32, self.places, place, value)
        store_at(self.b, value, self.at(self.pointers, place))

    def repeat(self, start: int, stop: Any, stride: int, action: Callable[[Any], None]) -> None:
        b = self.b
        test, body, end = (self.function.append_basic_block() for _ in range(3))
        store_at(b, I64(start), self.cursor)
        b.branch(test)
        b.position_at_end(test)
        b.cbranch(b.icmp_signed("<", index := b.load(self.cursor, typ=I64), stop), body, end)
        b.position_at_end(body)
        action(index)
        store_at(b, b.add(index, I64(stride)), self.cursor)
        b.branch(test)
        b.position_at_end(end)

    def keep_new_part(self) -> None:
        value = self.typed()
        self.repeat(1, self.field("place"), 2, lambda place: self.require(self.pointer(place), value, "!="))
        self.keep(value)

    def part(self) -> None:
        self.keep_new_part()
        self.require(attributes := self.c("PyObject_GenericGetDict", POINTER, self.value, _NULL), _NULL, "!=")
        self.keep(attributes, 1, owned=True)

    def dictionary(self) -> None:
        self.keep_new_part()
        self.keep(self.value, 1)

    def sequence(self) -> None:
        self.require(self.c("PyTuple_Size", I64, self.typed()), self.field("size"))
        self.keep(self.value)
        self.keep(self.value, 1)

    def integer(self) -> None:
        store_at(self.b, self.c("PyLong_AsLongLongAndOverflow", I64, self.typed(), self.cursor), self.word())
        self.require(self.b.load(self.cursor, typ=I32), I32(0))

    def array(self) -> None:
        b = self.b
        self.require(self.c("PyObject_GetBuffer", I32, self.typed(), self.buffer, I32(_CONTIGUOUS_WITH_FORMAT)), I32(0))
        view = b.load(self.buffer, typ=_BUFFER)
        address, readonly, ndim, format, shape = (b.extract_value(view, index) for index in (0, 4, 5, 6, 7))
        differences = b.or_(
            b.zext(self.c("strcmp", I32, format, self.field("format", POINTER)), I64),
            b.or_(b.xor(b.zext(ndim, I64), self.field("size")), b.xor(b.zext(readonly, I64), self.field("readonly"))),
        )
        with b.if_then(b.icmp_unsigned("==", differences, I64(0))):
            store_at(b, address, self.word())
            self.repeat(
                0,
                self.field("size"),
                1,
                lambda axis: store_at(b, b.load(self.at(shape, axis), typ=I64), self.word(b.add(axis, I64(1)))),
            )
        self.c("PyBuffer_Release", VOID, self.buffer)
        self.require(differences, I64(0))
        self.keep(self.value)


class _Storer(_StepLoop):
    def take_step(self) -> None:
        b = self.b
        boxers = {
            Do.INT: lambda: self.put(self.c("PyLong_FromLongLong", POINTER, b.load(self.word(), typ=I64))),
            Do.FLOAT: lambda: self.put(self.c("PyFloat_FromDouble", POINTER, b.load(self.word(), typ=F64))),
            Do.BOOL: lambda: self.put(self.c("PyBool_FromLong", POINTER, b.load(self.word(), typ=I64))),
        }
        self.cases("do", boxers, self.next)

    def put(self, value: Any) -> None:
        with self.b.if_then(self.b.icmp_unsigned("==", value, _NULL), likely=False):
            self.b.ret(I32(0))
        holder = self.c("PyList_GetItem", POINTER, self.places, self.b.not_(self.field("holder")))
        self.c("PyDict_SetItem", I32, holder, self.field("key", POINTER), value)
        self.c("Py_DecRef", VOID, value)
