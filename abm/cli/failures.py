"""Turning errors, warnings and Ctrl-C into a few plain lines and an exit status."""

import contextlib
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from traceback import FrameSummary
from typing import Any

import typer

from abm.cli.console import stderr
from abm.errors import CompileError, DefinitionError, InputError, InterpretedWarning

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_MOST_FRAMES = 4


@contextlib.contextmanager
def explained_failures(whole_traceback: bool = False) -> Iterator[None]:
    """Every command's work goes inside this."""
    try:
        with _one_line_warnings():
            yield
    except KeyboardInterrupt:
        stderr.print(traceback.format_exc() if whole_traceback else "Interrupted.")
        raise typer.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        raise  # the reader has gone, which Typer ends quietly
    except Exception as error:
        stderr.print(traceback.format_exc().rstrip() if whole_traceback else f"Error: {explain(error)}")
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else FAILED) from None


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
    return "\n".join(lines if own else [*lines, "Add --traceback to see how it got there."])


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
    return f"{_shortened(frame.filename)}:{frame.lineno}{function}{source}"


def _shortened(filename: str) -> Path:
    path = Path(filename)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@contextlib.contextmanager
def _one_line_warnings() -> Iterator[None]:
    shown = set()

    def show(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
        from abm.engine.sources import is_library

        line = " ".join(str(message).split())
        if issubclass(category, InterpretedWarning):
            line = f"Notice: {line}"
        else:
            line = f"Warning: {line}" + ("" if is_library(filename) else f" ({_shortened(filename)}:{lineno})")
        if line not in shown:
            shown.add(line)
            stderr.print(line)

    with warnings.catch_warnings():
        warnings.simplefilter("always", InterpretedWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
