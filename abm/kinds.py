"""The kinds of value that a field can hold, and how each is checked and stored in a column."""

from __future__ import annotations

import enum
import functools
import inspect
import math
import numbers
import reprlib
import struct
import types
import typing
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.declarations import keeps_heaps, resolve_hint
from abm.errors import FieldError, RemovedAgentError

if TYPE_CHECKING:
    from abm.population import Population


def is_sequence(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence | pd.Series | pd.Index) and not isinstance(value, str)


class Kind:
    """Any Python object. The base of the kinds that compile."""

    dtype: np.dtype[Any] = np.dtype(object)
    key = "object"  # fields of one name and key share a column
    description = "any object"
    zero: Any = None  # the default where none is declared
    ready: type | None = None  # values of exactly this type go into a column as they are
    coded = False  # whether a column holds codes that need decoding

    def __reduce_ex__(self, protocol: Any) -> Any:
        # These two are recognised by identity.
        return "OBJECT" if self is OBJECT else "TEXT" if self is TEXT else super().__reduce_ex__(protocol)

    def fit(self, value: Any, where: str) -> Any:
        """The value as a field of this kind returns it, or a FieldError that names `where`."""
        return value

    def encode(self, value: Any, population: Population) -> Any:
        return value

    def decode(self, code: Any, population: Population) -> Any:
        return code

    def encode_many(self, values: Any, population: Population, where: str) -> NDArray[Any]:
        codes = (self.encode(self.fit(value, where), population) for value in values)
        return np.fromiter(codes, self.dtype, len(values))

    def decode_many(self, codes: NDArray[Any], population: Population) -> NDArray[Any]:
        if not self.coded:
            return codes
        distinct, places = np.unique(codes, return_inverse=True)
        values = (self.decode(code, population) for code in distinct.tolist())
        return np.fromiter(values, object, len(distinct))[places]

    def misfit(self, value: Any, where: str) -> FieldError:
        shown = value.item() if isinstance(value, np.generic) else value
        return FieldError(f"{where} must be {self.description}, not {reprlib.repr(shown)}")


class Number(Kind):
    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self.key = self.dtype.name

    def surely_fits(self, values: NDArray[Any]) -> bool:
        raise NotImplementedError

    def encode_many(self, values: Any, population: Population, where: str) -> NDArray[Any]:
        if isinstance(values, np.ndarray) and values.ndim == 1 and len(values) and self.surely_fits(values):
            return values
        return super().encode_many(values, population, where)


class Whole(Number):
    zero = 0
    ready: type | None = int

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        limits = np.iinfo(self.dtype) if self.dtype != bool else None
        self.low, self.high = (int(limits.min), int(limits.max)) if limits else (0, 1)
        bounds = "that fits 64 bits" if self.dtype == np.int64 else f"from {self.low} to {self.high}"
        self.description = f"a whole number {bounds}"

    def fit(self, value: Any, where: str) -> Any:
        plain = value.item() if isinstance(value, np.generic) else value
        if isinstance(plain, numbers.Real) and self.low <= plain <= self.high and plain % 1 == 0:  # type: ignore[operator]
            return int(plain)  # type: ignore[call-overload]
        raise self.misfit(value, where)

    def surely_fits(self, values: NDArray[Any]) -> bool:
        return values.dtype.kind in "biu" and self.low <= int(values.min()) and int(values.max()) <= self.high


class Truth(Whole):
    zero = False
    ready = bool

    def __init__(self) -> None:
        super().__init__(bool)
        self.description = "True or False"

    def fit(self, value: Any, where: str) -> Any:
        return bool(super().fit(value, where))


