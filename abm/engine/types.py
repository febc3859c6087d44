"""The types that compiled code gives to Python values, for Numba's inference and lowering.

They are ours rather than Numba's own, because Numba's follow NumPy: its integers wrap, and a variable that
holds 1 or 2.5 becomes a float. Here such a variable is a `Union`, and keeps Python's behaviour. Every value
is a run of 8-byte words, which makes it easy to hand back to Python.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import types

from abm.engine.markers import Static
from abm.engine.refusal import Unsupported
from abm.kinds import Choice, Kind, ListOf

I1, I32, I64, F64 = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
POINTER = ir.IntType(8).as_pointer()
_NOTHING = ir.LiteralStructType([])
_DEEPEST = 24


class Type(types.Type):
    llvm: Any = _NOTHING
    words = 0
    depth = 0
    items: tuple[Type, ...] = ()
    noun = "value"  # in messages
    _code: int  # Numba's serial number

    def __init__(self, *identity: Any) -> None:
        self._identity = identity
        super().__init__(type(self).__name__)

    @property
    def key(self) -> Any:
        return self._identity

    def __str__(self) -> str:
        return self.noun

    def contains(self, *classes: type) -> bool:
        return isinstance(self, classes) or any(item.contains(*classes) for item in self.items)


class Word(Type):
    llvm: Any = I64
    words = 1


class Int(Word):
    noun = "an int"


class Float(Word):
    llvm, noun = F64, "a float"


class Bool(Word):
    """When `known`, branches that it rules out are not compiled."""

    noun = "a bool"

    def __init__(self, known: bool | None = None) -> None:
        self.known = known
        super().__init__(known)


class Text(Word):
    """A string, as its code in the model's table of strings."""

    noun = "a str"


class Member(Word):
    """A member of an enum, as its code."""

    def __init__(self, options: Any) -> None:
        self.kind = Choice(options)
        self.mixed_in: type = options._member_type_  # str for a StrEnum; object for a plain one
        self.noun = f"a {options.__name__}"
        super().__init__(options)


class AgentType(Word):
    """The row of an agent of one of these classes, or 0 for None."""

    noun = "an agent"

    def __init__(self, classes: Iterable[type]) -> None:
        self.classes = frozenset(classes)
        super().__init__(self.classes)


class Never(Type):
    """The result of something that always raises."""


class Unbound(Type):
    """A local variable before it is assigned."""


class Constant(Type):
    """An object that is known while compiling: None, a string, a function, a class, a module."""

    def __init__(self, value: Any) -> None:
        self.value = value
        name = getattr(value, "__name__", None)
        self.noun = name if isinstance(name, str) else "None" if value is None else f"a {type(value).__name__}"
        super().__init__(value if isinstance(value, str | Static) else id(value))


class Part(Type):
    """The model, or an object that it holds. Its attributes have fixed places in the block."""

    def __init__(self, index: int, cls: type) -> None:
        self.index, self.cls, self.noun = index, cls, f"a {cls.__name__}"
        super().__init__(index, cls)


class Array(Type):
    """An array that a part holds (part -1: a constant). Its address is the block's `word`; its shape follows."""

    noun = "an array"

    def __init__(self, part: int, name: Any, word: int, kind: Kind, ndim: int, private: bool, writable: bool):
        self.part, self.attribute, self.word, self.kind, self.ndim = part, name, word, kind, ndim
        self.writable = writable
        self.region = f"array {word}" if private else "the model's arrays"  # which may overlap
        super().__init__(part, name, word, kind, ndim, private, writable)


class AgentsByRow(Type):
    """The population's `agents` or `living_agents`."""

    def __init__(self, living: bool) -> None:
        self.living = living
        super().__init__(living)


class AgentsByClass(Type):
    noun = "agents_by_type"


class AgentQuery(Type):
    """`model.agents`, or an entry of `agents_by_type`."""

    noun = "an AgentSet"

    def __init__(self, cls: type, exact: bool) -> None:
        self.cls, self.exact = cls, exact
        super().__init__(cls, exact)


class Scratch(Word):
    llvm = POINTER


class Counter(Word):
    """The address of an iterator's position."""

    llvm = POINTER


class List(Word):
    """`origins` are the places that made it, where its element type can still be widened."""

    llvm, noun = POINTER, "a list"

    def __init__(self, element: Type, origins: frozenset[Any] = frozenset()) -> None:
        self.element, self.origins, self.items = element, origins, (element,)
        self.depth = _deeper(self.items)
        super().__init__(element, origins)


class FieldList(List):
    """The handle of a list that a field of this kind holds, or once held."""

    llvm = I64

    def __init__(self, element: Type, kind: ListOf) -> None:
        self.element, self.origins, self.items, self.kind = element, frozenset(), (element,), kind
        Type.__init__(self, element, kind.home)


class Pins(Type):
    """The handles that are pinned in the arena."""


class Record(Type):
    """Several values together, and `info` that is known while compiling."""

    def __init__(self, items: Iterable[Type], info: Any = None) -> None:
        self.items, self.info = tuple(items), info
        self.llvm = ir.LiteralStructType([item.llvm for item in self.items])
        self.words = sum(item.words for item in self.items)
        self.depth = _deeper(self.items)
        super().__init__(self.items, info)


