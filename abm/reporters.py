"""Marking what the collector records."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from abm.declarations import refuse_clash

T = TypeVar("T")
F = TypeVar("F", bound=Callable[[Any], Any])


def reporter(method: F) -> F:
    """Record this method's result over time: once for a model's method, per agent for an agent's."""
    method.reports = True  # type: ignore[attr-defined]
    return method


@dataclass(frozen=True)
class Reported:
    default: Any


def reported(default: T) -> T:
    """Declare an agent's field that is recorded over time: `wealth: float = abm.reported(0.0)`."""
    return cast("T", Reported(default))


def reporter_names(cls: type, reserved: Collection[str]) -> tuple[str, ...]:
    """A class's reporters, the bases' first. An override of a reporter is one too."""
    marked = {
        name: None
        for base in reversed(cls.__mro__)
        for name, value in vars(base).items()
        if getattr(value, "reports", None) is True
    }
    for name in marked:
        refuse_clash(cls, name, "reporter", reserved)
    return tuple(name for name in marked if callable(getattr(cls, name)))