class Real(Number):
    zero = 0.0

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.narrow = self.dtype == np.float32
        self.ready = None if self.narrow else float
        self.high = float(np.finfo(self.dtype).max)
        self.description = "a number that fits float32" if self.narrow else "a number"

    def fit(self, value: Any, where: str) -> Any:
        if type(value) is self.ready:
            return value
        plain = value.item() if isinstance(value, np.generic) else value
        if not isinstance(plain, numbers.Real) or self.high < abs(plain) < math.inf:  # type: ignore[operator]
            raise self.misfit(value, where)
        return float(np.float32(float(plain))) if self.narrow else float(plain)

    def surely_fits(self, values: NDArray[Any]) -> bool:
        return bool(np.can_cast(values.dtype, self.dtype))


class Text(Kind):
    dtype = np.dtype(np.int32)
    key = "str"
    description = "text"
    zero = ""
    coded = True

    def fit(self, value: Any, where: str) -> Any:
        if not isinstance(value, str):
            raise self.misfit(value, where)
        return str.__str__(value)

    def encode(self, value: Any, population: Population) -> int:
        return population.text_code(value)

    def decode(self, code: Any, population: Population) -> Any:
        return population.texts[code]

    def decode_many(self, codes: NDArray[Any], population: Population) -> NDArray[Any]:
        if len(population.texts) > len(codes):
            return super().decode_many(codes, population)
        return np.array(population.texts, object).take(codes)


class Choice(Kind):
    """A member of an enum. An IntEnum is stored by value, and also takes its values as integers."""

    coded = True

    def __init__(self, options: type[enum.Enum]) -> None:
        self.options = options
        self.by_value = issubclass(options, int)
        self.members = {member.value if self.by_value else i: member for i, member in enumerate(options)}
        self.codes = {member: code for code, member in self.members.items()}
        widest = max(map(abs, self.members))
        self.dtype = np.dtype(np.int8 if widest < 2**7 else np.int32 if widest < 2**31 else np.int64)
        self.key = f"{options.__qualname__}({','.join(f'{m.name}={c}' for m, c in self.codes.items())})"
        self.description = f"a member of {options.__name__}"
        self.zero = next(iter(options))
        self.ready = options if self.by_value else None

    def fit(self, value: Any, where: str) -> Any:
        if isinstance(value, self.options):
            return value
        if self.by_value and isinstance(value, numbers.Integral | np.bool_) and value in self.members:
            return self.members[value]
        raise self.misfit(value, where)

    def encode(self, value: Any, population: Population) -> Any:
        return self.codes[value]

    def decode(self, code: Any, population: Population) -> enum.Enum:
        return self.members[code]

    def encode_many(self, values: Any, population: Population, where: str) -> NDArray[Any]:
        whole = isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biu"
        if self.by_value and whole and len(values):
            span = range(int(values.min()), int(values.max()) + 1)
            if all(code in self.members for code in span):
                return np.asarray(values)
        return super().encode_many(values, population, where)

    def decode_many(self, codes: NDArray[Any], population: Population) -> NDArray[Any]:
        return codes if self.by_value else np.fromiter(self.members.values(), object).take(codes)


class Reference(Kind):
    """Another agent, or None. A class that is not defined yet where it is named is matched by name."""

    dtype = np.dtype(np.int32)
    coded = True

    def __init__(self, *targets: type | str) -> None:
        self.targets = targets
        names = " or ".join(target if isinstance(target, str) else target.__name__ for target in targets)
        self.key = "agent"
        self.description = f"an agent of class {names}, or None"
        self._fitting: set[type] = {types.NoneType}

    def accepts(self, cls: type) -> bool:
        return any(base in self.targets or base.__name__ in self.targets for base in cls.__mro__)

    def fit(self, value: Any, where: str) -> Any:
        if type(value) in self._fitting:
            return value
        if isinstance(value, mesa.Agent) and self.accepts(type(value)):
            self._fitting.add(type(value))
            return value
        raise self.misfit(value, where)

    def encode(self, value: Any, population: Population) -> int:
        if value is None:
            return 0
        if value._population is not population:
            raise FieldError(f"{value} belongs to another model")
        if not value._row:
            raise RemovedAgentError(f"{value} has been removed")
        return int(value._row)

    def decode(self, code: Any, population: Population) -> Any:
        return population.agents[code]