class Composite(Record):
    """A value that cannot change. Two with the same `info` merge item by item."""

    def python(self, items: list[Any]) -> Any:
        raise NotImplementedError


class Tuple(Composite):
    """`info` is its class, if that is a named tuple."""

    noun = "a tuple"

    def python(self, items: list[Any]) -> Any:
        return tuple.__new__(self.info or tuple, items)


class Table(Record):
    """A constant list or set (`info`), which can only be read."""

    noun = "a constant list or set"


class NumpyScalar(Record):
    """A number that the interpreter would hold as one of NumPy's classes (`info`)."""

    noun = "a NumPy scalar"


class NumpyArray(Record):
    """An array (`info`, a Constant) that is not the model's, and so gives NumPy's scalars."""

    noun = "an array from outside the model"


class Range(Record):
    """Start, step and length."""

    noun = "a range"


class Iterator(Record):
    """A counter, and what it runs through."""

    noun = "an iterator"


class Bound(Record):
    """A function (`info`) and its first argument."""

    noun = "a method"


class Closure(Record):
    """A nested function (`info`), and copies of the variables that it captures."""

    noun = "a nested function"


class Generator(Record):
    """A generator function (`info`) and its arguments."""

    noun = "a generator"


class Super(Record):
    """`super()` in a class (`info`)."""


class Deferred(Record):
    """A message or exception: a call (`info`) that Python makes if the value is raised or printed."""

    noun = "formatted text"


class Union(Record):
    """One of `members`: a tag, then room for each."""

    def __init__(self, members: Iterable[Type]) -> None:
        self.members = tuple(sorted(members, key=lambda member: member._code))
        self.noun = " or ".join(map(str, self.members))
        super().__init__((INT, *self.members))


def _deeper(items: tuple[Type, ...]) -> int:
    depth = 1 + max((item.depth for item in items), default=0)
    if depth > _DEEPEST:
        raise Unsupported("nests values ever deeper")
    return depth


INT, FLOAT, BOOL, TEXT = Int(), Float(), Bool(), Text()
NEVER, UNBOUND, NONE = Never(), Unbound(), Constant(None)


class Value(NamedTuple):
    type: Any
    ir: Any


def nothing(of: Type) -> Value:
    """The value of a type that has no data, or a placeholder where no value can arrive."""
    return Value(of, ir.Constant(of.llvm, None))


def known(value: Any) -> Value:
    if isinstance(value, bool):
        return Value(Bool(value), I64(int(value)))
    if isinstance(value, int | float):
        return Value(INT, I64(value)) if isinstance(value, int) else Value(FLOAT, F64(value))
    return nothing(Constant(value))


def stack_slot(builder: Any, of: Any) -> Any:
    """Unlike Numba's, it is not cleared, which would cost a store each time an inlined function is entered."""
    with builder.goto_entry_block():
        return builder.alloca(of)


def store_at(builder: Any, value: Any, pointer: Any) -> Any:
    return builder.store(value, builder.bitcast(pointer, value.type.as_pointer()))


def is_text(of: Type) -> bool:
    return of == TEXT or (isinstance(of, Constant) and type(of.value) is str)


def members_of(of: Type) -> tuple[Type, ...]:
    return of.members if isinstance(of, Union) else () if of == NEVER else (of,)


def merged(a: Type, b: Type) -> Type | None:
    """A single type, not a union, that holds the values of both, if there is one."""
    if a == b:
        return a
    if isinstance(a, Bool) and isinstance(b, Bool):
        return BOOL
    if is_text(a) and is_text(b):
        return TEXT
    if isinstance(a, AgentType) and isinstance(b, AgentType):
        return AgentType(a.classes | b.classes)
    if {type(a), type(b)} == {AgentType, Constant} and NONE in (a, b):
        return b if a == NONE else a
    if type(a) is List and type(b) is List and a.element == b.element:
        # Widening must reach every place that may have made the list, or none.
        return List(a.element, a.origins | b.origins if a.origins and b.origins else frozenset())
    if isinstance(a, Composite) and type(b) is type(a) and (a.info, len(a.items)) == (b.info, len(b.items)):
        return type(a)(map(unify, a.items, b.items), a.info)
    if isinstance(a, Bound) and isinstance(b, Bound) and a.info == b.info:
        receiver = merged(a.items[0], b.items[0])
        return None if receiver is None else Bound([receiver], a.info)
    return None


def unify(*alternatives: Type) -> Type:
    if len(alternatives) == 2 and alternatives[0] is alternatives[1]:
        return alternatives[0]
    members: list[Type] = []
    for new in (member for alternative in alternatives for member in members_of(alternative)):
        kin = [old for old in members if merged(old, new) is not None]
        members = [old for old in members if old not in kin]
        members.append(functools.reduce(lambda a, b: merged(a, b) or a, kin, new))
    return NEVER if not members else members[0] if len(members) == 1 else Union(members)
