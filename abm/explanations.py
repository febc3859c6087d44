"""Errors, docstrings and values in a few plain words, for the terminal or a page."""

import enum
import traceback
from pathlib import Path
from traceback import FrameSummary
from typing import Any

from abm.errors import CompileError, DefinitionError, InputError

_MOST_FRAMES = 4
# What takes the place of each of Mesa's names that agents, models and spaces lack here.
_FROM_MESA = {
    "cell": "agent.pos, and agent.cellmates()",
    "move_to": "agent.pos = pos",
    "move_agent": "agent.pos = pos",
    "place_agent": "agent.pos = pos, or space.scatter(agents)",
    "remove_agent": "agent.remove()",
    "get_neighbors": "agent.neighbors()",
    "iter_neighbors": "agent.neighbors()",
    "get_neighborhood": "space.adjacent(pos)",
    "get_cell_list_contents": "space.agents_at(pos)",
    "is_cell_empty": "space.is_empty(pos)",
    "out_of_bounds": "not space.contains(pos)",
    "select_random_empty_cell": "agent.move_to_empty()",
    "add_property_layer": "space.add_layer(name, values)",
    "create_property_layer": "space.add_layer(name, values)",
    "grid": "model.space",
}


def explain(error: BaseException) -> str:
    """The message, then the user's own lines that led to it, the innermost first."""
    if isinstance(error, InputError | CompileError | DefinitionError):
        return str(error)
    from abm.engine.sources import is_library

    frames = _frames(error)
    # Cython's frames and generated code name files that are not there.
    own = [frame for frame in frames if frame.line and not is_library(frame.filename)]
    places = list(dict.fromkeys(_quote(frame) for frame in reversed(own or frames[-1:])))
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    lines = [": ".join(filter(None, [type(error).__name__, message]))]
    lines += [f"  {'called from' if i else 'at'} {place}" for i, place in enumerate(places[:_MOST_FRAMES])]
    lines += getattr(error, "__notes__", ())
    if isinstance(error, AttributeError) and error.name in _FROM_MESA and _is_ours(error.obj):
        lines.append(f"In place of Mesa's {error.name}, use {_FROM_MESA[error.name]}.")
    return "\n".join(lines if own else [*lines, "Add --traceback to see how it got there."])


def _is_ours(subject: Any) -> bool:
    return any(base.__module__.startswith("abm.") for base in type(subject).__mro__)


def _frames(error: BaseException) -> list[FrameSummary]:
    frames = list(traceback.extract_tb(error.__traceback__))
    if isinstance(error, SyntaxError) and error.filename:
        frames.append(FrameSummary(error.filename, error.lineno, "<module>", line=error.text))
    # A library may wrap the user's error in one of its own.
    cause = error.__cause__
    return frames + (list(traceback.extract_tb(cause.__traceback__)) if cause else [])


def _quote(frame: FrameSummary) -> str:
    function = "" if frame.name == "<module>" else f", in {frame.name}"
    source = f"\n    {frame.line}" if frame.line else ""
    return f"{shortened(frame.filename)}:{frame.lineno}{function}{source}"


def shortened(filename: str) -> Path:
    path = Path(filename)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def first_line(documented: Any) -> str:
    return (documented.__doc__ or "").strip().partition("\n")[0]


def as_typed(value: Any) -> str:
    """A parameter's value as one would type it."""
    return value.name if isinstance(value, enum.Enum) else str(value)