class Maybe(Kind):
    """A number, text or member of an enum; or None. A float's code is its bits."""

    dtype = np.dtype(np.int64)
    coded = True
    ABSENT = 0x7FF4_6162_6D00_0001  # as a float, a signalling NaN, which no arithmetic gives

    def __init__(self, inner: Kind) -> None:
        self.inner, self.real = inner, isinstance(inner, Real)
        self.key, self.description = f"{inner.key} or None", f"{inner.description}, or None"

    def fit(self, value: Any, where: str) -> Any:
        try:
            fitted = None if value is None else self.inner.fit(value, where)
        except FieldError:
            raise self.misfit(value, where) from None
        if fitted is not None and (_bits(fitted) if self.real else fitted) == self.ABSENT:
            raise FieldError(f"{where} cannot hold {value!r}, which is the one value that stands for None")
        return fitted

    def encode(self, value: Any, population: Population) -> int:
        if value is None:
            return self.ABSENT
        return _bits(value) if self.real else int(self.inner.encode(value, population))

    def decode(self, code: Any, population: Population) -> Any:
        if code == self.ABSENT:
            return None
        if self.real:
            return struct.unpack("d", struct.pack("q", code))[0]
        return bool(code) if isinstance(self.inner, Truth) else self.inner.decode(code, population)

    def decode_many(self, codes: NDArray[Any], population: Population) -> NDArray[Any]:
        if self.real:
            return np.where(codes == self.ABSENT, np.nan, codes.view(np.float64))
        return super().decode_many(codes, population)


def _bits(real: float) -> int:
    return struct.unpack("q", struct.pack("d", real))[0]  # type: ignore[no-any-return]


class Group(Kind):
    """A tuple of fixed length, such as a position. Each part has a column; for None, every part is None."""

    def __init__(self, parts: list[Kind], optional: bool = False) -> None:
        self.present, self.optional = parts, optional
        self.parts: list[Kind] = [Maybe(part) for part in parts] if optional else parts
        self.description = f"a tuple of {len(parts)} values" + ", or None" * optional
        self.zero = None if optional else tuple(part.zero for part in parts)

    def fit(self, value: Any, where: str) -> Any:
        if value is None and self.optional:
            return None
        if not isinstance(value, tuple | list | np.ndarray) or len(value) != len(self.parts):
            raise self.misfit(value, where)
        return tuple(part.fit(value[i], f"{where}[{i}]") for i, part in enumerate(self.present))


class NamedGroup(Group):
    """A NamedTuple, as the item of a list."""

    def __init__(self, parts: list[Kind], cls: Any) -> None:
        super().__init__(parts)
        self.cls = cls

    def fit(self, value: Any, where: str) -> Any:
        return self.cls._make(super().fit(value, where))


class ListOf(Kind):
    """The list in the field `name`, stored as its handle in that field's `ListStore`."""

    dtype = np.dtype(np.int32)
    coded = True

    def __init__(self, item: Kind, name: str, on_model: bool = False) -> None:
        self.item, self.name, self.on_model = item, name, on_model
        self.grouped = isinstance(item, Group)
        self.parts = item.parts if isinstance(item, Group) else [item]
        self.named = item.cls if isinstance(item, NamedGroup) else None
        keys = [part.description if isinstance(part, Reference) else part.key for part in self.parts]
        self.key = f"list[{getattr(self.named, '__qualname__', '')}{tuple(keys) if self.grouped else keys[0]}]"
        self.home = f"{'model.' * on_model}{name}: {self.key}"  # the key of its store
        self.description = "a list"
        self.zero = []
        self._where = f"an item of {name}"

    def checked(self, items: Iterable[Any]) -> list[Any]:
        return [self.item.fit(item, self._where) for item in items]

    def fit(self, value: Any, where: str) -> Any:
        if not is_sequence(value):
            raise self.misfit(value, where)
        return self.checked(value)

    def is_list_of_lists(self, values: Any) -> bool:
        """Whether this sequence has a list for each agent, rather than the items of one list."""
        first: Any = next(iter(values), None)
        return is_sequence(first) and (not self.grouped or not len(first) or is_sequence(next(iter(first))))

    def encode(self, value: Any, population: Population) -> int:
        return population.list_stores[self.home].add(value)

    def decode(self, code: Any, population: Population) -> Any:
        return population.list_stores[self.home].view(code)

    def decode_many(self, codes: NDArray[Any], population: Population) -> NDArray[Any]:
        store = population.list_stores[self.home]
        return np.fromiter((store.read(store.starts[code], store.sizes[code]) for code in codes), object, len(codes))


