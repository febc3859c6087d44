"""What compiled code assumes about a model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abm.kinds import Kind


def is_tuple(cls: type) -> bool:
    """A plain tuple, or a named one whose instances hold nothing else."""
    return cls is tuple or (issubclass(cls, tuple) and hasattr(cls, "_fields") and not cls.__dictoffset__)


def contents(part: Any) -> Any:
    """The mapping or sequence in which a part keeps what it holds."""
    return part if type(part) is dict or is_tuple(type(part)) else vars(part)


def outline(value: Any) -> Any:
    """What decides whether, and as what, a value compiles."""
    if type(value) is memoryview:
        return memoryview, value.format, value.ndim, value.c_contiguous, value.readonly
    if isinstance(value, np.ndarray):
        return type(value), value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    if type(value) is int:
        return int, -(2**63) <= value < 2**63
    return (type(value), len(value)) if is_tuple(type(value)) else type(value)


def buffer_form(array: Any) -> tuple[type, str, int, bool]:
    """What compiled code assumes of an array, besides that it is contiguous."""
    view = memoryview(array)
    return type(array), view.format, view.ndim, view.readonly


@dataclass
class Plan:
    """Entries start with the index of a part and the name of one of its attributes. Parts 0 and 1 are the
    model and the driver; the plan itself holds on to no model."""

    classes: tuple[type, ...]
    size: int = 0
    roots: tuple[type, ...] = ()
    parts: list[tuple[int, Any, type]] = field(default_factory=list)
    aliases: list[tuple[int, Any, int]] = field(default_factory=list)  # holds that other part
    outlines: list[tuple[int, Any, Any]] = field(default_factory=list)
    constants: list[tuple[int, Any, Any]] = field(default_factory=list)
    numbers: list[tuple[int, Any, type, int]] = field(default_factory=list)
    coded: list[tuple[int, Any, Kind, int]] = field(default_factory=list)
    arrays: list[tuple[int, Any, Any, int]] = field(default_factory=list)
    constant_arrays: dict[int, tuple[Any, Any, int]] = field(default_factory=dict)  # by id: array, outline, word
    written: dict[int, tuple[int, Any, Any]] = field(default_factory=dict)  # by word; ends with type or kind
    unshadowed: dict[int, set[str]] = field(default_factory=dict)  # names found on a part's class
    undeclared: dict[tuple[type, str], bool] = field(default_factory=dict)  # whether some agent has each
    texts: dict[str, int] = field(default_factory=dict)
    timers: set[tuple[type, str]] = field(default_factory=set)  # the classes and methods that they may call
    runs_timers: bool = False
    live_numbers: list[tuple[Callable[[], Any], type, int]] = field(default_factory=list)
    getters: list[Callable[[], Any]] = field(default_factory=list)  # each must give the same object again
    expected: list[Any] = field(default_factory=list)
    absent: dict[type, set[str]] = field(default_factory=dict)  # names that these classes do not define
    snapshots: list[tuple[Any, str]] = field(default_factory=list)  # mutable constants and their repr
