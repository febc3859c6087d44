"""Hints to the processor from framework code. None changes a result, and the interpreter ignores them."""

from collections.abc import Callable
from typing import Any


def either(condition: bool, then: int, otherwise: int) -> int:
    """A choice that compiles to no branch, for a condition that a processor cannot guess."""
    return then if condition else otherwise


def usually(condition: bool) -> bool:
    """Compiles to a branch that is laid out for True, so that what follows need not wait for the condition."""
    return condition


def if_compiled(hints: Callable[..., None], *arguments: Any) -> None:
    """Compiled code calls a function that gives nothing but hints."""


def prefetch(values: Any, index: int) -> None:
    """Start to bring an element into the cache. Any index is harmless."""


def prefetch_fields(row: int) -> None:
    """Prefetch an agent's fields: those that the rules use."""


def prefetch_layers(space: Any, cell: int) -> None:
    """Prefetch a cell's values in the layers that the rules use."""
