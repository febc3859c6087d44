"""Turning errors, warnings and Ctrl-C into a few plain lines and an exit status."""

import contextlib
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

import typer

from abm import supervision
from abm.cli.console import stderr
from abm.errors import InputError, InterpretedWarning
from abm.explanations import explain, shortened

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


@contextlib.contextmanager
def explained_failures(whole_traceback: bool = False) -> Iterator[None]:
    """Every command's work goes inside this."""
    if whole_traceback:
        supervision.show_stack_on_stop()
    try:
        with _one_line_warnings():
            yield
    except BrokenPipeError:
        raise  # the reader has gone, which Typer ends quietly
    except (Exception, KeyboardInterrupt) as error:
        if supervision.is_stopping():  # a library may have turned Ctrl-C into an error of its own
            raise typer.Exit(INTERRUPTED) from None
        if isinstance(error, KeyboardInterrupt):
            stderr.print(traceback.format_exc() if whole_traceback else "Interrupted.")
            raise typer.Exit(INTERRUPTED) from None
        stderr.print(traceback.format_exc().rstrip() if whole_traceback else f"Error: {explain(error)}")
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else FAILED) from None


@contextlib.contextmanager
def _one_line_warnings() -> Iterator[None]:
    shown = set()

    def show(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
        from abm.engine.sources import is_library

        line = " ".join(str(message).split())
        if issubclass(category, InterpretedWarning):
            line = f"Notice: {line}"
        else:
            line = f"Warning: {line}" + ("" if is_library(filename) else f" ({shortened(filename)}:{lineno})")
        if line not in shown:
            shown.add(line)
            stderr.print(line)

    with warnings.catch_warnings():
        warnings.simplefilter("always", InterpretedWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
