"""Calls from compiled code back into Python, and the wrapper through which Python calls compiled code.

Both use the C API rather than ctypes callbacks, which would swallow exceptions, Ctrl-C among them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba.core import cgutils

from abm.engine import block
from abm.engine import types as t
from abm.engine.types import F64, I1, I32, I64, POINTER, Value, store_at

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

VOID = ir.VoidType()


def c_call(builder: Any, name: str, result: Any, *arguments: Any, fixed: int | None = None) -> Any:
    signature = ir.FunctionType(result, [a.type for a in arguments[:fixed]], var_arg=fixed is not None)
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def outlined(module: Any, name: str, result: Any, arguments: Sequence[Any]) -> tuple[Any, Any]:
    function = ir.Function(module, ir.FunctionType(result, arguments), name)
    function.linkage = "internal"
    function.attributes.add("noinline")
    return function, ir.IRBuilder(function.append_basic_block())


def _caller(module: Any, codes: str, result: Any, pure: bool) -> Any:
    """A function that takes the GIL and calls a Python object with numbers: (result, whether it worked)."""
    name = f"python.{codes}.{result}.{pure}"
    if name in module.globals:
        return module.globals[name]
    outcome = ir.LiteralStructType([result, I1])
    function, b = outlined(module, name, outcome, [POINTER, *(F64 if c == "d" else I64 for c in codes)])
    function.attributes.add("nounwind")
    if pure:
        # It leaves the model alone, so values can stay in registers across it.
        function.attributes.add("inaccessiblememonly")
    text = cgutils.global_constant(module, f"{name}.format", cgutils.make_bytearray(f"({codes})\0".encode()))
    text = text.bitcast(POINTER)
    gil = c_call(b, "PyGILState_Ensure", I32)
    returned = c_call(b, "PyObject_CallFunction", POINTER, function.args[0], text, *function.args[1:], fixed=2)
    with b.if_then(b.icmp_unsigned("==", returned, POINTER(None))):
        c_call(b, "PyGILState_Release", VOID, gil)
        b.ret(outcome(None))
    number = c_call(b, "PyFloat_AsDouble" if result == F64 else "PyLong_AsLongLong", result, returned)
    c_call(b, "Py_DecRef", VOID, returned)
    worked = b.icmp_unsigned("==", c_call(b, "PyErr_Occurred", POINTER), POINTER(None))
    c_call(b, "PyGILState_Release", VOID, gil)
    b.ret(b.insert_value(b.insert_value(outcome(None), number, 0), worked, 1))
    return function


def _call_object(e: Emitter, callee: Any, arguments: Sequence[Any], result: Any, pure: bool) -> Any:
    codes = "".join("d" if argument.type == F64 else "L" for argument in arguments)
    outcome = e.b.call(_caller(e.b.module, codes, result, pure), [callee, *arguments])
    e.unless(e.b.extract_value(outcome, 1), lambda: e.leave(I32(block.PYTHON_RAISED)))
    return e.b.extract_value(outcome, 0)


def borrow(e: Emitter, function: Callable[..., Any], numbers: Sequence[Value], result: t.Type) -> Value:
    """Have Python work out a pure function of numbers that we could not match bit for bit. About 100 ns."""
    e.program.borrowed.append(function)
    callee = e.b.inttoptr(I64(id(function)), POINTER)
    return Value(result, _call_object(e, callee, [number.ir for number in numbers], result.llvm, pure=True))


def ask(e: Emitter, request: int, first: Any = None, second: Any = None) -> Any:
    """Make one of the requests in `block`, which leave the model alone."""
    arguments = [I64(request), first or I64(0), second or I64(0)]
    return _call_object(e, e.word(block.HOST, POINTER), arguments, I64, pure=True)


def interpret(e: Emitter, action: Callable[..., object], values: Sequence[Value]) -> Value:
    """Call `action` in the interpreter, with the model's state brought up to date there and back."""
    arguments = [I64(e.site(action, values)), I64(0), I64(0)]
    _call_object(e, e.word(block.HOST, POINTER), arguments, I64, pure=False)
    e.effects.interprets = True
    return t.known(None)


def define_tracer(module: Any) -> Any:
    """A function that appends a place's number to the block's trace, while there is room."""
    function, b = outlined(module, "trace", VOID, [POINTER, I64])
    function.attributes.add("cold")
    memory, place = function.args
    length_at = b.gep(memory, [I64(block.TRACE_LENGTH)], source_etype=I64)
    length = b.load(length_at, typ=I64)
    with b.if_then(b.icmp_unsigned("<", length, I64(len(block.TRACE)))):
        store_at(b, place, b.gep(memory, [b.add(length, I64(block.TRACE.start))], source_etype=I64))
        store_at(b, b.add(length, I64(1)), length_at)
    b.ret_void()
    return function


def define_entry(module: Any, name: str, call: Callable[[Any, Any], tuple[Any, Any]]) -> None:
    """The exported function. It releases the GIL round `call`, which gives a status and a result."""
    function = ir.Function(module, ir.FunctionType(I32, [POINTER]), name)
    memory = function.args[0]
    b = ir.IRBuilder(function.append_basic_block())
    thread = c_call(b, "PyEval_SaveThread", POINTER)
    status, result = call(b, memory)
    store_at(b, result, b.gep(memory, [I64(block.RESULT)], source_etype=I64))
    c_call(b, "PyEval_RestoreThread", VOID, thread)
    b.ret(status)
