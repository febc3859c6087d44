"""A model's parameters: declared once, then checked, parsed and listed from that declaration."""

from __future__ import annotations

import ast
import dataclasses
import enum
import math
import types
import typing
import warnings
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypeVar, cast

from abm import kinds
from abm.declarations import resolve_hint
from abm.errors import FieldError, ParameterError, suggest

T = TypeVar("T")
_PLAIN = (int, float, bool, str, types.NoneType)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def param(
    default: T,
    *,
    min: float | None = None,
    max: float | None = None,
    choices: Sequence[Any] | None = None,
    help: str = "",
) -> T:
    """Declare a parameter: `size: int = abm.param(100, min=8, help="Side of the lattice")`."""
    return cast("T", Parameter(default, min=min, max=max, listed=tuple(choices or ()), help=help))


@dataclasses.dataclass(frozen=True)
class ModelField:
    """An annotated attribute of a model. Each value stored in it is checked against its kind."""

    default: Any
    name: str = ""
    owner: type | None = None  # the class that annotates it

    @cached_property
    def hint(self) -> Any:
        if self.owner is None:
            return type(self.default) if self.default is not None else object
        return resolve_hint(self.owner, self.name, self.default)

    @cached_property
    def optional(self) -> bool:
        return self.default is None or types.NoneType in kinds.alternatives(self.hint)

    @cached_property
    def kind(self) -> kinds.Kind:
        others = [hint for hint in kinds.alternatives(self.hint) if hint is not types.NoneType]
        hint = others[0] if len(others) == 1 else self.hint
        return kinds.field_kind(hint, self.owner, self.name, self.optional, on_model=True)

    @cached_property
    def is_list(self) -> bool:
        return isinstance(self.kind, kinds.ListOf)

    @cached_property
    def _accepted(self) -> list[Any]:
        """The last plain value that passed as it was. Every run of a study brings the same ones."""
        return [object()]

    def check(self, value: Any) -> Any:
        if value is self._accepted[0]:
            return value
        checked = self._checked(value)
        if checked is value and type(value) in _PLAIN:
            self._accepted[0] = value
        return checked

    def _checked(self, value: Any) -> Any:
        return None if value is None and self.optional else self.kind.fit(value, self.name)


@dataclasses.dataclass(frozen=True)
class Parameter(ModelField):
    """A model field that the constructor and the command line take."""

    min: float | None = None
    max: float | None = None
    listed: tuple[Any, ...] = ()
    help: str = ""

    @cached_property
    def choices(self) -> tuple[Any, ...]:
        if self.listed:
            return self.listed
        if isinstance(self.kind, kinds.Choice):
            return tuple(self.kind.options)
        hints = [hint for hint in kinds.alternatives(self.hint) if hint is not types.NoneType]
        if all(typing.get_origin(hint) is typing.Literal for hint in hints):
            return tuple(choice for hint in hints for choice in typing.get_args(hint))
        return ()

    @property
    def limits(self) -> str:
        """The values allowed, in words; empty if any value of the type will do."""
        if self.choices:
            return "one of " + ", ".join(str(getattr(choice, "name", choice)) for choice in self.choices)
        if self.min is not None and self.max is not None:
            return f"from {self.min} to {self.max}"
        if self.min is not None:
            return f"at least {self.min}"
        return "" if self.max is None else f"at most {self.max}"

    def _checked(self, value: Any) -> Any:
        try:
            value = super()._checked(value)
        except FieldError as error:
            raise ParameterError(str(error)) from None
        if value is None and self.optional:
            return None
        if isinstance(value, float) and math.isnan(value):
            raise ParameterError(f"{self.name} must be a number, not nan")
        low, high = -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max
        numbers = () if self.min is None and self.max is None else value if isinstance(value, tuple) else (value,)
        inside = all(isinstance(number, Real) and low <= number <= high for number in numbers)  # type: ignore[operator]
        if not inside or (self.choices and value not in self.choices):
            raise ParameterError(f"{self.name} must be {self.limits}, not {value!r}")
        return value

    def is_whole_between(self, low: float, high: float) -> bool:
        """Whether a range with these ends means whole numbers. For a parameter with no type, the ends decide."""
        untyped = self.kind is kinds.OBJECT and not isinstance(self.default, float)
        return isinstance(self.kind, kinds.Whole) or (untyped and isinstance(low + high, Integral))

    def parse(self, text: str) -> Any:
        """The checked value that this text on a command line means."""
        if self.optional and text.lower() == "none":
            return None
        for choice in self.choices:
            if text == (choice.name if isinstance(choice, enum.Enum) else str(choice)):
                return choice
        if isinstance(self.kind, kinds.Truth):
            return self.check(_TRUTHS.get(text.lower(), text))
        return self.check(text if self.kind is kinds.TEXT else parse_literal(text))


def parse_literal(text: str) -> Any:
    """A number or another Python literal, or else the text itself."""
    for convert in (int, float, _python_literal):
        try:
            return convert(text)
        except (ValueError, SyntaxError, TypeError):
            continue
    return text


def _python_literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Python remarks on a file's name such as 2019innings.csv
        return ast.literal_eval(text)


def unknown_parameter(model: str, name: str, known: Sequence[str]) -> ParameterError:
    return ParameterError(f"{model} has no parameter {name!r}; {suggest(name, known)}")
