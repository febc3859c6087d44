"""`abm list`: the shipped models, or one model's parameters."""

import enum
import inspect
from typing import Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import print_rows, stdout
from abm.cli.failures import explained_failures
from abm.loading import load_model, shipped_models


def list_models(
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="A shipped model's name, or FILE.py:Class.")
    ] = None,
    traceback: options.Traceback = False,
) -> None:
    """List the shipped models, or one model's parameters."""
    with explained_failures(traceback):
        if model is not None:
            describe(load_model(model))
            return
        print_rows((name, description) for name, (_, _, description) in shipped_models().items())
        stdout.print("\n`abm list MODEL` shows a model's parameters, and `abm run MODEL` runs it.")


def describe(cls: type) -> None:
    from abm.model import Model
    from abm.running import parameters_of

    stdout.print(": ".join(filter(None, [cls.__name__, _first_line(cls)])), end="\n\n")
    rows = [
        (name, _as_typed(parameter.default), "; ".join(filter(None, [parameter.help, parameter.limits])))
        for name, parameter in parameters_of(cls).items()
    ]
    if rows:
        print_rows(rows, ("parameter", "default", "meaning"))
    else:
        stdout.print("It has no parameters.")
    if issubclass(cls, Model) and cls.reporters:
        stdout.print()
        print_rows(((name, _first_line(getattr(cls, name))) for name in cls.reporters), ("reporter", "meaning"))


def _first_line(documented: Any) -> str:
    return (documented.__doc__ or "").strip().partition("\n")[0]


def _as_typed(default: Any) -> str:
    if default is inspect.Parameter.empty:
        return "(required)"
    return default.name if isinstance(default, enum.Enum) else str(default)
