"""The exceptions and warnings of the framework."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user supplied is wrong. The message is one line that says it all."""


class ParameterError(InputError, TypeError):
    """A parameter is unknown, of the wrong type or out of range."""


class DefinitionError(TypeError):
    """A model or agent class is declared wrongly."""


class FieldError(ValueError, TypeError):
    """A value does not fit the field that it is stored in."""


class SpaceError(ValueError):
    """An agent cannot be, or is not, where a rule needs it."""


class RemovedAgentError(ReferenceError):
    """A removed agent was used as an agent."""


class CompileError(Exception):
    """A rule cannot be compiled, and `engine="compiled"` was asked for."""


class InterpretedWarning(UserWarning):
    """A rule cannot be compiled, so the model runs interpreted."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely intention, or else the choices."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(names)}" if names else "there are none"
