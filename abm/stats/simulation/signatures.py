"""Giving a user's function the values that it asks for by name."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

from abm.errors import InputError, suggest

_Kind = inspect.Parameter


def names_taken(who: str, function: Callable[..., Any], offered: Collection[str], positional: int = 0) -> list[str]:
    """Those of the `offered` names that a function takes after its first `positional` arguments."""
    if not callable(function):
        raise InputError(f"{who} must be a function, not {function!r}")
    try:
        parameters = list(inspect.signature(function).parameters.values())[positional:]
    except ValueError:  # some built-in functions have no signature
        return []
    named = [each for each in parameters if each.kind in (_Kind.POSITIONAL_OR_KEYWORD, _Kind.KEYWORD_ONLY)]
    for each in named:
        if each.name not in offered and each.default is each.empty:
            raise InputError(f"{who} takes {each.name!r}, which nothing gives; {suggest(each.name, offered)}")
    return [each.name for each in named if each.name in offered]


def takes_any_name(function: Callable[..., Any]) -> bool:
    return any(each.kind is _Kind.VAR_KEYWORD for each in inspect.signature(function).parameters.values())