OBJECT, TEXT = Kind(), Text()


@functools.cache
def number_kind(dtype: np.dtype[Any]) -> Kind:
    if dtype == bool:  # noqa: E721 (a dtype equals its Python type, but is not it)
        return Truth()
    if dtype.kind in "iu" and dtype.isnative and dtype != np.uint64:
        return Whole(dtype)
    return Real(dtype) if dtype in (np.float32, np.float64) else OBJECT


def or_none(kind: Kind) -> Kind:
    """The kind that holds this one's values, and None."""
    if isinstance(kind, Group):
        return Group(kind.present, optional=True)
    return Maybe(kind) if isinstance(kind, Number | Text | Choice) else OBJECT


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union annotation, or the annotation alone."""
    return typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)


def kind_of(hint: Any) -> Kind:
    """The kind that an annotation declares."""
    if hint is str or (typing.get_origin(hint) is typing.Literal and isinstance(hint.__args__[0], str)):
        return TEXT
    if typing.get_origin(hint) is tuple:
        parts = [kind_of(part) for part in typing.get_args(hint)]
        return Group(parts) if parts and all(isinstance(part, Number) for part in parts) else OBJECT
    targets = [getattr(t, "__forward_arg__", t) for t in alternatives(hint) if t is not types.NoneType]
    if targets and all(_names_an_agent(target) for target in targets):
        return Reference(*targets)
    if len(targets) == 1 and len(alternatives(hint)) == 2:
        return or_none(kind_of(targets[0]))
    if not isinstance(hint, type):
        return OBJECT
    if issubclass(hint, enum.Enum):
        return Choice(hint) if len(hint) and not issubclass(hint, enum.Flag) else OBJECT
    if hint in (bool, int, float) or hint in np.sctypeDict.values():
        return number_kind(np.dtype(hint))
    return OBJECT


def field_kind(hint: Any, owner: type | None, name: str, optional: bool, on_model: bool = False) -> Kind:
    """As `kind_of`, with lists of single values or of tuples of them. A list that may be None is any object."""
    if typing.get_origin(hint) is not list or len(typing.get_args(hint)) != 1 or optional:
        return kind_of(hint)
    if owner is not None and keeps_heaps(owner):
        return OBJECT
    [item] = typing.get_args(hint)
    grouped = typing.get_origin(item) is tuple
    named = not grouped and isinstance(item, type) and issubclass(item, tuple) and "_fields" in vars(item)
    if named:
        parts = [kind_of(resolve_hint(item, part, None)) for part in inspect.get_annotations(item)]
    else:
        parts = [kind_of(part) for part in (typing.get_args(item) if grouped else [item])]
    if not parts or any(part is OBJECT or isinstance(part, Group) for part in parts):
        return OBJECT
    return ListOf(NamedGroup(parts, item) if named else Group(parts) if grouped else parts[0], name, on_model)


def _names_an_agent(target: Any, base: Any = mesa.Agent) -> bool:
    if isinstance(target, str):
        return any(cls.__name__ == target or _names_an_agent(target, cls) for cls in base.__subclasses__())
    return isinstance(target, type) and issubclass(target, base)
